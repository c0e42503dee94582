"""A privacy request: one subject, seen, exported and erased."""

import json

from playwright.sync_api import expect

from tests.console.test_actions import ask, press


def disclosures(admin):
    return len(admin.call("events", "nodes { at }", filter={"actions": ["PRIVATE_TEXT_SHOWN"]})["nodes"])


def test_the_page_the_export_and_the_erasure_have_the_same_memories(visit, admin, ada, bob):
    readable = ["Kim pays late.", "Kim pays on time."]
    private = ["I am allergic to walnuts.", "Kim sounded upset."]
    admin.revise(admin.write(readable[0], subject="kim", space="shared"), readable[1])
    ada.write(private[0], subject="kim", speaker="Kim", role="USER", sessionId=ada.start_session(subject="kim"))
    bob.write(private[1], subject="kim")
    bob.write("Lee likes figs.", subject="lee")

    page = visit(admin, "/subjects/about?name=kim")
    whole = page.get_by_role("region", name="In the whole crew")
    expect(whole).to_contain_text("4 memories and 1 conversation")
    assert ("walnuts" in page.content(), disclosures(admin)) == (False, 0)
    profile = page.get_by_role("region", name="Profile")
    expect(profile).to_contain_text("There is private text")
    press(whole, "Show private text (logged)")
    expect(profile.locator("mark").filter(has_text=private[0])).to_be_visible()
    expect(whole.locator(".turns strong")).to_have_text(["Kim"])
    expect(whole.get_by_role("link")).to_have_text(private[::-1])
    for text in readable:
        expect(page.get_by_role("link", name=text)).to_be_visible()
    assert disclosures(admin) == 3  # Each in the list, and the turn in the profile too.
    press(whole, "Hide private text")

    with page.expect_download() as saved:
        press(page, "Export")
    records = [json.loads(line) for line in saved.value.path().read_text().splitlines()]
    assert [each["content"] for each in records if each["type"] == "memory"] == readable + private
    assert disclosures(admin) == 5

    for name, refusal in (("kim%20", "the crew has the subject 'kim'"), ("kym", "There is no such subject")):
        page.goto(f"/subjects/about?name={name}")
        expect(page.get_by_role("note")).to_contain_text("There is no such subject")
        dialog = ask(page, "Erase")
        press(dialog, "Show its reach")
        expect(dialog.get_by_role("alert")).to_contain_text(refusal)
        expect(dialog.get_by_role("button", name="Erase")).to_have_count(0)

    page.goto("/subjects/about?name=kim")
    dialog = ask(page, "Erase")
    press(dialog, "Show its reach")
    press(dialog, "Erase")
    expect(page.get_by_role("dialog", name="Erased")).to_contain_text("4 memories")
