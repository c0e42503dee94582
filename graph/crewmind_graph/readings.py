"""The facts that have been read from memories, and the backlog of those that wait for the reader."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.facts import as_json
from crewmind_graph.memories import MEMORY, Memory, parse
from crewmind_graph.queues import Queue
from crewmind_graph.scope import Selection

UNREAD = Queue("facts", Memory, "uncheckedSince", "n.uncheckedSince IS NOT NULL AND n.facts IS NULL")

MOST_UNREAD = 200


class Place(NamedTuple):
    """Where a turn stands, or will."""

    space: str
    subject: str
    author: str
    created_at: datetime
    session: str
    position: int | None

    @classmethod
    def of(cls, turn: Memory) -> "Place":
        return cls(turn.space, turn.subject, turn.author, turn.created_at, turn.session, turn.position)


async def record(tx: Runner, read: Sequence[Memory]) -> None:
    await tx.run(
        """UNWIND $rows AS row MATCH (m:Memory {id: row[0]})
           SET m.facts = row[1], m.readBy = row[2], m.inProfile = CASE WHEN row[3] THEN true END""",
        rows=[[each.id, as_json(each.facts or ()), each.read_by, each.may_give_profile_lines] for each in read],
    )


async def profile(runner: Runner, selection: Selection, subject: str) -> list[str]:
    """The subject's pinned memories, all that give it lines, and its latest turns that are unread. Latest first."""
    if selection.is_empty:
        return []
    arms = (
        f"""MATCH (m:Memory) USING INDEX SEEK m:Memory(space, subject, {mark})
            WHERE m.subject = $subject AND m.{mark} = true AND {only} AND {selection.recallable("m")} RETURN m {cut}"""
        for mark, only, cut in (
            ("pinned", "true", ""),
            ("inProfile", "m.facts IS NOT NULL", ""),
            ("inProfile", "m.facts IS NULL", f"ORDER BY m.occurredAt DESC, m.createdAt DESC LIMIT {MOST_UNREAD}"),
        )
    )
    return await runner.collected(
        f"""CALL () {{ {" UNION ".join(arms)} }}
            WITH m ORDER BY m.occurredAt DESC, m.createdAt DESC RETURN collect(m.id) AS ids""",
        **selection.parameters,
        subject=subject,
    )


async def turns_before(runner: Runner, turns: Mapping[str, Place]) -> dict[str, Memory]:
    """The active turn before each: in its session, or else what its writer stored for its subject a moment earlier.

    What is found is in the same space, and about the same subject.
    """
    rows = await runner.run(
        f"""UNWIND $turns AS turn
            CALL (turn) {{
                MATCH (m:Memory {{session: turn.session, position: turn.position - 1}}) WHERE m.status = 'ACTIVE'
                RETURN m
                UNION
                MATCH (m:Memory) USING INDEX SEEK m:Memory(space, createdAt)
                WHERE turn.position IS NULL AND m.space = turn.space AND m.createdAt < turn.created_at
                  AND m.createdAt > turn.created_at - duration('PT10M')
                  AND m.subject = turn.subject AND m.author = turn.author AND m.session = ''
                RETURN m ORDER BY m.space DESC, m.createdAt DESC LIMIT 1
            }}
            WITH turn, m WHERE m.status = 'ACTIVE' AND m.erasedBy IS NULL RETURN turn.id AS id, {MEMORY} AS memory""",
        turns=[place._asdict() | {"id": id} for id, place in turns.items()],
    )
    return {row["id"]: memory for row in rows for memory in parse([row])}
