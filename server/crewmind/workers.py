"""Runs the background work, each kind in one process at a time.

What is waiting is always read from the graph, so a worker catches up after downtime, and running twice is harmless.
"""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.conflicts.service import Conflicts
from crewmind.core import Core
from crewmind.kit.errors import CrewmindError
from crewmind.kit.inputs import Name, checked
from crewmind.lifecycle.expiry import Expiry
from crewmind.lifecycle.patterns import Patterns
from crewmind.lifecycle.target import Target
from crewmind.lifecycle.tiers import Tiers
from crewmind.sessions.consolidation import Consolidation
from crewmind.sessions.reflection import Reflector
from crewmind_graph import leases, spaces
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.leases import Worker

log = logging.getLogger(__name__)

LEASE_SECONDS = 30
REPORT_SECONDS = 30
RETRY_SECONDS = 30


class Job(StrEnum):
    SWEEP = "SWEEP"
    CONSOLIDATE = "CONSOLIDATE"
    REFLECT = "REFLECT"
    DETECT_PATTERNS = "DETECT_PATTERNS"
    DETECT_CONFLICTS = "DETECT_CONFLICTS"
    ARCHIVE = "ARCHIVE"
    REHYDRATE = "REHYDRATE"


class Run(NamedTuple):
    job: Job
    changed: int
    error: str | None


_JOBS: dict[Job, tuple[Callable[[Core, Target], Awaitable[int]], float]] = {
    Job.SWEEP: (lambda core, target: core.services[Expiry].sweep(target), 5),
    Job.CONSOLIDATE: (lambda core, target: core.services[Consolidation].consolidate(target), 2),
    Job.REFLECT: (lambda core, target: core.services[Reflector].reflect(target), 5),
    Job.DETECT_PATTERNS: (lambda core, target: core.services[Patterns].detect_patterns(target), 10),
    Job.DETECT_CONFLICTS: (lambda core, target: core.services[Conflicts].check_backlog(target), 2),
    Job.ARCHIVE: (lambda core, target: core.services[Tiers].archive_unused(target), 3600),
    Job.REHYDRATE: (lambda core, target: core.services[Tiers].rehydrate(target), 5),
}


async def run_now(core: Core, caller: Caller, jobs: Sequence[Job] | None, subject: str | None) -> list[Run]:
    """In all of an admin's crew, and in the spaces where any other writer can write."""
    caller.require_writer()
    subject = caller.reading_for(checked(Name | None, subject, "subject")).subject
    reach = (
        [space.id for space in await spaces.of_crew(core.database, caller.crew)] if caller.is_admin else caller.writable
    )
    runs = []
    for job in Job:
        if jobs is None or job in jobs:
            runs.append(run := await _run(core, job, Target(list(reach), subject)))
            await _report(core, run)
    return runs


async def health(core: Core) -> list[Worker]:
    known = await leases.workers(core.database)
    return [known.get(job, Worker(name=job)) for job in Job]


async def keep_working(core: Core) -> None:
    await asyncio.gather(*(_lead(core, job) for job in Job))


async def _lead(core: Core, job: Job) -> None:
    """Works for as long as this process holds the job's lease, which it keeps renewing."""
    working: asyncio.Task[None] | None = None
    try:
        while True:
            try:
                held = await core.database.transact(partial(leases.acquire, job, core.process, LEASE_SECONDS))
            except DatabaseUnavailable:
                held = False
            if held and (working is None or working.done()):
                working = asyncio.create_task(_repeat(core, job))
            elif not held and working:
                working.cancel()
            await asyncio.sleep(LEASE_SECONDS / 6)
    finally:
        if working:
            working.cancel()
            await asyncio.wait([working])


async def _repeat(core: Core, job: Job) -> None:
    reported, last_error = float("-inf"), None
    while True:
        run = await _run(core, job, Target())
        if run.changed or run.error != last_error or time.monotonic() - reported > REPORT_SECONDS:
            await _report(core, run)
            reported, last_error = time.monotonic(), run.error
        await asyncio.sleep(RETRY_SECONDS if run.error else _JOBS[job][1])


async def _run(core: Core, job: Job, target: Target) -> Run:
    run = await _attempt(core, job, target)
    core.telemetry.worker_runs.labels(job, "error" if run.error else "ok").inc()
    core.telemetry.worker_changes.labels(job).inc(run.changed)
    return run


async def _attempt(core: Core, job: Job, target: Target) -> Run:
    try:
        return Run(job, await _JOBS[job][0](core, target), None)
    except (CrewmindError, DatabaseUnavailable) as error:
        log.warning("The worker %s failed: %s", job, error)
        return Run(job, 0, str(error))
    except Exception as error:
        log.exception("The worker %s failed.", job)
        return Run(job, 0, f"An internal error ({type(error).__name__}). The server's log has the details.")


async def _report(core: Core, run: Run) -> None:
    """Every crew sees the workers' health, so what is kept names no memory."""
    error = run.error and re.sub(r"memory \w{16}", "a memory", run.error)
    with suppress(DatabaseUnavailable):  # The run's own error has said so, and the next run reports again.
        await leases.report(core.database, Worker(name=run.job, last_run_at=core.clock(), last_error=error))
