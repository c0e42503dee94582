"""Drives the API in random orders, against the plain model. STEPS and SEED in the environment make a long run."""

import os
from collections import Counter

import pytest

from tests.invariants.machine import Machine
from tests.invariants.steps import take_small_steps
from tests.metrics import metric, resident_searches
from tests.servers import server_in_a_process

STEPS = int(os.environ.get("STEPS", "150"))
FIRST_SEED = int(os.environ.get("SEED", "0"))
STEPS_A_CREW = 50
SEEDS = range(FIRST_SEED, FIRST_SEED + STEPS // STEPS_A_CREW)
ROOM_FOR_ONE_SCOPE = 0.12
"""In megabytes."""


@pytest.fixture
def run_crews(new_crew, clock, home, monkeypatch):
    """Each crew has a seed of its own, which a failure names. For every other one, three memories are large work."""

    def run(servers):
        stranger, taken = new_crew(), Counter()
        for seed in SEEDS:
            with monkeypatch.context() as patch:
                if seed % 2:
                    take_small_steps(patch, step=2, mark_step=2, finished_at_once=2)
                acting = servers[seed % len(servers)]
                others = [each for each in servers if each is not acting]
                machine = Machine(seed, new_crew().on(acting), stranger, clock, home, others)
                machine.begin()
                machine.take_steps(STEPS_A_CREW)
                machine.end()
                machine.undo_all()
            taken.update(machine.taken)
            print(f"Seed {seed}: {taken.total():,} steps so far", flush=True)
        machine.try_each_policy()
        print(dict(taken.most_common()))

    return run


def test_one_server_agrees_with_the_model(run_crews, server):
    run_crews([server])


def test_three_servers_agree_with_the_model_and_each_other(run_crews, server, start_server, operator):
    """A step costs several times as much here, as a retraction waits for every server to hand in its receipts."""
    with (
        start_server(resident_megabytes=0) as without_residents,
        start_server(server_in_a_process, resident_megabytes=ROOM_FOR_ONE_SCOPE) as cramped,
    ):
        run_crews([server, cramped, without_residents])
        searches, evictions = resident_searches(operator.on(cramped)), metric(operator.on(cramped), "evictions_total")
    print(f"The cramped server: {searches:.0f} resident searches, {evictions:.0f} evictions")
    assert min(searches, evictions) > 0
