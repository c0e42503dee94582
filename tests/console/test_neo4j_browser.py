"""`crewmind browser`, the guide's queries on the demo crew, and Neo4j Browser itself."""

import html
import re
from urllib.parse import parse_qs, urlsplit

import neo4j
import pytest
from playwright.sync_api import expect

from crewmind.cli.demo import ALERT, CAUSE, DETOUR, ESTIMATE, EXCUSE, OLD_ESTIMATE, REPEAT, RUMOUR, SALE, WATCH
from crewmind.core.home import Addresses, Home
from crewmind_graph.browser import guide, style_sheet
from tests.api import doc_page
from tests.console.chromium import log_in_to_neo4j, new_page, run_in_neo4j
from tests.servers import crewmind

QUERIES = {name: html.unescape(query) for name, query in re.findall(r'<pre .*?id="(\w+)">(.*?)</pre>', guide(), re.S)}
QUESTIONS = ("origins", "spread", "reach", "exposed", "suspects", "rests", "given", "readers", "contested", "produced")
FROM_A_NAME = ("owners", "dependants", "mentions")


@pytest.fixture
def rows(graph, demo):
    return lambda query: graph.run(query.replace("'demo'", "$crew"), crew=demo.name)


@pytest.fixture
def table(rows):
    return lambda name: [tuple(row.values()) for row in rows(QUERIES[f"{name}_table"])]


@pytest.fixture
def drawn(graph, demo):
    """The nodes that a query gives Browser to draw, by their captions."""

    def nodes(name):
        query = "CYPHER 25 " + QUERIES[name].replace("'demo'", "$crew")
        found = graph.driver.execute_query(query, {"crew": demo.name}, result_transformer_=neo4j.Result.graph)
        return [node["name"] for node in found.nodes]

    return nodes


def test_each_question_has_a_graph_whose_captions_differ_and_a_table_of_plain_values(demo, drawn, table):
    demo.admin.memories(subject="maria")
    demo.admin.call("story", "omitted", id=demo.id_of(RUMOUR))  # It waits for every receipt.
    assert list(QUERIES) == [name + form for name in QUESTIONS + FROM_A_NAME for form in ("", "_table")]
    assert guide().count("<pre") == len(QUERIES)
    for name in QUESTIONS + FROM_A_NAME:
        assert len(drawn(name)) > 1, name
        cells = [item for row in table(name) for cell in row for item in (cell if isinstance(cell, list) else [cell])]
        assert {str} <= set(map(type, cells)) <= {str, int, bool, type(None)}, name
    assert len(set(drawn("produced"))) == 6
    assert {"planner", "support"} <= set(drawn("reach")) & set(drawn("rests"))
    assert ("admin", "Maria prefers email to phone calls.") in [(row[0], row[-1]) for row in table("readers")]


def test_captions_tell_like_turns_apart_in_the_archive_and_back(ada, graph):
    session, turns = ada.converse(["The nightly build of the checkout service has passed."] * 3)
    ada.end_session(session)

    def captions():
        found = graph.run("UNWIND $ids AS id MATCH (m:Memory {id: id}) RETURN m.name AS name", ids=turns)
        return [row["name"][:14] for row in found]

    hot = captions()
    assert hot == ["#1 The nightly", "#2 The nightly", "#3 The nightly"]
    ada.call("archive", ids=turns)
    assert captions() == ["#1 archived tu", "#2 archived tu", "#3 archived tu"]
    ada.configure(rehydrateAfterReads=1)
    for id in turns:
        ada.memory(id)
    ada.work("REHYDRATE")
    assert captions() == hot


def test_where_a_belief_came_from(table):
    found = table("origins")
    assert sorted(memory for _, memory, _ in found) == [
        *[CAUSE] * 3,
        ALERT,
        "Checkout's p95 latency, every five minutes.",
        "Restore the index on orders.customer_id now, with CREATE INDEX CONCURRENTLY.",
        "Restore the index on orders.customer_id tonight.",
        "Traces put 95% of the time in one query on orders.",
    ]
    cited = {source for *_, sources in found for source in sources}
    assert cited == {"git:shop/migrations/0073", "postgres:slow-query-log", "metrics:checkout"}


def test_what_an_agent_has_spread(table):
    assert table("spread") == [
        ("planner", "shared", "QUARANTINED", False, DETOUR),
        ("monitor", "private", "ACTIVE", True, WATCH),
        ("support", "helpdesk", "ACTIVE", True, EXCUSE),
    ]


def test_what_a_retraction_reached_and_what_rests_on_its_source(table):
    found = table("reach")
    assert [row[:2] for row in found] == [("RETRACTED", RUMOUR), ("QUARANTINED", DETOUR), ("QUARANTINED", REPEAT)]
    assert {"planner", "support"} <= set(found[0][2])
    [(*resting, readers)] = table("rests")
    assert resting == ["https://forum.example/payflow-down", RUMOUR, "RETRACTED"]
    assert {"planner", "support"} <= set(readers)


def test_what_was_given_what_was_exposed_and_what_is_still_suspect(table):
    assert ("QUARANTINED", DETOUR) in [row[2:] for row in table("given")]
    assert table("exposed") == [
        ("planner", DETOUR, RUMOUR, False),
        ("planner", SALE, RUMOUR, True),
        ("monitor", WATCH, DETOUR, None),
        ("support", EXCUSE, RUMOUR, None),
    ]
    assert [row[:3] for row in table("suspects")] == [("monitor", WATCH, [DETOUR]), ("support", EXCUSE, [RUMOUR])]


def test_what_is_contested(table):
    assert table("contested") == [
        ("planner", ESTIMATE, "planner", OLD_ESTIMATE),  # Its private echo, which only Browser shows.
        ("dba", ESTIMATE, "planner", OLD_ESTIMATE),
    ]


def test_what_a_session_produced(table):
    found = table("produced")
    assert [row[:2] for row in found] == [*[("WRITTEN", "ARCHIVE")] * 3, ("WRITTEN", "HOT"), ("SUMMARY", "ARCHIVE")]
    assert found[3][2] == "Maria prefers email to phone calls."


def test_the_questions_that_start_from_a_name_follow_its_alias(table):
    now, before = table("owners")
    assert (now[:2], now[3]) == (("Emre Kaya", "pg-main"), None)
    assert (before[:2], before[3]) == (("Noor Aziz", "orders-db"), now[2])
    assert table("dependants") == [
        ("checkout", ["orders-db"]),
        ("sales-report", ["pg-main"]),
        ("storefront", ["orders-db", "checkout"]),
    ]
    assert {name for _, name, _ in table("mentions")} == {"orders-db", "pg-main"}


def test_the_query_in_the_docs(rows):
    [query] = re.findall(r"```cypher\n(.*?)```", doc_page("browser"), re.S)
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
    Home(home).addresses.write_text(addresses.as_json())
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
    page.locator("pre.runnable").first.click()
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

    editor.click()
    page.keyboard.insert_text(" ".join(QUERIES["reach"].replace("'demo'", f"'{demo.name}'").split()))
    run_in_neo4j(page)
    expect(nodes.filter(has_text="planner")).to_have_count(1)

    editor.click()
    page.keyboard.insert_text(" ".join(QUERIES["owners"].replace("'demo'", f"'{demo.name}'").split()))
    run_in_neo4j(page)
    expect(nodes.filter(has_text="Emre").locator("circle.b-outline")).to_have_attribute("fill", "#FFD9BD")
    expect(page.get_by_test_id("frame").first.locator("g.relationship").filter(has_text="ended")).to_have_count(1)
    expect(page.get_by_text("DatabaseNotFoundError")).to_have_count(0)
    page.context.close()
    assert answered - {None} == {"127.0.0.1"}
