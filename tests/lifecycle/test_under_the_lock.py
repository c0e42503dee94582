"""A worker reads its batch outside the crew's lock. Each test changes something between that and its commit."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.servers import eventually

WAITING = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN 1"
LEASED = "MATCH (c:Crew {id: $crew}) WHERE c.holder IS NOT NULL RETURN 1"
SELECTED = 'crewmind_queued{queue="writes"} 2.0'


@pytest.fixture
def racing(graph, operator, server):
    """Has `change` commit after the worker has read its batch, and before that takes the lock."""

    def race(agent, worker, change):
        crew = agent.call("viewer", "crew { id }")["crew"]["id"]
        eventually(lambda: agent.call("viewer", "id") and graph.run(LEASED, crew=crew))  # Or that would queue too.
        with ThreadPoolExecutor(2) as pool, graph.driver.session() as session, session.begin_transaction() as lock:
            lock.run("MATCH (c:Crew {id: $crew}) SET c.locked = true", crew=crew).consume()
            changing = pool.submit(change)
            eventually(lambda: graph.run(WAITING))
            working = pool.submit(agent.work, worker)
            eventually(lambda: SELECTED in server.http.get(f"{server.url}/metrics", headers=operator.headers).text)
            lock.rollback()
            changing.result()
            return working.result()[worker]

    return race


def test_a_pin_that_lands_during_the_sweep_keeps_the_memory(ada, clock, racing):
    pinned, other = ada.write("The vault code is in the red folder."), ada.write("Lunch is at noon.")
    ada.configure(retention=[{"kind": "SEMANTIC", "days": 1}])
    clock.advance(days=2)
    assert racing(ada, "SWEEP", lambda: ada.call("mark", "id", id=pinned, pinned=True)) == 1
    assert ada.memory(pinned, "pinned") == {"pinned": True}
    assert ada.memory(other) is None


def test_a_retention_that_is_lifted_during_the_sweep_removes_nothing(ada, clock, racing):
    id = ada.write("The vault code is in the red folder.")
    ada.configure(retention=[{"kind": "SEMANTIC", "days": 1}])
    clock.advance(days=2)
    assert racing(ada, "SWEEP", lambda: ada.configure(retention=[])) == 0
    assert ada.memory(id)


def test_a_pin_that_lands_during_archiving_keeps_the_memory_hot(ada, clock, racing):
    pinned, other = ada.write("The vault code is in the red folder."), ada.write("Lunch is at noon.")
    clock.advance(days=40)
    assert racing(ada, "ARCHIVE", lambda: ada.call("mark", "id", id=pinned, pinned=True)) == 1
    assert [ada.memory(id, "tier")["tier"] for id in (pinned, other)] == ["HOT", "ARCHIVE"]
