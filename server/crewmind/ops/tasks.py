"""The progress of large work."""

from crewmind.auth.caller import Caller
from crewmind.core.services import service
from crewmind_graph import tasks
from crewmind_graph.database import Database
from crewmind_graph.tasks import Task


@service
class Progress:
    database: Database

    async def unfinished(self, caller: Caller) -> list[Task]:
        """A task's counts span all spaces and subjects."""
        caller.require_unconfined()
        found = await tasks.of_crew(self.database, caller.crew)
        return [task for task in found if caller.is_auditor or task.actor == caller.id]
