"""The one write path.

A commit that touches the search indexes costs the same whatever its size, so the mutations that are waiting for a crew
share one. It locks the crew's head, reads each caller's access again, runs the mutations and appends their events.
"""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextvars import Context
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core.clock import Clock
from crewmind.core.crew_cache import LEASE_SECONDS, CrewCaches
from crewmind.core.errors import Unavailable
from crewmind.core.telemetry import Telemetry
from crewmind.store.actions import Action
from crewmind_graph import events, leases
from crewmind_graph.database import Database, Transaction
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.events import Event, Head
from crewmind_graph.indexed import Indexed

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Result = TypeVar("Result")

CLOCK_SKEW = timedelta(seconds=30)
"""A crew's time waits this long for a clock that is behind it. Further ahead, it is the crew's that is wrong."""
COMMIT_WEIGHT = 1_000
"""About how many memories one shared commit takes."""


def chain_hash(keyring: Keyring, previous: str, event: Event) -> str:
    fields = (event.crew, event.seq, event.at.isoformat(), event.action, event.actor, event.memory, event.space)
    return keyring.digest("event", previous, *fields, event.target, event.status, event.digest, event.detail)


class Unprepared(Exception):
    """Work has found, under the lock, that it needs a model. `prepare` is run outside it, and then the work again."""

    def __init__(self, prepare: Callable[[], Awaitable[None]]) -> None:
        self.prepare = prepare


class Commit:
    """An open transaction that holds one crew's lock."""

    def __init__(self, tx: Transaction, crew: str, head: Head, now: datetime, keyring: Keyring) -> None:
        self.tx = tx
        self.crew = crew
        last = head.last_at or now
        self.now = last if now < last <= now + CLOCK_SKEW else now
        self.furthest = max(last, head.furthest_at or last)
        """No time that the crew has recorded is later."""
        self.taint_mark = head.taint_mark
        self._head = head
        self.keyring = keyring
        self.events: list[Event] = []
        self.written: list[Indexed] = []
        self.within: str | None = None
        """The subject that the work in hand is confined to. Nothing that follows from it may change another's."""
        self.changes_only: Collection[str] | None = None
        """Work may list here the stored memories that it changes, if it changes no status, right or other link."""
        self.changed: set[str] | None = set()
        """Those of all its work. None if any listed none, and then the crew's cache is emptied."""

    @property
    def seq(self) -> int:
        return self._head.seq + len(self.events)

    def tick(self) -> datetime:
        """A time later than the crew's last, even if the clock has not moved."""
        self.now += timedelta(microseconds=1)
        return self.now

    def record(
        self,
        action: Action,
        actor: str | None,
        *,
        memory: str | None = None,
        space: str | None = None,
        target: str | None = None,
        status: str | None = None,
        digest: str | None = None,
        detail: dict[str, object] | None = None,
    ) -> Event:
        """Nothing that a caller wrote may go into an event, since events outlive erasure."""
        event = Event(
            crew=self.crew,
            seq=self.seq + 1,
            at=self.now,
            action=action,
            actor=actor,
            memory=memory,
            space=space,
            target=target,
            status=status,
            digest=digest,
            detail=json.dumps(detail) if detail else None,
        )
        previous = self.events[-1].hash if self.events else self._head.head
        self.events.append(event.model_copy(update={"hash": chain_hash(self.keyring, previous, event)}))
        return self.events[-1]

    async def finish(self) -> None:
        if self.events:
            await events.append(self.tx, self.events, self.now, max(self.now, self.furthest))


_Handler = Callable[[Commit, Sequence[Any]], Awaitable[Sequence[Any]]]


@dataclass
class _Job:
    caller: Caller | None
    handler: _Handler
    item: Any
    weight: int
    result: asyncio.Future[Any]


class Writer:
    """Work may run more than once, so it must have no effect outside the transaction: models run before it."""

    def __init__(
        self, database: Database, keyring: Keyring, clock: Clock, telemetry: Telemetry, caches: CrewCaches | None = None
    ) -> None:
        self._caches = caches or CrewCaches(0)
        self._database = database
        self._telemetry = telemetry
        self._waiting = telemetry.queued.labels("writes")
        self._keyring = keyring
        self._clock = clock
        self._queues: dict[str, deque[_Job]] = {}
        self._lanes: set[asyncio.Task[None]] = set()
        self._signals: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        self.listeners: list[Callable[[Commit], None]] = []
        """Each is told of a commit before any of its callers is."""

    async def run(
        self, caller: Caller, work: Callable[[Commit, Caller], Awaitable[Result]], weight: int = 20
    ) -> Result:
        """`work` gets the caller as it stands under the lock."""

        async def alone(commit: Commit, jobs: Sequence[tuple[Caller, None]]) -> list[Result]:
            commit.within = caller.confined_to
            return [await work(commit, jobs[0][0])]

        return await self.run_together(caller, alone, None, weight)

    async def run_together(
        self,
        caller: Caller,
        handler: Callable[[Commit, Sequence[tuple[Caller, Item]]], Awaitable[Sequence[Result]]],
        item: Item,
        weight: int,
    ) -> Result:
        """Waiting items whose handlers are equal go to one call of it, so they share its statements too."""
        return cast("Result", await self._submit(caller.crew, caller, handler, item, weight))

    async def maintain(
        self,
        crew: str,
        work: Callable[[Commit], Awaitable[Result]],
        alone: bool = False,
        changes_only: Collection[str] | None = None,
    ) -> Result:
        """For the server's own work, which has no caller. Long work goes `alone`, in a commit of its own."""

        async def handler(commit: Commit, jobs: Sequence[object]) -> list[Result]:
            commit.changes_only = changes_only
            return [await work(commit)]

        return cast("Result", await self._submit(crew, None, handler, None, COMMIT_WEIGHT if alone else 100))

    async def open_commit(self, tx: Transaction, crew: str) -> Commit:
        """For a crew that this transaction has just made. The caller must `finish` it."""
        head, _ = await events.lock(tx, crew, [])
        return Commit(tx, crew, head, self._clock(), self._keyring)

    def next_commit(self, crew: str) -> asyncio.Event:
        """Set when this process next commits for the crew."""
        return self._signals.setdefault(crew, asyncio.Event())

    async def drain(self) -> None:
        await asyncio.gather(*self._lanes)

    async def _submit(self, crew: str, caller: Caller | None, handler: _Handler, item: object, weight: int) -> object:
        while True:
            self._enqueue(crew, job := _Job(caller, handler, item, weight, asyncio.get_running_loop().create_future()))
            try:
                return await job.result
            except Unprepared as unprepared:
                await unprepared.prepare()

    def _enqueue(self, crew: str, job: _Job) -> None:
        if crew not in self._queues:
            self._queues[crew] = deque()
            lane = asyncio.create_task(self._serve(crew), context=Context())  # It serves many requests.
            self._lanes.add(lane)
            lane.add_done_callback(self._lanes.discard)
        self._queues[crew].append(job)
        self._waiting.inc()

    async def _serve(self, crew: str) -> None:
        queue, jobs = self._queues[crew], list[_Job]()
        try:
            while queue:
                jobs = [queue.popleft()]
                room = COMMIT_WEIGHT - jobs[0].weight
                while queue and (room := room - queue[0].weight) >= 0:
                    jobs.append(queue.popleft())
                with self._telemetry.stage("commit"):
                    await self._commit_jobs(crew, jobs)
                self._waiting.dec(len(jobs))
        except BaseException:  # Even a cancellation from inside some work must leave no caller waiting.
            log.exception("A crew's writes were interrupted.")
            self._caches.held.pop(crew, None)
            self._waiting.dec(len(jobs) + len(queue))
            for job in (*jobs, *queue):
                if not job.result.done():
                    job.result.set_exception(Unavailable("The write was interrupted, and may or may not be stored."))
            raise
        finally:
            del self._queues[crew]

    async def _commit_jobs(self, crew: str, jobs: list[_Job]) -> None:
        try:
            commit, results = await self._database.transact(lambda tx: self._attempt(tx, crew, jobs))
        except Exception as error:
            if isinstance(error, DatabaseUnavailable):
                self._caches.held.pop(crew, None)
            # When the database went away, the commit may have happened, so it must not be tried again.
            if len(jobs) > 1 and not isinstance(error, DatabaseUnavailable):
                for job in jobs:
                    await self._commit_jobs(crew, [job])
            for job in jobs:
                if not job.result.done():
                    job.result.set_exception(error)
            return
        self._caches.note_commit(crew, commit.seq, commit.changed)
        for listener in self.listeners:
            try:
                listener(commit)
            except Exception:  # The commit stands, and its callers must be told so.
                log.exception("A listener to commits failed.")
        for job, result in zip(jobs, results, strict=True):
            if not job.result.done():
                job.result.set_result(result)
        if signal := self._signals.pop(crew, None):
            signal.set()

    async def _attempt(self, tx: Transaction, crew: str, jobs: list[_Job]) -> tuple[Commit, list[Any]]:
        results: list[Any] = []
        commit = None
        for handler, group in groupby(jobs, key=lambda job: job.handler):
            together = list(group)
            # Read for each group, since the one before may have changed a role, a grant or a policy.
            head, found = await events.lock(tx, crew, list({job.caller.key_hash for job in together if job.caller}))
            if head.holder and not head.holder.startswith(self._caches.holder):
                raise Unprepared(partial(self._revoke, crew, head.holder))
            commit = commit or Commit(tx, crew, head, self._clock(), self._keyring)
            commit.taint_mark, commit.within, commit.changes_only = head.taint_mark, None, None
            access = {each.key_hash: each for each in found}
            items = [
                (
                    job.caller and Caller.of(access.get(job.caller.key_hash), job.caller.confined_to, job.caller.run),
                    job.item,
                )
                for job in together
            ]
            results += await handler(commit, items)
            if commit.changes_only is None:
                commit.changed = None
            elif commit.changed is not None:
                commit.changed.update(commit.changes_only)
        assert commit
        await commit.finish()
        return commit, results

    async def _revoke(self, crew: str, token: str) -> None:
        """The lease's holder may answer from its cache until the lease has run out, and not a moment longer."""
        await leases.revoke(self._database, crew, token)
        await asyncio.sleep(1.1 * LEASE_SECONDS)
        await leases.give_back(self._database, crew, token)
