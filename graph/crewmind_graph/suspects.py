"""A memory is exposed for as long as it has an EXPOSED_TO edge. Each edge belongs to one retraction.

Its other end, the cause, is tainted or exposed. A memory whose edges are all `behind` is within reach, and any other is
suspect. An answered edge becomes RECHECKED.
"""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.memories import MEMORY, Memory, parse, parse_for_each
from crewmind_graph.records import Record
from crewmind_graph.scope import Scope, visible

LIKELY = 0.5
"""A memory with this likelihood is suspect whatever else is. The others take turns, likeliest first."""
AT_ONCE = 8
QUESTIONS = 17
"""They have a turn while a retraction has asked fewer than this, and one more for each memory that has failed."""
TRUSTED_FROM = 0.5


class Through(StrEnum):
    READ = "READ"
    """Its run had been given the cause."""
    LINEAGE = "LINEAGE"
    """It derives from the cause, which is exposed."""
    WORDING = "WORDING"
    """It may restate the cause."""


class Exposure(NamedTuple):
    memory: str
    cause: str
    retraction: str
    through: Through = Through.READ
    likelihood: float | None = None
    """That the memory rests on the cause, as an order. With none it is only within reach."""
    ask: bool = False
    """Its author is asked whatever the likelihood: it is at the gate, or a curator has said so."""
    crowded: bool = False
    """It has more causes than are kept, so clearing these does not clear it."""


class Link(Record):
    """An exposure as it stands: open, or with its answer."""

    memory: str
    cause: str
    retraction: str
    through: Through | None
    still_holds: bool | None
    answered_at: datetime | None
    within_reach: bool = False
    """It is open, and makes no suspect."""


class Edge(NamedTuple):
    memory: str
    subject: str
    cause: str
    is_firm: bool
    """The cause is tainted by the edge's retraction, or erased, or one of too many."""


class Doubt(NamedTuple):
    is_tainted: bool
    retractions: list[str]
    is_unanswerable: bool
    """It had a likelihood, and has been erased."""


class Question(NamedTuple):
    memory: str
    author: str
    is_overdue: bool
    """It has been left to a curator."""


class Roster(NamedTuple):
    distrusted: Collection[str]
    """The agents whose word is not taken: they have little trust, or a retraction of their work stands."""
    names: Collection[str]
    """All agents', in lower case."""


UNSTAMPED = "datetime({epochSeconds: 0})"
"""Stands for the time that a question was put, until a worker has noted that."""
_IN_FRONT = "edge.behind IS NULL"
REFRESH = f"""SET m.suspect = EXISTS {{ (m)-[edge:EXPOSED_TO]->() WHERE {_IN_FRONT} }}
    SET m.withinReach = NOT m.suspect AND EXISTS {{ (m)-[:EXPOSED_TO]->() }},
        m.awaitedSince = CASE WHEN m.suspect THEN coalesce(m.awaitedSince, {UNSTAMPED}) END,
        m.overdue = CASE WHEN m.suspect THEN m.overdue END,
        m.doubtedAuthor = CASE WHEN m.suspect OR m.stale OR m.needsReview THEN m.author END,
        m.referred = CASE WHEN m.suspect OR m.stale OR m.needsReview THEN m.referred END
    REMOVE m:Suspect FOREACH (_ IN CASE WHEN m.suspect THEN [1] END | SET m:Suspect)"""
"""Follows every change to a memory `m`'s edges or flags. `doubtedAuthor` is what its author's rechecks are found by."""
THEN_REFRESH = f"WITH collect(DISTINCT m) AS changed UNWIND changed AS m WITH m WHERE m:Memory {REFRESH}"
"""A plain DISTINCT lets a memory through at its first edge, before the others have been changed."""
LINK = """edge {
    memory: m.id, cause: cause.id, .retraction, .through, .stillHolds, answeredAt: toString(edge.at),
    withinReach: edge.behind IS NOT NULL
}"""

# A copy of a suspect waits for the answer about its original.
_FIRST_IN_LINE = f"({_IN_FRONT} AND (edge.ask OR NOT (cause:Suspect AND cause.status = 'ACTIVE')))"
_LIKELIEST_FIRST = f"""coalesce(COLLECT {{
    MATCH (m)-[edge:EXPOSED_TO]->() WHERE {_IN_FRONT} RETURN max(coalesce(edge.chance, edge.likelihood, 0))
}}[0], -1) DESC, m.createdAt"""
_ANSWERABLE = "m.status = 'ACTIVE' AND m.origin IN ['WRITTEN', 'PROMOTED']"
ASKED = f"""{_ANSWERABLE} AND (
    m.needsReview OR EXISTS {{ (m)-[edge:EXPOSED_TO]->(cause) WHERE {_FIRST_IN_LINE} }}
    OR m.stale AND NOT EXISTS {{
        (m)-[:DERIVED_FROM]->(p) WHERE p.stale AND p.status = 'ACTIVE' AND p.origin IN ['WRITTEN', 'PROMOTED']
    }})"""
_NOBODY = "\0"
"""No subject has this name."""
_OF_RETRACTION = "MATCH (m)-[edge:EXPOSED_TO {retraction: $retraction}]->(cause)"


def in_front(likelihoods: Mapping[str, float], answered: int = 0, failed: int = 0) -> list[str]:
    """Those of a retraction's memories that are suspect now. Of two that are as likely, the first given comes first."""
    line = sorted(likelihoods, key=lambda id: -likelihoods[id])
    likely = sum(each >= LIKELY for each in likelihoods.values())
    return line[: max(likely, min(AT_ONCE, QUESTIONS + failed - answered))]


async def add(tx: Runner, exposures: Sequence[Exposure]) -> None:
    """Leaves out those that have been answered, and those of an undone retraction. One that is there only moves up."""
    if exposures:
        await tx.run(
            f"""UNWIND $rows AS row MATCH (m:Memory|Erased {{id: row.memory}})
                MATCH (cause:Memory|Erased {{id: row.cause}}) MATCH (r:Retraction {{id: row.retraction}})
                WITH m, cause, row WHERE r.undoneAt IS NULL
                  AND NOT [cause.id, r.id] IN [(m)-[edge:RECHECKED]->(c) | [c.id, edge.retraction]]
                MERGE (m)-[edge:EXPOSED_TO {{retraction: row.retraction}}]->(cause)
                ON CREATE SET edge += row {{.through, .crowded, ask: false, behind: true}}
                SET edge.ask = edge.ask OR row.ask,
                    edge.likelihood = CASE WHEN row.likelihood IS NULL OR edge.likelihood > row.likelihood
                                      THEN edge.likelihood ELSE row.likelihood END,
                    edge.behind = CASE WHEN row.ask OR row.likelihood >= {LIKELY} THEN null ELSE edge.behind END
                FOREACH (_ IN CASE row.through WHEN 'WORDING' THEN [1] END | SET m.unjudgedSince = m.createdAt)
                {THEN_REFRESH}""",
            rows=[each._asdict() for each in exposures],
        )
        await _mark_copies(tx, {each.cause for each in exposures if each.through == Through.LINEAGE})


async def advance(tx: Runner, retraction: str) -> None:
    """Gives their turn to the likeliest of those that are not likely. Call it when its questions have changed."""
    rows = await tx.run(
        f"""{_OF_RETRACTION} WHERE edge.likelihood IS NOT NULL AND {_ANSWERABLE} AND m.erasedBy IS NULL
            WITH m, max(edge.likelihood) AS likelihood, max({_IN_FRONT}) AS marked ORDER BY m.createdAt
            WITH collect([m.id, likelihood, marked]) AS line MATCH (r:Retraction {{id: $retraction}})
            RETURN line, coalesce(r.answered, 0) AS answered, coalesce(r.failed, 0) AS failed""",
        retraction=retraction,
    )
    line, answered, failed = rows[0].values()
    front = set(in_front({id: likelihood for id, likelihood, _ in line}, answered, failed))
    if moved := [id for id, _, is_marked in line if is_marked != (id in front)]:
        await tx.run(
            f"""UNWIND $rows AS row MATCH (m:Memory {{id: row[0]}}) WITH m, row MATCH (m)-[edge:EXPOSED_TO]->()
                WHERE edge.retraction = $retraction AND edge.likelihood IS NOT NULL
                SET edge.behind = CASE WHEN NOT (row[1] OR edge.ask) THEN true END {THEN_REFRESH}""",
            retraction=retraction,
            rows=[[id, id in front] for id in moved],
        )
        await _mark_copies(tx, moved)


async def ask(tx: Runner, ids: Sequence[str], retraction: str | None = None, within: str | None = None) -> None:
    """Makes suspects of those that are exposed, under that retraction or any, and in that subject or any."""
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE {_ANSWERABLE} AND coalesce(m.subject = $within, true)
            WITH m MATCH (m)-[edge:EXPOSED_TO]->() WHERE coalesce(edge.retraction = $retraction, true)
            SET edge.ask = true, edge.behind = null {THEN_REFRESH}""",
        ids=ids,
        retraction=retraction,
        within=within,
    )


async def _mark_copies(tx: Runner, originals: Collection[str]) -> None:
    """A promoted copy, a summary or an extract says what its sources do, so it is suspect when they are."""
    while originals:
        rows = await tx.run(
            f"""UNWIND $ids AS id MATCH (cause:Memory {{id: id}}) WITH cause MATCH (cause)<-[edge:EXPOSED_TO]-(m:Memory)
                WHERE edge.through = 'LINEAGE' AND m.origin <> 'WRITTEN' AND NOT edge.ask AND ({_IN_FRONT}) <>
                    (edge.retraction IN [(cause)-[own:EXPOSED_TO WHERE own.behind IS NULL]->() | own.retraction])
                SET edge.behind = CASE WHEN {_IN_FRONT} THEN true END {THEN_REFRESH} RETURN m.id AS id""",
            ids=list(originals),
        )
        originals = [row["id"] for row in rows]


async def before_erasing(tx: Runner, ids: Sequence[str]) -> list[str]:
    """Nobody can answer for them any more, so their readers get in line, but for those about other subjects.

    Returns the retractions to `advance`.
    """
    return await tx.column(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WITH m MATCH (m)-[edge:EXPOSED_TO]-()
            REMOVE edge.draft WITH m, edge WHERE startNode(edge) = m AND ({_IN_FRONT} OR edge.likelihood IS NOT NULL)
            WITH DISTINCT m, edge.retraction AS retraction
            MATCH (m)<-[read:EXPOSED_TO]-(reader)
            WHERE read.retraction = retraction AND read.behind AND m.subject IN ['', reader.subject]
            SET read.likelihood = coalesce(read.likelihood, 0.0)
            RETURN DISTINCT retraction""",
        ids=ids,
    )


async def remove(tx: Runner, retraction: str, causes: Mapping[str, Collection[str]]) -> None:
    """Each memory's edges to these causes."""
    await tx.run(
        f"""UNWIND $rows AS row MATCH (m:Memory|Erased {{id: row[0]}}) WITH m, row MATCH (m)-[edge:EXPOSED_TO]->(cause)
            WHERE edge.retraction = $retraction AND cause.id IN row[1] DELETE edge {THEN_REFRESH}""",
        retraction=retraction,
        rows=[[id, list(own)] for id, own in causes.items()],
    )


async def answer(tx: Runner, ids: Sequence[str], still_holds: bool, at: datetime) -> None:
    """An answer is about what was withdrawn. If another cause is withdrawn later, the author is asked again."""
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
            CALL (m) {{
                MATCH (m)-[edge:EXPOSED_TO]->() WHERE m.supersededAt IS NULL WITH DISTINCT edge.retraction AS under
                MATCH (r:Retraction {{id: under}})
                SET r.answered = coalesce(r.answered, 0) + 1, r.failed = coalesce(r.failed, 0) + toInteger(NOT $holds)
            }}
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
    """For each that is tainted or exposed, the retractions that make it so."""
    if not ids:
        return {}
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (m:Memory|Erased {id: id})
            WITH id, m, [(m)<-[:RETRACTED|QUARANTINED]-(r) | r.id] AS taints,
                 COLLECT { MATCH (m)-[edge:EXPOSED_TO]->() RETURN DISTINCT edge.retraction } AS exposures
            WHERE taints + exposures <> [] RETURN id, taints, exposures,
                m:Erased AND EXISTS { (m)-[edge:EXPOSED_TO]->() WHERE edge.likelihood IS NOT NULL } AS gone""",
        ids=list(ids),
    )
    return {row["id"]: Doubt(bool(row["taints"]), row["taints"] or row["exposures"], row["gone"]) for row in rows}


async def roster(runner: Runner, crew: str) -> Roster:
    rows = await runner.run(
        f"""MATCH (:Crew {{id: $crew}})<-[:MEMBER_OF]-(a:Agent)
            WITH collect(CASE WHEN a.trust < {TRUSTED_FROM} THEN a.id END) AS weak, collect(toLower(a.name)) AS names
            RETURN names, weak + COLLECT {{
                MATCH (r:Retraction {{crew: $crew}})
                WHERE r.createdAt IS NOT NULL AND r.against IS NOT NULL AND r.undoneAt IS NULL RETURN r.against
            }} AS distrusted""",
        crew=crew,
    )
    return Roster(set(rows[0]["distrusted"]), set(rows[0]["names"]))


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
    """Format 2 marked all that was exposed, and stored no likelihood."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (:Memory {{id: id}})-[edge:EXPOSED_TO]->(cause)
            RETURN [
                id, cause.id, edge.retraction, edge.through,
                coalesce(edge.likelihood, CASE WHEN edge.crowded IS NULL THEN {LIKELY} END),
                edge.ask, coalesce(edge.crowded, false)
            ] AS exposure""",
        ids=ids,
    )
    return [Exposure(*row["exposure"]) for row in rows]


async def links_of(runner: Runner, id: str, limit: int) -> list[Link]:
    """In every space: first what the memory was exposed to, and then what was exposed to it, oldest first."""
    return await runner.records(
        Link,
        f"""MATCH (:Memory {{id: $id}})-[edge:EXPOSED_TO|RECHECKED]-()
            WITH edge, startNode(edge) AS m, endNode(edge) AS cause
            ORDER BY m.id <> $id, m.createdAt, cause.createdAt LIMIT $limit RETURN {LINK} AS link""",
        id=id,
        limit=limit,
    )


async def edges_of(runner: Runner, retraction: str) -> list[Edge]:
    """Oldest memory first."""
    rows = await runner.run(
        f"""{_OF_RETRACTION} WITH m, edge, cause ORDER BY m.createdAt
            RETURN m.id AS memory, m.subject AS subject, cause.id AS cause,
                   coalesce(edge.crowded, false) OR cause:Erased
                       OR $retraction IN [(cause)<-[:RETRACTED|QUARANTINED]-(r) | r.id] AS firm""",
        retraction=retraction,
    )
    return [Edge(*row.values()) for row in rows]


async def of_retraction(runner: Runner, retraction: str) -> dict[str, bool]:
    """All that is exposed under it, oldest first, and whether it makes each a suspect."""
    return await runner.mapping(
        f"""{_OF_RETRACTION} WITH m, max({_IN_FRONT}) AS suspect WHERE m.status = 'ACTIVE' AND m.erasedBy IS NULL
            RETURN m.id AS id, suspect ORDER BY m.createdAt""",
        retraction=retraction,
    )


async def questions_of(runner: Runner, retraction: str) -> list[Question]:
    """The suspects that it is asking about now, likeliest first."""
    rows = await runner.run(
        f"""{_OF_RETRACTION} WHERE {_FIRST_IN_LINE} WITH DISTINCT m WHERE {_ANSWERABLE} AND m.erasedBy IS NULL
            RETURN [m.id, m.author, m.overdue IS NOT NULL] AS question ORDER BY {_LIKELIEST_FIRST}""",
        retraction=retraction,
    )
    return [Question(*row["question"]) for row in rows]


async def asked_of(runner: Runner, scope: Scope, author: str, only_subject: str | None, limit: int) -> list[Memory]:
    """Suspects first, by likelihood. Of the rest the oldest, since its answer may clear later ones."""
    rows = await runner.run(
        f"""MATCH (m:Memory {{doubtedAuthor: $author}}) USING INDEX SEEK m:Memory(doubtedAuthor)
            WHERE {visible("m")} AND m.referred IS NULL AND ($only IS NULL OR m.subject = $only)
            WITH m ORDER BY {_LIKELIEST_FIRST}
            WITH m WHERE {ASKED} WITH m LIMIT $limit RETURN {MEMORY} AS memory""",
        **scope.parameters,
        author=author,
        only=only_subject,
        limit=limit,
    )
    return parse(rows)


async def reasons(runner: Runner, scope: Scope, ids: Sequence[str]) -> dict[str, list[Memory]]:
    """For each memory, the readable ones whose withdrawal or revision puts it in question.

    One that is asked about for being within reach may never have met what was retracted, and is told of that.
    """
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (own:Memory {{id: id}})
            CALL (own) {{
                MATCH (own)-[edge:EXPOSED_TO]->(cause) WHERE {_FIRST_IN_LINE} AND cause.status <> 'ACTIVE'
                RETURN cause AS m
                UNION
                MATCH (own)-[edge:EXPOSED_TO]->(cause) WHERE edge.ask AND cause.status = 'ACTIVE'
                MATCH (:Retraction {{id: edge.retraction}})-[:RETRACTED]->(m) RETURN DISTINCT m LIMIT 5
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
    return await runner.column(
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[:DERIVED_FROM]-(m:Memory) WITH DISTINCT m
           WHERE m.stale AND NOT EXISTS { (m)-[:DERIVED_FROM]->(p) WHERE p.stale OR p.supersededAt IS NOT NULL }
             AND ($within IS NULL OR m.subject = $within)
           RETURN m.id AS id LIMIT $limit""",
        ids=cleared,
        within=within,
        limit=limit,
    )
