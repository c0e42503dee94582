"""Which process runs each worker and how its last run went, and which holds each crew."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph.database import Runner
from crewmind_graph.events import LOCKED_CREW
from crewmind_graph.processes import SERVING_SECONDS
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
           SET w.dueAt = CASE WHEN w.holder = $holder THEN w.dueAt ELSE datetime() END
           SET w.holder = $holder, w.heldUntil = datetime() + duration({seconds: $seconds}) RETURN true""",
        name=name,
        holder=holder,
        seconds=seconds,
    )
    return bool(rows)


async def release(runner: Runner, holder: str) -> None:
    await runner.run("MATCH (w:Worker) WHERE w.name IS NOT NULL AND w.holder = $holder REMOVE w.holder", holder=holder)


async def report(tx: Runner, worker: Worker, rest_seconds: float = 0) -> None:
    await tx.run(
        "MERGE (w:Worker {name: $row.name}) SET w += $row, w.dueAt = datetime() + duration({seconds: $rest})",
        row=worker.model_dump(by_alias=True),
        rest=rest_seconds,
    )


async def stuck(runner: Runner, seconds: float) -> list[str]:
    """The workers whose process lives, and whose next report is this long overdue."""
    return await runner.column(
        """MATCH (w:Worker) WHERE w.holder IS NOT NULL AND w.heldUntil > datetime()
           AND w.dueAt < datetime() - duration({seconds: $seconds}) RETURN w.name AS name""",
        seconds=seconds,
    )


async def workers(runner: Runner) -> dict[str, Worker]:
    rows = await runner.run(f"MATCH (w:Worker) WHERE w.name IS NOT NULL RETURN {project(Worker, 'w')} AS worker")
    return {row["worker"]["name"]: Worker.model_validate(row["worker"]) for row in rows}


# A crew's lease. Each has a token of its own, which the crew's node holds with "revoked " before it once it is revoked.


async def name_holder(tx: Runner, crew: str, token: str) -> None:
    await tx.run("MATCH (c:Crew {id: $crew}) SET c.holder = $token", crew=crew, token=token)


async def holders(runner: Runner, crews: Sequence[str], process: str) -> tuple[dict[str, str | None], bool]:
    """Each crew's token, and whether no other process serves."""
    rows = await runner.run(
        """RETURN COLLECT { UNWIND $crews AS id MATCH (c:Crew {id: id}) RETURN [id, c.holder] } AS holders, NOT EXISTS {
               MATCH (p:Process) WHERE p.id IS NOT NULL AND p.id <> $process
                 AND p.seenAt > datetime() - duration({seconds: $serving})
           } AS alone""",
        crews=crews,
        process=process,
        serving=SERVING_SECONDS,
    )
    return dict(rows[0]["holders"]), rows[0]["alone"]


async def revoke(runner: Runner, crew: str, token: str) -> None:
    await runner.run(
        f"{LOCKED_CREW} WHERE c.holder = $token SET c.holder = 'revoked ' + $token",
        crew=crew,
        token=token.removeprefix("revoked "),
    )


async def give_back(runner: Runner, crew: str, token: str) -> None:
    """For its holder once that has stopped using it, and for another process once it has run out."""
    await runner.run(
        f"{LOCKED_CREW} WHERE c.holder IN [$token, 'revoked ' + $token] REMOVE c.holder",
        crew=crew,
        token=token.removeprefix("revoked "),
    )
