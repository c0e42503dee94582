"""The date of a new version."""

from datetime import datetime

from crewmind_client import Client, Tools
from tests.api import contents

THEN, LATER = "2021-03-04T00:00:00+00:00", "2022-05-06T00:00:00+00:00"


def test_a_revised_fact_and_its_promoted_copy_are_dated_by_the_change(ada, bob):
    original, _ = ada.share("The office is in Lyon.", occurredAt=THEN)
    new = ada.revise(original, "The office is in Nantes.")
    assert new["occurredAt"] == new["createdAt"]
    text = bob.context("Where is the office?")["text"]
    assert f"{datetime.fromisoformat(new['createdAt']):%-d %b %Y}" in text
    assert "2021" not in text


def test_a_revision_and_a_correction_take_the_time_of_the_change(ada):
    new = ada.revise(ada.write("The office is in Lyon.", occurredAt=THEN), "It is in Nantes.", occurredAt=LATER)
    assert new["occurredAt"] == LATER
    made = ada.retract(new["id"], "correction { occurredAt }", correction="It is in Lille.", occurredAt=THEN)
    assert made["correction"]["occurredAt"] == THEN


def test_the_tool_takes_the_time_of_the_change(ada):
    id = ada.write("The office is in Lyon.", occurredAt=THEN)
    with Client(ada.server.url, ada.key) as client:
        Tools(client).call("update_memory", {"id": id, "content": "It is in Nantes.", "occurred_at": LATER})
    assert ada.memories("occurredAt") == [{"occurredAt": LATER}]


def test_a_turn_and_an_event_keep_their_place(ada):
    session, [first, _] = ada.converse(["Frist.", "Second."])
    ada.revise(first, "First.")
    assert contents(ada.memories(sessionId=session)) == ["First.", "Second."]
    assert ada.revise(ada.write("We mte.", kind="EPISODIC", occurredAt=THEN), "We met.")["occurredAt"] == THEN
