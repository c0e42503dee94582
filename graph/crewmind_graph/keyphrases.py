"""The runs of capitals and the identifiers in each memory. They are indexed as it is written, for hops."""

from collections.abc import Sequence
from typing import NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.scope import Selection


class Keyphrase(NamedTuple):
    name: str
    is_named: bool
    """Its writer gave it as one of the memory's entities."""


async def of_memories(runner: Runner, memories: Sequence[str]) -> dict[str, list[Keyphrase]]:
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
           RETURN id, COLLECT {
               MATCH (m)-[edge:MENTIONS]->(k:Keyphrase)
               RETURN [k.name, edge.named IS NOT NULL] ORDER BY edge.first DESC, k.name
           } AS own""",
        ids=memories,
    )
    return {row["id"]: list(map(Keyphrase._make, row["own"])) for row in rows}


async def mentioning(runner: Runner, selection: Selection, folded: str, limit: int) -> dict[str, bool]:
    """Whether each has it first. Those that do are taken first, and then the latest."""
    return await runner.mapping(
        f"""MATCH (k:Keyphrase) USING INDEX SEEK k:Keyphrase(space, folded)
            WHERE k.space IN $spaceIn AND k.folded = $folded
            WITH k MATCH (k)<-[edge:MENTIONS]-(m) WHERE m.origin <> 'SUMMARY' AND {selection.recallable("m")}
            RETURN m.id AS id, edge.first AS first ORDER BY first DESC, m.occurredAt DESC LIMIT $limit""",
        **selection.parameters,
        folded=folded,
        limit=limit,
    )
