"""Withdrawn claims: what was itself found wrong, as opposed to what was only built on that."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph.database import Runner


async def among(runner: Runner, roots: Sequence[str], limit: int) -> list[str]:
    """The roots and their promoted copies, latest first. An earlier version may well have been right."""
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) WITH m ORDER BY m.createdAt DESC LIMIT $limit
           WITH collect(m) AS roots UNWIND roots AS m
           WITH m WHERE NOT EXISTS { (m)<-[:SUPERSEDES]-(later) WHERE later IN roots }
           MATCH (m)<-[:DERIVED_FROM*0..4 {promoted: true}]-(claim:Memory) RETURN DISTINCT claim.id AS id""",
        ids=roots,
        limit=limit,
    )
    return [row["id"] for row in rows]


async def withdraw(tx: Runner, crew: str, ids: Sequence[str], at: datetime) -> None:
    await tx.run(
        """MATCH (c:Crew {id: $crew}) SET c.taintMark = randomUUID()
           WITH c UNWIND $ids AS id MATCH (m:Memory {id: id}) SET m.withdrawnAt = $at""",
        crew=crew,
        ids=ids,
        at=at,
    )


async def latest(runner: Runner, crew: str, limit: int) -> list[str]:
    """Some may have been released since."""
    rows = await runner.run(
        """MATCH (m:Memory {crew: $crew}) USING INDEX SEEK m:Memory(crew, withdrawnAt) WHERE m.withdrawnAt IS NOT NULL
           RETURN m.id AS id ORDER BY m.crew DESC, m.withdrawnAt DESC LIMIT $limit""",
        crew=crew,
        limit=limit,
    )
    return [row["id"] for row in rows]
