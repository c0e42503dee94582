"""Work that is too large for one commit. It is stored with the mutation that asks for it, so it survives a kill."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from crewmind_graph.database import Runner
from crewmind_graph.queues import Queue
from crewmind_graph.records import LaterFlag, Record, project

STEP = 250
"""About how many passages one commit indexes again or removes. That takes a few milliseconds for each."""
MARK_STEP = 2_500
"""How many memories one commit marks. A mark touches neither search index."""
_PASSAGES = "1 + m.length / 1000"


class TaskKind(StrEnum):
    RETRACTION = "RETRACTION"
    RELEASE = "RELEASE"
    UNDO = "UNDO"
    ERASURE = "ERASURE"
    SESSION_END = "SESSION_END"
    REVISION = "REVISION"


class Task(Record):
    id: str
    """That of the retraction, erasure, session or memory concerned, unless that can have several."""
    crew: str
    kind: TaskKind
    actor: str | None
    created_at: datetime
    retraction: str = ""
    """The one that it spreads or lifts."""
    within: str | None = None
    """The subject that its request was confined to."""
    marked: bool = True
    """Whether it has marked all that it covers, so that readers see its effect."""
    in_events: LaterFlag = False
    """Events name every memory that it has changed so far, so an index that follows them misses nothing."""
    total: int = 0
    done: int = 0


def waiting(kind: TaskKind) -> Queue[Task]:
    condition = "n.kind = $kind AND n.createdAt IS NOT NULL"
    return Queue(f"task {kind}", Task, "kind, createdAt", condition, {"kind": kind}, newest_first=True)


async def add(tx: Runner, task: Task, plan: str = "") -> None:
    """It takes the place of any other with its id."""
    await tx.run(
        "MERGE (t:Task {id: $task.id}) SET t = $task, t.plan = $plan, t.name = 'task'",
        task=task.properties(),
        plan=plan,
    )


async def find(runner: Runner, id: str) -> Task | None:
    rows = await runner.run(f"MATCH (t:Task {{id: $id}}) RETURN {project(Task, 't')} AS task", id=id)
    return Task.model_validate(rows[0]["task"]) if rows else None


async def of_crew(runner: Runner, crew: str) -> list[Task]:
    return await runner.records(
        Task, f"MATCH (t:Task {{crew: $crew}}) RETURN {project(Task, 't')} AS task ORDER BY t.createdAt", crew=crew
    )


async def plan_of(runner: Runner, id: str) -> str | None:
    rows = await runner.run("MATCH (t:Task {id: $id}) RETURN t.plan AS plan", id=id)
    return rows[0]["plan"] if rows else None


async def update(tx: Runner, task: Task, **properties: object) -> None:
    await tx.run(
        "MATCH (t:Task {id: $id}) WHERE t.kind = $kind SET t += $new", id=task.id, kind=task.kind, new=properties
    )


async def remove(tx: Runner, id: str) -> None:
    await tx.run(
        """MATCH (t:Task {id: $id}) MATCH (c:Crew {id: t.crew})
           SET c.tasksEnded = coalesce(c.tasksEnded, 0) + CASE WHEN t.inEvents THEN 0 ELSE 1 END DELETE t""",
        id=id,
    )


async def fits_one_step(runner: Runner, ids: Sequence[str]) -> bool:
    if len(ids) > STEP:
        return False
    rows = await runner.run(f"UNWIND $ids AS id MATCH (m:Memory {{id: id}}) RETURN sum({_PASSAGES}) AS size", ids=ids)
    return bool(rows[0]["size"] <= STEP)


async def one_step(tx: Runner, match: str, **parameters: object) -> list[str]:
    """As many of the nodes `m` as one commit should take, and at least one if there is any."""
    rows = await tx.run(f"{match} RETURN m.id AS id, coalesce({_PASSAGES}, 1) AS size LIMIT {STEP}", **parameters)
    ids, room = list[str](), STEP
    for row in rows:
        room -= row["size"]
        if ids and room < 0:
            break
        ids.append(row["id"])
    return ids
