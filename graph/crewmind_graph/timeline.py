"""A crew's reads and writes since some time, from which exposure is worked out."""

from datetime import datetime
from typing import NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.receipts import Receipt
from crewmind_graph.records import project


class Write(NamedTuple):
    id: str
    at: datetime
    author: str
    run: str
    session: str
    subject: str
    is_declared: bool
    parents: list[str]
    previous: str | None
    """The version that its author revised."""
    is_private: bool


class ForgottenRead(NamedTuple):
    """That a memory was given is kept for good, after the receipts that say in which runs have gone."""

    agent: str
    memory: str
    first_at: datetime
    last_at: datetime
    receipts_from: datetime | None


async def reads(runner: Runner, crew: str, since: datetime) -> list[Receipt]:
    rows = await runner.run(
        f"""MATCH (:Crew {{id: $crew}})<-[:MEMBER_OF]-(a) MATCH (r:Receipt {{agent: a.id}})
            USING INDEX SEEK r:Receipt(agent, at) WHERE r.at >= $since RETURN {project(Receipt, "r")} AS receipt""",
        crew=crew,
        since=since,
    )
    return [Receipt.model_validate(row["receipt"]) for row in rows]


async def writes(runner: Runner, crew: str, since: datetime) -> list[Write]:
    rows = await runner.run(
        """MATCH (s:Space {crew: $crew}) MATCH (m:Memory {space: s.id}) USING INDEX SEEK m:Memory(space, createdAt)
           WHERE m.createdAt >= $since
           WITH m {.id, .createdAt, .author, .run, .session, .subject, .origin, .version, .usedNone, .importedId}
                AS own, s,
                [(m)-[:DERIVED_FROM]->(parent) | parent.id] AS parents,
                head([(m)-[:SUPERSEDES {independent: false}]->(old) | old.id]) AS previous
           RETURN [
               own.id, toString(own.createdAt), own.author, coalesce(own.run, ''), own.session, own.subject,
               own.origin <> 'WRITTEN' OR coalesce(own.usedNone, false) OR own.importedId IS NOT NULL
                   OR (own.version = 1 AND parents <> []),
               parents, CASE WHEN own.origin = 'WRITTEN' AND NOT coalesce(own.usedNone, false) THEN previous END,
               s.type = 'PRIVATE'
           ] AS write""",
        crew=crew,
        since=since,
    )
    return [Write(id, datetime.fromisoformat(at), *rest) for id, at, *rest in (row["write"] for row in rows)]


async def forgotten_reads(runner: Runner, crew: str, since: datetime) -> list[ForgottenRead]:
    rows = await runner.run(
        """MATCH (:Crew {id: $crew})<-[:MEMBER_OF]-(a)
           WITH a, head(COLLECT {
               MATCH (r:Receipt {agent: a.id}) USING INDEX SEEK r:Receipt(agent, at) WHERE r.at IS NOT NULL
               RETURN r.at ORDER BY r.agent, r.at LIMIT 1
           }) AS oldest
           WHERE oldest IS NULL OR oldest > $since
           MATCH (a)-[g:WAS_GIVEN]->(m) WHERE g.firstAt >= $since AND (oldest IS NULL OR g.firstAt < oldest)
           RETURN a.id AS agent, m.id AS memory, [at IN [g.firstAt, g.lastAt, oldest] | toString(at)] AS times""",
        crew=crew,
        since=since,
    )
    return [
        ForgottenRead(row["agent"], row["memory"], *(at and datetime.fromisoformat(at) for at in row["times"]))
        for row in rows
    ]
