"""What the console changes, checked through the API."""

import json

from playwright.sync_api import expect

from crewmind.cli.demo import ESTIMATE, OLD_ESTIMATE
from tests.api import contents, refused


def press(within, label):
    within.get_by_role("button", name=label, exact=True).click()


def ask(page, label, within=None, **fields):
    """Opens a button's dialog and fills in its fields, which are named by their labels."""
    press(within or page, label)
    dialog = page.get_by_role("dialog")
    for name, value in fields.items():
        field = dialog.get_by_label(name)
        (field.select_option if field.evaluate("field => field.tagName") == "SELECT" else field.fill)(value)
    return dialog


def change(page, label, within=None, **fields):
    dialog = ask(page, label, within, **fields)
    press(dialog, label)
    expect(dialog).to_have_count(0)


def test_a_curator_approves_one_promotion_and_rejects_another(visit, admin, ada, curator):
    admin.write(OLD_ESTIMATE, space="shared")
    admin.set_policy(requireReview=True)
    wanted = ada.promote(ada.write(ESTIMATE, sources=["postgres:rehearsal"]))["id"]
    unwanted = ada.promote(ada.write("Nobody reads the runbooks."))["id"]
    page = visit(curator, "/review")
    page.get_by_role("link", name=ESTIMATE).click()
    expect(page.get_by_role("region", name="Witnesses")).to_contain_text("postgres:rehearsal")
    expect(page.get_by_role("region", name="Conflicts")).to_contain_text(OLD_ESTIMATE)
    change(page, "Approve", word="Measured, not guessed.")
    expect(page.get_by_role("region", name="Claim")).to_contain_text("Accepted")
    page.goto(f"/review/{unwanted}")
    change(page, "Reject")
    decided = [ada.call("promotion", "status note", id=id) for id in (wanted, unwanted)]
    assert decided == [{"status": "ACCEPTED", "note": "Measured, not guessed."}, {"status": "REJECTED", "note": None}]


def test_a_retraction_shows_its_reach_before_it_is_confirmed(visit, ada, bob):
    rumour = ada.write("The bridge is closed.", space="shared")
    bob.memory(rumour)
    thought = bob.write("I should avoid the bridge.", derivedFrom=[rumour])
    plan = bob.write("Take the ferry.", space="shared", derivedFrom=[thought])
    page = visit(ada, f"/memories/{rumour}")
    dialog = ask(page, "Retract", Reason="It reopened.")
    press(dialog, "Show its reach")
    expect(dialog).to_contain_text("This would retract 1 memory and quarantine 2.")
    expect(dialog.get_by_role("note")).to_contain_text("bob")
    expect(dialog.get_by_role("img", name="A graph of 3 nodes and 2 edges")).to_be_visible()
    assert bob.status(plan) == "ACTIVE"
    press(dialog, "Retract")
    expect(page.get_by_role("region", name="Declared")).to_contain_text("Take the ferry.")
    assert [bob.status(each) for each in (rumour, thought, plan)] == ["RETRACTED", "QUARANTINED", "QUARANTINED"]
    change(page, "Undo")
    assert bob.status(plan) == "ACTIVE"


def test_a_subject_is_exported_and_then_erased(visit, admin):
    _, turns = admin.converse(["I am allergic to walnuts.", "Noted."], subject="kim/../?")
    admin.write("Lee likes figs.", subject="lee")
    page = visit(admin, "/subjects")
    page.get_by_role("link", name="kim/../?").click()
    with page.expect_download() as saved:
        press(page, "Export")
    records = [json.loads(line) for line in saved.value.path().read_text().splitlines()]
    assert [each["content"] for each in records if "content" in each] == ["I am allergic to walnuts.", "Noted."]
    dialog = ask(page, "Erase")
    press(dialog, "Show its reach")
    expect(dialog).to_contain_text("This would erase 2 memories for good.")
    expect(dialog.get_by_role("img", name="A graph of 2 nodes")).to_be_visible()
    assert admin.memory(turns[0])
    press(dialog, "Erase")
    press(page.get_by_role("dialog", name="Erased"), "Done")
    expect(page.get_by_role("main").get_by_role("link")).to_have_text(["lee"])
    assert contents(admin.memories()) == ["Lee likes figs."]


def test_a_member_writes_revises_promotes_and_erases(visit, ada, bob):
    page = visit(ada, "/memories")
    change(page, "Remember", Text="Stand-up is at nine.")
    change(page, "Revise", Text="Stand-up is at ten.", Reason="It moved.")
    expect(page.get_by_role("region", name="Versions")).to_contain_text("It moved.")
    change(page, "Promote", Space="shared")
    page.get_by_role("link", name="Open the original").click()
    assert contents(bob.memories()) == ["Stand-up is at ten."]
    dialog = ask(page, "Erase")
    press(dialog, "Show its reach")
    expect(dialog.get_by_role("img", name="A graph of 3 nodes")).to_be_visible()
    press(dialog, "Erase")
    press(page.get_by_role("dialog", name="Erased"), "Done")
    expect(page.get_by_role("main")).to_contain_text("No memory matches.")
    assert bob.memories() == []


def test_a_refused_change_says_why_and_keeps_what_was_typed(visit, admin, ada):
    admin.set_policy(minIndependentSources=2)
    dialog = ask(visit(ada, "/memories"), "Remember", Text="A long thought.", Space="shared")
    press(dialog, "Remember")
    expect(dialog.get_by_role("alert")).to_contain_text("independent sources")
    expect(dialog.get_by_label("Text")).to_have_value("A long thought.")


def test_an_admin_manages_agents_keys_spaces_and_policies(visit, admin, server):
    page = visit(admin, "/admin")
    press(ask(page, "Add agent", Name="eve"), "Add agent")
    issued = page.get_by_role("dialog", name="The new key of eve")
    eve = server.agent(issued.get_by_label("Key").input_value())
    press(issued, "Done")
    change(page, "Change", page.get_by_role("row", name="eve Member"), Role="CURATOR", Trust="0.25")
    assert eve.call("viewer", "role trust") == {"role": "CURATOR", "trust": 0.25}

    page.get_by_role("link", name="Spaces and policies").click()
    change(page, "Add space", Name="ops")
    card = page.get_by_role("region", name="ops")
    change(page, "Set access", card, Agent="eve", Permission="READ")
    change(page, "Set policy", card, Independent="3")
    change(page, "Set lifecycle", card, Episodic="90")
    selection = "name permission policy { minIndependentSources } settings { retention { kind days } }"
    assert {
        "name": "ops",
        "permission": "READ",
        "policy": {"minIndependentSources": 3},
        "settings": {"retention": [{"kind": "EPISODIC", "days": 90}]},
    } in eve.call("spaces", selection)

    page.goto("/admin")
    change(page, "Revoke", page.get_by_role("row", name="eve Curator"))
    with refused("UNAUTHENTICATED"):
        eve.call("viewer", "id")


def test_the_audit_view_names_a_memory_that_was_tampered_with(visit, ada, auditor, graph):
    id = ada.write("The limit is 100.")
    graph.run("MATCH (m:Memory {id: $id}) SET m.content = 'The limit is 900.'", id=id)
    note = visit(auditor, "/audit").get_by_role("note")
    expect(note).to_contain_text("The chain is broken")
    expect(note.get_by_role("link")).to_have_attribute("href", f"/audit/memories/{id}")


def test_a_memory_is_written_by_keyboard_alone(visit, ada):
    page = visit(ada, "/memories")
    page.reload()
    opener = page.get_by_role("button", name="Remember")
    expect(opener).to_be_visible()
    for key in ("Tab", "Enter", "Tab", "Enter"):  # The link that skips the menu, then the page's first button.
        page.keyboard.press(key)
    expect(page.get_by_label("Text")).to_be_focused()
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Text")).to_be_focused()
    page.keyboard.type("Typed without a mouse.")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("region", name="Content")).to_contain_text("Typed without a mouse.")


def test_a_dialog_opens_again_however_soon_after_escape(visit, ada):
    page = visit(ada, "/memories")
    opener = page.get_by_role("button", name="Remember").first
    opener.click()
    page.get_by_label("Text").fill("A draft that is given up.")
    # A browser tells of a dialog's closing in a later task, and a key press may get in before that.
    opener.evaluate("""async (opener) => {
        document.querySelector("dialog").requestClose();
        await Promise.resolve();
        opener.click();
    }""")
    expect(page.get_by_label("Text")).to_be_empty()
    expect(page.get_by_label("Text")).to_be_focused()
