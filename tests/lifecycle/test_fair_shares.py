"""The worker loop, as it runs in a server: neither traffic nor another crew's backlog keeps work from being done."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from crewmind.core.ids import new_id
from crewmind.core.workers import Job, Workers
from crewmind.reading.comparison import Comparer
from tests.api import ids
from tests.lifecycle.test_under_the_lock import WAITING
from tests.metrics import values
from tests.servers import eventually


@pytest.fixture
def may_check():
    return threading.Event()


@pytest.fixture
def checked(graph, monkeypatch, may_check):
    """What conflict detection has checked, in order. It takes one memory a batch, and no other worker runs."""
    order, lead, check_all = [], Workers._lead, Comparer._work

    async def lead_one(self, job):
        if job is Job.DETECT_CONFLICTS:
            await lead(self, job)

    async def check_and_note(self, batch):
        await asyncio.to_thread(may_check.wait, 60)
        changed = await check_all(self, batch)
        order.extend(memory.id for memory in batch)
        return changed

    graph.run("MATCH (m:Memory) WHERE m.uncheckedSince IS NOT NULL REMOVE m.uncheckedSince")  # The other tests'.
    monkeypatch.setattr(Workers, "_lead", lead_one)
    monkeypatch.setattr(Comparer, "_work", check_and_note)
    monkeypatch.setattr("crewmind.reading.comparison.BATCH", 1)
    return order


def notes(agent, count):
    """Each has a subject of its own, and so is checked without the model."""
    return ids(agent.remember_all([{"content": "The crate is here.", "subject": new_id()} for _ in range(count)], "id"))


def backlog(operator):
    return values(operator, "worker_backlog")


@contextmanager
def request_in_flight(agent, graph):
    """A write that waits for its crew's lock, so that the server is never idle."""
    crew = agent.call("viewer", "crew { id }")["crew"]["id"]
    with ThreadPoolExecutor(1) as pool, graph.driver.session() as session, session.begin_transaction() as lock:
        lock.run("MATCH (c:Crew {id: $crew}) SET c.locked = true", crew=crew).consume()
        writing = pool.submit(agent.start_session)
        eventually(lambda: graph.run(WAITING))
        yield
        assert not writing.done()
        lock.rollback()


def test_a_worker_gets_through_its_backlog_under_steady_traffic(
    ada, new_crew, operator, graph, start_server, checked, may_check
):
    waiting, busy = notes(ada, 3), new_crew()
    with start_server(background_work=True) as server:
        eventually(lambda: backlog(operator.on(server)) == [3])
        with request_in_flight(busy.on(server), graph):
            may_check.set()
            eventually(lambda: sorted(checked) == sorted(waiting))
        eventually(lambda: backlog(operator.on(server)) == [0])


def test_one_crews_backlog_does_not_hold_up_anothers(new_crew, start_server, checked, may_check):
    """The small one lies between two large ones, whichever way the queue is read."""
    _, small, _ = (notes(new_crew(), count) for count in (8, 2, 8))
    may_check.set()
    with start_server(background_work=True):
        eventually(lambda: len(checked) == 18)
    assert set(small) <= set(checked[:6])
