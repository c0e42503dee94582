"""The demo tells the story that the docs promise."""

from crewmind.cli.demo import CAUSE, DETOUR, ESTIMATE, EXCUSE, OLD_ESTIMATE, REPEAT, RUMOUR
from tests.api import contents, names
from tests.entities.asking import known, triples


def test_two_agents_corroborate_the_cause(demo):
    promotions = demo.admin.memory(demo.id_of(CAUSE), "promotions { status proposer { name } }")["promotions"]
    assert names(each["proposer"] for each in promotions) == ["dba", "investigator"]
    assert {each["status"] for each in promotions} == {"ACCEPTED"}
    assert demo.planner.recall("Why is checkout slow?")[0]["content"] == CAUSE


def test_an_echo_is_held_in_review(demo):
    pending = demo.reviewer.call("promotions", "nodes { content independentSources }", statuses=["PENDING"])
    assert pending["nodes"] == [{"content": ESTIMATE, "independentSources": 1}] * 2


def test_two_estimates_conflict(demo):
    conflicts = demo.admin.call("conflicts", "newer { content } older { content }")
    assert conflicts == [{"newer": {"content": ESTIMATE}, "older": {"content": OLD_ESTIMATE}}]


def test_a_retraction_reaches_what_declared_nothing(demo):
    rings = {"retracted": [RUMOUR], "quarantined": [DETOUR, REPEAT], "restated": [REPEAT], "suspects": [EXCUSE]}
    selection = " ".join(f"{ring} {{ content }}" for ring in rings)
    [retraction] = demo.admin.call("retractions", f"nodes {{ {selection} awaited {{ agent {{ name }} }} }}")["nodes"]
    assert {ring: contents(retraction[ring]) for ring in rings} == rings
    assert names(each["agent"] for each in retraction["awaited"]) == ["monitor", "support"]
    assert demo.admin.memory(demo.id_of(RUMOUR), "derivatives { id }") == {"derivatives": []}


def test_an_episode_is_archived(demo):
    assert "SUMMARY" in {each["origin"] for each in demo.admin.memories(tiers=["ARCHIVE"])}


def test_a_database_has_an_alias_a_dependant_and_a_new_owner(demo):
    database = known(demo.support, "pg-main")
    assert (database["name"], database["aliases"]) == ("orders-db", ["pg-main"])
    assert {("Emre Kaya", "OWNS", "pg-main"), ("checkout", "DEPENDS_ON", "orders-db")} < set(triples(database["facts"]))
    assert triples(database["formerFacts"]) == [("Noor Aziz", "OWNS", "orders-db")]
