"""A lost object, a bad row or a passing error affects one item, and shows in `doctor` and the metrics."""

import asyncio
import base64
import json

import pytest
from neo4j.exceptions import Neo4jError

from crewmind.core import workers
from crewmind.store.objects import ObjectStore
from crewmind_graph import leases
from crewmind_graph.database import Database
from tests.api import contents, ids, refused
from tests.metrics import metric
from tests.servers import crewmind, eventually

NOTICE = "[This memory's text is unavailable.]"
LOST, SOUND = "The harbour ledger lists every storm.", "The harbour ledger is kept in the lighthouse."


def archived(agent, home, id):
    agent.call("archive", ids=[id])
    [file] = (home / "objects" / "cold").rglob(f"{id}-*")
    return file


def exported(agent):
    return [json.loads(line) for line in agent.call("export", "lines")["lines"]]


@pytest.mark.parametrize("damage", ["lost object", "damaged object", "bad row"])
def test_a_damaged_memory_reads_as_unavailable_and_all_else_goes_on(ada, home, graph, operator, damage):
    session, [lost] = ada.converse([LOST])
    sound = ada.write(SOUND, derivedFrom=[lost], sessionId=session)
    if damage == "bad row":
        graph.run("MATCH (m:Memory {id: $id}) SET m.tags = 7", id=lost)
    elif damage == "lost object":
        archived(ada, home, lost).unlink()
    else:
        archived(ada, home, lost).write_text("x")

    assert ada.memory(lost, "content contentAvailable") == {"content": NOTICE, "contentAvailable": False}
    assert ada.memory(sound, "contentAvailable derivedFrom { content }") == {
        "contentAvailable": True,
        "derivedFrom": [{"content": NOTICE}],
    }
    assert set(contents(ada.recall("harbour ledger"))) == set(contents(ada.memories())) == {NOTICE, SOUND}
    context = ada.context("harbour ledger")
    assert (ids(context["memories"]), context["omitted"]) == ([sound], 1)
    assert [line["content"] for line in exported(ada) if line["type"] == "memory"] == [NOTICE, SOUND]
    assert ada.promote(sound)["status"] == "ACCEPTED"
    with refused("UNAVAILABLE", lost):
        ada.promote(lost)
    assert SOUND in ada.end_session(session)["episode"]["content"]
    ada.work("DETECT_CONFLICTS")
    metrics = operator.server.http.get(f"{operator.server.url}/metrics", headers=operator.headers).text
    assert 'crewmind_unreadable_total{what="text"}' in metrics
    assert ada.retract(lost)["retractedCount"] >= 1
    assert lost in ada.forget(lost)["erasedIds"]


def test_a_memory_that_is_erased_as_it_is_read_is_not_reported_as_damage(ada, operator, monkeypatch):
    id, read = ada.write(LOST), ObjectStore.read_if_present
    ada.call("archive", ids=[id])

    async def erased_first(*arguments):
        monkeypatch.undo()
        await asyncio.to_thread(ada.forget, id)
        return await read(*arguments)

    before = metric(operator, "unreadable_total")
    monkeypatch.setattr(ObjectStore, "read_if_present", erased_first)
    assert ada.memory(id, "content")["content"] == NOTICE
    assert (ada.memory(id), metric(operator, "unreadable_total")) == (None, before)


def test_a_worker_passes_over_a_memory_that_it_reads_half_deleted(admin, ada, graph):
    going, _ = ada.write(LOST), ada.write(SOUND)
    [kept] = graph.run("MATCH (m:Memory {id: $id}) RETURN m.space AS space, m.content AS content", id=going)
    graph.run("MATCH (m:Memory {id: $id}) REMOVE m.space, m.content", id=going)
    try:
        admin.work("DETECT_CONFLICTS")
    finally:
        graph.run("MATCH (m:Memory {id: $id}) SET m += $kept", id=going, kept=kept)
    assert ada.call("memories", "uncheckedCount") == {"uncheckedCount": 1}


def test_an_export_goes_on_without_a_lost_attachment(ada, home, graph):
    id = ada.write("A chart.", attachment={"mediaType": "text/plain", "data": base64.b64encode(b"chart").decode()})
    [row] = graph.run("MATCH (m:Memory {id: $id}) RETURN m.attachment AS key", id=id)
    (home / "objects" / row["key"]).unlink()
    [line] = [line for line in exported(ada) if line["type"] == "memory"]
    assert (line["content"], line.get("attachment")) == ("A chart.", None)
    ada.forget(id)


def test_an_object_that_cannot_be_deleted_holds_up_no_other(ada, home):
    files = {archived(ada, home, id): id for id in ids(ada.remember_all([LOST, SOUND]))}
    stuck, other = sorted(files)
    stuck.unlink()
    stuck.mkdir()
    try:
        assert ada.forget(*files.values())["objectsPending"]
        assert not other.exists()
    finally:
        stuck.rmdir()
    ada.work("SWEEP")


def test_a_read_is_tried_again_and_what_still_fails_is_logged_with_its_code(ada, monkeypatch, caplog):
    id, code, run_once = ada.write(SOUND), "Neo.TransientError.Transaction.Outdated", Database._run_once

    def fail_to_fetch(times):
        left = iter(range(times))

        async def failing(self, cypher, parameters):
            if parameters.get("ids") == [id] and next(left, None) is not None:
                raise Neo4jError._hydrate_neo4j(code=code, message=SOUND)
            return await run_once(self, cypher, parameters)

        monkeypatch.setattr(Database, "_run_once", failing)

    fail_to_fetch(2)
    assert ada.memory(id)["content"] == SOUND
    fail_to_fetch(100)
    with refused("UNAVAILABLE"):
        ada.memory(id)
    assert (code in caplog.text, SOUND in caplog.text) == (True, False)


def test_a_worker_runs_again_after_its_lease_raised_an_error(graph, start_server, monkeypatch):
    acquire, failed = leases.acquire, set()

    async def failing_once(name, *rest):
        if name not in failed:
            failed.add(name)
            raise RuntimeError
        return await acquire(name, *rest)

    monkeypatch.setattr(leases, "acquire", failing_once)
    monkeypatch.setattr(workers, "LEASE_SECONDS", 6)
    graph.run("MATCH (w:Worker) DELETE w")
    with start_server(background_work=True):
        eventually(lambda: graph.run("MATCH (w:Worker {name: 'SWEEP'}) WHERE w.lastRunAt IS NOT NULL RETURN 1"))
    assert "SWEEP" in failed


def test_doctor_fails_for_bad_rows_missing_models_and_failing_or_stuck_workers(
    ada, graph, home, same_database, tmp_path, monkeypatch
):
    graph.run("MATCH (m:Memory {id: $id}) SET m.kind = 'ODD'", id=(id := ada.write(LOST)))
    graph.run(
        """CREATE (:Worker {name: 'FAILING', lastError: 'It failed.'}), (:Worker {name: 'STUCK', holder: 'x',
           heldUntil: datetime() + duration('PT1H'), dueAt: datetime() - duration('PT1H')})"""
    )
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    try:
        result = crewmind("doctor", "--json", home=home, **same_database)
    finally:
        graph.run("MATCH (w:Worker) WHERE w.name IN ['FAILING', 'STUCK'] DELETE w")
        ada.forget(id)
    broken = {each["check"] for each in json.loads(result.stdout) if each["state"] == "broken"}
    assert broken >= {"Memories", "Models", "Worker FAILING", "Worker STUCK"}
    assert result.returncode == 1
