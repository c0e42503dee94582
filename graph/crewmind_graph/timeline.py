"""The reads and writes from which exposure is worked out."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.receipts import Receipt
from crewmind_graph.records import project
from crewmind_graph.runs import SILENCE
from crewmind_graph.speakers import TurnRole

SHORT = 200
RECALLS = ("RECALL", "CONTEXT")


class Write(NamedTuple):
    """Of a stub, only the first three and its parents are known."""

    id: str
    at: datetime
    author: str
    parents: Sequence[str] = ()
    run: str = ""
    session: str = ""
    subject: str = ""
    origin: str | None = "WRITTEN"
    """None for a stub."""
    used_none: bool = False
    is_imported: bool = False
    is_private: bool = False
    previous: str | None = None
    """The version that it revises, and then who wrote that."""
    previous_author: str | None = None
    role: TurnRole | None = None
    speaker: str | None = None
    terms: str | None = None
    """Only for a text of up to `SHORT` characters."""


class LastRead(NamedTuple):
    """How a write's author had last been given a memory."""

    rank: int
    among: int
    next_write: datetime | None
    """The author's first after that, if it is an earlier one."""
    recalled_since: bool
    """The author recalled between the two writes."""


class ForgottenRead(NamedTuple):
    """That a memory was given is kept for good, after the receipts that say in which runs have gone."""

    agent: str
    memory: str
    first_at: datetime
    last_at: datetime
    receipts_from: datetime | None


class BusySpan(NamedTuple):
    """An agent's reads, or its writes, of one sort, over too short a time for a run to lapse in."""

    agent: str
    is_writing: bool
    names_run: bool
    in_session: bool
    subject: str
    """A digest for reads."""
    first_at: datetime
    last_at: datetime


_READS = "UNWIND $ids AS id MATCH (m:Memory|Erased {id: id})<-[g:WAS_GIVEN]-(a)"
_OF_AUTHOR = "MATCH (m:Memory {author: agent}) USING INDEX SEEK m:Memory(author, createdAt)"


async def reads_of(runner: Runner, ids: Collection[str]) -> list[Receipt]:
    """The receipts that name any of the memories, each with only those."""
    return await runner.records(
        Receipt,
        f"""{_READS} WITH a, min(g.firstAt) AS first, max(g.lastAt) AS last
            MATCH (r:Receipt {{agent: a.id}}) USING INDEX SEEK r:Receipt(agent, at) WHERE first <= r.at <= last
            WITH r, [id IN r.memories WHERE id IN $ids] AS named WHERE named <> []
            RETURN {project(Receipt, "r", memories="named")} AS receipt""",
        ids=list(ids),
    )


async def forgotten_reads_of(runner: Runner, ids: Collection[str]) -> list[ForgottenRead]:
    rows = await runner.run(
        f"""{_READS} WITH a, collect([id, g.firstAt, g.lastAt]) AS reads
            WITH a, reads, head(COLLECT {{
                MATCH (r:Receipt {{agent: a.id}}) USING INDEX SEEK r:Receipt(agent, at) WHERE r.at IS NOT NULL
                RETURN r.at ORDER BY r.agent, r.at LIMIT 1
            }}) AS oldest
            UNWIND reads AS given WITH a, given, oldest WHERE oldest IS NULL OR given[1] < oldest
            RETURN a.id AS agent, given[0] AS memory, [at IN [given[1], given[2], oldest] | toString(at)] AS times""",
        ids=list(ids),
    )
    return [
        ForgottenRead(row["agent"], row["memory"], *(at and datetime.fromisoformat(at) for at in row["times"]))
        for row in rows
    ]


async def last_reads(runner: Runner, pairs: Sequence[tuple[Write, str, str]]) -> dict[tuple[str, str], LastRead]:
    """For each write, its subject's digest and a memory. Those with no receipt in the write's run are left out."""
    receipts = "MATCH (r:Receipt {agent: row.agent}) USING INDEX SEEK r:Receipt(agent, at)"
    rows = await runner.run(
        f"""UNWIND $rows AS row WITH row, row.agent AS agent, datetime(row.at) AS at
            MATCH (cause:Memory|Erased {{id: row.cause}}) WITH row, agent, at, cause
            MATCH (cause)<-[g:WAS_GIVEN]-(a) WHERE a.id = agent
            WITH row, agent, at, g.firstAt AS first, CASE WHEN g.lastAt < at THEN g.lastAt ELSE at END AS last
            CALL (row, first, last) {{
                {receipts} WHERE first <= r.at <= last AND row.cause IN r.memories AND row.run IN ['', r.run]
                RETURN r AS given ORDER BY r.agent DESC, r.at DESC LIMIT 1
            }}
            WITH row, at, given, head(COLLECT {{
                {_OF_AUTHOR} WHERE given.at < m.createdAt < at AND m.subject = row.subject AND m.origin = 'WRITTEN'
                RETURN m.createdAt ORDER BY m.author, m.createdAt LIMIT 1
            }}) AS next
            RETURN row.id AS id, row.cause AS cause, given.memories AS memories, toString(next) AS next, EXISTS {{
                {receipts} WHERE next < r.at < at AND r.via IN $recalls AND coalesce(r.subject = row.digest, true)
            }} AS recalled""",
        rows=[
            {"id": each.id, "agent": each.author, "at": each.at.isoformat(), "run": each.run}
            | {"subject": each.subject, "digest": digest, "cause": cause}
            for each, digest, cause in pairs
        ],
        recalls=list(RECALLS),
    )
    return {
        (id, cause): LastRead(memories.index(cause), len(memories), next and datetime.fromisoformat(next), recalled)
        for id, cause, memories, next, recalled in (row.values() for row in rows)
    }


async def busy_spans(runner: Runner, agents: Collection[str], since: datetime) -> list[BusySpan]:
    rows = await runner.run(
        f"""UNWIND $agents AS agent
            CALL (agent) {{
                MATCH (r:Receipt {{agent: agent}}) USING INDEX SEEK r:Receipt(agent, at) WHERE r.at >= $since
                RETURN [false, r.run IS NOT NULL, r.session IS NOT NULL, coalesce(r.subject, '')] AS sort, r.at AS at
                UNION ALL
                {_OF_AUTHOR} WHERE m.createdAt >= $since
                RETURN [true, coalesce(m.run, '') <> '', m.session <> '', m.subject] AS sort, m.createdAt AS at
            }}
            WITH agent, sort, at.epochSeconds / {SILENCE.seconds // 2} AS period, min(at) AS first, max(at) AS last
            RETURN [agent] + sort + [toString(first), toString(last)] AS span""",
        agents=list(agents),
        since=since,
    )
    spans = (row["span"] for row in rows)
    return [BusySpan._make([*each[:-2], *map(datetime.fromisoformat, each[-2:])]) for each in spans]


async def written_since(runner: Runner, crew: str, since: datetime) -> list[str]:
    return await runner.collected(
        """MATCH (s:Space {crew: $crew}) MATCH (m:Memory {space: s.id}) USING INDEX SEEK m:Memory(space, createdAt)
           WHERE m.createdAt >= $since RETURN collect(m.id) AS ids""",
        crew=crew,
        since=since,
    )


async def writes_around(runner: Runner, ids: Collection[str]) -> list[Write]:
    """Those of the memories, of their children and of their next versions."""
    match = """UNWIND $ids AS id MATCH (own:Memory|Erased {id: id})
               UNWIND [own] + [(own)<-[:DERIVED_FROM|SUPERSEDES]-(next) | next] AS m WITH DISTINCT m"""
    return await _writes(runner, match, ids=list(ids))


async def erased_writes(runner: Runner, agents: Collection[str], since: datetime) -> list[Write]:
    match = "UNWIND $agents AS agent MATCH (m:Erased {author: agent}) WHERE m.createdAt >= $since"
    return await _writes(runner, match, agents=list(agents), since=since)


async def writes_in_spans(runner: Runner, spans: Collection[BusySpan]) -> list[Write]:
    match = f"""UNWIND $rows AS row WITH row, row[0] AS agent {_OF_AUTHOR}
                WHERE datetime(row[5]) <= m.createdAt <= datetime(row[6])
                  AND [coalesce(m.run, '') <> '', m.session <> '', m.subject] = row[2..5]"""
    rows = [[*each[:-2], each.first_at.isoformat(), each.last_at.isoformat()] for each in spans]
    return await _writes(runner, match, rows=rows) if rows else []


async def writes_in_runs(runner: Runner, runs: Collection[tuple[str, str, str]], since: datetime) -> list[Write]:
    """Each has its agent, and the digest of a run's name or else a session."""
    match = f"""UNWIND $runs AS run WITH run[0] AS agent, collect(run[1]) AS names, collect(run[2]) AS sessions
                {_OF_AUTHOR} WHERE m.createdAt >= $since
                  AND (m.run <> '' AND m.run IN names OR m.session <> '' AND m.session IN sessions)"""
    return await _writes(runner, match, runs=list(map(list, runs)), since=since) if runs else []


async def _writes(runner: Runner, match: str, **parameters: object) -> list[Write]:
    rows = await runner.run(
        f"""{match} WITH m, head([(m)-[:SUPERSEDES {{independent: false}}]->(old) | old]) AS old
            RETURN [
                m.id, toString(m.createdAt), m.author, [(m)-[:DERIVED_FROM]->(parent) | parent.id],
                coalesce(m.run, ''), coalesce(m.session, ''), coalesce(m.subject, ''), m.origin,
                coalesce(m.usedNone, false), m.importedId IS NOT NULL,
                EXISTS {{ (m)-[:IN_SPACE]->({{type: 'PRIVATE'}}) }}, old.id, old.author, m.role, m.speaker,
                CASE WHEN m.length <= {SHORT} THEN m.terms END
            ] AS write""",
        **parameters,
    )
    return [Write(id, datetime.fromisoformat(at), *rest) for id, at, *rest in (row["write"] for row in rows)]
