"""Ending sessions, and their summaries."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import ids

TURNS = ["The invoice for March was sent twice.", "Finance will refund the duplicate payment.", "Who signs it off?"]


def session_of(agent, id):
    summary = "id content derivedFrom { id }"
    return agent.call("session", f"endedAt episode {{ {summary} }} runningSummary {{ {summary} }}", id=id)


def test_ending_a_session_ages_its_turns_in_place_and_makes_one_episode(ada):
    session, turns = ada.converse(TURNS, subject="kim")
    with ThreadPoolExecutor(4) as pool:
        ended = list(pool.map(lambda _: ada.end_session(session), range(4)))
    episode = ended[0]["episode"]
    assert all(each == ended[0] for each in [*ended, ada.end_session(session)])
    assert episode == episode | {"kind": "EPISODIC", "origin": "SUMMARY", "subject": "kim", "writtenByModel": None}
    assert ids(episode["derivedFrom"]) == turns
    assert set(episode["content"].splitlines()) <= set(TURNS)
    assert ids(ada.memories(kinds=["EPISODIC"], statuses=["ACTIVE", "SUPERSEDED"])) == [*turns, episode["id"]]
    assert ids(ada.recall("invoice sent twice", filter={"kinds": ["EPISODIC"]}))[0] == turns[0]


def test_an_empty_session_ends_with_no_episode(ada):
    ended = ada.end_session(ada.start_session())
    assert ended["endedAt"]
    assert ended["episode"] is None


def test_a_summary_never_takes_a_sources_place(ada):
    session, turns = ada.converse(TURNS)
    episode = ada.end_session(session)["episode"]
    assert set(ids(ada.recall(episode["content"], limit=3))) == set(turns)
    assert ids(ada.recall(episode["content"], limit=4))[3] == episode["id"]


def test_an_hour_of_silence_ends_a_session_and_a_write_reopens_it(ada, clock):
    session, turns = ada.converse(TURNS)
    loose = ada.write("Scratch.", kind="WORKING")
    clock.advance(minutes=59)
    assert ada.work("CONSOLIDATE") == {"CONSOLIDATE": 0}
    clock.advance(minutes=2)
    ada.work("CONSOLIDATE")
    assert ids(session_of(ada, session)["episode"]["derivedFrom"]) == turns
    assert ada.memory(loose)["kind"] == "EPISODIC"
    turns.append(ada.write("The controller signs it off.", sessionId=session))
    assert session_of(ada, session)["endedAt"] is None
    assert ids(ada.end_session(session)["episode"]["derivedFrom"]) == turns
    assert [each["origin"] for each in ada.memories()].count("SUMMARY") == 1


def test_old_turns_are_folded_once_each_and_stay_recallable(ada):
    ada.configure(foldAfterTokens=100)
    session, turns, folded = ada.start_session(), [], []
    for batch in range(3):
        texts = (f"Shipment {batch}{n} left the harbour with a cargo of timber and rope." for n in range(8))
        turns += ids(ada.remember_all({"content": text, "sessionId": session} for text in texts))
        ada.work("CONSOLIDATE")
        folded += [id for id in ids(session_of(ada, session)["runningSummary"]["derivedFrom"]) if id in turns]
    assert ada.work("CONSOLIDATE") == {"CONSOLIDATE": 0}
    assert folded == turns[: len(folded)]
    assert 16 < len(folded) < 24
    assert ada.recall("Shipment 01")[0]["id"] == turns[1]
    current = ada.context("timber", "session { id }", sessionId=session, limits={"history": 0})["session"]
    assert ids(current) == [session_of(ada, session)["runningSummary"]["id"], *turns[len(folded) :]]


@pytest.mark.parametrize("change", ["revise", "retract", "forget", "expire"])
def test_a_summary_is_rebuilt_when_a_source_changes(admin, ada, clock, change):
    session, [doomed, *rest] = ada.converse([{"content": TURNS[0], "ttlSeconds": 600}, *TURNS[1:]])
    assert "March" in ada.end_session(session)["episode"]["content"]
    if change == "revise":
        rest = [*rest, ada.revise(doomed, "The invoice for April was sent twice.")["id"]]
    elif change == "expire":
        clock.advance(seconds=601)
        assert "March" not in str(ada.recall("invoice for March"))
        ada.work("SWEEP")
    else:
        getattr(ada, change)(doomed)
    episode = session_of(ada, session)["episode"]
    assert "March" not in episode["content"]
    assert ids(episode["derivedFrom"]) == rest
    assert admin.verify()["intact"]


def test_workers_can_be_run_for_one_subject(ada, clock):
    sessions = {name: ada.converse(TURNS, subject=name)[0] for name in ("kim", "lee")}
    clock.advance(hours=2)
    ada.work("CONSOLIDATE", subject="kim")
    assert {name: bool(session_of(ada, id)["endedAt"]) for name, id in sessions.items()} == {"kim": True, "lee": False}
