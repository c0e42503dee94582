"""Agents here declare no lineage."""

import pytest

from tests.api import contents, ids, names, refused

PRICE = "Brass hinges cost 4 euros each at Norvik."
REACH = "id suspectCount suspects { id } awaited { agent { name } rechecks } rechecks { id }"


@pytest.fixture
def price(ada):
    return ada.write(PRICE, space="shared")


def note(agent, after_reading, text, **fields):
    agent.memory(after_reading)
    return agent.write(text, space="shared", **fields)


def is_within_reach(admin, id):
    return admin.memory(id, "withinReach")["withinReach"]


@pytest.fixture
def chain(price, bob, cyd):
    """A note on the price, and a note on that note."""
    budget = note(bob.in_run("budget"), price, "The door budget is 800 euros.")
    return budget, note(cyd.in_run("plan"), budget, "Ask finance for one purchase order.")


def test_only_what_was_written_in_an_exposed_run_is_suspect(admin, price, bob, cyd, clock):
    before = bob.in_run("quote").write("Doors are measured.", space="shared")
    exposed = note(bob.in_run("quote"), price, "The door budget is 800 euros.")
    used_none = bob.in_run("quote").write("Lunch is at noon.", space="shared", usedNone=True)
    declared = bob.in_run("quote").write("Doors are oak.", space="shared", derivedFrom=[before])
    empty_list = bob.in_run("quote").write("Order by Friday.", space="shared", derivedFrom=[])
    other_run = bob.in_run("paint").write("The paint is green.", space="shared")
    same_name = cyd.in_run("quote").write("The van is booked.", space="shared")
    clock.advance(hours=5)
    much_later = bob.in_run("quote").write("The order went out.", space="shared")

    preview = admin.retract(price, "suspects { id }", dryRun=True)
    assert admin.standing(exposed) == "ACTIVE"
    reach = admin.retract(price, REACH)
    assert ids(reach["suspects"]) == ids(preview["suspects"]) == [exposed, empty_list, much_later]
    assert reach["awaited"] == [{"agent": {"name": "bob"}, "rechecks": 3}]
    assert {admin.standing(id) for id in (before, used_none, declared, other_run, same_name)} == {"ACTIVE"}
    assert admin.memory(exposed, "status exposedTo { id }") == {"status": "ACTIVE", "exposedTo": [{"id": price}]}


def test_with_no_header_a_run_is_the_session_or_lasts_until_an_hours_silence(admin, price, bob, cyd, clock):
    first, second = bob.start_session(), bob.start_session()
    bob.context("hinges", sessionId=first)
    elsewhere = bob.write("Hello again.", sessionId=second)
    cyd.recall("hinges", subject="kim")
    other_subject = cyd.write("Likes oak.", subject="lee")
    kept_going = []
    for n in range(3):
        clock.advance(minutes=40)
        kept_going.append(cyd.write(f"Wants door {n}.", subject="kim"))
    clock.advance(minutes=70)
    after_silence = cyd.write("Has paid.", subject="kim")
    in_session = bob.write("That makes 800.", sessionId=first)

    admin.retract(price)
    assert (bob.rechecks(), set(cyd.rechecks())) == ([in_session], set(kept_going))
    assert {bob.standing(elsewhere), cyd.standing(other_subject), cyd.standing(after_silence)} == {"ACTIVE"}


def test_a_run_stays_exposed_until_it_has_answered(admin, price, bob, start_server):
    run = bob.in_run("quote")
    run.recall("hinges")
    admin.retract(price)
    with start_server() as other:
        late = run.on(other).write("The door budget is 800 euros.", space="shared")
        assert admin.standing(late) == "SUSPECT"
        bob.in_run("order").memory(late)
        assert is_within_reach(admin, bob.in_run("order").on(other).write("Pay 800.", space="shared"))
    run.answer(late, True)
    assert run.remember_all(["The doors come on Monday."], "suspect") == [{"suspect": False}]


def test_yes_clears_a_note_and_what_was_exposed_only_through_it(admin, ada, bob, cyd, price, chain):
    budget, plan = chain
    cyd.in_run("both").memory(price)
    both = note(cyd.in_run("both"), budget, "Compare two suppliers.")
    ada.retract(price)
    assert (bob.rechecks(), cyd.rechecks(), is_within_reach(admin, plan)) == ([budget], [both], True)
    assert bob.call("rechecks", "because { content }") == [{"because": [{"content": PRICE}]}]
    assert bob.answer(budget, True) == {"id": budget, "status": "ACTIVE", "suspect": False}
    assert (admin.standing(plan), is_within_reach(admin, plan), admin.standing(both)) == ("ACTIVE", False, "SUSPECT")
    [event] = admin.call("events", "nodes { memoryId detail }", filter={"actions": ["RECHECK_ANSWERED"]})["nodes"]
    assert (event["memoryId"], event["detail"]["stillHolds"]) == (budget, True)


def test_no_quarantines_a_note_and_asks_its_readers_next(admin, ada, bob, cyd, price, chain):
    budget, plan = chain
    declared = cyd.write("Tell the client.", space="shared", derivedFrom=[budget])
    id = ada.retract(price)["id"]
    assert (is_within_reach(admin, declared), cyd.rechecks()) == (True, [])
    new = bob.answer(budget, False, correction="The door budget is 2,800 euros.")
    assert (new["status"], new["suspect"]) == ("ACTIVE", False)
    assert [cyd.standing(each) for each in (budget, declared)] == ["QUARANTINED"] * 2
    assert (bob.rechecks(), cyd.rechecks()) == ([], [plan])
    assert admin.call("retraction", "quarantinedCount suspectCount", id=id) == {
        "quarantinedCount": 2,
        "suspectCount": 1,
    }
    assert admin.verify()["problem"] is None


def test_a_no_is_in_the_ledger_before_it_is_acknowledged(ada, bob, price, chain, home):
    budget, _ = chain
    ada.retract(price)
    bob.answer(budget, False)
    pages = home.glob("objects/withdrawals/*/*")
    assert any(budget in page.read_text() for page in pages)


def test_what_a_yes_cleared_stays_clear_when_its_cause_is_tainted_a_second_time(ada, bob, cyd, price):
    order = note(bob.in_run("order"), price, "Order 200 hinges.")
    quote = ada.write("The quote comes to 900 euros.", space="shared", derivedFrom=[price, order])
    budget = note(bob.in_run("budget"), quote, "The door budget has room to spare.")
    plan = note(cyd.in_run("plan"), budget, "Ask finance for one purchase order.")
    ada.retract(price)
    bob.answer(budget, True)
    bob.answer(order, False)
    assert (cyd.standing(plan), cyd.rechecks()) == ("ACTIVE", [])


def test_a_recheck_does_not_show_a_cause_that_its_author_can_no_longer_read(admin, bob):
    admin.team("buyers", bob="READ")
    price = admin.write(PRICE, space="buyers")
    budget = note(bob, price, "The door budget is 800 euros.")
    admin.call("setAccess", "id", space="buyers", agent="bob", permission="NONE")
    admin.retract(price)
    assert bob.call("rechecks", "id because { content }") == [{"id": budget, "because": []}]


def test_a_cleared_note_is_asked_about_again_when_another_that_it_read_fails(ada, bob, cyd, price, chain):
    budget, _ = chain
    cyd.in_run("both").memory(price)
    both = note(cyd.in_run("both"), budget, "Compare two suppliers.")
    ada.retract(price)
    cyd.answer(both, True)
    bob.answer(budget, False)
    assert both in cyd.rechecks()


def test_a_suspect_ranks_below_a_sound_memory_and_its_promotion_waits(admin, ada, bob, cyd, price):
    bob.memory(price)
    suspect = bob.write("The doors arrive on Monday.")
    sound = cyd.write("The doors will arrive on Monday.", space="shared")
    ada.retract(price)
    assert ids(bob.recall("The doors arrive on Monday.", limit=1)) == [sound]
    assert ids(bob.recall("The doors arrive on Monday.")) == [sound, suspect]
    promotion = bob.promote(suspect)
    assert (promotion["status"], "suspect" in promotion["reasons"][0]) == ("PENDING", True)
    bob.answer(suspect, True)
    assert bob.call("promotion", "status", id=promotion["id"]) == {"status": "ACCEPTED"}


@pytest.mark.parametrize(("role", "status"), [("CURATOR", "ACCEPTED"), ("MEMBER", "PENDING")])
def test_a_suspects_approval_takes_effect_once_it_is_cleared(admin, ada, bob, curator, price, role, status):
    bob.memory(price)
    doors = bob.write("The doors arrive on Monday.")
    admin.set_policy(requireReview=True)
    id = bob.promote(doors)["id"]
    ada.retract(price)
    assert curator.call("approvePromotion", "status", id=id, note="Checked.") == {"status": "PENDING"}
    assert bob.promote(doors)["status"] == "PENDING"
    admin.call("updateAgent", "id", agent="curator", role=role)
    bob.answer(doors, True)
    approval = {"decidedBy": {"name": "curator"}, "note": "Checked."}
    expected = {"status": status} | (approval if role == "CURATOR" else dict.fromkeys(approval))
    assert bob.call("promotion", "status decidedBy { name } note", id=id) == expected


def test_a_revision_of_a_suspect_is_suspect(ada, bob, price, chain):
    ada.retract(price)
    new = bob.in_run("tidy").revise(chain[0], "The budget for doors: 800 euros.")["id"]
    assert bob.rechecks() == [new]


def test_who_may_answer(admin, ada, bob, cyd, curator, reader, price, chain):
    budget, _ = chain
    private = bob.in_run("budget").write("Keep 50 euros back.")
    id = ada.retract(price)["id"]
    for stranger in (cyd, reader):
        with refused("FORBIDDEN"):
            stranger.answer(budget, True)
    with refused("NOT_FOUND"):
        curator.answer(private, True)
    seen = curator.call("retraction", REACH, id=id)
    assert (seen["suspectCount"], ids(seen["suspects"]), ids(seen["rechecks"])) == (2, [budget], [budget])

    admin.call("updateAgent", "id", agent="bob", trust=0.2)
    assert bob.answer(budget, True)["suspect"]
    assert bob.rechecks() == [private]
    assert not curator.answer(budget, True)["suspect"]

    with refused("FORBIDDEN"):
        cyd.call("quarantineSuspects", "id", retractionId=id)
    assert curator.call("quarantineSuspects", "suspectCount", retractionId=id) == {"suspectCount": 0}
    assert (bob.standing(private), bob.standing(budget)) == ("QUARANTINED", "ACTIVE")


def test_a_retracted_authors_yes_clears_nothing(admin, ada, bob, price, chain, clock):
    ada.retract(price)
    admin.call("retractAgent", "id", agent="bob", since=clock.stamp(), reason="Its key leaked.")
    assert bob.answer(chain[0], True)["suspect"]


def test_undoing_clears_every_suspect_and_what_failed_a_recheck(admin, ada, bob, price, chain):
    id = ada.retract(price)["id"]
    bob.answer(chain[0], False)
    admin.call("undoRetraction", "id", id=id)
    assert {admin.standing(each) for each in (price, *chain)} == {"ACTIVE"}
    assert bob.in_run("budget").remember_all(["Order now."], "suspect") == [{"suspect": False}]


def test_releasing_frees_what_was_tainted_or_suspect_only_through_it(admin, ada, bob, price):
    sound = ada.write("Norvik delivers on Mondays.", space="shared", derivedFrom=[price])
    child = ada.write("Book the dock for Monday.", space="shared", derivedFrom=[sound])
    both = ada.write("Bring cash on Monday.", space="shared", derivedFrom=[sound, price])
    exposed = note(bob, child, "Tell the porter.")
    id = ada.retract(price)["id"]
    assert admin.standing(exposed) == "SUSPECT"
    ada.call("release", "id", retractionId=id, ids=[sound])
    assert [admin.standing(each) for each in (sound, child, exposed, both)] == ["ACTIVE"] * 3 + ["QUARANTINED"]
    assert admin.verify()["problem"] is None


def test_a_released_note_is_clear_however_many_causes_it_had(admin, ada, bob, price):
    bob.memory(ada.write("Bring cash on Monday.", space="shared", derivedFrom=[price]))
    budget = note(bob, price, "The door budget is 800 euros.")
    id = ada.retract(price)["id"]
    admin.call("quarantineSuspects", "id", retractionId=id)
    admin.call("release", "id", retractionId=id, ids=[budget])
    assert bob.standing(budget) == "ACTIVE"


def test_when_a_suspect_is_erased_its_readers_are_asked(ada, bob, cyd, price, chain, graph):
    ada.retract(price)
    bob.forget(chain[0])
    assert cyd.call("rechecks", "id because { id }") == [{"id": chain[1], "because": []}]


def test_stale_memories_and_those_whose_source_was_erased_join_the_queue(ada, bob, price):
    stale = bob.write("The door budget is 800 euros.", derivedFrom=[price])
    below = bob.write("One order will do.", derivedFrom=[stale])
    gone = ada.write("Norvik closes in August.", space="shared")
    orphan = bob.write("Order in July.", derivedFrom=[gone])
    ada.revise(price, "Brass hinges cost 5 euros each at Norvik.")
    ada.forget(gone)
    assert bob.call("rechecks", "id because { id }") == [
        {"id": stale, "because": [{"id": price}]},
        {"id": orphan, "because": []},
    ]
    bob.answer(stale, True)
    assert bob.answer(orphan, False)["status"] == "QUARANTINED"
    assert (bob.rechecks(), bob.memory(below, "stale")) == ([], {"stale": False})


def test_exposure_is_assumed_where_receipts_have_gone(admin, price, bob, cyd, clock):
    bob.in_run("quote").memory(price)
    clock.advance(days=2)
    unknown = bob.in_run("paint").write("The paint is green.")
    never_read = cyd.write("The van is booked.")
    clock.advance(days=40)
    admin.call("receipts", "nodes { at }", agent="bob")
    admin.work("SWEEP")
    known = bob.in_run("roof").write("The roof is slate.")
    admin.retract(price)
    assert [bob.standing(unknown), bob.standing(known), cyd.standing(never_read)] == ["SUSPECT", "ACTIVE", "ACTIVE"]


def test_receipts_that_name_no_run_still_show_exposure(admin, price, bob, graph):
    """As format 1 stored them."""
    exposed = note(bob, price, "The door budget is 800 euros.")
    admin.call("receipts", "nodes { at }", agent="bob")
    graph.run("MATCH (m:Memory {id: $id}) REMOVE m.run, m.usedNone, m.suspect", id=exposed)
    assert names(admin.retract(price)["exposedAgents"]) == ["bob"]
    assert contents(each["memory"] for each in bob.call("rechecks", "memory { content }")) == [
        "The door budget is 800 euros."
    ]


def test_a_note_stays_suspect_when_only_some_of_the_many_tainted_things_it_read_are_released(ada, bob, price):
    sound = ids(
        ada.remember_all({"content": f"Dock {n}.", "space": "shared", "derivedFrom": [price]} for n in range(6))
    )
    for id in sound:
        bob.in_run("quote").memory(id)
    budget = note(bob.in_run("quote"), price, "The door budget is 800 euros.")
    ada.call("release", "id", retractionId=ada.retract(price)["id"], ids=sound)
    assert bob.call("rechecks", "id because { id }") == [{"id": budget, "because": [{"id": price}]}]
