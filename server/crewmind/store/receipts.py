"""Records who was given which memories, in batches, off the request's path."""

import asyncio
import logging
import time
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any

from prometheus_client import Gauge

from crewmind.kit.clock import Clock
from crewmind.runtime.traffic import Traffic
from crewmind_graph import receipts
from crewmind_graph.database import Database
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.receipts import Receipt
from crewmind_graph.records import NEVER

log = logging.getLogger(__name__)

FLUSH_SECONDS = 0.5
SETTLE_SECONDS = 3.0


class Via(StrEnum):
    RECALL = "RECALL"
    CONTEXT = "CONTEXT"
    FETCH = "FETCH"
    LIST = "LIST"
    TRAVERSAL = "TRAVERSAL"
    SUBSCRIPTION = "SUBSCRIPTION"
    REVIEW = "REVIEW"
    AUDIT = "AUDIT"
    EXPORT = "EXPORT"


# Browsing and auditing must not keep a memory from decaying.
_USES = (Via.RECALL, Via.CONTEXT, Via.FETCH)


class Receipts:
    def __init__(self, database: Database, traffic: Traffic, clock: Clock, process: str, queued: Gauge) -> None:
        self._queued = queued
        self._database = database
        self._traffic = traffic
        self._clock = clock
        self._process = process
        self._waiting: list[Receipt] = []
        self._flushing = asyncio.Lock()
        self._barrier = 0

    def record(self, agent: str, memories: Sequence[str], via: Via) -> None:
        if memories:
            self._waiting.append(Receipt(agent=agent, at=self._clock(), via=via, memories=list(memories)))

    async def flush(self) -> None:
        async with self._flushing:
            self._queued.set(len(self._waiting))
            if batch := self._waiting[:]:
                await self._database.transact(lambda tx: receipts.write(tx, batch, _totals(batch)))
                del self._waiting[: len(batch)]

    async def settle(self, since: datetime = NEVER) -> bool:
        """Waits a bounded time for every process to flush. True if no read made since then can be missing."""
        deadline = time.monotonic() + SETTLE_SECONDS
        barrier = await receipts.raise_barrier(self._database)
        complete = await self._traffic.reads_finished(SETTLE_SECONDS)
        await self.flush()
        while True:
            behind = await receipts.behind(self._database, barrier, self._process)
            if not any(alive for alive, _ in behind) or time.monotonic() > deadline:
                return complete and not any(alive or until >= since for alive, until in behind)
            await asyncio.sleep(0.05)

    async def announce(self) -> None:
        """Tells the other processes that this one lives, and answers their request to flush."""
        barrier = await receipts.heartbeat(self._database, self._process, self._barrier, self._clock())
        answered = barrier > self._barrier and await self._traffic.reads_finished(SETTLE_SECONDS)
        await self.flush()
        if answered:
            self._barrier = barrier
            await receipts.heartbeat(self._database, self._process, barrier, self._clock())

    async def keep_flushing(self) -> None:
        while True:
            await asyncio.sleep(FLUSH_SECONDS)
            try:
                await self.announce()
            except DatabaseUnavailable as error:
                log.debug("Receipts wait for the database: %s", error)
            except Exception:
                log.exception("Receipts could not be written; they are kept for the next try.")

    async def close(self) -> None:
        try:
            await self.flush()
            await receipts.leave(self._database, self._process)
        except DatabaseUnavailable as error:
            log.warning("%d receipts are lost, which later retractions will report: %s", len(self._waiting), error)


def _totals(batch: Sequence[Receipt]) -> list[dict[str, Any]]:
    totals: dict[tuple[str, str], dict[str, Any]] = {}
    for receipt in batch:
        for memory in receipt.memories:
            first = {"memory": memory, "agent": receipt.agent, "firstAt": receipt.at, "times": 0, "uses": 0}
            total = totals.setdefault((memory, receipt.agent), first)
            total["lastAt"] = receipt.at
            total["times"] += 1
            total["uses"] += receipt.via in _USES
    return [totals[key] for key in sorted(totals)]  # One order of locks for all processes.
