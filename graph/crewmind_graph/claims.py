"""Withdrawn claims: what was itself found wrong, as opposed to what was only built on that."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph.database import Runner
from crewmind_graph.memories import Memory
from crewmind_graph.queues import Queue

UNJUDGED = Queue("unjudged", Memory, "unjudgedSince", "n.unjudgedSince IS NOT NULL")
"""Memories that have been made suspect for their wording, perhaps only because the model had failed."""
UNSEARCHED = Queue("unsearched", Memory, "unsearchedSince", "n.unsearchedSince IS NOT NULL")
"""Claims whose restatements are still to be searched for."""


async def among(runner: Runner, roots: Sequence[str]) -> list[str]:
    """The roots and their promoted copies, latest first. An earlier version may well have been right."""
    return await runner.column(
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) WITH collect(m) AS roots UNWIND roots AS m
           WITH m WHERE NOT EXISTS { (m)<-[:SUPERSEDES]-(later) WHERE later IN roots }
           MATCH (m)<-[:DERIVED_FROM*0..4 {promoted: true}]-(claim:Memory)
           WITH DISTINCT claim RETURN claim.id AS id ORDER BY claim.createdAt DESC""",
        ids=roots,
    )


async def withdraw(tx: Runner, crew: str, ids: Sequence[str], at: datetime) -> None:
    await tx.run(
        """MATCH (c:Crew {id: $crew}) SET c.taintMark = randomUUID()
           WITH c UNWIND $ids AS id MATCH (m:Memory {id: id}) SET m.withdrawnAt = $at""",
        crew=crew,
        ids=ids,
        at=at,
    )


async def withdrawn(runner: Runner, crew: str) -> list[str]:
    """Latest first. Some may have been released since."""
    return await runner.collected(
        """MATCH (m:Memory {crew: $crew}) USING INDEX SEEK m:Memory(crew, withdrawnAt) WHERE m.withdrawnAt IS NOT NULL
           WITH m ORDER BY m.crew DESC, m.withdrawnAt DESC RETURN collect(m.id) AS ids""",
        crew=crew,
    )


async def withdrawn_at(runner: Runner, ids: Sequence[str]) -> dict[str, datetime]:
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) WHERE m.withdrawnAt IS NOT NULL
           RETURN id, toString(m.withdrawnAt) AS at""",
        ids=ids,
    )
    return {row["id"]: datetime.fromisoformat(row["at"]) for row in rows}


async def search_later(tx: Runner, ids: Sequence[str]) -> None:
    await tx.run("UNWIND $ids AS id MATCH (m:Memory {id: id}) SET m.unsearchedSince = m.createdAt", ids=ids)
