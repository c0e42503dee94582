"""A memory is suspect for as long as it has an EXPOSED_TO edge. Each edge belongs to one retraction.

Its other end, the cause, is tainted or suspect. An answered edge becomes RECHECKED.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.memories import MEMORY, Memory, parse, parse_for_each
from crewmind_graph.records import Record
from crewmind_graph.scope import Scope, visible


class Through(StrEnum):
    READ = "READ"
    """Its run had been given the cause."""
    LINEAGE = "LINEAGE"
    """It derives from the cause, which is suspect."""
    WORDING = "WORDING"
    """It may restate the cause."""


class Exposure(NamedTuple):
    memory: str
    cause: str
    retraction: str
    through: Through = Through.READ
    ask: bool = False
    """Its author is asked even while the cause is only suspect, since it has more causes than are kept."""


class Link(Record):
    """An exposure as it stands: open, or with its answer."""

    memory: str
    cause: str
    retraction: str
    through: Through | None
    still_holds: bool | None
    answered_at: datetime | None


class Edge(NamedTuple):
    memory: str
    subject: str
    cause: str
    is_firm: bool
    """The cause is tainted by the edge's retraction, or erased."""


class Doubt(NamedTuple):
    is_tainted: bool
    retractions: list[str]


REFRESH = """SET m.suspect = EXISTS { (m)-[:EXPOSED_TO]->() }
    SET m.doubtedAuthor = CASE WHEN m.suspect OR m.stale OR m.needsReview THEN m.author END,
        m.referred = CASE WHEN m.suspect OR m.stale OR m.needsReview THEN m.referred END
    REMOVE m:Suspect FOREACH (_ IN CASE WHEN m.suspect THEN [1] END | SET m:Suspect)"""
"""Follows every change to a memory `m`'s edges or flags. `doubtedAuthor` is what its author's rechecks are found by."""
THEN_REFRESH = f"WITH collect(DISTINCT m) AS changed UNWIND changed AS m {REFRESH}"
"""A plain DISTINCT lets a memory through at its first edge, before the others have been changed."""

# Only the frontier is asked: what is in doubt only through another open question waits for its answer.
_FIRST_IN_LINE = "(edge.ask OR NOT (cause:Suspect AND cause.status = 'ACTIVE'))"
_ANSWERABLE = "m.status = 'ACTIVE' AND m.origin IN ['WRITTEN', 'PROMOTED']"
_ASKED = f"""{_ANSWERABLE} AND (
    m.needsReview OR EXISTS {{ (m)-[edge:EXPOSED_TO]->(cause) WHERE {_FIRST_IN_LINE} }}
    OR m.stale AND NOT EXISTS {{
        (m)-[:DERIVED_FROM]->(p) WHERE p.stale AND p.status = 'ACTIVE' AND p.origin IN ['WRITTEN', 'PROMOTED']
    }})"""
_NOBODY = "\0"
"""No subject has this name."""
_OF_RETRACTION = "MATCH (m)-[edge:EXPOSED_TO {retraction: $retraction}]->(cause)"


async def add(tx: Runner, exposures: Sequence[Exposure]) -> None:
    """Leaves out those that are there already or have been answered, and those of an undone retraction."""
    if exposures:
        await tx.run(
            f"""UNWIND $rows AS row MATCH (m:Memory {{id: row[0]}}) MATCH (cause:Memory|Erased {{id: row[1]}})
                MATCH (r:Retraction {{id: row[2]}})
                WITH m, cause, row WHERE r.undoneAt IS NULL
                  AND NOT [cause.id, r.id] IN [(m)-[edge:EXPOSED_TO|RECHECKED]->(c) | [c.id, edge.retraction]]
                CREATE (m)-[:EXPOSED_TO {{retraction: row[2], through: row[3], ask: row[4]}}]->(cause)
                FOREACH (_ IN CASE row[3] WHEN 'WORDING' THEN [1] END | SET m.unjudgedSince = m.createdAt)
                {THEN_REFRESH}""",
            rows=list(map(list, exposures)),
        )


async def remove(tx: Runner, retraction: str, causes: Mapping[str, Collection[str]]) -> None:
    """Each memory's edges to these causes."""
    await tx.run(
        f"""UNWIND $rows AS row MATCH (m:Memory {{id: row[0]}}) WITH m, row MATCH (m)-[edge:EXPOSED_TO]->(cause)
            WHERE edge.retraction = $retraction AND cause.id IN row[1] DELETE edge {THEN_REFRESH}""",
        retraction=retraction,
        rows=[[id, list(own)] for id, own in causes.items()],
    )


async def answer(tx: Runner, ids: Sequence[str], still_holds: bool, at: datetime) -> None:
    """An answer is about what was withdrawn. If another cause is withdrawn later, the author is asked again."""
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
            CALL (m) {{
                MATCH (m)-[edge:EXPOSED_TO]->(cause)
                FOREACH (_ IN CASE WHEN EXISTS {{ (cause)<-[:RETRACTED|QUARANTINED]-() }} THEN [1] END |
                    CREATE (m)-[:RECHECKED {{retraction: edge.retraction, stillHolds: $holds, at: $at}}]->(cause))
                DELETE edge
            }}
            SET m.stale = m.stale AND NOT $holds, m.needsReview = m.needsReview AND NOT $holds WITH m {REFRESH}""",
        ids=ids,
        holds=still_holds,
        at=at,
    )


async def doubts(runner: Runner, ids: Collection[str]) -> dict[str, Doubt]:
    """For each that is tainted or suspect, the retractions that make it so."""
    if not ids:
        return {}
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (m:Memory|Erased {id: id})
           WITH id, [(m)<-[:RETRACTED|QUARANTINED]-(r) | r.id] AS taints,
                COLLECT { MATCH (m)-[edge:EXPOSED_TO]->() RETURN DISTINCT edge.retraction } AS suspicions
           WHERE taints + suspicions <> [] RETURN id, taints, suspicions""",
        ids=list(ids),
    )
    return {row["id"]: Doubt(bool(row["taints"]), row["taints"] or row["suspicions"]) for row in rows}


async def bounds(runner: Runner, retractions: Collection[str]) -> dict[str, str]:
    """The subject of each that is confined to one. An erasure or a restore may have left it only on its memories."""
    if not retractions:
        return {}
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (r:Retraction {id: id}) WHERE r.confined
           RETURN id, CASE r.subject WHEN '' THEN head(COLLECT {
               MATCH (r)-[:RETRACTED|QUARANTINED]->(m:Memory) WHERE m.subject <> ''
               RETURN m.subject ORDER BY m.createdAt LIMIT 1
           }) ELSE r.subject END AS subject""",
        ids=list(retractions),
    )
    return {row["id"]: row["subject"] or _NOBODY for row in rows}


async def exposures_of(runner: Runner, ids: Sequence[str]) -> list[Exposure]:
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (:Memory {id: id})-[edge:EXPOSED_TO]->(cause)
           RETURN [id, cause.id, edge.retraction, edge.through, edge.ask] AS exposure""",
        ids=ids,
    )
    return [Exposure(*row["exposure"]) for row in rows]


async def links_of(runner: Runner, id: str, limit: int) -> list[Link]:
    """In every space: first what the memory was exposed to, and then what was exposed to it, oldest first."""
    rows = await runner.run(
        """MATCH (:Memory {id: $id})-[edge:EXPOSED_TO|RECHECKED]-()
           WITH edge, startNode(edge) AS m, endNode(edge) AS cause
           ORDER BY m.id <> $id, m.createdAt, cause.createdAt LIMIT $limit
           RETURN edge {
               memory: m.id, cause: cause.id, .retraction, .through, .stillHolds, answeredAt: toString(edge.at)
           } AS link""",
        id=id,
        limit=limit,
    )
    return [Link.model_validate(row["link"]) for row in rows]


async def edges_of(runner: Runner, retraction: str) -> list[Edge]:
    """Oldest suspect first."""
    rows = await runner.run(
        f"""{_OF_RETRACTION} WITH m, cause ORDER BY m.createdAt
            RETURN m.id AS memory, m.subject AS subject, cause.id AS cause,
                   cause:Erased OR $retraction IN [(cause)<-[:RETRACTED|QUARANTINED]-(r) | r.id] AS firm""",
        retraction=retraction,
    )
    return [Edge(*row.values()) for row in rows]


async def of_retraction(runner: Runner, retraction: str) -> list[str]:
    rows = await runner.run(
        f"""{_OF_RETRACTION} WITH DISTINCT m WHERE m.status = 'ACTIVE' AND m.erasedBy IS NULL
            RETURN m.id AS id ORDER BY m.createdAt""",
        retraction=retraction,
    )
    return [row["id"] for row in rows]


async def frontier(runner: Runner, retraction: str) -> dict[str, str]:
    """The suspects that it is asking about now, oldest first, with their authors."""
    rows = await runner.run(
        f"""{_OF_RETRACTION} WHERE {_FIRST_IN_LINE} WITH DISTINCT m WHERE {_ANSWERABLE} AND m.erasedBy IS NULL
            RETURN m.id AS id, m.author AS author ORDER BY m.createdAt""",
        retraction=retraction,
    )
    return {row["id"]: row["author"] for row in rows}


async def asked_of(runner: Runner, scope: Scope, author: str, only_subject: str | None, limit: int) -> list[Memory]:
    """Suspects first, and the oldest of each sort first, since its answer may settle later ones."""
    rows = await runner.run(
        f"""MATCH (m:Memory {{doubtedAuthor: $author}}) USING INDEX SEEK m:Memory(doubtedAuthor)
            WHERE {visible("m")} AND m.referred IS NULL AND ($only IS NULL OR m.subject = $only)
            WITH m ORDER BY coalesce(m.suspect, false) DESC, m.createdAt
            WITH m WHERE {_ASKED} WITH m LIMIT $limit RETURN {MEMORY} AS memory""",
        **scope.parameters,
        author=author,
        only=only_subject,
        limit=limit,
    )
    return parse(rows)


async def reasons(runner: Runner, scope: Scope, ids: Sequence[str]) -> dict[str, list[Memory]]:
    """For each memory, the readable ones whose withdrawal or revision puts it in question."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (own:Memory {{id: id}})
            CALL (own) {{
                MATCH (own)-[edge:EXPOSED_TO]->(cause) WHERE {_FIRST_IN_LINE} RETURN cause AS m
                UNION
                WITH own WHERE own.stale MATCH (own)-[:DERIVED_FROM*1..4]->(m:Superseded)
                WHERE m.origin <> 'SUMMARY' AND {visible("m")} RETURN DISTINCT m LIMIT 20
            }}
            WITH id, m WHERE m:Memory AND {visible("m")} RETURN id, {MEMORY} AS memory ORDER BY m.createdAt""",
        **scope.parameters,
        ids=ids,
    )
    return parse_for_each(ids, rows)


async def stale_only_through(runner: Runner, cleared: Sequence[str], within: str | None, limit: int) -> list[str]:
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[:DERIVED_FROM]-(m:Memory) WITH DISTINCT m
           WHERE m.stale AND NOT EXISTS { (m)-[:DERIVED_FROM]->(p) WHERE p.stale OR p.supersededAt IS NOT NULL }
             AND ($within IS NULL OR m.subject = $within)
           RETURN m.id AS id LIMIT $limit""",
        ids=cleared,
        within=within,
        limit=limit,
    )
    return [row["id"] for row in rows]
