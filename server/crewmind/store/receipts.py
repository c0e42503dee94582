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
from crewmind.core.clock import Clock
from crewmind.core.crew_cache import CrewCaches
from crewmind.core.loops import keep_doing
from crewmind.core.traffic import Traffic
from crewmind.store import receipt_chains
from crewmind.store.runs import RunContext, run_context_of
from crewmind_graph import processes, receipts, runs
from crewmind_graph.database import Database, Transaction
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.processes import Gap, Straggler
from crewmind_graph.receipts import Receipt
from crewmind_graph.records import NEVER
from crewmind_graph.runs import Activity

log = logging.getLogger(__name__)

FLUSH_SECONDS = 0.5
HAND_IN_SECONDS = 3.0
POLL_SECONDS = 0.05
LISTED_SECONDS = 5
"""How long after its last read a process says that it may hold an agent's receipts."""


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
        self,
        database: Database,
        traffic: Traffic,
        keyring: Keyring,
        clock: Clock,
        process: str,
        queued: Gauge,
        caches: CrewCaches,
    ) -> None:
        self._caches = caches
        self._queued = queued
        self._database = database
        self._traffic = traffic
        self._keyring = keyring
        self._clock = clock
        self._process = process
        self._waiting: list[Receipt] = []
        self._doubtful: list[tuple[RunContext, list[str]]] = []
        self._flushing = asyncio.Lock()
        self._barrier = self._own_barrier = 0
        self._alert_until = 0.0
        self._read_at: dict[str, float] = {}
        self._listed = self._stored_list = frozenset[str]()
        """The agents that are sure to be on this process's list, and those that it last stored."""
        self._late: dict[asyncio.Future[None], int] = {}
        """The reads that a barrier has found in flight, each with the barrier before."""
        self._reading: dict[str, int] = {}

    def record(self, caller: Caller, memories: Sequence[str], via: Via, doubtful: Sequence[str] = ()) -> None:
        """`doubtful` are those of them that expose the caller's later writes."""
        if not memories:
            return
        run_context = run_context_of(self._keyring, caller)
        where = {name: value for name, value in run_context._asdict().items() if value}
        self._waiting.append(Receipt(at=self._clock(), via=via, memories=list(memories), **where))
        self._read_at[caller.id] = time.monotonic()
        if doubtful:
            self._doubtful.append((run_context, list(doubtful)))

    def unwritten(self) -> list[Receipt]:
        return self._waiting[:]

    async def before_answering(self, caller: Caller) -> None:
        """Writes the receipts that cannot wait.

        One of something doubtful cannot, since the agent's next write may go to another process. Nor can one of an
        agent that is not listed, since nothing would show its loss.
        """
        if self._doubtful or (caller.id in self._read_at and caller.id not in self._listed):
            with suppress(DatabaseUnavailable):  # They stay for the next flush.
                await self.flush()

    async def before_delivering(self, caller: Caller) -> None:
        """For a subscription, whose receipt is made as its message is."""
        self._read_at[caller.id] = time.monotonic()
        await self.before_answering(caller)

    async def flush(self) -> None:
        async def write(tx: Transaction) -> None:
            if batch:
                await store(tx, self._keyring, batch)
                await runs.note(tx, _activity(batch, doubtful))
            if agents != self._stored_list:
                await processes.list_agents(tx, self._process, agents)

        async with self._flushing:
            self._queued.set(len(self._waiting))
            batch, doubtful, lately = self._waiting[:], self._doubtful[:], time.monotonic() - LISTED_SECONDS
            self._read_at = {agent: at for agent, at in self._read_at.items() if at > lately}
            agents = frozenset(self._read_at)
            self._listed &= agents
            if batch or agents != self._stored_list:
                await self._database.transact(write)
                self._caches.note_uses({id: each.at for each in batch if each.via in USES for id in each.memories})
                del self._waiting[: len(batch)], self._doubtful[: len(doubtful)]
            self._listed = self._stored_list = agents

    async def collect(self, crew: str) -> None:
        """Has the crew's receipts so far written, whichever process has them. It waits for no read."""
        await self.flush()
        if any(
            each.gap.agents and each.is_alive for each in await processes.behind(self._database, crew, self._process)
        ):
            await self._stragglers(crew, await self._raise_barrier(), time.monotonic(), with_reads=False)

    async def hand_in(self, crew: str, since: datetime = NEVER) -> bool:
        """Waits a bounded time for the crew's reads and receipts. True if no read since then can be missing."""
        finished, behind = await self._hand_in(crew)
        return finished and not any(each.is_awaited or (each.gap.agents and each.gap.until >= since) for each in behind)

    async def gaps_after_waiting(self, crew: str) -> list[Gap]:
        """Waits likewise, and returns what has been lost or is still out."""
        return [each.gap for each in (await self._hand_in(crew))[1] if each.gap.agents]

    async def _hand_in(self, crew: str) -> tuple[bool, list[Straggler]]:
        began, barrier = time.monotonic(), await self._raise_barrier()
        finished = await self._traffic.reads_finished(crew, HAND_IN_SECONDS)
        await self.flush()
        return finished, await self._stragglers(crew, barrier, began, with_reads=True)

    async def _raise_barrier(self) -> int:
        self._own_barrier = await processes.raise_barrier(self._database)
        return self._own_barrier

    async def _stragglers(self, crew: str, barrier: int, began: float, with_reads: bool) -> list[Straggler]:
        while True:
            behind = await processes.behind(self._database, crew, self._process, barrier, with_reads)
            awaited = any(each.is_awaited and (with_reads or each.gap.agents) for each in behind)
            if not awaited or time.monotonic() > began + HAND_IN_SECONDS:
                return behind
            await asyncio.sleep(POLL_SECONDS)

    async def announce(self) -> None:
        """Tells the other processes that this one lives, and answers their request to flush."""
        barrier = await self._heartbeat()
        reads = self._traffic.reads
        late = {
            read: self._late.get(read, self._barrier) for read in reads if read in self._late or barrier > self._barrier
        }
        reading: dict[str, int] = {}
        for read, since in late.items():
            reading[reads[read]] = min(since, reading.get(reads[read], since))
        await self.flush()
        if barrier > self._barrier and barrier != self._own_barrier:  # A retraction asks several times in a row.
            self._alert_until = time.monotonic() + FLUSH_SECONDS
        has_news = (barrier, reading) != (self._barrier, self._reading)
        self._barrier, self._late, self._reading = barrier, late, reading
        if has_news:
            await self._heartbeat()

    async def _heartbeat(self) -> int:
        state = (self._stored_list, self._barrier, self._reading)
        return await processes.heartbeat(self._database, self._process, *state, self._clock())

    async def keep_flushing(self) -> None:
        def pause() -> float:
            return POLL_SECONDS if time.monotonic() < self._alert_until else FLUSH_SECONDS

        await keep_doing("Writing receipts", self.announce, pause)

    async def close(self) -> None:
        try:
            await self.flush()
            await processes.leave(self._database, self._process)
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


def _activity(batch: Sequence[Receipt], doubtful: Sequence[tuple[RunContext, list[str]]]) -> dict[str, Activity]:
    causes: dict[str, set[str]] = defaultdict(set)
    for run_context, ids in doubtful:
        for key in run_context.read_into:
            causes[key].update(ids)
    times = {key: receipt.at for receipt in batch for key in run_context_in(receipt).keys}
    return {key: Activity(at, list(causes[key])) for key, at in times.items()}


def run_context_in(receipt: Receipt) -> RunContext:
    return RunContext(receipt.agent, receipt.run or "", receipt.session or "", receipt.subject or "")
