"""Which of a crew's notes outdate which."""

from datetime import timedelta

import pytest

from tests.talk import say

HIT = "hits { memory { content } outdatedBy { content } conflicted }"


@pytest.fixture
def write_days_apart(ada, clock):
    def write(notes):
        times = (clock() - timedelta(days=7 * (len(notes) - n)) for n in range(len(notes)))
        ada.remember_all({"content": note, "occurredAt": at.isoformat()} for note, at in zip(notes, times, strict=True))
        ada.work()

    return write


def marks(agent, query, **arguments):
    hits = agent.call("recall", HIT, query=query, **arguments)["hits"]
    return [(hit["memory"]["content"], bool(hit["outdatedBy"])) for hit in hits]


@pytest.mark.parametrize(
    ("notes", "question"),
    [
        (["parcel-svc prod log level is warn", "parcel-svc staging log level is debug"], "parcel-svc prod log level?"),
        (["Ticket 501: parcel 3310 was lost.", "Ticket 502: parcel 4420 was lost."], "What is ticket 501 about?"),
        (["Priya Nair works at Halden Systems.", "Priya Nair owns the billing-api service."], "Where does Priya work?"),
    ],
)
def test_notes_that_look_alike_both_stand(ada, write_days_apart, notes, question):
    write_days_apart(notes)
    assert marks(ada, question) == [(note, False) for note in notes]
    assert ada.call("conflicts", "probability") == []


def test_a_reversal_comes_before_the_decision(ada, write_days_apart):
    notes = ["agreed to move the docs site to Hugo in spring", "Hugo migration is off. we keep Sphinx"]
    write_days_apart(notes)
    assert marks(ada, "Is the docs site moving to Hugo?") == [(notes[1], False), (notes[0], True)]


def test_the_latest_of_a_rota_comes_first(ada, write_days_apart):
    write_days_apart([f"{name} is on call this week" for name in ("Ana", "Raj", "Mei", "Tom", "Ola", "Eve")])
    assert marks(ada, "Who is on call?")[0] == ("Eve is on call this week", False)


def test_a_turn_is_outdated_only_in_what_has_changed(ada):
    told = "I live in Leeds. I am allergic to peanuts."
    say(ada, told, "We moved to York last week.")
    assert (told, True) in marks(ada, "Where do I live?", subject="kim")
    assert (told, False) in marks(ada, "What am I allergic to?", subject="kim")


def test_a_fact_names_the_fact_that_outdates_it_only_to_those_who_can_read_that(ada, bob):
    old = ada.write("The standup is at 9:30. Noor owns billing.", space="shared")
    new = ada.remember("We moved the standup to 10am.")
    ada.work()
    facts = "facts { text validUntil outdatedBy { text } }"
    assert ada.memory(old, facts)["facts"] == [
        {"text": "The standup is at 9:30.", "validUntil": new["occurredAt"], "outdatedBy": {"text": new["content"]}},
        {"text": "Noor owns billing.", "validUntil": None, "outdatedBy": None},
    ]
    assert [fact["outdatedBy"] for fact in bob.memory(old, facts)["facts"]] == [None, None]


def test_a_retracted_claim_in_another_order_is_quarantined(ada, bob):
    claim = ada.write("The Tromsø depot closes on 3 June.", space="shared")
    bob.memory(claim)
    ada.retract(claim)
    assert bob.remember("As of 3 June, the depot in Tromsø will be closed.")["status"] == "QUARANTINED"
