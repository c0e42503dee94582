"""How long a suspect's question has been open, and what an LLM has drafted for it."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph.database import Runner
from crewmind_graph.memories import Memory
from crewmind_graph.queues import Queue
from crewmind_graph.records import NEVER, Record
from crewmind_graph.scope import Scope, visible
from crewmind_graph.suspects import ASKED, UNSTAMPED

NEW = Queue("new questions", Memory, "awaitedSince", f"n.awaitedSince = {UNSTAMPED}")


class Draft(Record):
    """It may quote the memory and the cause, so it lies on the edge between them, and goes with either."""

    still_holds: bool
    reason: str
    correction: str | None


def open_since(before: datetime) -> Queue[Memory]:
    return Queue("late questions", Memory, "awaitedSince", f"{UNSTAMPED} < n.awaitedSince <= $at", {"at": before})


async def stamp(tx: Runner, ids: Sequence[str], at: datetime) -> None:
    await tx.run("UNWIND $ids AS id MATCH (m:Memory {id: id}) WHERE m.suspect SET m.awaitedSince = $at", ids=ids, at=at)


async def leave_to_curators(tx: Runner, ids: Sequence[str]) -> list[str]:
    """Returns those of the suspects that are being asked about, and were not overdue already."""
    return await tx.column(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE m.suspect AND m.overdue IS NULL AND {ASKED}
            SET m.overdue = m.crew, m.awaitedSince = $never RETURN id""",
        ids=ids,
        never=NEVER,
    )


async def overdue_retractions(runner: Runner, crew: str) -> list[str]:
    return await runner.column(
        """MATCH (m:Memory {overdue: $crew})-[edge:EXPOSED_TO]->() WHERE m.status = 'ACTIVE' AND edge.behind IS NULL
           RETURN edge.retraction AS id, min(m.createdAt) AS oldest ORDER BY oldest""",
        crew=crew,
    )


async def to_draft(runner: Runner, ids: Sequence[str]) -> list[tuple[str, str, str | None]]:
    """Each that is being asked about, its likeliest tainted cause, and the version that has replaced that."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE {ASKED}
            CALL (m) {{
                MATCH (m)-[edge:EXPOSED_TO]->(cause:Retracted|Quarantined) WHERE edge.behind IS NULL
                RETURN cause ORDER BY coalesce(edge.likelihood, 0) DESC LIMIT 1
            }}
            RETURN id, cause.id AS cause,
                   head([(cause)<-[:SUPERSEDES {{independent: false}}]-(next) | next.id]) AS next""",
        ids=ids,
    )
    return [(row["id"], row["cause"], row["next"]) for row in rows]


async def keep_draft(tx: Runner, memory: str, cause: str, chance: float, draft: Draft) -> None:
    await tx.run(
        """MATCH (m:Memory {id: $memory})-[edge:EXPOSED_TO]->(cause:Memory {id: $cause})
           SET edge.chance = $chance, edge.draft = $draft""",
        memory=memory,
        cause=cause,
        chance=chance,
        draft=draft.model_dump_json(by_alias=True),
    )


async def drafts(runner: Runner, scope: Scope, ids: Sequence[str]) -> dict[str, Draft]:
    """Only where the cause can be read."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (:Memory {{id: id}})-[edge:EXPOSED_TO]->(m:Memory)
            WHERE edge.draft IS NOT NULL AND {visible("m")} RETURN id, edge.draft AS draft ORDER BY edge.chance""",
        **scope.parameters,
        ids=ids,
    )
    return {row["id"]: Draft.model_validate_json(row["draft"]) for row in rows}
