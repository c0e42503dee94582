"""Records who was given which memories, in batches, off the request's path."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from typing import Any

from prometheus_client import Gauge

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.kit.clock import Clock
from crewmind.runtime.traffic import Traffic
from crewmind.store import receipt_chains
from crewmind.store.runs import Occasion, occasion_of
from crewmind_graph import receipts, runs
from crewmind_graph.database import Database, Transaction
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.receipts import Receipt
from crewmind_graph.records import NEVER
from crewmind_graph.runs import Activity

log = logging.getLogger(__name__)

FLUSH_SECONDS = 0.5
SETTLE_SECONDS = 3.0
POLL_SECONDS = 0.05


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
USES = (Via.RECALL, Via.CONTEXT, Via.FETCH)
# Nor may an inquiry into what is most read change its own answer.
INSPECTIONS = (Via.AUDIT, Via.EXPORT)


class Receipts:
    def __init__(
        self, database: Database, traffic: Traffic, keyring: Keyring, clock: Clock, process: str, queued: Gauge
    ) -> None:
        self._queued = queued
        self._database = database
        self._traffic = traffic
        self._keyring = keyring
        self._clock = clock
        self._process = process
        self._waiting: list[Receipt] = []
        self._doubtful: list[tuple[Occasion, list[str]]] = []
        self._flushing = asyncio.Lock()
        self._barrier = self._own_barrier = 0
        self._alert_until = 0.0

    def record(self, caller: Caller, memories: Sequence[str], via: Via, doubtful: Sequence[str] = ()) -> None:
        """`doubtful` are those of them that make the caller's later writes suspect."""
        if not memories:
            return
        occasion = occasion_of(self._keyring, caller)
        where = {name: value for name, value in occasion._asdict().items() if value}
        self._waiting.append(Receipt(at=self._clock(), via=via, memories=list(memories), **where))
        if doubtful:
            self._doubtful.append((occasion, list(doubtful)))

    async def flush_doubtful(self) -> None:
        """Before a response that holds something doubtful, since the agent's next write may go to another process."""
        if self._doubtful:
            with suppress(DatabaseUnavailable):  # They stay for the next flush.
                await self.flush()

    async def flush(self) -> None:
        async def write(tx: Transaction) -> None:
            await store(tx, self._keyring, batch)
            await runs.note(tx, _activity(batch, doubtful))

        async with self._flushing:
            self._queued.set(len(self._waiting))
            batch, doubtful = self._waiting[:], self._doubtful[:]
            if batch:
                await self._database.transact(write)
                del self._waiting[: len(batch)], self._doubtful[: len(doubtful)]

    async def settle(self, since: datetime = NEVER) -> bool:
        """Waits a bounded time for every process to flush. True if no read made since then can be missing."""
        deadline = time.monotonic() + SETTLE_SECONDS
        barrier = self._own_barrier = await receipts.raise_barrier(self._database)
        complete = await self._traffic.reads_finished(SETTLE_SECONDS)
        await self.flush()
        while True:
            behind = await receipts.behind(self._database, barrier, self._process)
            if not any(alive for alive, _ in behind) or time.monotonic() > deadline:
                return complete and not any(alive or until >= since for alive, until in behind)
            await asyncio.sleep(POLL_SECONDS)

    async def announce(self) -> None:
        """Tells the other processes that this one lives, and answers their request to flush."""
        barrier = await receipts.heartbeat(self._database, self._process, self._barrier, self._clock())
        answered = barrier > self._barrier and await self._traffic.reads_finished(SETTLE_SECONDS)
        await self.flush()
        if answered:
            self._barrier = barrier
            if barrier != self._own_barrier:  # A retraction asks several times in a row.
                self._alert_until = time.monotonic() + FLUSH_SECONDS
            await receipts.heartbeat(self._database, self._process, barrier, self._clock())

    async def keep_flushing(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS if time.monotonic() < self._alert_until else FLUSH_SECONDS)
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


async def store(tx: Transaction, keyring: Keyring, batch: Sequence[Receipt]) -> None:
    await receipts.write(tx, await receipt_chains.append(tx, keyring, batch), _totals(batch))


def _totals(batch: Sequence[Receipt]) -> list[dict[str, Any]]:
    totals: dict[tuple[str, str], dict[str, Any]] = {}
    for receipt in batch:
        for memory in receipt.memories:
            first = {"memory": memory, "agent": receipt.agent, "times": 0, "reads": 0, "uses": 0}
            total = totals.setdefault((memory, receipt.agent), first)
            total["firstAt"] = min(receipt.at, total.get("firstAt", receipt.at))
            total["lastAt"] = max(receipt.at, total.get("lastAt", receipt.at))
            total["reads"] += receipt.via not in INSPECTIONS
            total["times"] += 1
            total["uses"] += receipt.via in USES
    return [totals[key] for key in sorted(totals)]  # One order of locks for all processes.


def _activity(batch: Sequence[Receipt], doubtful: Sequence[tuple[Occasion, list[str]]]) -> dict[str, Activity]:
    causes: dict[str, set[str]] = defaultdict(set)
    for occasion, ids in doubtful:
        for key in occasion.read_into:
            causes[key].update(ids)
    times = {key: receipt.at for receipt in batch for key in occasion_in(receipt).keys}
    return {key: Activity(at, list(causes[key])) for key, at in times.items()}


def occasion_in(receipt: Receipt) -> Occasion:
    return Occasion(receipt.agent, receipt.run or "", receipt.session or "", receipt.subject or "")
