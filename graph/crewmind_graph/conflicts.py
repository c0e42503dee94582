"""Memories that appear to contradict or update each other, and the backlog of those not yet checked."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from crewmind_graph.database import Runner
from crewmind_graph.memories import MEMORY, Memory
from crewmind_graph.queues import Queue
from crewmind_graph.records import project
from crewmind_graph.scope import Scope, visible


class Link(StrEnum):
    CONTRADICTS = "CONTRADICTS"
    UPDATES = "UPDATES"
    CONSISTENT_WITH = "CONSISTENT_WITH"
    """Someone has said that both stand."""


# Newest first, so that a large import does not keep today's facts waiting.
UNCHECKED = Queue("unchecked", Memory, "uncheckedSince", "n.uncheckedSince IS NOT NULL", newest_first=True)


async def record(tx: Runner, checked: Sequence[str], pairs: Sequence[tuple[str, str, float]], at: datetime) -> None:
    await tx.run(
        """CALL () { UNWIND $checked AS id MATCH (m:Memory {id: id}) REMOVE m.uncheckedSince }
           UNWIND $pairs AS pair MATCH (a:Memory {id: pair[0]}), (b:Memory {id: pair[1]})
           WHERE NOT EXISTS { (a)-[:CONSISTENT_WITH]-(b) }
           MERGE (a)-[c:CONTRADICTS]->(b) ON CREATE SET c.probability = pair[2], c.at = $at
           SET a.contested = true""",
        checked=checked,
        pairs=[list(pair) for pair in pairs],
        at=at,
    )


async def link_updates(tx: Runner, pairs: Sequence[tuple[str, str]]) -> None:
    """Each is the update, and what it outdates."""
    if pairs:
        await tx.run(
            """UNWIND $pairs AS pair MATCH (a:Memory {id: pair[0]}), (b:Memory {id: pair[1]})
               WHERE NOT EXISTS { (a)-[:CONSISTENT_WITH]-(b) } MERGE (a)-[:UPDATES]->(b)""",
            pairs=[list(pair) for pair in pairs],
        )


async def dismiss(tx: Runner, one: str, other: str) -> bool:
    rows = await tx.run(
        """MATCH (a:Memory {id: $one})-[c:CONTRADICTS|UPDATES]-(b:Memory {id: $other})
           DELETE c WITH DISTINCT a, b CREATE (a)-[:CONSISTENT_WITH]->(b) RETURN true""",
        one=one,
        other=other,
    )
    return bool(rows)


async def open_pairs(runner: Runner, scope: Scope, limit: int) -> list[tuple[Memory, Memory, float]]:
    rows = await runner.run(
        f"""MATCH (m:Memory) USING INDEX SEEK m:Memory(space, contested)
            WHERE m.contested = true AND m.status = 'ACTIVE' AND {visible("m")}
            MATCH (m)-[c:CONTRADICTS]->(other:Memory) WHERE other.status = 'ACTIVE' AND {visible("other")}
            WITH m, other, c ORDER BY m.createdAt DESC LIMIT $limit
            RETURN {MEMORY} AS newer, {project(Memory, "other")} AS older, c.probability AS probability""",
        **scope.parameters,
        limit=limit,
    )
    return [
        (Memory.from_row(row["newer"]), Memory.from_row(row["older"]), row["probability"])
        for row in rows
        if Memory.is_present(row["newer"]) and Memory.is_present(row["older"])
    ]
