"""What an auditor's questions ask of the graph, across all of a crew's spaces. Nothing here returns text."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from more_itertools import chunked

from crewmind_graph.database import Row, Runner
from crewmind_graph.events import Event
from crewmind_graph.receipts import Receipt
from crewmind_graph.records import Record, project
from crewmind_graph.scope import Scope, Selection, visible
from crewmind_graph.suspects import LINK, Link

Place = tuple[datetime, str]
"""A memory's place in a list that runs backwards in time: a time, and its id."""


class Period(NamedTuple):
    since: datetime
    until: datetime
    """The first moment after it."""


class Past(Record):
    """What tells a memory's status at some time."""

    recorded: str | None
    """By its last event until then."""
    in_force: bool | None
    """By its own history, which an import brings along. None for a stub."""
    superseded: bool | None
    status: str | None


class Reads(Record):
    """Of one memory by one agent."""

    agent: str
    memory: str
    first_at: datetime
    last_at: datetime
    times: int


_SPACES_AT_ONCE = 400
"""Lucene takes 1,024 clauses."""
_WRITTEN = "(m:Erased OR m.origin IN ['WRITTEN', 'PROMOTED'])"
# Reading a memory's properties is what takes time, so all are sorted by one time, and only the first are looked at.
_SORTED = "WITH m, at WHERE at <= $before[0] WITH m, at ORDER BY at DESC"
_FIRST = """WITH m, at WHERE at < $before[0] OR m.id < $before[1]
    WITH at, m.id AS id ORDER BY at DESC, id DESC LIMIT $limit"""


async def known_to(runner: Runner, agent: str, by: datetime, before: Place, limit: int) -> list[Place]:
    """What it had written or been given, each with when that first was, latest first."""
    rows = await runner.run(
        f"""MATCH (a:Agent {{id: $agent}})
            CALL (a) {{
                MATCH (a)<-[:WRITTEN_BY]-(m) WITH m, m.createdAt AS at WHERE at <= $by {_SORTED}
                WITH m, at WHERE {_WRITTEN} {_FIRST} RETURN at, id
                UNION ALL
                MATCH (a)-[given:WAS_GIVEN]->(m) WITH m, given.firstAt AS at WHERE at <= $by {_SORTED}
                WITH m, at WHERE NOT (m.author = $agent AND {_WRITTEN}) {_FIRST} RETURN at, id
            }}
            WITH at, id ORDER BY at DESC, id DESC LIMIT $limit RETURN toString(at) AS at, id""",
        agent=agent,
        by=by,
        before=before,
        limit=limit,
    )
    return _places(rows)


async def known_in_run(
    runner: Runner, agent: str, digest: str, name: str, by: datetime, before: Place, limit: int
) -> list[Place]:
    """The same, of the run with that digest. The name may be a digest itself, or a session's id."""
    rows = await runner.run(
        f"""CALL () {{
                MATCH (:Agent {{id: $agent}})<-[:WRITTEN_BY]-(m) WHERE m.run IN $runs
                WITH m WHERE {_WRITTEN} RETURN m, m.createdAt AS time
                UNION ALL
                MATCH (s:Session {{id: $session}}) UNWIND [(s)<-[:IN_SESSION]-(m) | m] AS m
                WITH m WHERE m.author = $agent AND {_WRITTEN} RETURN m, m.createdAt AS time
                UNION ALL
                MATCH (r:Receipt {{agent: $agent}}) USING INDEX SEEK r:Receipt(agent, at)
                WHERE r.at <= $by AND (r.run IN $runs OR r.session = $session)
                UNWIND r.memories AS id WITH id, min(r.at) AS time MATCH (m:Memory|Erased {{id: id}}) RETURN m, time
            }}
            WITH m, min(time) AS at WHERE at <= $by {_SORTED} {_FIRST} RETURN toString(at) AS at, id""",
        agent=agent,
        runs=[digest, name],
        session=name,
        by=by,
        before=before,
        limit=limit,
    )
    return _places(rows)


async def latest_of(runner: Runner, ids: Sequence[str], before: Place, limit: int) -> list[Place]:
    """Each with when it was recorded."""
    rows = await runner.run(
        f"""UNWIND $ids AS own MATCH (m:Memory|Erased {{id: own}}) WITH m, m.createdAt AS at
            {_SORTED} {_FIRST} RETURN toString(at) AS at, id""",
        ids=ids,
        before=before,
        limit=limit,
    )
    return _places(rows)


def _places(rows: Sequence[Row]) -> list[Place]:
    return [(datetime.fromisoformat(row["at"]), row["id"]) for row in rows]


async def pasts(runner: Runner, ids: Sequence[str], at: datetime) -> dict[str, Past]:
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (m:Memory|Erased {id: id})
           RETURN id, m.status AS status, size([turn IN m.history WHERE turn <= $at]) % 2 = 0 AS inForce,
                  m.supersededAt <= $at AS superseded, head(COLLECT {
                      MATCH (e:Event {memory: id}) USING INDEX SEEK e:Event(memory)
                      WHERE e.status IS NOT NULL AND e.at <= $at RETURN e.status ORDER BY e.seq DESC
                  }) AS recorded""",
        ids=ids,
        at=at,
    )
    return {row["id"]: Past.from_row(row) for row in rows}


async def sources_containing(runner: Runner, crew: str, part: str) -> dict[str, str]:
    """Names by key. `part` is in lower case."""
    rows = await runner.run(
        """MATCH (s:Source {crew: $crew}) USING INDEX SEEK s:Source(crew) WHERE toLower(s.name) CONTAINS $part
           RETURN collect([s.key, s.name]) AS sources""",
        crew=crew,
        part=part,
    )
    return dict(rows[0]["sources"])


_READS = "agent: agent, memory: memory, firstAt: toString(firstAt), lastAt: toString(lastAt), times: times"


async def reads_about(runner: Runner, crew: str, subject: str, period: Period) -> list[Reads]:
    """Each agent's reads of each of the subject's memories, of all time, where some may fall in the period."""
    rows = await runner.run(
        f"""MATCH (s:Space {{crew: $crew}}) MATCH (m:Memory {{space: s.id, subject: $subject}})
            USING INDEX SEEK m:Memory(space, subject) WHERE m.erasedBy IS NULL
            MATCH (m)<-[given:WAS_GIVEN]-(a)
            WITH a.id AS agent, m.id AS memory, given.firstAt AS firstAt, given.lastAt AS lastAt, given.times AS times
            WHERE firstAt < $until AND lastAt >= $since RETURN collect({{{_READS}}}) AS reads""",
        crew=crew,
        subject=subject,
        **period._asdict(),
    )
    return list(map(Reads.from_row, rows[0]["reads"]))


async def reads_within(runner: Runner, agents: Sequence[str], memories: Sequence[str], period: Period) -> list[Reads]:
    """From the receipts that are kept."""
    rows = await runner.run(
        f"""UNWIND $agents AS agent MATCH (r:Receipt {{agent: agent}}) USING INDEX SEEK r:Receipt(agent, at)
            WHERE r.at >= $since AND r.at < $until UNWIND r.memories AS memory WITH * WHERE $wanted[memory]
            WITH agent, memory, min(r.at) AS firstAt, max(r.at) AS lastAt, count(*) AS times
            RETURN collect({{{_READS}}}) AS reads""",
        agents=agents,
        wanted=dict.fromkeys(memories, True),
        **period._asdict(),
    )
    return list(map(Reads.from_row, rows[0]["reads"]))


async def events_by(
    runner: Runner, agent: str, period: Period, before: tuple[datetime, int], limit: int
) -> list[Event]:
    """Latest first. `before` is a time and a sequence number."""
    return await runner.records(
        Event,
        f"""MATCH (e:Event {{actor: $agent}}) USING INDEX SEEK e:Event(actor, at)
            WHERE e.at >= $since AND e.at < $until AND e.at <= $before[0] AND (e.at <> $before[0] OR e.seq < $before[1])
            WITH e ORDER BY e.actor DESC, e.at DESC, e.seq DESC LIMIT $limit RETURN {project(Event, "e")} AS event""",
        agent=agent,
        **period._asdict(),
        before=before,
        limit=limit,
    )


async def receipts_of(
    runner: Runner, agent: str, period: Period, before: tuple[datetime, int], limit: int
) -> list[Receipt]:
    """Latest first. `before` is a time and a receipt's number, which is 0 for one of format 1."""
    return await runner.records(
        Receipt,
        f"""MATCH (r:Receipt {{agent: $agent}}) USING INDEX SEEK r:Receipt(agent, at)
            WHERE r.at >= $since AND r.at < $until AND r.at <= $before[0]
              AND (r.at <> $before[0] OR coalesce(r.number, 0) < $before[1])
            WITH r ORDER BY r.agent DESC, r.at DESC, r.number DESC LIMIT $limit
            RETURN {project(Receipt, "r")} AS receipt""",
        agent=agent,
        **period._asdict(),
        before=before,
        limit=limit,
    )


async def reached_by(runner: Runner, retraction: str) -> dict[str, bool]:
    """All that it covers or once did, with whether it does now. What it retracted comes first."""
    rows = await runner.run(
        """MATCH (:Retraction {id: $id})-[edge:RETRACTED|QUARANTINED|ONCE_RETRACTED|ONCE_QUARANTINED]->(m)
           WITH m, edge:RETRACTED|QUARANTINED AS covers
           ORDER BY edge:RETRACTED|ONCE_RETRACTED DESC, m.createdAt, covers RETURN collect([m.id, covers]) AS found""",
        id=retraction,
    )
    return dict(rows[0]["found"])


async def exposures_under(runner: Runner, retraction: str, causes: Sequence[str]) -> list[Link]:
    """Those that are open, and those to the causes that have been answered. What is within reach comes last."""
    rows = await runner.run(
        f"""CALL () {{
                MATCH ()-[edge:EXPOSED_TO {{retraction: $id}}]->() RETURN edge
                UNION
                UNWIND $causes AS id MATCH (:Memory {{id: id}})<-[edge:RECHECKED {{retraction: $id}}]-() RETURN edge
            }}
            WITH edge, startNode(edge) AS m, endNode(edge) AS cause
            ORDER BY edge.behind IS NOT NULL, m.createdAt, cause.createdAt RETURN collect({LINK}) AS links""",
        id=retraction,
        causes=causes,
    )
    return list(map(Link.from_row, rows[0]["links"]))


async def first_receipts(runner: Runner, reads: Sequence[Sequence[str]]) -> list[Receipt | None]:
    """For each agent and memory, the receipt of its first read, unless that has aged out."""
    rows = await runner.run(
        f"""UNWIND $reads AS read RETURN head(COLLECT {{
                MATCH (m:Memory|Erased {{id: read[1]}}) WITH m MATCH (m)<-[given:WAS_GIVEN]-(a) WHERE a.id = read[0]
                MATCH (r:Receipt {{agent: a.id, at: given.firstAt}}) USING INDEX SEEK r:Receipt(agent, at)
                WHERE m.id IN r.memories RETURN {project(Receipt, "r", memories="[]")} ORDER BY r.number
            }}) AS receipt""",
        reads=reads,
    )
    return [row["receipt"] and Receipt.from_row(row["receipt"]) for row in rows]


async def holding_terms(runner: Runner, scope: Scope, terms: Sequence[str], before: Place, limit: int) -> list[Place]:
    """The memories of any status with a passage that has all of the terms, each with when it was recorded."""
    wanted = " ".join(f"+terms:{term}" for term in terms)
    groups = map(tuple, chunked(scope.spaces, _SPACES_AT_ONCE))
    rows = await runner.run(
        f"""UNWIND $queries AS lucene CALL db.index.fulltext.queryNodes('memory_text', lucene) YIELD node
            WITH DISTINCT coalesce(head([(node)-[:PART_OF]->(whole) | whole]), node) AS m WHERE {visible("m")}
            WITH m, m.createdAt AS at {_SORTED} {_FIRST} RETURN toString(at) AS at, id""",
        **scope.parameters,
        queries=[f"{Selection(replace(scope, spaces=group)).facets} {wanted}" for group in groups],
        before=before,
        limit=limit,
    )
    return _places(rows)
