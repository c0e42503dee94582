"""Drives the API in random orders, against the plain model. STEPS and SEED in the environment make a long run."""

import os
from collections import Counter

import pytest

from tests.invariants.machine import Machine
from tests.invariants.steps import take_small_steps
from tests.metrics import metric, resident_searches

STEPS = int(os.environ.get("STEPS", "200"))
FIRST_SEED = int(os.environ.get("SEED", "0"))
STEPS_A_CREW = 50
ROOM_FOR_ONE_SCOPE = 0.12
"""In megabytes."""


@pytest.fixture
def cramped(start_server):
    with start_server(resident_megabytes=ROOM_FOR_ONE_SCOPE) as server:
        yield server


def test_the_server_agrees_with_the_model_in_any_order(
    new_crew, operator, cramped, without_residents, clock, home, monkeypatch
):
    """Each crew has a seed of its own, which a failure names. For every other one, three memories are large work."""
    stranger, taken = new_crew(), Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + STEPS // STEPS_A_CREW):
        with monkeypatch.context() as patch:
            if seed % 2:
                take_small_steps(patch, step=2, mark_step=2, finished_at_once=2)
            servers = [operator.server, cramped, without_residents]
            acting = servers.pop(seed % len(servers))
            machine = Machine(seed, new_crew().on(acting), stranger, clock, home, servers)
            machine.begin()
            machine.take_steps(STEPS_A_CREW)
            machine.end()
            machine.undo_all()
            machine.try_each_policy()
        taken.update(machine.taken)
        print(f"Seed {seed}: {taken.total():,} steps so far", flush=True)
    searches, evictions = resident_searches(operator.on(cramped)), metric(operator.on(cramped), "evictions_total")
    print(dict(taken.most_common()), f"The cramped server: {searches:.0f} resident searches, {evictions:.0f} evictions")
    assert min(searches, evictions) > 0
