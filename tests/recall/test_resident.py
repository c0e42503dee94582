"""Busy scopes are searched in the process. Callers must not be able to tell, but by the time that it takes."""

import asyncio
import gc
import threading

import pytest

from crewmind.nlp.text.terms import terms
from crewmind.recall.resident.shard import Shard
from crewmind_graph import indexed
from tests.api import contents, ids, refused
from tests.invariants.steps import take_small_steps
from tests.metrics import metric, resident_searches
from tests.servers import eventually

EXPLAINED = "hits { score memory { id } parts { name value } path { edge origin { id } } } confidence { total }"
TURNS = [
    ("Dana", "We are going to Lisbon with Tomas Reyes next March."),
    ("Lee", "Lovely! Which hotel did you book?"),
    ("Dana", "The Miradouro."),
    ("Lee", "I went to Porto in July 2024, by train."),
    ("Dana", "Did you like it?"),
    ("Lee", "Very much, but for the hills."),
]


def test_both_indexes_give_the_same_hits_scores_and_paths(admin, ada, bob, clock, without_residents, make_resident):
    said = [{"content": text, "speaker": speaker} for speaker, text in TURNS]
    session, turns = ada.converse(said, subject="dana")
    note = ada.write("Tomas Reyes is a pilot who lives in Faro.", category="people")
    asked = [
        {"query": query} | options
        for query in ("Which hotel is Dana in?", "Where does the pilot live?", "What happened in July 2024?")
        for options in (
            {},
            {"subject": "dana"},
            {"expand": False, "effort": "LOW"},
            {"filter": {"sessionId": session}},
            {"filter": {"kinds": ["EPISODIC"], "spaces": ["private"]}},
            {"filter": {"authors": ["bob"]}},
            {"filter": {"categories": ["people"], "occurredBefore": clock.stamp()}},
        )
    ]

    def compare():
        make_resident(ada)
        make_resident(ada, subject="dana")
        for arguments in asked:
            resident, plain = (each.call("recall", EXPLAINED, **arguments) for each in (ada, ada.on(without_residents)))
            assert _rounded(resident) == _rounded(plain), arguments

    compare()
    ada.write("Faro has an airport.\n\n" + "The runway is long, and pilots like it. " * 60, derivedFrom=[note])
    bob.share("Tomas Reyes flew to Porto on 3 July 2024.", subject="lee")
    ada.remember_all(["Tomas Luis Reyes trained at Aero Sul.", "Aero Sul is a school for pilots in Beja."])
    ada.write("The hotel key is at the desk.", ttlSeconds=60)
    ada.revise(turns[2], "The Miradouro, by the river.")
    ada.forget(turns[4])
    ada.end_session(session)
    ada.call("archive", ids=[note])
    clock.advance(seconds=61)
    compare()


def _rounded(value):
    if isinstance(value, dict | list):
        return [_rounded(each) for each in (value.values() if isinstance(value, dict) else value)]
    return pytest.approx(value) if isinstance(value, float) else value


def _found(agent, search):
    if search == "recall":
        return set(contents(agent.recall("price", "content")))
    return set(contents(agent.call("context", "memories { content }", query="price", subject="kim")["memories"]))


@pytest.mark.parametrize("search", ["recall", "context"])
def test_a_grant_that_another_server_took_back_is_gone_from_the_next_search(admin, ada, without_residents, search):
    admin.team("team", ada="READ")
    admin.write("The price is 40.", space="team")
    assert _found(ada, search) == {"The price is 40."}
    admin.on(without_residents).call("setAccess", "id", space="team", agent="ada", permission="NONE")
    assert _found(ada, search) == set()


@pytest.mark.parametrize("search", ["recall", "context"])
def test_the_next_search_sees_what_another_server_acknowledged(admin, ada, without_residents, make_resident, search):
    elsewhere, admin = ada.on(without_residents), admin.on(without_residents)
    admin.team("team", ada="READ")
    admin.write("The team meets on Monday.", space="team")
    wrong, private = ada.write("The price is 40."), ada.write("Kim lives in Oslo.", subject="kim")

    def recalled_after(change):
        make_resident(ada)
        make_resident(ada, subject="kim")
        change()
        return _found(ada, search)

    assert "The price is 45." in recalled_after(lambda: elsewhere.write("The price is 45."))
    assert "The price is 40." not in recalled_after(lambda: elsewhere.retract(wrong))
    assert "Kim lives in Oslo." not in recalled_after(lambda: elsewhere.forget(private))
    left = recalled_after(lambda: admin.call("setAccess", "id", space="team", agent="ada", permission="NONE"))
    assert left == {"The price is 45."}
    assert len(recalled_after(lambda: admin.call("setAccess", "id", space="team", agent="ada", permission="READ"))) == 2
    with refused("UNAUTHENTICATED"):
        recalled_after(lambda: admin.call("updateAgent", "id", agent="ada", disabled=True))


def test_large_work_is_seen_though_it_records_no_events(admin, ada, make_resident, without_residents, monkeypatch):
    take_small_steps(monkeypatch, step=2, mark_step=2, finished_at_once=2)
    session, turns = ada.converse([f"Crate {n} is packed." for n in range(7)])
    make_resident(ada)
    ada.on(without_residents).end_session(session)
    admin.work("FINISH_TASKS")
    make_resident(ada)
    assert set(turns) <= set(ids(ada.recall("crate", "id", filter={"kinds": ["EPISODIC"]})))


def test_a_small_retraction_leaves_the_index_resident(operator, ada, make_resident):
    wrong, right = ada.write("The price is 40."), ada.write("The price list is on the wall.", usedNone=True)
    ada.write("Two cost 80 at that price.", derivedFrom=[wrong])
    make_resident(ada)
    ada.retract(wrong)
    before = resident_searches(operator)
    assert ids(ada.recall("price", "id")) == [right]
    assert resident_searches(operator) == before + 1


def test_a_large_retraction_that_is_undone_before_its_events_hides_nothing(admin, ada, make_resident, monkeypatch):
    take_small_steps(monkeypatch, step=2, mark_step=2, finished_at_once=2)
    root = ada.write("The crates are blue.")
    built = ada.remember_all({"content": f"Crate {n} is packed.", "derivedFrom": [root]} for n in range(7))
    make_resident(ada)
    retraction = ada.retract(root, "id")["id"]
    assert [ada.recall("crate", "id") for _ in range(5)] == [[]] * 5
    ada.call("undoRetraction", "id", id=retraction)
    admin.work("FINISH_TASKS")
    make_resident(ada)
    assert set(ids(ada.recall("crate", "id"))) == {root, *ids(built)}


def test_the_budget_holds_and_what_is_too_large_is_left_to_neo4j(operator, ada, start_server, make_resident):
    subjects = [f"user {n}" for n in range(6)]
    ada.remember_all({"content": f"Order {n} of {each}.", "subject": each} for each in subjects for n in range(5))
    with start_server(resident_megabytes=0.1) as small:
        ada, operator = ada.on(small), operator.on(small)
        for subject in subjects:
            make_resident(ada, subject=subject)
            assert 0 < metric(operator, "resident_bytes") <= 0.1 * 2**20
        assert metric(operator, "evictions_total")
        before = resident_searches(operator)
        for _ in range(10):
            assert len(ada.recall("order", "id", limit=100)) == 30
        assert resident_searches(operator) == before


@pytest.mark.parametrize("one_is_too_large", [False, True])
def test_scopes_that_wait_are_loaded_together(operator, ada, start_server, monkeypatch, one_is_too_large):
    first, *others = subjects = [f"user {n}" for n in range(6)]
    ada.remember_all({"content": f"Order {n} of {each}.", "subject": each} for each in subjects for n in range(2))
    if one_is_too_large:
        large = others.pop()
        ada.remember_all({"content": f"Parcel {n}.", "subject": large} for n in range(200))
    ids_in, loads, all_wait = indexed.ids_in, [], threading.Event()

    async def held_back(*arguments):
        await asyncio.to_thread(all_wait.wait, 60)
        loads.append(arguments)
        return await ids_in(*arguments)

    def are_resident():
        before = resident_searches(operator)
        found = [set(contents(ada.recall("order", "content", subject=each))) for each in others]
        assert found == [{f"Order {n} of {each}." for n in range(2)} for each in others]
        return resident_searches(operator) == before + len(others)

    with start_server(resident_megabytes=1) as server:
        ada, operator = ada.on(server), operator.on(server)
        for _ in range(2):
            ada.recall("order", "id", subject=first)
        eventually(lambda: metric(operator, "resident_bytes"))
        monkeypatch.setattr(indexed, "ids_in", held_back)
        for subject in subjects[1:] * 2:
            ada.recall("order", "id", subject=subject)
        all_wait.set()
        eventually(are_resident)
    assert one_is_too_large or len(loads) <= 2


def test_erased_text_leaves_a_server_that_nobody_asks(ada, start_server, make_resident, monkeypatch):
    monkeypatch.setattr("crewmind.app.purging.PURGE_SECONDS", 0.1)
    id = ada.write("Zebulon Thistlewick keeps bees.")
    ada.write("The hives are by the river.")
    [term] = terms("Thistlewick")

    def is_held():
        shards = [each for each in gc.get_objects() if type(each) is Shard]
        return any(len(each.holding(term)) or "zebulon thistlewick" in each.mentions for each in shards)

    with start_server() as idle:
        make_resident(ada.on(idle))
        assert is_held()
        ada.forget(id)
        eventually(lambda: not is_held())
