"""The names and identifiers that memories mention."""

from collections.abc import Sequence

from crewmind_graph.database import Runner
from crewmind_graph.memories import MEMORY, Memory, parse
from crewmind_graph.scope import Selection


async def names(runner: Runner, memories: Sequence[str]) -> dict[str, list[str]]:
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
           RETURN id, COLLECT { MATCH (m)-[edge:MENTIONS]->(e) RETURN e.name ORDER BY edge.first DESC, e.name } AS names
        """,
        ids=memories,
    )
    return {row["id"]: row["names"] for row in rows}


async def mentioning(runner: Runner, selection: Selection, folded: str, limit: int) -> list[Memory]:
    """Those that are about the entity come before those that merely mention it; within each, the latest first."""
    rows = await runner.run(
        f"""MATCH (e:Entity) USING INDEX SEEK e:Entity(space, folded) WHERE e.space IN $spaceIn AND e.folded = $folded
            WITH e MATCH (e)<-[edge:MENTIONS]-(m) WHERE m.origin <> 'SUMMARY' AND {selection.recallable("m")}
            WITH m ORDER BY edge.first DESC, m.occurredAt DESC LIMIT $limit RETURN {MEMORY} AS memory""",
        **selection.parameters,
        folded=folded,
        limit=limit,
    )
    return parse(rows)
