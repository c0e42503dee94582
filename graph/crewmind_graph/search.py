"""The queries of a recall: count terms, find candidates, expand from the best, and fetch the hits.

Rows are what cost, so each query returns one row of plain lists.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from neo4j.vector import Vector
from numpy.typing import NDArray

from crewmind_graph.conflicts import Link, LinkType
from crewmind_graph.database import Row, Runner
from crewmind_graph.memories import MEMORY, Memory, parse
from crewmind_graph.scope import Selection, visible
from crewmind_graph.speakers import TurnRole
from crewmind_graph.told_dates import Span, date_facets

Query = NDArray[np.float32]

DERIVATIONS_PER_SEED = 8
MOST_LINKS = 16
NAMES_SCANNED = 2_000
"""Of those that begin with one word, in search of those that also end with another."""


class IndexedPassage(NamedTuple):
    """What ranking reads about one passage. None of it changes, once its memory has a own."""

    id: str
    """Its memory's."""
    vector: Query
    terms: str
    length: int
    traits: int
    speaker: str | None
    session: str
    position: int | None
    occurred_at: int
    utc_offset: int | None
    """Its writer's, in seconds."""
    origin: str
    role: TurnRole | None
    subject: str
    tells_of: Sequence[float] | None
    """Each period's start and end, in turn. None until the memory has a own."""


class Candidates(NamedTuple):
    found: list[str]
    """The keys of passages: a memory's id for its first, and with `#number` after it for each other."""
    exhausted: bool
    """A deeper search would find nothing more."""


class Hop(NamedTuple):
    """Where an expansion starts."""

    seeds: Sequence[str]
    """Their neighbouring turns and derivations are followed."""
    entity_seeds: Sequence[str]
    """Their entities are followed, but for the query's."""
    entities: Sequence[str]
    """The query's."""
    is_first: bool = True
    """Only the first follows the query's own entities."""


class Expansion(NamedTuple):
    found: list[str]
    derivations: list[tuple[str, str]]
    mentions: list[tuple[str, str, bool, int, str | None]]
    """Entity, memory, whether it is the memory's first, how many mention it, and the seed that shares it."""


class Hit(NamedTuple):
    memory: Memory
    trust: float
    links: Mapping[str, Link]
    """To readable memories that are in force, by their ids."""
    until: float
    """When the first of all these expires."""


def cosine(passage: str, query: str = "$query") -> str:
    """Exact. The index's own score is quantised against its neighbours on disk, whoever wrote them."""
    return f"(2 * vector.similarity.cosine({passage}.embedding, {query}) - 1)"


_OWNER = "CASE WHEN p:Memory THEN p ELSE head([(p)-[:PART_OF]->(whole) | whole]) END"


def _matching(lucene: str, selection: Selection) -> str:
    return f"""CALL db.index.fulltext.queryNodes('memory_text', {lucene}) YIELD node AS p
               WITH p, {_OWNER} AS m WHERE {selection.recallable("m")}"""


def _nearest(selection: Selection, exact: bool) -> str:
    """Yields up to $depth passages as p."""
    if exact or selection.needs_scan:
        return f"{_matching('$facets', selection)} WITH p ORDER BY {cosine('p')} DESC LIMIT $depth"
    return f"""MATCH (p) SEARCH p IN (
                   VECTOR INDEX memory_vector FOR $query WHERE {selection.inside_index("p")} LIMIT $depth
               )"""


def _count(lucene: str, cap: str, selection: Selection) -> str:
    if selection.as_of:
        return f"""COUNT {{ CALL db.index.fulltext.queryNodes('memory_text', {lucene}) YIELD node
                            WHERE node.createdAt <= $asOf RETURN node LIMIT {cap} }}"""
    return f"COUNT {{ CALL db.index.fulltext.queryNodes('memory_text', {lucene}, {{limit: {cap}}}) YIELD node }}"


async def statistics(
    runner: Runner, selection: Selection, terms: Sequence[str], max_size: int, max_frequency: int
) -> tuple[int, list[int]]:
    """How many passages the selection has, and how many of them hold each term. Lucene's own counts span all crews."""
    if selection.is_empty:
        return 0, [0] * len(terms)
    rows = await runner.run(
        f"""RETURN {_count("$facets", "$maxSize", selection)} AS size, COLLECT {{
                UNWIND $terms AS term RETURN {_count("$facets + ' +terms:' + term", "$maxFrequency", selection)}
            }} AS frequencies""",
        asOf=selection.as_of,
        facets=selection.facets,
        terms=terms,
        maxSize=max_size,
        maxFrequency=max_frequency,
    )
    return rows[0]["size"], rows[0]["frequencies"]


async def candidates(
    runner: Runner,
    selection: Selection,
    query: Query,
    weights: Mapping[str, float],
    periods: Sequence[Span],
    depth: int,
    exact: bool,
) -> Candidates:
    """The nearest passages, those whose terms weigh most, and the nearest of the memories that tell of the periods."""
    if selection.is_empty:
        return Candidates([], True)
    # Lucene scores a range by its boost alone, so what other crews wrote cannot move even the choice of candidates.
    clauses = " ".join(f"[{term} TO {term}]^{weight:.3f}" for term, weight in weights.items()) or "none"
    dates = " ".join(date_facets(periods))
    dated = f"""COLLECT {{ {_matching("$dated", selection)}
                           RETURN p ORDER BY {cosine("p")} DESC LIMIT $depth }}"""
    rows = await runner.run(
        f"""WITH COLLECT {{ {_nearest(selection, exact)} RETURN p }} AS near, {dated if dates else "[]"} AS dated,
                 COLLECT {{ {_matching("$lucene", selection)} RETURN p LIMIT $depth }} AS worded
            RETURN size(near) < $depth AS exhausted, COLLECT {{
                UNWIND near + worded + dated AS p WITH DISTINCT p
                WITH p, {_OWNER} AS m WHERE {selection.active("m")} AND m.erasedBy IS NULL
                RETURN CASE WHEN p = m THEN m.id ELSE m.id + '#' + p.number END
            }} AS found""",
        **selection.parameters,
        query=Vector.from_numpy(query),
        facets=selection.facets,
        lucene=f"{selection.facets} +terms:({clauses})",
        dated=f"{selection.facets} +facets:({dates})",
        depth=depth,
    )
    return Candidates(rows[0]["found"], rows[0]["exhausted"])


OWNER_PROPERTIES = """.id, .length, .traits, .speaker, .session, .position, .occurredAt, .origin, .role, .subject,
    .utcOffset, .tellsOf, .unreadSince"""
OWNER_FIELDS = """own.length, own.traits, own.speaker, own.session, own.position, own.occurredAt.epochSeconds,
    own.utcOffset, own.origin, own.role, own.subject,
    CASE WHEN own.unreadSince IS NULL THEN coalesce(own.tellsOf, []) END"""
"""The fields of an `IndexedPassage` that are its memory's, from a map `own` of those properties."""


async def indexed_passages(runner: Runner, keys: Sequence[str], dimensions: int) -> dict[str, IndexedPassage]:
    """Unchecked: for keys that a selection has just given."""
    numbers: dict[str, list[int]] = {}  # By memory, so that a long one's passages are gone through once.
    for key in keys:
        id, _, number = key.partition("#")
        numbers.setdefault(id, []).append(int(number or 1))
    rows = await runner.run(
        f"""UNWIND $wanted AS wanted MATCH (m:Memory {{id: wanted[0]}})
            WITH m, wanted[1] AS numbers, m {{{OWNER_PROPERTIES}}} AS own
            UNWIND CASE WHEN 1 IN numbers THEN [m] ELSE [] END
                + CASE WHEN numbers = [1] THEN [] ELSE [(m)<-[:PART_OF]-(p) WHERE p.number IN numbers | p] END AS p
            WITH own, p, CASE WHEN p = m THEN own.id ELSE own.id + '#' + p.number END AS key
            RETURN collect([
                key, own.id, vector(p.embedding, {dimensions:d}, FLOAT32), p.terms, {OWNER_FIELDS}
            ]) AS passages""",
        wanted=[[id, own] for id, own in numbers.items()],
    )
    return {
        key: IndexedPassage(id, vector.to_numpy().astype(np.float32), *rest)
        for key, id, vector, *rest in rows[0]["passages"]
    }


async def nearest(runner: Runner, selection: Selection, query: Query, depth: int) -> dict[str, float]:
    """The cosine of each memory near the query, best first."""
    if selection.is_empty:
        return {}
    return await runner.mapping(
        f"""{_nearest(selection, exact=False)}
            WITH p, {_OWNER} AS m WHERE {selection.recallable("m")}
            RETURN m.id AS id, max({cosine("p")}) AS cosine ORDER BY cosine DESC""",
        **selection.parameters,
        query=Vector.from_numpy(query),
        facets=selection.facets,
        depth=depth,
    )


_NOTHING = [""]
_SEEK = "MATCH (e:Keyphrase) USING INDEX SEEK e:Keyphrase(space, folded) WHERE e.space IN $spaceIn"
_THE_ENTITY = f"{_SEEK} AND e.folded = folded"
_ITS_NAMESAKES = f"""
    WITH split(folded, ' ') AS words WHERE size(words) > 1 AND none(member IN exact WHERE member[1])
    {_SEEK} AND e.folded STARTS WITH words[0] + ' ' AND (subjects IS NULL OR e.subject IN subjects)
    WITH e, words LIMIT {NAMES_SCANNED}
    WITH e WHERE e.folded ENDS WITH ' ' + words[-1] AND e.folded <> folded"""
"""If nothing is about an entity, what is about one with a middle name more or less may be."""


async def expand(
    runner: Runner,
    selection: Selection,
    hop: Hop,
    *,
    known: Sequence[str],
    max_mentions: int,
    few_mentions: int,
) -> Expansion:
    """What lies next to the seeds. Every node on the way must itself be recallable."""
    admitted = selection.recallable

    def mentioning(entities: str, edge: str) -> str:
        return f"""COLLECT {{
            WITH COLLECT {{
                {entities} WITH e WHERE subjects IS NULL OR e.subject IN subjects RETURN e LIMIT $maxMentions + 1
            }} AS nodes
            WHERE reduce(total = 0, e IN nodes | total + COUNT {{ (e)<-[:MENTIONS]-() }}) <= $maxMentions
            UNWIND nodes AS e MATCH (e)<-[edge:MENTIONS {edge}]-(other)
            WHERE other.origin <> 'SUMMARY' AND {admitted("other")} RETURN [other, edge.first]
        }}"""

    rows = await runner.run(
        f"""WITH COLLECT {{ UNWIND $seeds AS id MATCH (seed:Memory {{id: id}}) RETURN seed }} AS seeds
            WITH seeds,
            COLLECT {{
                UNWIND seeds AS seed MATCH (seed)-[:NEXT]-(near)
                WITH DISTINCT near WHERE {admitted("near")} RETURN near
            }} AS adjacent,
            COLLECT {{
                UNWIND seeds AS seed
                CALL (seed) {{
                    MATCH (seed)-[edge:DERIVED_FROM]-(other:Memory)
                    WHERE edge.standsIn IS NULL AND other.origin <> 'SUMMARY' AND {admitted("other")}
                    RETURN other, [startNode(edge).id, endNode(edge).id] AS pair LIMIT {DERIVATIONS_PER_SEED}
                }}
                RETURN [other, pair]
            }} AS derived,
            COLLECT {{
                CALL () {{
                    UNWIND $followed AS folded RETURN folded, null AS seed, $subjects AS subjects
                    UNION ALL
                    UNWIND $entitySeeds AS id MATCH (seed:Memory {{id: id}})-[:MENTIONS]->(e:Keyphrase)
                    WHERE NOT e.folded IN $entities
                    RETURN e.folded AS folded, seed.id AS seed, coalesce($subjects, ['', seed.subject]) AS subjects
                }}
                WITH folded, seed, subjects, {mentioning(_THE_ENTITY, "")} AS exact
                WITH folded, seed, exact + {mentioning(_ITS_NAMESAKES, "{first: true}")} AS members
                UNWIND members AS member WITH folded, seed, member[0] AS other, member[1] AS first, size(members) AS n
                WHERE (seed IS NULL OR other.id <> seed)
                  AND (first OR n <= $fewMentions OR (seed IS NOT NULL AND other.id IN $known))
                RETURN [other, [folded, other.id, first, n, seed]]
            }} AS mentioned
            WITH adjacent, derived, mentioned, COLLECT {{
                UNWIND adjacent AS near MATCH (near)-[:NEXT]-(far)
                WITH DISTINCT far WHERE NOT far IN seeds AND {admitted("far")} RETURN far
            }} AS beyond
            RETURN [each IN derived | each[1]] AS derivations, [each IN mentioned | each[1]] AS mentions, COLLECT {{
                UNWIND adjacent + beyond + [each IN derived + mentioned | each[0]] AS m
                WITH DISTINCT m RETURN m.id
            }} AS found""",
        **selection.parameters,
        # Neo4j would plan it again, for half a second, for each way in which some of the lists are empty.
        seeds=hop.seeds or _NOTHING,
        entitySeeds=hop.entity_seeds or _NOTHING,
        entities=hop.entities or _NOTHING,
        followed=(hop.is_first and hop.entities) or _NOTHING,
        known=known or _NOTHING,
        maxMentions=max_mentions,
        fewMentions=few_mentions,
    )
    row = rows[0]
    return Expansion(row["found"], list({*map(tuple, row["derivations"])}), [*map(tuple, row["mentions"])])


async def adjacent(runner: Runner, selection: Selection, ids: Sequence[str]) -> dict[str, list[str]]:
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
            RETURN collect([id, [(m)-[:NEXT]-(near) WHERE {selection.recallable("near")} | near.id]]) AS found""",
        **selection.parameters,
        ids=ids,
    )
    return dict(rows[0]["found"])


async def hits(runner: Runner, selection: Selection, ids: Sequence[str]) -> dict[str, Hit]:
    """Those of the memories that may be recalled, each replaced by its promoted copy if it has one."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (found:Memory {{id: id}})
            WITH id, coalesce(head(COLLECT {{
                MATCH (found)<-[:DERIVED_FROM*1..4 {{standsIn: true}}]-(copy:Memory)
                WHERE {selection.recallable("copy")}
                RETURN copy ORDER BY copy.createdAt DESC
            }}), found) AS m
            WHERE {selection.recallable("m")}
            RETURN collect([
                id, {MEMORY}, head([(m)-[:WRITTEN_BY]->(author) | author.trust]),
                COLLECT {{
                    MATCH (m)-[edge:{"|".join(LinkType)}]-(other:Memory)
                    WHERE {selection.active("other")} AND {visible("other")}
                    RETURN [
                        other.id, other.expiresAt.epochSeconds, type(edge), startNode(edge) = m, edge.newer, edge.older
                    ]
                    ORDER BY edge:MAY_UPDATE, other.occurredAt DESC, type(edge) DESC LIMIT {MOST_LINKS}
                }}
            ]) AS hits""",
        **selection.parameters,
        ids=ids,
    )
    return {id: _hit(row, *rest) for id, row, *rest in rows[0]["hits"] if Memory.is_present(row)}


def _hit(row: Row, trust: float, edges: Sequence[Sequence[Any]]) -> Hit:
    memory, links, expiries = Memory.from_row(row), {}, []
    for id, expiry, *edge in edges:
        if edge[0]:  # An edge that is being deleted has no type.
            links[id] = Link.seen_from(*edge)
            expiries.append(expiry or 0)
    return Hit(memory, trust, links, min([memory.expires_at.timestamp(), *expiries]))


async def by_features(
    runner: Runner, selection: Selection, features: Sequence[float], limit: int
) -> list[tuple[Memory, float]]:
    """An exact scan, since each kind of media brings vectors of its own size."""
    rows = await runner.run(
        f"""MATCH (m:Memory) USING INDEX SEEK m:Memory(space, featureSize)
            WHERE m.featureSize = size($features) AND {selection.recallable("m")}
            WITH m, vector.similarity.cosine(m.features, $features) AS score ORDER BY score DESC LIMIT $limit
            RETURN {MEMORY} AS memory, score""",
        **selection.parameters,
        features=features,
        limit=limit,
    )
    return [(memory, row["score"]) for row in rows for memory in parse([row])]
