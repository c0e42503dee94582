"""Workers and tasks in GraphQL."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Info
from crewmind.core.schema import arg, doc, resolves, stored
from crewmind.core.workers import Job, Workers
from crewmind.ops.tasks import Progress
from crewmind.ops.workers import run_for
from crewmind_graph import tasks
from crewmind_graph.tasks import TaskKind

strawberry.enum(TaskKind, description="What a task finishes.")
strawberry.enum(Job, name="WorkerName", description="A kind of background work.")


@strawberry.type(description="How a kind of background work is doing, over all server processes.")
class Worker:
    name: Job = doc("The work.")
    last_run_at: datetime | None = doc("When it last ran, to within half a minute.")
    last_error: str | None = doc("Why that run failed, if it did.")


@strawberry.type(description="One run of a worker.")
class WorkerRun:
    name: Job = doc("The work.")
    changed: int = doc("How many things it changed.")
    error: str | None = doc("Why it failed, if it did.")


@strawberry.type(description="The rest of a mutation that was too large for one commit. It goes on in steps.")
class Task:
    record: strawberry.Private[tasks.Task]
    id: strawberry.ID = stored("That of the retraction, erasure, session or revised memory.")
    kind: TaskKind = stored("What it finishes.")
    created_at: datetime = stored("When it began.")
    total: int = stored("About how many memories it covers. 0 while it is still finding them.")
    done: int = stored("How many of them it has dealt with.")


@strawberry.type
class WorkerQueries:
    @resolves("The caller's unfinished tasks, and for an auditor all of the crew's, oldest first.")
    async def tasks(self, info: Info) -> list[Task]:
        view = info.context.view
        return [Task(record=task) for task in await view.services[Progress].unfinished(view.caller)]

    @resolves("The background workers.")
    async def workers(self, info: Info) -> list[Worker]:
        found = await info.context.view.services[Workers].health()
        return [Worker(name=Job(each.name), last_run_at=each.last_run_at, last_error=each.last_error) for each in found]


@strawberry.type
class WorkerMutations:
    @resolves("Runs background work now: in all of an admin's crew, or where any other writer can write.")
    async def run_workers(
        self,
        info: Info,
        names: Annotated[list[Job] | None, arg("Which. All by default.")] = None,
        subject: Annotated[str | None, arg("Only for this subject.")] = None,
    ) -> list[WorkerRun]:
        runs = await run_for(info.context.view.services[Workers], info.context.view.caller, names, subject)
        return [WorkerRun(name=run.job, changed=run.changed, error=run.error) for run in runs]
