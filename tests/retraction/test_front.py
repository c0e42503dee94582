"""Of all that the receipts allow, only the front is suspect. The rest is within reach."""

import json

import pytest

from crewmind.policy.sources import source_key
from crewmind_graph.records import token
from tests.api import ids, refused
from tests.llm import scripted_endpoint

PRICE = "Brass hinges cost 4 euros each at Norvik."
BUDGET = "The door budget is 800 euros."
SAME_THINGS = "Order two hundred brass hinges from Norvik."
CHORES = [f"Sweep aisle {n}." for n in range(10)]


@pytest.fixture
def price(ada):
    return ada.write(PRICE, space="shared")


def share(agent, text, **fields):
    return agent.write(text, space="shared", **fields)


def marks(admin):
    """Of each text that has one."""
    found = admin.memories("content suspect withinReach")
    return {m["content"]: "suspect" if m["suspect"] else "reach" for m in found if m["suspect"] or m["withinReach"]}


@pytest.mark.parametrize("is_retracted_first", [False, True])
def test_both_orders_give_the_same_marks(admin, ada, bob, cyd, curator, price, is_retracted_first):
    share(ada, "The standup is at 9:30.")
    weak, named = admin.add_agent("weak"), cyd.in_run("quote")
    admin.call("updateAgent", "id", agent="weak", trust=0.2)
    for agent in (bob, named, weak, curator):
        agent.memory(price)
    if is_retracted_first:
        ada.retract(price)

    bob.recall("standup", limit=1)
    budget = share(bob, BUDGET)
    bob.recall("standup", limit=1)
    share(bob, "Bring biscuits to the standup.")
    share(bob, SAME_THINGS)
    cyd.in_run("plan").memory(budget)
    share(cyd.in_run("plan"), "Ask finance for one purchase order.")
    for text in ("Hi!", "Brass hinges cost 14 euros each at Norvik."):
        share(named, text)
    share(named, "Never push directly to main.", role="USER")
    share(named, "My dog is called Rex.", speaker="Dana")
    share(named, "The van is booked.", speaker="bob")
    lunch = share(named, "Lunch is at noon.", usedNone=True)
    curator.revise(lunch, "The canteen opens at one.")
    share(weak, "The paint is green.", usedNone=True)
    share(weak, "The roof is slate.", derivedFrom=[lunch])
    if not is_retracted_first:
        ada.retract(price)

    suspects = (BUDGET, SAME_THINGS, "The van is booked.", "The paint is green.", "The roof is slate.")
    others = ("Bring biscuits to the standup.", "Ask finance for one purchase order.", "My dog is called Rex.")
    assert marks(admin) == dict.fromkeys(suspects, "suspect") | dict.fromkeys(
        (*others, "The canteen opens at one."), "reach"
    )


@pytest.mark.parametrize("is_retracted_first", [False, True])
def test_the_likeliest_are_asked_first_and_the_unlikely_take_turns(admin, ada, bob, price, is_retracted_first):
    share(ada, "Norvik closes in August.")
    assert len(bob.in_run("all").recall("Norvik")) == 2
    made = is_retracted_first and ada.retract(price)
    bob.in_run("all").remember_all({"content": text, "space": "shared"} for text in CHORES)
    likely = share(bob.in_run("all"), SAME_THINGS)
    if not made:
        counts = ada.retract(price, "suspectCount withinReachCount", dryRun=True)
        assert counts == {"suspectCount": 8, "withinReachCount": 3}
        made = ada.retract(price)
    asked = bob.rechecks()
    assert (len(asked), asked[0]) == (8, likely)
    assert ids(admin.call("retraction", "rechecks { id }", id=made["id"])["rechecks"]) == asked
    bob.call("answerRechecks", "id", ids=asked, stillHolds=True)
    assert list(marks(admin).values()) == ["suspect"] * 3


@pytest.fixture
def behind(admin, ada, bob, cyd, price):
    """A retraction, its suspect, and a note on that."""
    bob.memory(price)
    cyd.memory(budget := share(bob, BUDGET))
    plan = share(cyd, "Ask finance for one purchase order.")
    return ada.retract(price)["id"], budget, plan


def test_what_is_within_reach_is_on_record_and_is_asked_about_at_the_gate(admin, cyd, curator, price, behind):
    id, budget, plan = behind
    listed = "withinReachCount reached(part: WITHIN_REACH) { nodes { id } }"
    assert curator.call("retraction", listed, id=id) == {"withinReachCount": 1, "reached": {"nodes": [{"id": plan}]}}
    assert (cyd.call("retraction", listed, id=id)["reached"]["nodes"], cyd.rechecks()) == ([], [])
    story = admin.call("story", "exposures { cause { id } withinReach }", id=plan)
    assert story["exposures"] == [{"cause": {"id": budget}, "withinReach": True}]

    admin.team("board", cyd="WRITE")
    promotion = cyd.promote(plan, space="board")
    assert promotion["status"] == "PENDING"
    assert cyd.call("rechecks", "id because { id }") == [{"id": plan, "because": [{"id": price}]}]
    cyd.answer(plan, True)
    assert cyd.call("promotion", "status", id=promotion["id"]) == {"status": "ACCEPTED"}
    admin.set_policy("board", minTrust=0.5)
    assert cyd.standing(cyd.write("Doors are oak.", space="board")) == "SUSPECT"


def test_a_curator_can_have_all_within_reach_asked_or_quarantined(admin, cyd, curator, behind):
    id, _, plan = behind
    with refused("FORBIDDEN"):
        cyd.call("askWithinReach", "id", retractionId=id)
    assert curator.call("askWithinReach", "suspectCount", retractionId=id) == {"suspectCount": 2}
    assert cyd.rechecks() == [plan]
    later = share(cyd, "Doors are oak.")
    curator.call("quarantineSuspects", "id", retractionId=id, withinReach=True)
    assert admin.standing(later) == "QUARANTINED"


def test_a_copy_is_suspect_with_its_original(admin, ada, bob, price):
    bob.memory(price)
    bob.promote(budget := bob.write(BUDGET))
    ada.retract(price)
    assert (marks(admin), bob.rechecks()) == ({BUDGET: "suspect"}, [budget])
    bob.answer(budget, True)
    assert marks(admin) == {}


def test_exposure_is_followed_through_a_note_that_was_erased_first(ada, bob, cyd, price):
    bob.in_run("budget").memory(price)
    cyd.memory(budget := share(bob.in_run("budget"), BUDGET))
    plan = cyd.write("Ask finance for one purchase order.")
    bob.forget(budget)
    ada.retract(price)
    later = cyd.write("Tell the client.")
    assert cyd.rechecks() == [plan, later]


def test_a_run_forgets_no_cause_however_much_it_reads(admin, ada, bob, cyd, price, monkeypatch):
    monkeypatch.setattr("crewmind_graph.runs._LATEST_CAUSES", 1)
    for run, wrong in (("first", price), ("second", other := share(ada, "Norvik closes in August."))):
        bob.in_run(run).memory(wrong)
    oldest = share(bob.in_run("first"), BUDGET)
    notes = [share(bob.in_run("second"), text) for text in CHORES[:3]]
    first, second = (ada.retract(each)["id"] for each in (price, other))
    for id in (oldest, *notes):
        cyd.in_run("long").memory(id)
    admin.call("undoRetraction", "id", id=second)
    late = share(cyd.in_run("long"), "Doors are oak.")
    admin.call("quarantineSuspects", "id", retractionId=first, withinReach=True)
    assert admin.standing(late) == "QUARANTINED"


def test_a_question_that_nobody_answers_is_left_to_a_curator(admin, bob, curator, behind, clock):
    id, budget, _ = behind
    bob.write("Keep 50 euros back.")

    def overdue_after(hours):
        clock.advance(hours=hours)
        admin.work("FINISH_TASKS")
        return curator.call("overdueRetractions", "id awaited { rechecks overdue }")

    def told(agent):
        changes = agent.call("recentChanges", "action memoryId")
        return [each["memoryId"] for each in changes if each["action"] == "RECHECK_OVERDUE"]

    assert overdue_after(0) == overdue_after(71) == []
    assert overdue_after(2) == overdue_after(100) == [{"id": id, "awaited": [{"rechecks": 2, "overdue": 2}]}]
    assert (sorted(told(curator), key=bool), told(bob), bob.call("overdueRetractions", "id")) == (
        [None, budget],
        [],
        [],
    )
    curator.call("quarantineSuspects", "id", retractionId=id)
    assert overdue_after(0) == []


def test_an_llm_orders_the_questions_and_drafts_their_answers(admin, ada, bob, price, start_server, graph):
    def reply(body):
        fails = json.loads(body["messages"][1]["content"])["note"] == BUDGET
        return {
            "content": json.dumps({"chance": 0.9 * fails, "reason": "By the hinges.", "correction": "It is 2,800."})
        }

    bob.memory(price)
    budget, order = share(bob, BUDGET), share(bob, SAME_THINGS)
    ada.retract(price)
    assert bob.rechecks() == [order, budget]
    with scripted_endpoint() as llm, start_server(llm_model="scripted", provider_url=f"{llm.url}/v1") as server:
        llm.reply = reply
        admin.on(server).work("FINISH_TASKS")
    assert bob.call("rechecks", "id memory { suspect } draft { stillHolds correction }") == [
        {"id": budget, "memory": {"suspect": True}, "draft": {"stillHolds": False, "correction": "It is 2,800."}},
        {"id": order, "memory": {"suspect": True}, "draft": {"stillHolds": True, "correction": None}},
    ]
    ada.forget(price)
    assert graph.run("MATCH ({id: $id})-[edge:EXPOSED_TO]->() RETURN edge.draft AS d", id=budget) == [{"d": None}]


def test_a_suspect_that_repeats_an_update_does_not_undo_it(admin, ada, bob, cyd, price):
    share(ada, "The standup is at 9:30.")
    moved = share(ada, text := "The standup has moved to 10:00.")
    bob.memory(price)
    share(bob, text)
    admin.work()
    ada.retract(price)
    hits = cyd.call("recall", "hits { outdatedBy { id } }", query="When is the standup?")["hits"]
    assert {"outdatedBy": {"id": moved}} in hits


def test_a_source_that_was_retracted_before_its_credential_was_masked_stays_so(admin, ada, graph):
    source = "https://norvik.example/prices?token=" + "abc123XYZ789abcd"
    id = admin.call("retractSource", "id", source=source, reason="Forged.")["id"]
    [stored] = graph.run("MATCH (r:Retraction {id: $id}) RETURN r.crew AS crew", id=id)
    graph.run(
        "MATCH (r:Retraction {id: $id}) SET r.source = $key", id=id, key=source_key(stored["crew"], token(source))
    )
    assert ada.memory(share(ada, PRICE, sources=[source]), "status sources") == {
        "status": "QUARANTINED",
        "sources": ["https://norvik.example/prices?token=[masked:secret]"],
    }
