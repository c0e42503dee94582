"""Dialogs on a bad link, beside other people's changes, and against a space's policy."""

from playwright.sync_api import expect

from tests.api import contents
from tests.console.test_actions import ask, change, press
from tests.servers import eventually


def lose_next_reply(page):
    def lose(route):
        route.fetch()
        route.abort()

    page.route("**/graphql", lose, times=1)


def test_a_write_cannot_be_cancelled_once_sent_and_happens_once_though_its_reply_is_lost(visit, admin):
    page, held = visit(admin, "/memories"), []
    dialog = ask(page, "Remember", Text="Stand-up is at nine.")
    page.route("**/graphql", lambda route: held.append(route), times=1)
    press(dialog, "Remember")
    expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
    for _ in range(2):
        page.keyboard.press("Escape")
    expect(dialog.get_by_role("status")).to_be_visible()
    route = eventually(lambda: page.wait_for_timeout(1) or held)[0]
    route.fetch()
    route.abort()
    expect(dialog.get_by_role("alert")).to_contain_text("cannot be reached")
    press(dialog, "Cancel")
    change(page, "Remember", Text="Stand-up is at nine.")
    expect(page.get_by_role("region", name="Content")).to_contain_text("nine")
    assert contents(admin.memories()) == ["Stand-up is at nine."]

    for address, label, fields in (
        (None, "Revise", {"Text": "Stand-up is at ten."}),
        ("/admin/spaces", "Add space", {"Name": " ops "}),
        ("/admin", "Add agent", {"Name": " ops "}),
    ):
        if address:
            page.goto(address)
            page.get_by_text("admin", exact=True).last.wait_for()
        expect(page.locator(".loading")).to_have_count(0)
        dialog = ask(page, label, **fields)
        lose_next_reply(page)
        press(dialog, label)
        expect(dialog.get_by_role("alert")).to_contain_text("cannot be reached")
        press(dialog, label)
        expect(page.get_by_role("button", name="Cancel")).to_have_count(0)
    key = page.get_by_role("dialog", name="The new key of ops").get_by_label("Key").input_value()
    assert admin.server.agent(key).call("viewer", "name") == {"name": "ops"}
    assert [each["name"] for each in admin.call("spaces", "name")] == ["private", "shared", "ops"]


def test_a_dialog_sends_only_what_was_changed_and_a_retention_asks_first(visit, admin, ada, clock):
    page = visit(admin, "/admin")
    admin.call("updateAgent", "id", agent="ada", disabled=True)
    change(page, "Change", page.get_by_role("row", name="ada Member"), Trust="0.25")
    assert {"name": "ada", "trust": 0.25, "disabled": True} in admin.call("agents", "name trust disabled")

    admin.remember_all({"content": f"Note {n}.", "space": "shared"} for n in range(3))
    clock.advance(days=2)
    page.get_by_role("link", name="Spaces and policies").click()
    card = page.get_by_role("region", name="shared")
    expect(card).to_contain_text("Everything is kept")
    admin.set_policy(requireReview=True)
    change(page, "Set policy", card, Independent="2")
    expect(card).to_contain_text("2 independent sources, any trust, a curator’s approval")

    def settings():
        return admin.call("spaces", "settings { keepAbove retention { kind days } }")[1]["settings"]

    dialog = ask(page, "Set lifecycle", card, Semantic="1")
    theirs = {"keepAbove": 0.9, "retention": [{"kind": "EPISODIC", "days": 90}]}
    admin.configure("shared", **theirs)
    press(dialog, "Set lifecycle")
    expect(dialog).to_contain_text("This would remove 3 memories at once, for good.")
    assert settings() == theirs
    press(dialog, "Set lifecycle")
    expect(dialog).to_have_count(0)
    assert settings() == theirs | {"retention": [*theirs["retention"], {"kind": "SEMANTIC", "days": 1}]}


def test_a_correction_that_the_policy_refuses_becomes_a_proposal(visit, admin, ada, curator):
    revised, retracted = (ada.write(text, space="shared") for text in ("Lunch is at one.", "The lift is broken."))
    admin.set_policy(requireReview=True)
    page = visit(curator, f"/memories/{revised}")
    change(page, "Revise", Text="Lunch is at two.")
    claim = page.get_by_role("region", name="Claim")
    expect(claim).to_contain_text("Pending")
    expect(claim.get_by_role("link", name="Lunch is at one.")).to_be_visible()

    page.goto(f"/memories/{retracted}")
    dialog = ask(page, "Retract", Reason="It was the other one.", correction="The escalator is out of order.")
    press(dialog, "Show its reach")
    press(dialog, "Retract")
    expect(claim).to_contain_text("The escalator is out of order.")
    assert contents(ada.memories()) == ["Lunch is at one."]
    for each in admin.call("promotions", "nodes { id }")["nodes"]:
        admin.call("approvePromotion", "id", id=each["id"])
    assert contents(ada.memories()) == ["Lunch is at two.", "The escalator is out of order."]
