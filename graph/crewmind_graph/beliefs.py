"""What a crew believes: the active memories of its common spaces, other than turns and working notes."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.events import Event
from crewmind_graph.inquiries import Period
from crewmind_graph.records import Record, project

_IS_BELIEF = "m.kind <> 'WORKING' AND m.position IS NULL"


class Weakness(StrEnum):
    NO_SOURCE = "NO_SOURCE"
    ONE_SOURCE = "ONE_SOURCE"
    LOW_TRUST = "LOW_TRUST"


class Search(NamedTuple):
    trust: dict[str, float]
    """Of each agent."""
    below: float
    wanted: set[Weakness]
    now: datetime


class WeakBelief(Record):
    id: str
    created_at: datetime
    reads: int
    outside_sources: int
    trust: float
    weaknesses: list[Weakness]


class Shift(Record):
    event: Event
    """The last in the period that gave the memory a status."""
    before: str | None


_CLEAN = "NOT EXISTS { (n)<-[:RETRACTED|QUARANTINED]-() }"
# A copy has the word of those who proposed it, and no memory more than that of the best with whom its lineage begins.
_SUPPORT = f"""
    CALL (m) {{
        MATCH (m)-[:DERIVED_FROM*0..]->(n) WITH DISTINCT n WHERE {_CLEAN}
        OPTIONAL MATCH (n)-[:CITES]->(source)
        RETURN count(DISTINCT source) AS sources,
               max(CASE WHEN source IS NOT NULL OR NOT EXISTS {{ (n)-[:DERIVED_FROM]->() }} THEN $trust[n.author] END)
                   AS first
    }}
    CALL (m) {{
        MATCH (m)-[:DERIVED_FROM*0.. {{promoted: true}}]->(n) WITH DISTINCT n
        WHERE {_CLEAN} AND NOT EXISTS {{ (n)-[:DERIVED_FROM {{promoted: true}}]->() }}
        RETURN coalesce(max($trust[n.author]), $trust[m.author]) AS told
    }}
    WITH m, sources, CASE WHEN first < told THEN first ELSE told END AS trust
    WITH m, sources, trust, [
        weakness IN [['NO_SOURCE', sources = 0], ['ONE_SOURCE', sources = 1], ['LOW_TRUST', trust < $below]]
        WHERE weakness[1] | weakness[0]
    ] AS weaknesses WHERE any(weakness IN weaknesses WHERE weakness IN $wanted)"""
# Counting a node's edges reads nothing else, and spares most beliefs the walk.
_MAY_BE_WEAK = """(COUNT { (m)-[:CITES]->() } < $enough
    OR $anyLow AND ($trust[m.author] < $below OR COUNT { (m)-[:DERIVED_FROM]->() } > 0))"""
_READ = """USING INDEX SEEK m:Memory(space, reads, createdAt)
    WHERE m.space = $space AND m.reads <= $after[0] AND m.createdAt IS NOT NULL
      AND (m.reads <> $after[0] OR m.createdAt < $after[1])
    WITH m ORDER BY m.space DESC, m.reads DESC, m.createdAt DESC"""
_UNREAD = """USING INDEX SEEK m:Memory(space, createdAt)
    WHERE m.space = $space AND m.createdAt < $after[1] AND m.reads IS NULL
    WITH m ORDER BY m.space DESC, m.createdAt DESC"""


async def weak(runner: Runner, space: str, search: Search, after: tuple[int, datetime], limit: int) -> list[WeakBelief]:
    """Most read first, and then latest first. Unread ones are in another index: ask for them after 0 reads."""
    trust, below, wanted, now = search
    rows = await runner.run(
        f"""MATCH (m:Memory) {_READ if after[0] else _UNREAD}
            WITH m WHERE {_MAY_BE_WEAK}
            WITH m WHERE m.status = 'ACTIVE' AND {_IS_BELIEF} AND m.expiresAt > $now AND m.erasedBy IS NULL
            {_SUPPORT}
            RETURN m.id AS id, toString(m.createdAt) AS createdAt, coalesce(m.reads, 0) AS reads,
                   sources AS outsideSources, trust, weaknesses LIMIT $limit""",
        space=space,
        trust=trust,
        below=below,
        wanted=list(wanted),
        enough=2 if Weakness.ONE_SOURCE in wanted else int(Weakness.NO_SOURCE in wanted),
        anyLow=Weakness.LOW_TRUST in wanted and min(trust.values()) < below,
        now=now,
        after=after,
        limit=limit,
    )
    return list(map(WeakBelief.from_row, rows))


async def shifts(
    runner: Runner, spaces: Sequence[str], period: Period, before: tuple[datetime, int], limit: int
) -> list[Shift]:
    """Each belief whose status at the period's end is not that at its start, latest first.

    One that was out of force at both ends is left out, unless it came and went in between.
    """
    rows = await runner.run(
        f"""UNWIND $spaces AS space
            CALL (space) {{
                MATCH (e:Event {{space: space}}) USING INDEX SEEK e:Event(space, at)
                WHERE e.at >= $since AND e.at < $until AND e.at <= $before[0]
                  AND (e.at <> $before[0] OR e.seq < $before[1]) AND e.status IS NOT NULL
                WITH e ORDER BY e.space DESC, e.at DESC, e.seq DESC
                WITH e WHERE NOT EXISTS {{ MATCH (m:Memory {{id: e.memory}}) WHERE NOT ({_IS_BELIEF}) }}
                WITH e, COLLECT {{
                    MATCH (own:Event {{memory: e.memory}}) USING INDEX SEEK own:Event(memory)
                    WHERE own.status IS NOT NULL AND own.at < $until RETURN own ORDER BY own.seq DESC
                }} AS events
                WITH e, events, head([own IN events WHERE own.at < $since | own.status]) AS was
                WHERE e = events[0] AND coalesce(was, '') <> e.status
                  AND (was = 'ACTIVE' OR any(own IN events WHERE own.at >= $since AND own.status = 'ACTIVE'))
                RETURN e, was LIMIT $limit
            }}
            WITH e, was ORDER BY e.at DESC, e.seq DESC LIMIT $limit
            RETURN {project(Event, "e")} AS event, was AS before""",
        spaces=spaces,
        **period._asdict(),
        before=before,
        limit=limit,
    )
    return list(map(Shift.from_row, rows))
