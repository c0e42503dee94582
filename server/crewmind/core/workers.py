"""The one loop that runs background work. It owns leases, errors, retries and fairness between crews.

What is waiting is always read from the graph, so a worker catches up after downtime, and running twice is harmless.
"""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple

from crewmind.core.chores import Chore, Worker
from crewmind.core.clock import Clock
from crewmind.core.errors import CrewmindError
from crewmind.core.ids import ProcessId
from crewmind.core.services import service
from crewmind.core.telemetry import Telemetry
from crewmind.core.traffic import Traffic
from crewmind_graph import leases
from crewmind_graph.database import Database
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.queues import Target

log = logging.getLogger(__name__)

LEASE_SECONDS = 30
REPORT_SECONDS = 30
ROUND_SECONDS = 5
"""How long a worker goes on before it looks again for crews that have work."""
RETRY_SECONDS = 30
LONGEST_RETRY_SECONDS = 3600


class Job(StrEnum):
    FINISH_TASKS = "FINISH_TASKS"
    SWEEP = "SWEEP"
    CONSOLIDATE = "CONSOLIDATE"
    REFLECT = "REFLECT"
    DETECT_PATTERNS = "DETECT_PATTERNS"
    READ = "READ"
    DETECT_CONFLICTS = "DETECT_CONFLICTS"
    ARCHIVE = "ARCHIVE"
    REHYDRATE = "REHYDRATE"


class Scheduled(NamedTuple):
    worker: Worker
    every_seconds: float


Schedule = Mapping[Job, Scheduled]


@dataclass
class Run:
    job: Job
    changed: int = 0
    error: str | None = None
    failed: dict[str, str] = field(default_factory=dict)
    """The error of each item that could not be worked on."""


class _Failure(NamedTuple):
    error: str
    wait: float
    retry_at: float


@dataclass
class _Progress:
    """What a worker keeps from one round to the next."""

    lanes: dict[tuple[str, str], tuple[Chore[Any], AsyncIterator[list[Any]]]] = field(default_factory=dict)
    """The batches that are left, for each queue and crew."""
    failures: dict[str, _Failure] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)

    def note(self, failed: Mapping[str, str]) -> None:
        for id, error in failed.items():
            wait = min(2 * self.failures[id].wait, LONGEST_RETRY_SECONDS) if id in self.failures else RETRY_SECONDS
            self.failures[id] = _Failure(error, wait, time.monotonic() + wait)


@service
class Workers:
    clock: Clock
    process: ProcessId
    database: Database
    traffic: Traffic
    telemetry: Telemetry
    schedule: Schedule

    async def run_now(self, job: Job, target: Target) -> Run:
        """All that is waiting in the target, at once."""
        run, worker = Run(job), self.schedule[job].worker
        try:
            for chore in await worker.chores(target.crew):
                async for batch in chore.queue.batches(self.database, target, run.failed, chore.batch):
                    await self._work(run, chore, batch)
            await worker.tidy_up()
        except Exception as error:
            run.error = _logged(job, error)
        await self._report(run)
        return run

    async def health(self) -> list[leases.Worker]:
        known = await leases.workers(self.database)
        return [known.get(job, leases.Worker(name=job)) for job in Job]

    async def keep_working(self) -> None:
        try:
            await asyncio.gather(*map(self._lead, Job))
        finally:
            with suppress(DatabaseUnavailable):  # The leases then run out by themselves.
                await leases.release(self.database, self.process)

    async def _lead(self, job: Job) -> None:
        """Works for as long as this process holds the job's lease, which it keeps renewing."""
        working: asyncio.Task[None] | None = None
        try:
            while True:
                try:
                    held = await self.database.transact(partial(leases.acquire, job, self.process, LEASE_SECONDS))
                except Exception as error:
                    _logged(job, error)
                    held = False
                if held and (working is None or working.done()):
                    working = asyncio.create_task(self._repeat(job))
                elif not held and working:
                    working.cancel()
                await asyncio.sleep(LEASE_SECONDS / 6)
        finally:
            if working:
                working.cancel()
                await asyncio.wait([working])

    async def _repeat(self, job: Job) -> None:
        progress, reported_at, last_error = _Progress(), float("-inf"), None
        while True:
            run, pause = Run(job), self.schedule[job].every_seconds
            try:
                await self._round(run, progress)
            except Exception as error:
                run.error, pause = _logged(job, error), RETRY_SECONDS
                progress.lanes.clear()
            if run.changed or run.error != last_error or time.monotonic() - reported_at > REPORT_SECONDS:
                await self._report(run)
                reported_at, last_error = time.monotonic(), run.error
            if not progress.lanes:
                await asyncio.sleep(pause)

    async def _round(self, run: Run, progress: _Progress) -> None:
        """Crews take turns, a batch each, so that no crew's backlog holds up another's."""
        worker, lanes, began = self.schedule[run.job].worker, progress.lanes, time.monotonic()
        progress.skipped.clear()
        progress.skipped.update(id for id, failure in progress.failures.items() if failure.retry_at > began)
        backlog = 0
        for chore in await worker.chores(None):
            for crew, waiting in (await chore.queue.backlog(self.database)).items():
                backlog += waiting
                batches = chore.queue.batches(self.database, Target(crew), progress.skipped, chore.batch)
                lanes.setdefault((chore.queue.name, crew), (chore, batches))
        self.telemetry.worker_backlog.labels(run.job).set(backlog)
        deadline = time.monotonic() + ROUND_SECONDS
        while lanes and time.monotonic() < deadline:
            chore, batches = lanes.pop(key := next(iter(lanes)))
            if batch := await anext(batches, None):
                step_began = time.monotonic()
                await self._work(run, chore, batch)
                if chore.gives_way:
                    await self.traffic.give_way(time.monotonic() - step_began)
                progress.skipped.update(run.failed)
                if not all(item.id in run.failed for item in batch):  # Or it is an outage, and the lane rests.
                    lanes[key] = chore, batches
        progress.note(run.failed)
        if not lanes:  # One that was due again and did not fail has been done, or has gone.
            progress.failures = {id: each for id, each in progress.failures.items() if each.retry_at > began}
        run.error = next((failure.error for failure in progress.failures.values()), None)
        self.telemetry.worker_failing.labels(run.job).set(len(progress.failures))
        await worker.tidy_up()

    async def _work(self, run: Run, chore: Chore[Any], batch: Sequence[Any]) -> None:
        """If a batch fails, each item is tried alone, so that one bad item stops no other."""
        try:
            changed = await chore.work(batch)
        except DatabaseUnavailable:
            raise
        except Exception as error:
            if len(batch) == 1:
                run.error = run.failed[batch[0].id] = _logged(run.job, error)
            else:
                for item in batch:
                    await self._work(run, chore, [item])
        else:
            run.changed += changed

    async def _report(self, run: Run) -> None:
        """Every crew sees the workers' health, so what is kept names no memory."""
        self.telemetry.worker_runs.labels(run.job, "error" if run.error else "ok").inc()
        self.telemetry.worker_changes.labels(run.job).inc(run.changed)
        error = run.error and re.sub(r"memory \w{16}", "a memory", run.error)
        worker = leases.Worker(name=run.job, last_run_at=self.clock(), last_error=error)
        try:
            await leases.report(self.database, worker, self.schedule[run.job].every_seconds)
        except Exception as failure:  # The next run reports again.
            _logged(run.job, failure)


def _logged(job: Job, error: Exception) -> str:
    if isinstance(error, CrewmindError | DatabaseUnavailable):
        log.warning("The worker %s failed: %s", job, error)
        return str(error)
    log.error("The worker %s failed.", job, exc_info=error)
    return f"An internal error ({type(error).__name__}). The server's log has the details."
