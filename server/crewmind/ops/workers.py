"""Running background work on request."""

from collections.abc import Sequence

from crewmind.auth.caller import Caller
from crewmind.core.workers import Job, Run, Workers
from crewmind_graph.queues import Target


async def run_for(workers: Workers, caller: Caller, jobs: Sequence[Job] | None, subject: str | None) -> list[Run]:
    """In all of an admin's crew, and in the spaces where any other writer can write."""
    caller.require_writer()
    subject = caller.reading_for(subject).subject
    target = Target(caller.crew, None if caller.is_admin else list(caller.writable), subject)
    return [await workers.run_now(job, target) for job in Job if jobs is None or job in jobs]
