"""Background work as a caller meets it: what is unfinished, and running it on request."""

from collections.abc import Sequence

from crewmind.auth.caller import Caller
from crewmind.core.services import service
from crewmind.core.workers import Job, Run, Workers
from crewmind_graph import tasks
from crewmind_graph.database import Database
from crewmind_graph.queues import Target
from crewmind_graph.tasks import Task


@service
class BackgroundWork:
    database: Database
    workers: Workers

    async def unfinished_tasks(self, caller: Caller) -> list[Task]:
        """A task's counts span all spaces and subjects."""
        caller.require_unconfined()
        found = await tasks.of_crew(self.database, caller.crew)
        return [task for task in found if caller.is_auditor or task.actor == caller.id]

    async def run_now(self, caller: Caller, jobs: Sequence[Job] | None, subject: str | None) -> list[Run]:
        """In all of an admin's crew, and in the spaces where any other writer can write."""
        caller.require_writer()
        subject = caller.reading_for(subject).subject
        target = Target(caller.crew, None if caller.is_admin else list(caller.writable), subject)
        return [await self.workers.run_now(job, target) for job in Job if jobs is None or job in jobs]
