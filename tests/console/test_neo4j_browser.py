"""`crewmind browser`, the guide's queries on the demo crew, and Neo4j Browser itself."""

import html
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from crewmind.cli.demo import ALERT, CAUSE, DETOUR, ESTIMATE, EXCUSE, OLD_ESTIMATE, REPEAT, RUMOUR, SALE, WATCH
from crewmind.runtime.home import Addresses, Home
from crewmind_graph.browser import guide, style_sheet
from tests.api import ROOT
from tests.console.chromium import log_in_to_neo4j, new_page, run_in_neo4j
from tests.servers import crewmind

QUERIES = {name: html.unescape(query) for name, query in re.findall(r'<pre .*?id="(\w+)">(.*?)</pre>', guide(), re.S)}


@pytest.fixture
def rows(graph, demo):
    return lambda query: graph.run(query.replace("'demo'", "$crew"), crew=demo.name)


def test_every_query_of_the_guide_is_tested_here():
    assert list(QUERIES) == ["origins", "spread", "reach", "exposed", "contested", "produced"]
    assert guide().count("<pre") == len(QUERIES)


def test_where_a_belief_came_from(rows):
    found = rows(QUERIES["origins"])
    assert sorted(row["origin"]["content"] for row in found) == [
        *[CAUSE] * 3,
        ALERT,
        "Checkout's p95 latency, every five minutes.",
        "Restore the index on orders.customer_id now, with CREATE INDEX CONCURRENTLY.",
        "Restore the index on orders.customer_id tonight.",
        "Traces put 95% of the time in one query on orders.",
    ]
    cited = {end["name"] for row in found for _, edge, end in row["edges"] if edge == "CITES"}
    assert cited == {"git:shop/migrations/0073", "postgres:slow-query-log", "metrics:checkout"}


def test_what_an_agent_has_spread(rows):
    assert [tuple(row.values()) for row in rows(QUERIES["spread"])] == [
        ("planner", "shared", "QUARANTINED", False, DETOUR),
        ("monitor", "private", "ACTIVE", True, WATCH),
        ("support", "helpdesk", "ACTIVE", True, EXCUSE),
    ]


def test_what_a_retraction_reached(rows):
    found = rows(QUERIES["reach"])
    fates = [(row["fate"][1], row["memory"]["content"]) for row in found]
    assert fates == [("RETRACTED", RUMOUR), *(("QUARANTINED", each) for each in (DETOUR, REPEAT))]
    assert {"planner", "support"} <= set(found[0]["readers"])


def test_what_was_exposed(rows):
    found = [
        (row["memory"]["content"], row["exposure"][1], row["cause"]["content"], row["stillHolds"])
        for row in rows(QUERIES["exposed"])
    ]
    assert found == [
        (DETOUR, "RECHECKED", RUMOUR, False),
        (SALE, "RECHECKED", RUMOUR, True),
        (WATCH, "EXPOSED_TO", DETOUR, None),
        (EXCUSE, "EXPOSED_TO", RUMOUR, None),
    ]


def test_what_is_contested(rows):
    found = rows(QUERIES["contested"])
    assert [(row["author"]["name"], row["newer"]["content"], row["older"]["content"]) for row in found] == [
        ("planner", ESTIMATE, OLD_ESTIMATE),  # Its private echo, which only Browser shows.
        ("dba", ESTIMATE, OLD_ESTIMATE),
    ]


def test_what_a_session_produced(rows):
    found = rows(QUERIES["produced"])
    made = [(row["origin"], row["tier"]) for row in found]
    assert made == [*[("WRITTEN", "ARCHIVE")] * 3, ("WRITTEN", "HOT"), ("SUMMARY", "ARCHIVE")]
    assert found[3]["memory"]["content"] == "Maria prefers email to phone calls."


def test_the_query_in_the_docs(rows):
    [query] = re.findall(r"```cypher\n(.*?)```", (ROOT / "docs" / "browser.md").read_text(), re.S)
    assert [row["memory"]["content"] for row in rows(query)] == [DETOUR, REPEAT]


def test_the_style_sheet_covers_every_label(graph, demo):
    labels = {row["label"] for row in graph.run("CALL db.labels()")}
    assert (
        {"Memory", "Semantic", "Retracted", "Suspect", "Run"}
        <= labels
        <= set(re.findall(r"^node\.(\w+)", style_sheet(), re.M))
    )


def browser_command(home, addresses, monkeypatch):
    """What the command printed, and the address that it handed to the web browser."""
    Home(home).addresses.write_text(addresses.model_dump_json())
    monkeypatch.setenv("BROWSER", "echo opened %s")
    result = crewmind("browser", "--home", home)
    assert result.returncode == 0, result.stderr
    return result.stdout, re.search(r"opened (\S+)", result.stdout)[1]


def test_the_command_needs_a_running_server(tmp_path):
    result = crewmind("browser", "--home", tmp_path)
    assert (result.returncode, "No server is running" in result.stderr) == (6, True)


def test_the_command_names_the_database_of_a_neo4j_that_others_run(tmp_path, monkeypatch, server):
    addresses = Addresses(url=server.url, neo4j_uri="neo4j+s://db.example", neo4j_user="ops", neo4j_database="crews")
    printed, opened = browser_command(tmp_path, addresses, monkeypatch)
    assert opened.startswith("https://db.example:7473/browser/?")
    assert parse_qs(urlsplit(opened).query) == {"dbms": ["neo4j+s://ops@db.example"], "db": ["crews"]}
    assert "CREWMIND_NEO4J_PASSWORD" in printed
    assert server.http.get(re.search(r"save (\S+)", printed)[1]).text == style_sheet()


def test_browser_opens_with_the_guide_and_draws_a_lineage(browser, demo, server, local_neo4j, tmp_path, monkeypatch):
    database = local_neo4j.address
    Home(tmp_path).neo4j.symlink_to(local_neo4j.password_file.parent)
    addresses = Addresses(
        url=server.url,
        neo4j_uri=database.uri,
        neo4j_user=database.user,
        neo4j_database=database.database,
        browser_url=local_neo4j.browser_url,
    )
    printed, opened = browser_command(tmp_path, addresses, monkeypatch)
    assert "every crew" in printed
    assert database.password not in printed
    password = (tmp_path / re.search(r"Password +in (.+)", printed)[1]).read_text().strip()

    page, answered = new_page(browser), set()
    page.on("response", lambda response: answered.add(urlsplit(response.url).hostname))
    log_in_to_neo4j(page, opened, password)
    run_in_neo4j(page)
    expect(page.get_by_text("Where did this belief come from?")).to_be_visible()
    page.locator("pre.runnable").click()
    editor = page.locator("#monaco-main-editor")
    expect(editor).to_contain_text("CONCURRENTLY")
    editor.click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text(" ".join(QUERIES["origins"].replace("'demo'", f"'{demo.name}'").split()))
    run_in_neo4j(page)

    nodes = page.get_by_test_id("frame").first.locator("g.node")
    expect(nodes).to_have_count(11)
    expect(nodes.filter(has_text="Traces").locator("circle.b-outline")).to_have_attribute("fill", "#0B7F8C")
    fills = [circle.get_attribute("fill") for circle in nodes.locator("circle.b-outline").all()]
    assert (fills.count("#4650D6"), fills.count("#DDE0E8")) == (3, 1)  # Semantic, and superseded.

    editor.click()
    page.keyboard.insert_text(" ".join(QUERIES["exposed"].replace("'demo'", f"'{demo.name}'").split()))
    run_in_neo4j(page)
    expect(nodes).to_have_count(5)
    fills = [circle.get_attribute("fill") for circle in nodes.locator("circle.b-outline").all()]
    assert fills.count("#FBD9EC") == 2  # The suspects.
    edges = page.get_by_test_id("frame").first.locator("g.relationship path.b-outline")
    assert sorted(edge.get_attribute("fill") for edge in edges.all()) == ["#B3327F"] * 2 + ["#E3A5C9"] * 2
    expect(page.get_by_text("DatabaseNotFoundError")).to_have_count(0)
    page.context.close()
    assert answered - {None} == {"127.0.0.1"}
