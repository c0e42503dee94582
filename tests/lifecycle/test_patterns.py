"""Facts that recur across episodes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import contents, ids


def recur(agent, texts, **where):
    for text in texts:
        session, [turn] = agent.converse([text], **where)
        agent.end_session(session)
        yield turn


def patterns(agent):
    agent.work("DETECT_PATTERNS")
    return agent.memories("content subject space { name } derivedFrom { id }", kinds=["SEMANTIC"])


FACT = "The nightly export fails when the disk is full."


def test_a_fact_in_three_episodes_becomes_one_semantic_memory(ada, bob):
    turns = list(recur(ada, [f"Good morning. {FACT}", f"{FACT} Can you look?"], subject="kim"))
    ada.end_session(ada.converse(["The printer jams on card stock."] * 3, subject="kim")[0])
    assert patterns(ada) == []
    turns += recur(ada, [FACT], subject="kim")
    expected = [
        {"content": FACT, "subject": "kim", "space": {"name": "private"}, "derivedFrom": [{"id": id} for id in turns]}
    ]
    assert patterns(ada) == expected
    list(recur(ada, [FACT], subject="kim"))
    assert patterns(ada) == expected
    assert bob.memories() == []


def test_paraphrases_recur_but_other_figures_do_not(ada):
    list(recur(ada, [f"The limit is {n} requests a minute." for n in (100, 500, 900)]))
    list(recur(ada, ["The customer prefers email.", "The customer likes email best.", "The customer favours email."]))
    assert [len(each["derivedFrom"]) for each in patterns(ada)] == [3]


def test_nothing_is_made_across_subjects_or_spaces(ada):
    for where in ({"subject": "kim"}, {"subject": "lee"}, {}, {"subject": "kim", "space": "shared"}):
        list(recur(ada, [FACT] * 2, **where))
    assert patterns(ada) == []


@pytest.mark.parametrize("remove", ["retract", "forget"])
def test_a_retracted_or_forgotten_pattern_does_not_come_back(ada, remove):
    list(recur(ada, [FACT] * 3))
    ada.work("DETECT_PATTERNS")
    getattr(ada, remove)(ada.memories(kinds=["SEMANTIC"])[0]["id"])
    list(recur(ada, [FACT]))
    assert patterns(ada) == []


def test_a_pattern_that_lost_a_source_is_made_again_from_enough_others(ada):
    """A retraction would take the other tellings too."""
    first, *rest = recur(ada, [FACT] * 3)
    patterns(ada)
    ada.forget(first)
    assert patterns(ada) == []
    rest += recur(ada, [FACT])
    assert [ids(each["derivedFrom"]) for each in patterns(ada)] == [rest]


@pytest.mark.parametrize("fact", [FACT, "我对花生过敏。"])
def test_archived_episodes_count_and_retention_of_episodes_leaves_the_fact(ada, clock, fact):
    ada.call("archive", ids=list(recur(ada, [fact] * 2)))
    list(recur(ada, [fact]))
    assert contents(patterns(ada)) == [fact]
    ada.configure(retention=[{"kind": "EPISODIC", "days": 1}])
    clock.advance(days=2)
    ada.work("SWEEP")
    assert [(each["kind"], each["content"]) for each in ada.memories()] == [("SEMANTIC", fact)]


def test_maintenance_on_two_servers_at_once_leaves_what_one_run_would(admin, ada, clock, start_server):
    for _ in range(3):
        ada.converse([FACT])
    clock.advance(days=45)
    selection = "origin kind tier status content"
    with start_server() as other, ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda agent: agent.work(), (admin, admin.on(other))))
    once = ada.memories(selection, statuses=["ACTIVE", "SUPERSEDED"])
    assert sorted(each["origin"] for each in once) == ["PATTERN", *["SUMMARY"] * 3, *["WRITTEN"] * 3]
    assert set(admin.work().values()) == {0}
    assert ada.memories(selection, statuses=["ACTIVE", "SUPERSEDED"]) == once
    assert admin.verify()["intact"]
