"""Which process runs each worker, and how its last run went."""

from datetime import datetime

from crewmind_graph.database import Runner
from crewmind_graph.records import Record, project


class Worker(Record):
    name: str
    last_run_at: datetime | None = None
    last_error: str | None = None


async def acquire(name: str, holder: str, seconds: float, tx: Runner) -> bool:
    """Takes or renews the lease, by the database's clock, unless another process holds it."""
    rows = await tx.run(
        """MERGE (w:Worker {name: $name}) SET w.locked = true REMOVE w.locked
           WITH w WHERE w.holder IS NULL OR w.holder = $holder OR w.heldUntil < datetime()
           SET w.holder = $holder, w.heldUntil = datetime() + duration({seconds: $seconds}) RETURN true""",
        name=name,
        holder=holder,
        seconds=seconds,
    )
    return bool(rows)


async def release(runner: Runner, holder: str) -> None:
    await runner.run("MATCH (w:Worker) WHERE w.name IS NOT NULL AND w.holder = $holder REMOVE w.holder", holder=holder)


async def report(tx: Runner, worker: Worker) -> None:
    await tx.run("MERGE (w:Worker {name: $row.name}) SET w += $row", row=worker.model_dump(by_alias=True))


async def workers(runner: Runner) -> dict[str, Worker]:
    rows = await runner.run(f"MATCH (w:Worker) WHERE w.name IS NOT NULL RETURN {project(Worker, 'w')} AS worker")
    return {row["worker"]["name"]: Worker.model_validate(row["worker"]) for row in rows}
