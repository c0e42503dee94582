"""Drives the API in random orders, against the plain model. STEPS and SEED in the environment make a long run."""

import os
from collections import Counter

from tests.invariants.machine import Machine
from tests.invariants.steps import take_small_steps

STEPS = int(os.environ.get("STEPS", "200"))
FIRST_SEED = int(os.environ.get("SEED", "0"))
STEPS_A_CREW = 50


def test_the_server_agrees_with_the_model_in_any_order(new_crew, clock, home, monkeypatch):
    """Each crew has a seed of its own, which a failure names. For every other one, three memories are large work."""
    stranger, taken = new_crew(), Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + STEPS // STEPS_A_CREW):
        with monkeypatch.context() as patch:
            if seed % 2:
                take_small_steps(patch, step=2, mark_step=2, finished_at_once=2)
            machine = Machine(seed, new_crew(), stranger, clock, home)
            machine.begin()
            machine.take_steps(STEPS_A_CREW)
            machine.end()
            machine.undo_all()
            machine.try_each_policy()
        taken.update(machine.taken)
        print(f"Seed {seed}: {taken.total():,} steps so far", flush=True)
    print(dict(taken.most_common()))
