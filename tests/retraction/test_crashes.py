"""A process that dies casts doubt only on the agents whose receipts it may have had in hand."""

import multiprocessing
from datetime import UTC, datetime

import pytest

from tests.servers import server_in_a_process

CLAIM = "The warehouse shuts on 9 May."
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def crash(start_server, graph):
    """Kills a server just after the agent has read through it."""
    running = graph.run("MATCH (p:Process) RETURN collect(p.id) AS ids")[0]["ids"]
    killed = "MATCH (p:Process) WHERE NOT p.id IN $running"

    def after_a_read_by(agent, id):
        others = set(multiprocessing.active_children())
        with start_server(server_in_a_process) as doomed:
            [process] = set(multiprocessing.active_children()) - others
            agent.on(doomed).memory(id)
            process.kill()
        graph.run(f"{killed} SET p.seenAt = p.seenAt - duration('PT1M')", running=running)

    yield after_a_read_by
    graph.run(f"{killed} DELETE p", running=running)


def test_doubt_covers_only_who_was_reading_and_only_for_a_while(admin, ada, bob, cyd, new_crew, crash, clock):
    stranger = new_crew()
    theirs, price = stranger.write(CLAIM, space="shared"), ada.write("Hinges cost 4 euros.", space="shared")
    ada.write(CLAIM, space="shared", sources=["https://depot.example"])
    crash(bob, ada.write("Lunch is at noon.", space="shared"))

    notes = [agent.write("The door budget is 800.") for agent in (bob, cyd, stranger)]
    assert (ada.retract(price)["exposureComplete"], stranger.retract(theirs)["exposureComplete"]) == (False, True)
    assert list(map(type(bob).standing, (bob, cyd, stranger), notes)) == ["SUSPECT", "ACTIVE", "ACTIVE"]

    def sources_with(agent, space):
        admin.team(space, ada="WRITE", **{agent.name: "WRITE"})
        admin.set_policy(space, minIndependentSources=2)
        ada.promote(ada.write(CLAIM, sources=["https://depot.example"]), space=space)
        return agent.promote(agent.write(CLAIM, usedNone=True), space=space)["independentSources"]

    assert (sources_with(bob, "first"), sources_with(cyd, "second")) == (1, 2)
    clock.advance(hours=2)
    assert sources_with(bob, "third") == 2


def test_a_process_that_died_with_nothing_in_hand_is_forgotten(admin, graph):
    graph.run("CREATE (:Process {id: 'idle', flushed: 0, agents: [], seenAt: $at, servedUntil: $at})", at=LONG_AGO)
    admin.work("SWEEP")
    assert graph.run("MATCH (p:Process {id: 'idle'}) RETURN p.id") == []
