"""Drives the API in random orders, against the plain model. STEPS and SEED in the environment make a long run."""

import os
import signal
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

import pytest

from crewmind.core.settings import Settings
from tests.api import refused
from tests.databases import run
from tests.invariants.machine import Machine
from tests.invariants.steps import take_small_steps
from tests.metrics import metric, recall_until_cached, resident_searches
from tests.servers import eventually, server_in_a_process

STEPS = int(os.environ.get("STEPS", "150"))
FIRST_SEED = int(os.environ.get("SEED", "0"))
STEPS_A_CREW = 50
SEEDS = range(FIRST_SEED, FIRST_SEED + STEPS // STEPS_A_CREW)
ROOM_FOR_ONE_SCOPE = 0.12
"""In megabytes."""


@pytest.fixture
def run_crews(new_crew, clock, home, monkeypatch):
    """Each crew has a seed of its own, which a failure names. For every other one, three memories are large work."""

    def run(servers, steps=STEPS_A_CREW):
        stranger, taken = new_crew(), Counter()
        for seed in SEEDS:
            with monkeypatch.context() as patch:
                if seed % 2:
                    take_small_steps(patch, step=2, mark_step=2, finished_at_once=2)
                acting = servers[seed % len(servers)]
                others = [each for each in servers if each is not acting]
                machine = Machine(seed, new_crew().on(acting), stranger, clock, home, others)
                machine.begin()
                machine.take_steps(steps)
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
        run_crews([server, cramped, without_residents], STEPS_A_CREW if "STEPS" in os.environ else 20)
        searches, evictions = resident_searches(operator.on(cramped)), metric(operator.on(cramped), "evictions_total")
    print(f"The cramped server: {searches:.0f} resident searches, {evictions:.0f} evictions")
    assert min(searches, evictions) > 0


@contextmanager
def paused(server, database):
    """Between its commits. Inside one it would keep the crew locked until Neo4j gave the transaction up."""

    def stops_with_no_lock():
        os.kill(server.pid, signal.SIGCONT)
        time.sleep(0.1)
        os.kill(server.pid, signal.SIGSTOP)
        time.sleep(0.3)  # For what it has already sent.
        return not run(database, "SHOW TRANSACTIONS YIELD activeLockCount WHERE activeLockCount > 0")

    try:
        eventually(stops_with_no_lock)
        yield
    finally:
        os.kill(server.pid, signal.SIGCONT)


def test_a_lease_hides_nothing_as_processes_join_pause_and_are_killed(blank_home):
    """Nothing is retracted while a process is away, since the model knows nothing of lost receipts."""
    unretracting = ("write", "revise", "erase", "grant", "pin", "replace_key", "read", "let_time_pass")
    settings = Settings(_env_file=None, home=blank_home.folder, background_work=False)

    def await_lease(holder):
        machine.store("ada", "private")
        recall_until_cached(operator, machine.agents["ada"].on(holder), "anchor", limit=100)

    with server_in_a_process(settings, blank_home.address, blank_home.clock) as first, ExitStack() as stack:
        operator = first.agent((blank_home.folder / "admin.key").read_text().strip())
        admin, stranger = (first.agent(operator.call("createCrew", "key", name=name)["key"]) for name in "ab")
        machine = Machine(FIRST_SEED, admin, stranger, blank_home.clock, blank_home.folder)
        machine.begin()
        await_lease(first)
        machine.take_steps(10)

        await_lease(first)
        with paused(first, blank_home.address):
            second = stack.enter_context(blank_home.serving()).server
            machine.move_to(second)
            machine.stranger, revoked = stranger.on(second), machine.agents["ada"].on(first)
            machine.replace_key("ada")
            machine.take_steps(4, only=unretracting)
        with refused("UNAUTHENTICATED"):
            revoked.recall("anchor")
        machine.compare_recalled(machine.agents["ada"].on(first))
        machine.other_servers = [first]
        machine.take_steps(5)

        machine.other_servers = []
        with paused(first, blank_home.address):
            await_lease(second)
        machine.move_to(first)
        machine.other_servers = [second]
        machine.replace_key("ada")
        machine.take_steps(5, only=unretracting)

        os.kill(first.pid, signal.SIGKILL)
        machine.move_to(second)
        machine.other_servers = []
        await_lease(second)
        machine.take_steps(10, only=unretracting)
