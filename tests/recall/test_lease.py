"""The only process that serves keeps what it has read of a crew. Callers must not be able to tell."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from crewmind.auth.keyring import Keyring
from crewmind.core.clock import Clock
from crewmind.core.logs import request_id
from crewmind.core.telemetry import Telemetry
from crewmind.store.writer import Writer
from crewmind_graph import events
from crewmind_graph.database import Database
from tests.api import contents, ids
from tests.metrics import recall_until_cached
from tests.servers import eventually


def test_a_recall_asks_the_database_only_for_what_is_new(operator, ada, bob, make_resident, monkeypatch):
    run, sent = Database.run, []

    async def counted(self, cypher, /, **parameters):
        if request_id.get(None):  # Not the server's own work.
            sent.append(cypher)
        return await run(self, cypher, **parameters)

    def queries_of_a_recall(first_hit):
        sent.clear()
        assert contents(ada.recall("where is it parked?", "content author { name }"))[0] == first_hit
        return len(sent)

    monkeypatch.setattr(Database, "run", counted)
    bob.write("The gate code is 4410.", space="shared")
    make_resident(ada)
    eventually(lambda: queries_of_a_recall("The gate code is 4410.") == 0)
    ada.write("The van is parked in bay 12.")
    ada.work("DETECT_CONFLICTS")  # Or the recall would first do that.
    assert queries_of_a_recall("The van is parked in bay 12.") > 0
    assert queries_of_a_recall("The van is parked in bay 12.") == 0


def test_a_kept_hit_learns_of_its_update_and_of_that_ones_expiry(operator, ada, clock):
    def outdating():
        hits = ada.call("recall", "hits { memory { id } outdatedBy { id } }", query="rate limit")["hits"]
        return {hit["memory"]["id"]: hit["outdatedBy"] and hit["outdatedBy"]["id"] for hit in hits}

    old = ada.write("The API's rate limit is 100 requests a minute.")
    recall_until_cached(operator, ada, "rate limit")
    new = ada.write("The API's rate limit has been raised to 500 requests a minute.", ttlSeconds=600)
    assert outdating() == {new: None, old: new}
    recall_until_cached(operator, ada, "rate limit")
    clock.advance(seconds=601)
    assert outdating() == {old: None}


def test_a_kept_hit_shows_when_it_was_last_used(operator, ada):
    def last_used():
        return ada.recall("gate code", "lastUsedAt")[0]["lastUsedAt"] or ""

    ada.write("The gate code is 4410.")
    recall_until_cached(operator, ada, "gate code")
    first = eventually(last_used)
    assert eventually(lambda: last_used() > first)


def test_a_kept_author_learns_of_its_new_trust(operator, admin, ada, bob):
    def author():
        return ada.recall("gate code", "author { name trust }")[0]["author"]

    bob.write("The gate code is 4410.", space="shared")
    recall_until_cached(operator, ada, "gate code")
    assert author() == {"name": "bob", "trust": 1}
    admin.call("updateAgent", "id", agent="bob", trust=0.5)
    assert author() == {"name": "bob", "trust": 0.5}


def test_what_one_reader_was_given_is_not_kept_for_another(operator, ada, bob):
    shared = ada.write("The gate code is 4410.", space="shared")
    private = bob.write("The gate code has been changed to 7788.")
    bob.work("DETECT_CONFLICTS")
    recall_until_cached(operator, bob, "gate code")
    assert set(ids(bob.recall("gate code"))) == {shared, private}
    [hit] = ada.call("recall", "hits { conflicted outdatedBy { id } memory { id } }", query="gate code")["hits"]
    assert hit == {"conflicted": False, "outdatedBy": None, "memory": {"id": shared}}


def test_a_dead_holders_lease_is_revoked_by_the_next_write(admin, graph):
    crew = graph.run("MATCH (a:Agent {id: $id}) RETURN a.crew AS id", id=admin.call("viewer", "id")["id"])[0]["id"]
    graph.run("MATCH (c:Crew {id: $id}) SET c.holder = 'gone 1'", id=crew)
    assert ids(admin.recall("gate code", "id")) == []
    written = admin.write("The gate code is 4410.")
    assert ids(admin.recall("gate code", "id")) == [written]
    assert not graph.run("MATCH (c:Crew {id: $id}) WHERE c.holder CONTAINS 'gone' RETURN 1", id=crew)


def test_a_revoked_lease_is_not_taken_back_before_its_revoker_has_written(operator, ada, graph, local_neo4j):
    """A process that is starting may write before it has said that it serves."""

    async def write_unannounced():
        database = Database(local_neo4j.address)
        writer = Writer(database, Keyring("unused"), Clock(), Telemetry())
        async with asyncio.timeout(60):
            head = await writer.maintain(crew, lambda commit: events.head(commit.tx, crew))
        await database.close()
        return head

    crew = graph.run("MATCH (m:Memory {id: $id}) RETURN m.crew AS id", id=ada.write("The gate code is 4410."))[0]["id"]
    recall_until_cached(operator, ada, "gate code")
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(asyncio.run, write_unannounced()).result().holder is None
