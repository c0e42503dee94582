"""What a person looks for is found, and a list shows what its fields say."""

from playwright.sync_api import expect

from tests.console.test_actions import ask, press
from tests.console.test_audit import downloaded


def test_a_subject_is_found_by_a_part_and_a_session_shows_what_it_taught(visit, admin, ada):
    session = ada.start_session(subject="user-137")
    ada.write("I am allergic to walnuts.", sessionId=session, speaker="user")
    ada.write("Pays late.", subject="user-2")
    page = visit(admin, "/subjects")
    page.get_by_label("Find a subject").fill("137")
    page.keyboard.press("Enter")
    expect(page.get_by_role("main").get_by_role("link")).to_have_text(["user-137"])

    page = visit(ada, f"/sessions/{session}")
    expect(page.get_by_role("region", name="Learned").locator("mark")).to_have_text("I am allergic to walnuts.")
    page.get_by_role("link", name="Include retired turns").click()
    expect(page.get_by_role("heading", name="1 memory")).to_be_visible()
    page.get_by_label("Session").select_option("")
    expect(page.get_by_role("heading", name="2 memories")).to_be_visible()
    for address in ("/subjects/about?name=user-731", "/memories?subject=user-731"):
        page.goto(address)
        expect(page.get_by_role("note")).to_contain_text("There is no such subject")


def test_a_choice_applies_what_is_typed_beside_it_and_a_backward_period_is_named(visit, admin, ada):
    ada.write("Tagged.", space="shared", tags=["ops"])
    ada.write("Plain.", space="shared")
    page = visit(admin, "/memories")
    page.get_by_label("Tag").fill("ops")
    expect(page.get_by_role("status")).to_contain_text("not applied yet")
    page.get_by_label("Author").select_option("ada")
    expect(page.locator("main .list .quote")).to_have_text(["Tagged."])
    page.go_back()
    expect(page.get_by_label("Tag")).to_be_empty()
    page.goto("/memories?from=2026-02-01&to=2026-01-01")
    expect(page.get_by_role("alert")).to_have_text("“To” is earlier than “From”.")

    page.goto("/audit")
    page.get_by_label("From").fill("2026-02-01T00:00")
    page.get_by_label("Until").fill("2026-01-01T00:00")
    page.get_by_label("Action").select_option("MEMORY_WRITTEN")
    expect(page.get_by_role("alert")).to_contain_text("“Until” is earlier than “From”.")


def test_an_auditor_goes_from_words_to_a_trail_its_readers_and_the_evidence(visit, admin, ada, bob):
    claim = ada.write("The Tromsø depot closes.", space="shared", sources=["https://news.example/depots"])
    ada.write("Tromsø needs a depot.")
    bob.in_run("morning").memory(claim)
    note = bob.write("Lunch is at noon.", space="shared")
    page = visit(admin, "/audit/retractions")
    dialog = ask(page, "Retract a source", URL="news.example", Reason="It is satire.")
    press(dialog, "Show its reach")
    expect(dialog).to_contain_text("and quarantine 1.")
    press(dialog, "Retract a source")
    assert downloaded(page, "Download signed evidence").startswith(b"PK")
    bob.answer(note, True)

    page.goto("/audit/search")
    page.get_by_label("Words").fill("depot tromsø")
    page.keyboard.press("Enter")
    expect(page.locator("tbody .quote")).to_have_text(["The Tromsø depot closes."])
    press(page, "Show private text (logged)")
    expect(page.locator("tbody .quote")).to_have_count(2)
    page.get_by_role("link", name="The Tromsø depot closes.").click()
    page.get_by_role("link", name="Lunch is at noon.").click()
    expect(page.get_by_role("region", name="What it was exposed to")).to_contain_text(
        "The memory of this trail still holds"
    )
    page.go_back()
    page.get_by_role("region", name="Readers").get_by_role("link", name="in run").click()
    expect(page.locator("tbody .quote")).to_have_text(["The Tromsø depot closes."])
