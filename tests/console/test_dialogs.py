"""Dialogs on a bad link, beside other people's changes, and against a space's policy."""

from playwright.sync_api import expect

from tests.api import contents, refused
from tests.console.test_actions import ask, change, press
from tests.servers import eventually


def lose_next_reply(page, mutation="", but_first=0):
    seen = []

    def lose(route):
        if f"mutation {mutation}" in route.request.post_data:
            seen.append(route)
            if len(seen) == but_first + 1:
                route.fetch()
                return route.abort()
        return route.fallback()

    page.route("**/graphql", lose)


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


def test_an_admin_gets_its_own_new_key_whichever_reply_is_lost(visit, admin):
    page = visit(admin, "/admin")
    issued = page.get_by_role("dialog", name="The new key of")
    for step in range(2):
        question = ask(page, "New key").filter(has_text="Its other keys")
        lose_next_reply(page, "Rotate", but_first=step)
        press(question, "New key")
        expect(question.locator("[role=alert]")).to_contain_text("cannot be reached")
        if step:  # The old key may be gone, so the new one is shown at once.
            press(issued, "Done")
        press(question, "New key")
        old, admin = admin, admin.server.agent(issued.get_by_label("Key").input_value())
        press(issued, "Done")
        assert len([key for key in admin.call("viewer", "keys { revokedAt }")["keys"] if not key["revokedAt"]]) == 1
        with refused("UNAUTHENTICATED"):
            old.call("viewer", "id")


def test_a_refusal_is_in_a_persons_words_and_a_long_name_hides_nothing(visit, admin, ada):
    long = admin.add_agent("m" * 200)
    theirs = long.write("Lunch is at one.", space="shared")
    page = visit(admin, "/admin")
    expect(page.get_by_role("row", name="mmm").get_by_role("button", name="Revoke")).to_be_in_viewport(ratio=1)

    def refusal(label, **fields):
        dialog = ask(page, label, **fields)
        press(dialog, label)
        text = dialog.get_by_role("alert").inner_text()
        press(dialog, "Cancel")
        return text

    assert refusal("Add agent", Name="ADA") == "The crew already has an agent named 'ada'."
    page.goto(f"/memories/{theirs}")
    assert refusal("Revise") == "The text is the same, so nothing was changed."
    page.goto("/memories")
    assert refusal("Remember", Text=" ") == "The text must not be empty."
    admin.set_policy(requireReview=True)
    assert "`" not in refusal("Remember", Text="The lift works.", Space="shared")
    expect(visit(ada, f"/memories/{theirs}").get_by_role("main")).to_contain_text(
        "author or a curator of its space may"
    )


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
