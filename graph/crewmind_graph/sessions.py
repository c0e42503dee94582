"""Sessions and the order of their turns."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph.database import Runner
from crewmind_graph.memories import MEMORY, Memory, parse
from crewmind_graph.queues import Queue
from crewmind_graph.records import Record, project
from crewmind_graph.scope import Scope, visible, within
from crewmind_graph.tasks import one_step


class Session(Record):
    id: str
    crew: str
    space: str
    subject: str
    agent: str
    started_at: datetime
    last_write_at: datetime
    external_id: str | None = None
    ended_at: datetime | None = None
    outcome: str | None = None
    turns: int = 0
    """How many positions have been given out."""
    folded: int = 0
    """Turns before this position are in the running summary."""
    unfolded_tokens: int = 0
    changes: int = 0
    """How often a turn has been revised, retracted, released or erased."""
    summary_changes: int = 0
    """`changes` when the summary was last made."""
    due: str | None = None
    """The work that is waiting: 'summary', then 'llm'."""
    llm_failures: int = 0
    imported_id: str | None = None


_SESSION = project(Session, "s")


async def create(tx: Runner, session: Session) -> None:
    await tx.run(
        """MATCH (space:Space {id: $session.space}), (a:Agent {id: $session.agent})
           CREATE (space)<-[:IN_SPACE]-(s:Session)-[:STARTED_BY]->(a)
           SET s = $session, s.idleSince = CASE WHEN s.endedAt IS NULL THEN s.lastWriteAt END,
               s.name = coalesce(s.externalId, 'session')""",
        session=session.properties(),
    )


async def save(tx: Runner, sessions: Sequence[Session]) -> None:
    if sessions:
        await tx.run(
            """UNWIND $rows AS row MATCH (s:Session {id: row.id})
               SET s += row, s.idleSince = CASE WHEN row.endedAt IS NULL THEN row.lastWriteAt END""",
            rows=[session.model_dump(by_alias=True) for session in sessions],
        )


async def by_ids(runner: Runner, ids: Sequence[str]) -> dict[str, Session]:
    """Unchecked: for callers that apply a scope to the result."""
    found = await _sessions(runner, "UNWIND $ids AS id MATCH (s:Session {id: id})", ids=ids) if ids else []
    return {session.id: session for session in found}


async def by_external_id(runner: Runner, space: str, id: str, subject: str | None) -> list[Session]:
    return await _sessions(
        runner,
        """MATCH (s:Session {space: $space, externalId: $id}) WHERE $subject IS NULL OR s.subject = $subject
           WITH s LIMIT 2""",
        space=space,
        id=id,
        subject=subject,
    )


async def page(
    runner: Runner, scope: Scope, crew: str, subject: str | None, before: datetime, limit: int
) -> list[Session]:
    anchor = "(s:Session)" if subject is None else "(s:Session {subject: $subject, crew: $crew})"
    return await _sessions(
        runner,
        f"MATCH {anchor} WHERE {within('s')} AND s.startedAt < $before WITH s ORDER BY s.startedAt DESC LIMIT $limit",
        **scope.parameters,
        crew=crew,
        subject=subject,
        before=before,
        limit=limit,
    )


def idle(since: datetime) -> Queue[Session]:
    return Queue("idle", Session, "idleSince", "n.idleSince <= $since", {"since": since})


def dated_after(time: datetime) -> Queue[Session]:
    """A wrong clock has dated their last turn, so they would not fall idle."""
    return Queue("ahead", Session, "idleSince", "n.idleSince > $time", {"time": time})


def due(work: str) -> Queue[Session]:
    return Queue(f"due {work}", Session, "due", "n.due = $work", {"work": work}, newest_first=work == "summary")


async def _sessions(runner: Runner, match: str, **parameters: object) -> list[Session]:
    return await runner.records(Session, f"{match} RETURN {_SESSION} AS session", **parameters)


async def turns(
    runner: Runner, scope: Scope, session: str, start: int, end: int, limit: int, newest_first: bool = False
) -> list[Memory]:
    """The active turns from position `start` up to `end`."""
    direction = "DESC" if newest_first else ""
    rows = await runner.run(
        f"""MATCH (m:Memory) USING INDEX SEEK m:Memory(session, position)
            WHERE m.session = $session AND m.position >= $start AND m.position < $end
              AND m.status = 'ACTIVE' AND {visible("m")}
            WITH m ORDER BY m.session {direction}, m.position {direction} LIMIT $limit RETURN {MEMORY} AS memory""",
        **scope.parameters,
        session=session,
        start=start,
        end=end,
        limit=limit,
    )
    return parse(rows)


async def summaries(runner: Runner, scope: Scope, sessions: Sequence[str]) -> dict[str, Memory]:
    """The latest version of each session's summary, whatever its status."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (:Session {{id: id}})<-[:SUMMARISES]-(m:Memory)
            WHERE m.supersededAt IS NULL AND {visible("m")} RETURN {MEMORY} AS memory ORDER BY m.createdAt""",
        **scope.parameters,
        ids=sessions,
    )
    return {memory.session: memory for memory in parse(rows)}


async def next_working(tx: Runner, session: str, end: int) -> list[str]:
    match = """MATCH (:Session {id: $session})<-[:IN_SESSION]-(m) WITH m
               WHERE m:Working AND m.origin = 'WRITTEN' AND m.position < $end"""
    return await one_step(tx, match, session=session, end=end)


async def mark_changed(tx: Runner, memories: Sequence[str]) -> list[str]:
    """Notes that these memories' sessions need a new summary, and returns the sessions."""
    return await tx.column(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})-[:IN_SESSION]->(s) WHERE m.position IS NOT NULL
           WITH DISTINCT s SET s.changes = s.changes + 1, s.due = 'summary' RETURN s.id AS id""",
        ids=memories,
    )
