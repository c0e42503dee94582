"""Ending sessions, summaries, expiry, patterns and observation."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import contents, ids, refused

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
    current = ada.context("timber", "session { id }", sessionId=session)["session"]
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


def test_a_ttl_hides_a_memory_at_once_and_its_lineage_survives(admin, ada, clock, graph):
    root = ada.write("The door code today is 5531-Q.", ttlSeconds=60, occurredAt="2001-01-01T00:00:00Z")
    child, copy = ada.write("Tell the courier.", derivedFrom=[root]), ada.promote(root, content="There is a code.")
    assert ada.memory(root)
    clock.advance(seconds=61)
    for _ in ("before the sweep", "after it"):
        assert ada.memory(root) is None
        assert ids(ada.memories()) == [copy["memory"]["id"], child]
        assert root not in ids(ada.recall("door code") + ada.context("door code")["memories"])
        assert ada.memory(child, "lineage { depth memory { id } }")["lineage"] == [{"depth": 1, "memory": None}]
        with refused("NOT_FOUND"):
            ada.write("Late.", derivedFrom=[root])
        ada.work("SWEEP")
    assert not graph.holds("5531-Q")
    assert admin.verify()["intact"]


def test_a_ttl_is_renewed_in_place_and_only_through_the_api(admin, ada, clock, graph):
    id = ada.write("The door code is 5531.\n\n" + "More about the door. " * 80, ttlSeconds=60)
    ada.call("mark", "id", id=id, ttlSeconds=600)
    clock.advance(seconds=61)
    assert (ids(ada.recall("door code")), admin.verify()["intact"]) == ([id], True)
    with refused("INVALID_INPUT", "has none"):
        ada.call("mark", "id", id=ada.write("For good."), ttlSeconds=600)
    graph.run("MATCH (m:Memory {id: $id}) SET m.expiresAt = m.expiresAt + duration('P1D')", id=id)
    assert admin.verify()["problem"]["memoryId"] == id


def test_retention_is_off_until_a_space_sets_it(ada, clock):
    ada.write("Old episode.", kind="EPISODIC")
    kept = [ada.write("Old fact."), ada.write("Pinned episode.", kind="EPISODIC", pinned=True)]
    clock.advance(days=11)
    assert ada.work("SWEEP") == {"SWEEP": 0}
    ada.configure(retention=[{"kind": "EPISODIC", "days": 10}])
    kept.append(ada.write("New episode.", kind="EPISODIC"))
    assert ada.work("SWEEP") == {"SWEEP": 1}
    assert ids(ada.memories()) == kept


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


@pytest.mark.parametrize("remove", ["retract", "forget"])
def test_a_pattern_that_lost_a_source_is_made_again_from_enough_others(ada, remove):
    first, *rest = recur(ada, [FACT] * 3)
    patterns(ada)
    getattr(ada, remove)(first)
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


def test_workers_can_be_run_for_one_subject(ada, clock):
    sessions = {name: ada.converse(TURNS, subject=name)[0] for name in ("kim", "lee")}
    clock.advance(hours=2)
    ada.work("CONSOLIDATE", subject="kim")
    assert {name: bool(session_of(ada, id)["endedAt"]) for name, id in sessions.items()} == {"kim": True, "lee": False}


OBSERVED = {
    "Hi there, thanks!": (False, "WORKING"),
    "I really prefer aisle seats on long flights.": (True, "SEMANTIC"),
    "I don't like coriander.": (True, "SEMANTIC"),
    "My daughter's name is Imani.": (True, "SEMANTIC"),
    "From now on, reply in French.": (True, "PROCEDURAL"),
    "Can you remember that I'm allergic to nuts?": (True, "SEMANTIC"),
    "I'm vegetarian, any tips?": (True, "SEMANTIC"),
    "I don't eat pork": (True, "SEMANTIC"),
    "I'm diabetic.": (True, "EPISODIC"),
    "I would like a refund for order 12": (True, "EPISODIC"),
    "Do you think I prefer tea?": (False, "WORKING"),
    "The flight to Oslo on 12 May was cancelled.": (True, "EPISODIC"),
    "Die Lieferung kommt erst nächste Woche an.": (True, "EPISODIC"),
}


def test_observe_decides_for_each_turn_and_says_why(ada, clock):
    session = ada.start_session(subject="kim")
    turns = [{"content": text, "speaker": "user"} for text in OBSERVED]
    decided = ada.call("observe", "kept kind reasons memory { kind subject }", turns=turns, sessionId=session)
    assert [(each["kept"], each["kind"]) for each in decided] == list(OBSERVED.values())
    assert all(each["reasons"] and each["memory"] == {"kind": each["kind"], "subject": "kim"} for each in decided)
    assert len(ada.context("anything", "session { id }", sessionId=session)["session"]) == len(OBSERVED)
    episode = ada.end_session(session)["episode"]
    clock.advance(days=2)
    assert contents(ada.memories()) == [*(text for text, (kept, _) in OBSERVED.items() if kept), episode["content"]]


def test_the_threshold_for_keeping_is_the_spaces(ada):
    ada.configure(keepAbove=0.75)
    turns = [{"content": "The flight to Oslo on 12 May was cancelled."}]
    assert ada.call("observe", "kept", turns=turns) == [{"kept": False}]
    assert ada.call("observe", "kept", turns=turns, space="shared") == [{"kept": True}]
