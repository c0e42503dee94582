"""Suspects and rechecks in the console, for a crew that declares nothing."""

import pytest
from playwright.sync_api import expect

from tests.console.test_actions import ask, change, press
from tests.console.test_dialogs import lose_next_reply

PRICE = "Brass hinges cost 4 euros each at Norvik."
NOTES = ["The door budget is 800 euros.", "The van is booked.", "Lunch is at noon.", "Order by Friday."]


@pytest.fixture
def price(ada):
    return ada.write(PRICE, space="shared")


@pytest.fixture
def notes(price, bob):
    bob.memory(price)
    return [bob.write(text, space="shared") for text in NOTES]


def test_a_curator_sees_the_rings_and_answers_one_then_several_then_all(visit, curator, bob, price, notes):
    private = bob.write("Keep 50 euros back.")
    bob.write(PRICE, space="shared")
    page = visit(curator, f"/memories/{price}")
    dialog = ask(page, "Retract", Reason="It is 14.")
    press(dialog, "Show its reach")
    expect(dialog.locator(".tile strong")).to_have_text(["0", "1", "5"])
    expect(dialog.get_by_role("note")).to_contain_text("It would make 5 memories suspect.")
    press(dialog, "Retract")
    waiting = page.get_by_role("region", name="Yet to answer")
    expect(waiting).to_contain_text("bob: 5 rechecks")
    expect(waiting).to_contain_text("Not shown: 1 recheck")
    expect(page.get_by_role("region", name="Restated")).to_contain_text(PRICE)
    expect(page.get_by_role("main")).not_to_contain_text("Keep 50")

    change(page, "It no longer holds", waiting.get_by_role("listitem").filter(has_text=NOTES[0]))
    expect(page.get_by_role("region", name="Declared or failed")).to_contain_text(NOTES[0])
    press(waiting, "Choose all")
    waiting.get_by_label(NOTES[3]).uncheck()
    change(page, "They still hold")
    expect(waiting).to_contain_text("bob: 2 rechecks")
    assert [bob.standing(each) for each in notes] == ["QUARANTINED", "ACTIVE", "ACTIVE", "SUSPECT"]

    change(page, "Quarantine all suspects")
    expect(waiting).to_have_count(0)
    assert [bob.standing(each) for each in (notes[3], private)] == ["QUARANTINED"] * 2


def test_a_suspect_is_marked_and_answered_from_its_page(visit, admin, ada, bob, price, notes):
    session, _ = bob.converse(["That makes 800."])
    ada.retract(price)
    page = visit(bob)
    for address in ("/", "/memories", "/recall?q=door+budget&effort=LOW", f"/sessions/{session}"):
        page.goto(address)
        expect(page.locator(".badge", has_text="Suspect").first, address).to_be_visible()

    page.goto(f"/memories/{notes[0]}")
    expect(page.get_by_role("region", name="Exposed to")).to_contain_text(PRICE)
    change(page, "It no longer holds", correction="The door budget is 2,800 euros.")
    expect(page.get_by_role("region", name="Content")).to_contain_text("2,800")
    page.goto(f"/memories/{notes[1]}")
    press(page, "It still holds")
    expect(page.get_by_role("region", name="Rechecked against")).to_contain_text(PRICE)

    admin.call("updateAgent", "id", agent="bob", trust=0.2)
    page.goto(f"/memories/{notes[2]}")
    press(page, "It still holds")
    expect(page.get_by_role("alert")).to_contain_text("clears nothing")
    assert [bob.standing(each) for each in notes[:3]] == ["QUARANTINED", "ACTIVE", "SUSPECT"]


def test_an_answer_skips_and_names_what_was_answered_meanwhile(visit, curator, ada, bob, price, notes):
    page = visit(curator, f"/audit/retractions/{ada.retract(price)['id']}")
    press(page, "Choose all")
    bob.answer(notes[0], True)
    expect(page.get_by_role("note").filter(has_text="Settled since")).to_contain_text(NOTES[0])
    dialog = ask(page, "They no longer hold")
    bob.answer(notes[1], True)
    press(dialog, "They no longer hold")
    expect(page.get_by_role("dialog", name="Skipped 1 memory").get_by_role("link")).to_have_text([NOTES[1]])
    assert [bob.standing(each) for each in notes] == ["ACTIVE", "ACTIVE", "QUARANTINED", "QUARANTINED"]


def test_a_review_says_what_is_suspect_and_an_undo_what_stays_corrected(visit, admin, curator, ada, bob, price):
    admin.team("plans", bob="WRITE", curator="WRITE")
    admin.set_policy("plans", requireReview=True)
    bob.memory(price)
    promotion = bob.promote(bob.write(NOTES[1]), space="plans")["id"]
    retraction = ada.retract(price, correction="Brass hinges cost 14 euros each at Norvik.")["id"]
    page = visit(curator, f"/review/{promotion}")
    witnesses = page.get_by_role("region", name="Witnesses")
    expect(witnesses).to_contain_text("Suspect: does not count")
    expect(page.get_by_role("region", name="Claim")).to_contain_text("SuspectPending")
    press(dialog := ask(page, "Approve"), "Approve")
    expect(dialog).to_contain_text("Its memory is suspect")
    press(dialog, "Cancel")
    change(page, "Reject")
    expect(page.get_by_role("region", name="Claim")).to_contain_text("Rejected")
    expect(witnesses).to_contain_text(NOTES[1])

    page.goto(f"/audit/retractions/{retraction}")
    change(page, "Undo")
    expect(page.get_by_role("note")).to_contain_text("the correction stays")
    expect(page.get_by_role("region", name="Corrections that stay")).to_contain_text("14 euros")
    expect(page.get_by_role("main")).to_contain_text("It was wrong.")


def test_a_release_says_what_else_it_freed(visit, curator, ada, bob, price):
    sound = ada.write("Norvik delivers on Mondays.", space="shared", derivedFrom=[price])
    child = ada.write("Book the dock.", space="shared", derivedFrom=[sound])
    bob.memory(child)
    bob.write("Tell the porter.")
    page = visit(curator, f"/audit/retractions/{ada.retract(price)['id']}")
    lose_next_reply(page, "Release")
    press(page.get_by_role("listitem").filter(has_text="Norvik delivers"), "Release")
    press(page.get_by_role("dialog"), "Try again")
    outcome = page.get_by_role("dialog", name="Released")
    expect(outcome).to_contain_text("It also freed 1 memory and cleared 1 suspect")
    expect(outcome.get_by_role("link")).to_have_text(["Book the dock."])


def test_an_unfinished_task_shows_its_progress_until_it_ends(visit, ada, graph):
    graph.run(
        """MATCH (a:Agent {id: $agent}) CREATE (:Task {
               id: a.id, crew: a.crew, actor: a.id, kind: 'REVISION', createdAt: datetime(), retraction: '',
               marked: true, total: 3000, done: 250
           })""",
        agent=(agent := ada.call("viewer", "id")["id"]),
    )
    try:
        tasks = visit(ada).get_by_role("region", name="Unfinished tasks")
        expect(tasks).to_contain_text("250 of 3,000")
    finally:
        graph.run("MATCH (t:Task {id: $id}) DELETE t", id=agent)
    expect(tasks).to_have_count(0)


def test_a_curator_finds_what_is_overdue_and_asks_about_what_is_within_reach(
    visit, admin, ada, cyd, price, notes, clock
):
    cyd.memory(notes[0])
    plan = cyd.write("Ask finance for one purchase order.", space="shared")
    ada.retract(price)
    for hours in (0, 73):
        clock.advance(hours=hours)
        admin.work("FINISH_TASKS")
    page = visit(admin)
    overdue = page.get_by_role("region", name="Rechecks left to a curator")
    expect(overdue).to_contain_text("bob: 4 rechecks")
    overdue.get_by_role("link").click()
    expect(page.get_by_role("region", name="Within reach")).to_contain_text("Ask finance")
    change(page, "Ask about all")
    expect(page.get_by_role("region", name="Yet to answer")).to_contain_text("cyd: 1 recheck")
    assert cyd.rechecks() == [plan]
