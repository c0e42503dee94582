"""Workers and tasks in GraphQL."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Shown, View
from crewmind.core.arguments import arg
from crewmind.core.inputs import Name
from crewmind.core.schema import resolves, stored
from crewmind.core.workers import Job, Run, Workers
from crewmind.ops.background import BackgroundWork
from crewmind_graph import leases, tasks
from crewmind_graph.tasks import TaskKind

strawberry.enum(TaskKind, description="What a task finishes.")
strawberry.enum(Job, name="WorkerName", description="A kind of background work.")


@strawberry.type(description="How a kind of background work is doing, over all server processes.")
class Worker(Shown[leases.Worker]):
    name: Job = stored("The work.")
    last_run_at: datetime | None = stored("When it last ran, to within half a minute.")
    last_error: str | None = stored("Why that run failed, if it did.")


@strawberry.type(description="One run of a worker.")
class WorkerRun(Shown[Run]):
    name: Job = stored("The work.", at="job")
    changed: int = stored("How many things it changed.")
    error: str | None = stored("Why it failed, if it did.")


@strawberry.type(description="The rest of a mutation that was too large for one commit. It goes on in steps.")
class Task(Shown[tasks.Task]):
    id: strawberry.ID = stored("That of the retraction, erasure, session or revised memory.")
    kind: TaskKind = stored("What it finishes.")
    created_at: datetime = stored("When it began.")
    total: int = stored("About how many memories it covers. 0 while it is still finding them.")
    done: int = stored("How many of them it has dealt with.")


@strawberry.type
class WorkerQueries:
    @resolves("The caller's unfinished tasks, and for an auditor all of the crew's, oldest first.")
    async def tasks(self, view: View) -> list[Task]:
        return Task.all_of(view, await view.services[BackgroundWork].unfinished_tasks(view.caller))

    @resolves("The background workers.")
    async def workers(self, view: View) -> list[Worker]:
        return Worker.all_of(view, await view.services[Workers].health())


@strawberry.type
class WorkerMutations:
    @resolves("Runs background work now: in all of an admin's crew, or where any other writer can write.")
    async def run_workers(
        self,
        view: View,
        names: Annotated[list[Job] | None, arg("Which. All by default.")] = None,
        subject: Annotated[Name | None, arg("Only for this subject.")] = None,
    ) -> list[WorkerRun]:
        return WorkerRun.all_of(view, await view.services[BackgroundWork].run_now(view.caller, names, subject))
