"""No background loop or listener dies unseen, and no crew waits for another."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from crewmind.audit.changes.feed import Feed
from crewmind.memories.remember import MemoryWriter
from crewmind.recall.resident.cache import Residents
from crewmind.store.passage_cache import PassageCache
from crewmind_graph import residue
from tests.api import refused
from tests.servers import eventually


def fail(*arguments):
    raise RuntimeError


def test_writes_go_on_when_a_listener_to_commits_fails(ada, start_server, monkeypatch, caplog):
    monkeypatch.setattr(Residents, "note", fail)
    with start_server() as server:
        assert [ada.on(server).remember(text)["status"] for text in ("One.", "Two.")] == ["ACTIVE"] * 2
    assert "A listener to commits failed." in caplog.messages


def test_writes_go_on_after_one_is_cancelled_from_inside(ada, monkeypatch):
    async def cancelled(*arguments):
        raise asyncio.CancelledError

    with monkeypatch.context() as patch, refused("UNAVAILABLE"):
        patch.setattr(MemoryWriter, "_store", cancelled)
        ada.write("One.")
    assert ada.remember("Two.")["status"] == "ACTIVE"


def test_caches_are_purged_after_the_purger_has_failed(ada, start_server, monkeypatch, caplog):
    monkeypatch.setattr("crewmind.app.purging.PURGE_SECONDS", 0.1)
    caches, note_written = [], PassageCache.note_written
    monkeypatch.setattr(PassageCache, "note_written", lambda self, new: caches.append(self) or note_written(self, new))
    with start_server() as server:
        with monkeypatch.context() as patch:
            patch.setattr(residue, "removals", fail)
            eventually(lambda: "Purging the caches failed, and will be tried again." in caplog.messages)
            ada.forget(id := ada.on(server).write("Her PIN is her birthday."))
            assert id in caches[0]._kept
        eventually(lambda: id not in caches[0]._kept)


def test_a_crew_waits_only_for_its_own_queries(admin, ada, new_crew, server, start_server, monkeypatch):
    begun, may_end = threading.Semaphore(0), threading.Event()

    async def long_query(self, caller):
        begun.release()
        await asyncio.to_thread(may_end.wait, 120)
        return "cursor"

    monkeypatch.setattr(Feed, "current_cursor", long_query)
    admin.set_policy(minTrust=0.5)
    busy = new_crew()
    with start_server() as other, ThreadPoolExecutor() as pool:
        try:
            queries = [pool.submit(busy.on(each).call, "changeCursor") for each in (other, server)]
            assert all(begun.acquire(timeout=60) for _ in queries)
            with monkeypatch.context() as patch:
                patch.setattr("crewmind.store.receipts.HAND_IN_SECONDS", 600)
                ada.on(other).memory(ada.write("The van is booked."))
                assert ada.retract(ada.write("The ferry leaves at noon.", space="shared"))["exposureComplete"]
            assert not any(query.done() for query in queries)

            monkeypatch.setattr("crewmind.store.receipts.HAND_IN_SECONDS", 1)
            with start_server() as third:
                assert not busy.on(third).retract(busy.write("Ours."))["exposureComplete"]
        finally:
            may_end.set()
