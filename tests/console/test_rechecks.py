"""Suspects and rechecks in the console, for a crew that declares nothing."""

import pytest
from playwright.sync_api import expect

from tests.console.test_actions import ask, change, press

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


def test_a_release_says_what_else_it_freed(visit, curator, ada, bob, price):
    sound = ada.write("Norvik delivers on Mondays.", space="shared", derivedFrom=[price])
    child = ada.write("Book the dock.", space="shared", derivedFrom=[sound])
    bob.memory(child)
    bob.write("Tell the porter.")
    page = visit(curator, f"/audit/retractions/{ada.retract(price)['id']}")
    press(page.get_by_role("listitem").filter(has_text="Norvik delivers"), "Release")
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
