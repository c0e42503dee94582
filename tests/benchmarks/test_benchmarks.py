"""Small runs of the benchmarks, for their right answers and not their times."""

import pytest

from benchmarks import conflicts, crew_runs, datasets, faults, lineage
from benchmarks.client import Agent, Http
from benchmarks.datasets import CrewRun, Turn
from benchmarks.recall import Loaded, measure

OWN_RUN = CrewRun(
    "own",
    "",
    tuple(
        Turn(str(step), text, speaker)
        for step, (speaker, text) in enumerate(
            [
                ("lead", "Find the year."),
                ("scout", ""),
                ("scout", "It was 1987."),
                ("writer", "I wrote 1987."),
                ("lead", "Done."),
            ]
        )
    ),
    "scout",
    2,
)


@pytest.fixture
def measured(operator):
    yield Agent(http := Http(operator.server.url), operator.key)
    http.close()


def test_a_replayed_run_keeps_its_secrets_and_retracts_exactly(measured):
    assert crew_runs.check(measured, OWN_RUN)[1:] == (5, [])


def test_real_runs_do_too(measured, public_data):
    for run in datasets.crew_runs(public_data)[::34]:
        _, quarantined, found = crew_runs.check(measured, run)
        assert (quarantined > 0, found) == (True, [])


def test_rechecks_sort_the_tainted_from_the_innocent_in_a_story(measured, public_data):
    story = datasets.stories(public_data)[0]
    result = lineage.measure(measured, story, names_runs=True)
    assert (result.caught, result.lost, result.questions <= 25) == (result.tainted, 0, True)


def test_recall_on_a_real_conversation_has_not_dropped(measured, public_data):
    smallest = min(datasets.locomo(public_data), key=lambda corpus: len(corpus.turns))
    assert measure([Loaded.of(measured, smallest)], 10)[0] >= 86


def test_conflict_flags_have_not_got_worse(measured):
    _, precision, recall, _ = conflicts.measure(measured)
    assert (precision >= 85, recall >= 93) == (True, True)


@pytest.mark.own_neo4j
def test_nothing_acknowledged_is_lost_when_the_server_or_neo4j_is_killed(tmp_path):
    report = faults.run(tmp_path, ["api", "both"], seed=1)
    assert report.faults == []
    assert report.acknowledged > 0
