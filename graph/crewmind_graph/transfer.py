"""What an export reads beyond the memories themselves, and what an import writes beyond them."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph.database import Runner
from crewmind_graph.promotions import Promotion
from crewmind_graph.records import Record, project
from crewmind_graph.retractions import Retraction


class Ties(Record):
    """A memory's edges, and its properties that no read returns."""

    id: str
    parents: list[tuple[str, dict[str, bool | str]]]
    supersedes: tuple[str, bool] | None
    """The version before it, and whether this one is an independent replacement."""
    retracted_by: list[Retraction]
    quarantined_by: list[Retraction]
    lifted: list[Retraction]
    """Those that once covered it, and have released it or been undone."""
    promotions: list[Promotion]
    """Those that resulted in it, and those that propose it and have no result."""
    history: list[datetime]
    features: list[float] | None
    identity: str | None


class Stub(Record):
    id: str
    crew: str
    author: str
    created_at: datetime
    imported_id: str | None = None


async def ties(runner: Runner, ids: Sequence[str]) -> dict[str, Ties]:
    retraction, promotion = project(Retraction, "r"), project(Promotion, "p")
    projection = project(
        Ties,
        "m",
        parents="[(m)-[edge:DERIVED_FROM]->(parent) | [parent.id, properties(edge)]]",
        supersedes="head([(m)-[edge:SUPERSEDES]->(old) | [old.id, edge.independent]])",
        retracted_by=f"[(m)<-[:RETRACTED]-(r) | {retraction}]",
        quarantined_by=f"[(m)<-[:QUARANTINED]-(r) | {retraction}]",
        lifted=f"""COLLECT {{
            CALL (m) {{
                MATCH (m)<-[:ONCE_QUARANTINED|ONCE_RETRACTED]-(r) RETURN r
                UNION
                MATCH (e:Event {{memory: m.id}}) USING INDEX SEEK e:Event(memory)
                MATCH (r:Retraction {{id: e.target}}) RETURN r
            }}
            WITH r WHERE NOT r.id IN [(m)<-[:RETRACTED|QUARANTINED]-(holder) | holder.id] RETURN {retraction}
        }}""",
        promotions=f"[(m)<-[:PROPOSES|RESULTED_IN]-(p) WHERE coalesce(p.memory, m.id) = m.id | {promotion}]",
        identity="head(COLLECT { MATCH (r:Request {result: m.id}) WHERE r.identity IS NOT NULL RETURN r.identity })",
        history="[turn IN m.history | toString(turn)]",
    )
    rows = await runner.run(f"UNWIND $ids AS id MATCH (m:Memory {{id: id}}) RETURN {projection} AS ties", ids=ids)
    return {row["ties"]["id"]: Ties.model_validate(row["ties"]) for row in rows}


async def hidden(
    runner: Runner, spaces: Sequence[str], subject: str | None, after: str, limit: int
) -> list[tuple[str, str]]:
    """Memories that an erasure has hidden and not yet removed, each with the id that an export gives it."""
    rows = await runner.run(
        """MATCH (m:Memory) USING INDEX m:Memory(erasedBy)
           WHERE m.erasedBy IS NOT NULL AND m.space IN $spaces AND m.id > $after
             AND ($subject IS NULL OR m.subject = $subject)
           RETURN m.id AS id, coalesce(m.importedId, m.id) AS exported ORDER BY id LIMIT $limit""",
        spaces=spaces,
        subject=subject,
        after=after,
        limit=limit,
    )
    return [(row["id"], row["exported"]) for row in rows]


async def labels(runner: Runner, crew: str, ids: Sequence[str]) -> dict[str, str]:
    """The label of what each id names in the crew. `Gone` is a memory that was erased, with or without a stub."""
    return await runner.mapping(
        """UNWIND $ids AS id
           WITH id, CASE
               WHEN EXISTS { MATCH (n:Memory {id: id}) WHERE n.crew = $crew AND n.erasedBy IS NULL } THEN 'Memory'
               WHEN EXISTS { MATCH (n:Event {memory: id}) USING INDEX SEEK n:Event(memory)
                             WHERE n.crew = $crew } THEN 'Gone'
               WHEN EXISTS { MATCH (n:Erased {id: id}) WHERE n.crew = $crew } THEN 'Erased'
               WHEN EXISTS { MATCH (n:Session {id: id}) WHERE n.crew = $crew } THEN 'Session'
               WHEN EXISTS { MATCH (n:Promotion {id: id}) WHERE n.crew = $crew } THEN 'Promotion'
               WHEN EXISTS { MATCH (n:Retraction {id: id}) WHERE n.crew = $crew } THEN 'Retraction'
           END AS label WHERE label IS NOT NULL RETURN id, label""",
        crew=crew,
        ids=ids,
    )


async def release(tx: Runner, retraction: str, ids: Sequence[str]) -> list[str]:
    """Returns those that it held in quarantine. No older export can put any of them back."""
    return await tx.column(
        """MATCH (r:Retraction {id: $retraction}) UNWIND $ids AS id MATCH (m:Memory {id: id})
           WHERE NOT r.id IN [(m)<-[:RETRACTED|ONCE_QUARANTINED]-(other) | other.id] CREATE (r)-[:ONCE_QUARANTINED]->(m)
           WITH r, m MATCH (m)<-[edge:QUARANTINED]-(holder) WHERE holder = r DELETE edge RETURN m.id AS id""",
        retraction=retraction,
        ids=ids,
    )


async def holds_memories(runner: Runner, space: str) -> bool:
    rows = await runner.run(
        "RETURN EXISTS { MATCH (m:Memory {space: $space}) WHERE m.createdAt IS NOT NULL } AS holds", space=space
    )
    return bool(rows[0]["holds"])


async def add_stubs(tx: Runner, stubs: Sequence[Stub]) -> None:
    await tx.run(
        """UNWIND $rows AS row MATCH (a:Agent {id: row.author})
           CREATE (m:Erased)-[:WRITTEN_BY]->(a) SET m = row, m.name = 'not imported'""",
        rows=[stub.properties() for stub in stubs],
    )


async def set_aside(tx: Runner, stubs: Sequence[str]) -> None:
    """Frees the stubs' ids for the memories that they stood for. `link` then hands their descendants over."""
    await tx.run("UNWIND $ids AS id MATCH (m:Erased {id: id}) SET m.id = id + '~'", ids=stubs)


async def link(tx: Runner, *, stub_parents: Sequence[tuple[str, str]], replaced_stubs: Sequence[str]) -> None:
    statements = {
        """MATCH (m:Erased {id: row[0]}) MATCH (parent:Memory|Erased {id: row[1]})
           CREATE (m)-[:DERIVED_FROM]->(parent)""": stub_parents,
        """MATCH (stub:Erased {id: row + '~'}), (m:Memory {id: row})
           CALL (stub, m) {
               MATCH (stub)<-[old:DERIVED_FROM]-(child) CREATE (child)-[new:DERIVED_FROM]->(m) SET new = properties(old)
           }
           DETACH DELETE stub""": replaced_stubs,
    }
    for statement, rows in statements.items():
        if rows:
            await tx.run(f"UNWIND $rows AS row {statement}", rows=rows)
