"""Replacing every vector, for a change of embedding model."""

from collections.abc import Mapping, Sequence

from neo4j.vector import Vector

from crewmind_graph.database import Database, Runner
from crewmind_graph.memories import MEMORY, Memory, parse
from crewmind_graph.migrations import await_indexes, vector_index
from crewmind_graph.search import Query


async def drop_index(database: Database) -> None:
    await database.run("DROP INDEX memory_vector IF EXISTS")


async def create_index(database: Database, dimensions: int) -> None:
    await database.run(vector_index(dimensions))
    await await_indexes(database)


async def count_after(runner: Runner, after: str) -> int:
    rows = await runner.run("MATCH (m:Memory) WHERE m.id > $after RETURN count(*) AS count", after=after)
    return int(rows[0]["count"])


async def memories_after(runner: Runner, after: str, limit: int) -> list[Memory]:
    rows = await runner.run(
        f"MATCH (m:Memory) WHERE m.id > $after WITH m ORDER BY m.id LIMIT $limit RETURN {MEMORY} AS memory",
        after=after,
        limit=limit,
    )
    return parse(rows)


async def replace(tx: Runner, vectors: Mapping[str, Sequence[Query]]) -> None:
    """The vectors of each memory's passages, in order."""
    await tx.run(
        """UNWIND keys($vectors) AS id MATCH (:Memory {id: id})<-[:PART_OF*0..1]-(p)
           WITH p, $vectors[id] AS own
           CALL db.create.setNodeVectorProperty(p, 'embedding', coalesce(own[coalesce(p.number, 1) - 1], own[-1]))""",
        vectors={id: [Vector.from_numpy(vector) for vector in own] for id, own in vectors.items()},
    )


async def open_proposals(runner: Runner) -> dict[str, str]:
    return await runner.mapping(
        "MATCH (p:Promotion) WHERE p.content IS NOT NULL RETURN p.id AS id, p.content AS content"
    )


async def replace_proposal(runner: Runner, id: str, vector: Query) -> None:
    await runner.run(
        "MATCH (p:Promotion {id: $id}) CALL db.create.setNodeVectorProperty(p, 'embedding', $vector)",
        id=id,
        vector=Vector.from_numpy(vector),
    )
