"""Lists and answers: in order, current, whole, and where they were left."""

from playwright.sync_api import expect

from tests.console.test_actions import ask, change, press
from tests.lifecycle.test_tiers import cold_file

CLAIM = "The vendor API allows 100 requests a minute."
# What a reload tells the page, at the earliest moment that it could: as the memory's view is drawn.
LEAVE_ONCE_DRAWN = """() => new MutationObserver((_, observer) => {
    if (!document.querySelector("[aria-label=Content]")) return;
    observer.disconnect();
    dispatchEvent(new Event("pagehide"));
}).observe(document.body, { childList: true, subtree: true })"""


def test_memories_go_by_the_date_shown_and_back_returns_to_the_same_place(visit, ada, bob, home):
    days = [f"2026-0{month}-{day:02}" for day in range(1, 26) for month in (3, 1, 2)]
    lost, *_ = ada.remember_all({"content": f"Log of {day}.", "occurredAt": f"{day}T23:30:00-05:00"} for day in days)
    bob.write("Bob's log.", space="shared", occurredAt="2026-03-02T12:00:00Z")
    ada.call("archive", ids=[lost["id"]])
    cold_file(home, lost["id"]).unlink()

    page = visit(ada, "/memories?author=ada", timezone_id="America/New_York")
    rows = page.locator("main .list .quote")
    for count in (60, 75):
        press(page, "Show more")
        expect(rows).to_have_count(count)
    chosen = page.get_by_role("link", name="Log of 2026-01-09.")
    chosen.scroll_into_view_if_needed()
    place = page.evaluate("() => scrollY")
    page.clock.install()
    chosen.click()
    expect(page.get_by_role("region", name="Content")).to_be_visible()
    page.clock.fast_forward("30:00")
    page.go_back()
    expect(chosen).to_be_in_viewport()
    assert page.evaluate("() => scrollY") == place > 0
    page.evaluate(LEAVE_ONCE_DRAWN)
    chosen.click()
    expect(page.get_by_role("region", name="Content")).to_be_visible()
    page.reload()
    expect(page.get_by_role("region", name="Content")).to_be_visible()
    page.go_back()
    expect(rows).to_have_count(75)
    expect(chosen).to_be_in_viewport()

    page.get_by_label("From").fill("2026-02-25")
    page.get_by_label("To", exact=True).fill("2026-03-02")
    press(page, "Search")
    expect(rows).to_have_text(["Log of 2026-03-02.", "[This memory's text is unavailable.]", "Log of 2026-02-25."])


def test_a_question_that_is_asked_again_gets_a_fresh_answer(visit, ada):
    page = visit(ada, "/recall?q=kettle&effort=LOW")
    for address, button, text in ((None, "Recall", "The kettle is blue."), ("/memories?q=kettle", "Search", "Kettle!")):
        if address:
            page.goto(address)
            expect(page.get_by_role("region", name="Best matches")).to_contain_text("blue")
        ada.write(text)
        press(page, button)
        expect(page.get_by_role("link", name=text)).to_be_visible()


def test_review_is_live_and_says_what_is_not_checked(visit, admin, ada, bob, curator):
    admin.write("The office opens at eight.", space="shared")
    admin.set_policy(minIndependentSources=3)
    page = visit(curator, "/review/conflicts")
    expect(page.get_by_role("main")).to_contain_text("Not checked yet: 1 memory.")
    page.get_by_role("link", name="Pending").click()
    expect(page.get_by_role("main")).to_contain_text("Nothing waits for review")
    ada.promote(ada.write(CLAIM, sources=["https://vendor.example/limits"]))
    page.get_by_role("link", name=CLAIM).click()
    claim = page.get_by_role("region", name="Claim")
    expect(claim).to_contain_text("1 independent, 3 needed")
    second = bob.write(CLAIM, sources=["https://status.example/api"])
    bob.promote(second)
    expect(claim).to_contain_text("2 independent, 3 needed")

    page.goto(f"/review/{ada.promote(ada.write('The office is shut today. ' * 50))['id']}")
    expect(page.get_by_role("region", name="Conflicts")).to_contain_text("Not checked: it is a question, or too long")


def test_a_release_and_an_undo_say_what_another_retraction_still_holds(visit, ada):
    price, date = ada.write("Hinges cost 4 euros."), ada.write("The van comes on Monday.")
    budget = ada.write("The budget is 800.", derivedFrom=[price])
    ada.write("Pay the driver.", derivedFrom=[budget, date])
    ada.write("Order early.", derivedFrom=[price, date])
    ada.write("Tell the joiner.", derivedFrom=[price])
    ada.retract(date)
    page = visit(ada, f"/audit/retractions/{ada.retract(price)['id']}")
    quarantined, outcome = page.get_by_role("region", name="Declared"), page.get_by_role("dialog")
    for text, told in (
        ("The budget", "No retraction holds it now.Another retraction still holds 1 memory made from it."),
        ("Order early", "It is not live: another retraction still holds it."),
    ):
        press(quarantined.get_by_role("listitem").filter(has_text=text), "Release")
        expect(outcome).to_contain_text(told)
        press(outcome, "Done")
    change(page, "Undo")
    expect(page.get_by_role("note")).to_contain_text("Another retraction still holds 2 memories")
    expect(page.get_by_role("region", name="Still held").get_by_role("link")).to_have_text(
        ["Pay the driver.", "Order early."]
    )


def test_all_of_over_1000_descendants_can_be_seen_and_released(visit, ada):
    root = ada.write("Hinges cost 4 euros.")
    *_, last = ada.remember_all(({"content": f"{n}", "derivedFrom": [root]} for n in range(1001)), "id")
    page = visit(ada, f"/memories/{root}")

    def last_row(within, total):
        for count in range(200, total, 200):
            expect(within.locator(".list li")).to_have_count(count)
            within.locator("button.more").click()
        expect(within.locator(".list li")).to_have_count(total)
        return within.locator(".list li").last

    dialog = ask(page, "Retract", Reason="The invoice differs.")
    press(dialog, "Show its reach")
    press(dialog, "Declared or failed")
    expect(last_row(dialog, 400).locator("a")).to_have_text("399")
    dialog.locator("button[type=submit]").click()
    expect(page.locator("main h1")).to_have_text("Retraction")
    ada.work("FINISH_TASKS")
    last_row(page.locator("section[aria-label='Declared or failed']"), 1001).locator("button").click()
    expect(page.locator("dialog")).to_contain_text("No retraction holds it now.")
    assert ada.status(last["id"]) == "ACTIVE"
