from datetime import UTC, datetime, timedelta

import pytest

from crewmind.policy.exposure import MOST_CAUSES
from crewmind.retraction.replay import Read, Replay
from crewmind.store.runs import RunContext
from crewmind_graph.processes import Gap
from crewmind_graph.suspects import Roster, in_front
from crewmind_graph.timeline import Write

pytestmark = pytest.mark.unit


def at(minutes):
    return datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=minutes)


def write(id, minutes, author="bob", run="", private=False):
    return Write(id, at(minutes), author, run=run, is_private=private)


def causes(events, gaps=()):
    replay = Replay("retraction", {"wrong"}, {}, gaps, Roster((), ()), str)
    replay.run(events)
    return replay.exposures


def test_a_named_run_remembers_what_it_wrote():
    events = [write("wrong", 0, run="a"), write("same", 1, run="a"), write("other", 2, run="b")]
    assert list(causes(events)) == ["same"]


@pytest.mark.parametrize(("private", "exposed"), [(False, ["during"]), (True, [])])
def test_a_listed_agent_may_have_read_a_common_memory_from_a_process_that_died(private, exposed):
    events = [write("wrong", 0, "ada", private=private), write("before", 5), write("during", 30), write("after", 90)]
    assert list(causes(events, gaps=[Gap(["bob"], at(10))])) == exposed


def test_a_gap_covers_only_its_agents_and_what_existed_by_then():
    events = [write("wrong", 0, "ada"), write("during", 30)]
    assert not causes(events, gaps=[Gap(["cyd"], at(10))])
    assert not causes(events, gaps=[Gap(["bob"], at(-1))])


def test_a_note_with_more_exposed_causes_than_are_kept_says_so():
    notes = [f"note {n}" for n in range(MOST_CAUSES + 5)]
    events = [Read(at(0), RunContext("bob"), ["wrong"]), *(write(id, 1) for id in notes)]
    events += [Read(at(2), RunContext("cyd"), notes), write("many", 3, "cyd")]
    events += [Read(at(2), RunContext("dee"), notes[:2]), write("few", 3, "dee")]
    found = causes(events)
    assert [each.crowded for each in found["many"]] == [True] * MOST_CAUSES
    assert [(each.cause, each.crowded) for each in found["few"]] == [("note 0", False), ("note 1", False)]


@pytest.mark.parametrize(
    ("likely", "answered", "failed", "marked"),
    [(0, 0, 0, 8), (3, 12, 0, 5), (3, 12, 2, 7), (3, 30, 0, 3), (12, 0, 0, 12)],
)
def test_the_likely_are_all_suspect_and_the_rest_take_turns(likely, answered, failed, marked):
    likelihoods = {f"note {n}": n / 100 + (n >= 30 - likely) for n in range(30)}
    assert in_front(likelihoods, answered, failed) == list(reversed(likelihoods))[:marked]
