"""Every view, at its own address."""

import re
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from crewmind.cli.demo import ALERT, CAUSE, ESTIMATE, OLD_ESTIMATE, RUMOUR
from tests.console.chromium import graphiql, settle
from tests.servers import eventually

LISTS = {
    "/": "Nothing has happened yet",
    "/memories": "No memory matches",
    "/entities": "None that this key may read",
    "/entities/about?name=kiln": "No memory in force",
    "/subjects": "No memory that this key may read has a subject",
    "/sessions": "There are no sessions",
    "/graph": "There are no memories to draw",
    "/recall?q=anything&effort=LOW": "There is nothing to recall",
    "/review": "Nothing waits for review",
    "/review/conflicts": "No memories contradict",
    "/audit": "Only an auditor or an admin",
    "/audit/retractions": "Nothing has been retracted",
}


def views_of(demo):
    """Each address, with something that only its view of the demo shows."""
    cause, rumour = demo.id_of(CAUSE), demo.id_of(RUMOUR)
    chart = demo.admin.memories(kinds=["PERCEPTUAL"])[0]["id"]
    session = demo.admin.call("session", "id", externalId="ticket-1042", space="helpdesk")["id"]
    promotion = demo.admin.call("promotions", "nodes { id }", statuses=["PENDING"])["nodes"][0]["id"]
    retraction = demo.admin.call("retractions", "nodes { id }")["nodes"][0]["id"]
    return {
        "/": OLD_ESTIMATE,
        "/memories?kind=PROCEDURAL&status=QUARANTINED": "Route European payments",
        "/memories?q=teapot": "cracked teapot",
        f"/memories/{cause}": "git:shop/migrations/0073",
        f"/memories/{chart}": "15,4010",
        "/entities": "orders-db",
        "/entities/about?name=pg-main": "Noor Aziz owns orders-db",
        "/subjects": "maria",
        "/subjects/about?name=maria": "Maria prefers email",
        "/sessions": "incident-73",
        f"/sessions/{session}": "Maria prefers email",
        "/graph": "Maria prefers email",
        f"/graph/{cause}": "Hidden · dba",
        f"/graph/{cause}/neighbourhood": "git:shop/migrations/0073",
        "/recall?q=latency&effort=LOW": ALERT,
        "/review": ESTIMATE,
        "/review/decided": CAUSE,
        "/review/conflicts": OLD_ESTIMATE,
        f"/review/{promotion}": OLD_ESTIMATE,
        "/audit": "The chain is intact",
        "/audit/questions?question=weak": "Most read first",
        "/audit/retractions": "The forum post was a year old",
        f"/audit/retractions/{retraction}": "Route European payments",
        f"/audit/memories/{rumour}": "This one was rechecked, and no longer holds",
        f"/audit/memories/{cause}": "Text that this key may not read",
        "/admin": "40%",
        "/admin/spaces": "2 independent sources",
    }


def test_the_demo_fills_every_view_on_a_narrow_screen(visit, demo):
    page = visit(demo.admin, viewport={"width": 375, "height": 700})
    for address, text in views_of(demo).items():
        page.goto(address)
        expect(page.get_by_role("main"), address).to_contain_text(text)
        settle(page)
        assert page.get_by_role("alert").all_inner_texts() == [], address
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), address


def test_an_empty_crew_says_so_in_every_view(visit, reader):
    page = visit(reader)
    for address, text in LISTS.items():
        page.goto(address)
        expect(page.get_by_role("main"), address).to_contain_text(text)


def test_a_view_shows_that_it_is_loading_and_recovers_from_an_error(visit, ada):
    ada.write("The kettle is in the second cupboard.")
    page, held = visit(ada, "/admin"), []
    page.route("**/graphql", lambda route: held.append(route))
    with page.expect_request("**/graphql"):
        page.get_by_role("link", name="Memories").click()
    expect(page.get_by_role("status", name="Loading")).to_be_visible()
    eventually(lambda: page.wait_for_timeout(1) or held)[0].abort()  # Playwright calls handlers only inside its calls.
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    page.unroute("**/graphql")
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("main")).to_contain_text("second cupboard")


def test_activity_is_live(visit, ada, bob):
    page = visit(ada)
    activity = page.get_by_role("region", name="Recent activity")
    expect(activity).to_contain_text("Live")
    bob.write("Bob's own secret.")
    bob.write("The build is green again.", space="shared")
    expect(activity).to_contain_text("The build is green again.")
    expect(page.get_by_role("link", name=re.compile("Active memories"))).to_have_text("Active memories1")


@pytest.mark.parametrize(("system", "other"), [("light", "dark"), ("dark", "light")])
def test_the_theme_follows_the_system_until_one_is_chosen(visit, ada, system, other):
    page = visit(ada, "/sessions", color_scheme=system)
    expect(page.locator("html")).to_have_css("color-scheme", system)
    page.get_by_role("button", name=f"Use the {other} theme").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", other)


def test_an_echo_is_shown_with_what_it_repeats(visit, demo):
    page = visit(demo.reviewer, "/review")
    page.get_by_role("listitem").filter(has_text="planner for verified").get_by_role("link").click()
    expect(page.get_by_role("region", name="Witnesses")).to_contain_text("postgres:staging-rehearsal")


def test_recall_explains_its_hits(visit, demo):
    page = visit(demo.planner, "/recall")
    page.get_by_label("Question").fill("Why is checkout slow?")
    page.keyboard.press("Enter")
    hits = page.get_by_role("region", name="Hits")
    expect(hits.locator(".hit").first).to_contain_text(CAUSE)
    expect(hits.get_by_label("Parts of the score").first).to_contain_text(re.compile(r"Meaning 0\.\d\d"))
    expect(hits).to_contain_text("In the lineage of")
    expect(hits).not_to_contain_text(RUMOUR)
    advice = demo.planner.call("recall", "confidence { advice }", query="Why is checkout slow?")["confidence"]["advice"]
    expect(page.get_by_role("region", name="Confidence")).to_contain_text(f"{advice.capitalize()} ·")
    expect(page.get_by_role("region", name="Escalation trace")).to_contain_text("Search")
    expect(page.get_by_role("region", name="Packed context")).to_contain_text(f"» {CAUSE}")


def test_recall_as_of_a_time_in_the_viewers_zone(visit, ada, clock):
    first = ada.write("The office is in Porto.")
    clock.advance(minutes=1)
    then = clock().astimezone(ZoneInfo("Asia/Tokyo")).strftime("%Y-%m-%dT%H:%M:%S").removesuffix(":00")
    clock.advance(minutes=1)
    ada.revise(first, "The office is in Braga.")
    page = visit(ada, "/recall?q=office&effort=LOW", timezone_id="Asia/Tokyo")
    hits = page.get_by_role("region", name="Hits")
    expect(hits).to_contain_text("Braga")
    page.get_by_label("As of").fill(then)
    page.get_by_role("button", name="Recall").click()
    expect(hits).to_contain_text("Porto")
    page.reload()
    expect(page.get_by_label("As of")).to_have_value(then)


def test_graphiql_runs_its_examples(visit, ada):
    ada.write("Checkout is slow because of a missing index.")
    frame = graphiql(visit(ada, "/explorer"))
    examples = {"Recall": "confidence", "Context": "tokens", "Remember": "SEMANTIC", "ReviewQueue": "promotions"}
    for tab, answer in examples.items():
        frame.get_by_role("button", name=tab, exact=True).click()
        frame.get_by_role("button", name="Run operation").click()
        expect(frame.get_by_label("Result Window")).to_contain_text(answer)
    assert len(ada.memories()) == 2
    frame.get_by_role("button", name="Watch", exact=True).click()
    frame.get_by_role("button", name="Run operation").click()
    result = frame.get_by_label("Result Window")
    eventually(lambda: ada.write("Seen live.") and "Seen" in result.inner_text())  # Until it has subscribed.
