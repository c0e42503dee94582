"""The demo tells the story that the docs promise."""

from crewmind.cli.demo import CAUSE, ESTIMATE, OLD_ESTIMATE, RUMOUR
from tests.api import contents, names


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


def test_a_rumour_is_retracted_and_an_episode_archived(demo):
    [retraction] = demo.admin.call("retractions", "nodes { retracted { content } quarantinedCount }")["nodes"]
    assert (contents(retraction["retracted"]), retraction["quarantinedCount"]) == ([RUMOUR], 3)
    assert "SUMMARY" in {each["origin"] for each in demo.admin.memories(tiers=["ARCHIVE"])}
