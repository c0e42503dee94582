"""What the lifecycle's workers look for, and the changes that they make in place."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from crewmind_graph.captions import ARCHIVED, caption
from crewmind_graph.database import Runner
from crewmind_graph.memories import Memory
from crewmind_graph.queues import Queue

UNMINED = Queue("unmined", Memory, "unminedSince", "n.unminedSince IS NOT NULL")
REPRIEVED = Queue("reprieved", Memory, "reprieved", "n.reprieved = true")
"""Turns that format 1 would have let expire. Only the server can seal them again without their expiry."""
READ_WHILE_COLD = Queue("read while cold", Memory, "coldReads", "n.coldReads > 0")


def expired(now: datetime) -> Queue[Memory]:
    return Queue("expired", Memory, "expiresAt", "n.expiresAt <= $now AND n.reprieved IS NULL", {"now": now})


def past_retention(space: str, kind: str, before: datetime) -> Queue[Memory]:
    condition = """n.space = $space AND n.createdAt <= $before AND n.kind = $kind AND NOT n.pinned
                   AND n.supersededAt IS NULL"""
    parameters = {"space": space, "kind": kind, "before": before}
    return Queue(f"retention {space} {kind}", Memory, "space, createdAt", condition, parameters)


def loose_working(before: datetime) -> Queue[Memory]:
    """Working memories that have no session to end them."""
    return Queue("loose", Memory, "workingSince", "n.workingSince <= $before", {"before": before})


def unused(space: str, before: datetime) -> Queue[Memory]:
    """Hot memories that have not been used since `before`."""
    condition = """n.space = $space AND n.createdAt <= $before AND n.hotSince <= $before
                   AND coalesce(n.lastUsedAt, n.createdAt) <= $before
                   AND NOT n.pinned AND NOT n.kind IN ['WORKING', 'PROCEDURAL']"""
    return Queue(f"unused {space}", Memory, "space, createdAt", condition, {"space": space, "before": before})


async def age(tx: Runner, ids: Sequence[str]) -> list[str]:
    """Turns working memories episodic, in place."""
    return await tx.column(
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) USING INDEX SEEK m:Memory(id)
           WHERE m:Working
           SET m:Episodic, m.unminedSince = m.createdAt REMOVE m:Working, m.workingSince
           FOREACH (p IN [m] + [(m)<-[:PART_OF]-(passage) | passage] | SET p.kind = 'EPISODIC') RETURN id""",
        ids=ids,
    )


async def renew(tx: Runner, ids: Sequence[str], expires_at: datetime) -> None:
    await tx.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) REMOVE m.reprieved
           FOREACH (p IN [m] + [(m)<-[:PART_OF]-(passage) | passage] | SET p.expiresAt = $at)""",
        ids=ids,
        at=expires_at,
    )


async def unmake_patterns(tx: Runner, wordings: Mapping[str, str], removed: Sequence[str]) -> None:
    """Call before the patterns, whose wordings are given by id, go with the memories `removed`.

    One that goes with a source may be made again from the rest. Otherwise its sources note that it is not wanted.
    """
    if wordings:
        await tx.run(
            """UNWIND keys($wordings) AS id MATCH (:Memory {id: id})-[:DERIVED_FROM]->(source:Memory)
               WITH id, collect(source) AS sources
               WITH id, sources, any(source IN sources WHERE source.id IN $removed) AS again UNWIND sources AS source
               SET source.unminedSince = CASE WHEN again THEN source.createdAt ELSE source.unminedSince END,
                   source.unwanted = coalesce(source.unwanted, []) + [each IN [$wordings[id]] WHERE NOT again]""",
            wordings=wordings,
            removed=removed,
        )


async def unwanted_patterns(runner: Runner, sources: Sequence[str]) -> set[str]:
    return set(
        await runner.column(
            "UNWIND $ids AS id MATCH (m:Memory {id: id}) UNWIND m.unwanted AS wording RETURN wording", ids=sources
        )
    )


async def to_cold(tx: Runner, keys: Mapping[str, str]) -> list[str]:
    """Returns the memories that were still hot. Their vectors, terms and edges stay."""
    return await tx.column(
        f"""UNWIND keys($keys) AS id MATCH (m:Memory {{id: id}}) WHERE m.tier = 'HOT'
            SET m.coldKey = $keys[id], m.coldReads = 0, m.name = {ARCHIVED} REMOVE m.content, m.hotSince
            FOREACH (p IN [m] + [(m)<-[:PART_OF]-(passage) | passage] | SET p.tier = 'ARCHIVE') RETURN id""",
        keys=keys,
    )


async def to_hot(tx: Runner, memory: Memory, text: str, at: datetime) -> bool:
    rows = await tx.run(
        """MATCH (m:Memory {id: $id}) WHERE m.coldKey = $key
           SET m.content = $text, m.name = $name, m.hotSince = $at REMOVE m.coldKey, m.coldReads
           FOREACH (p IN [m] + [(m)<-[:PART_OF]-(passage) | passage] | SET p.tier = 'HOT') RETURN true""",
        id=memory.id,
        key=memory.cold_key,
        text=text,
        name=caption(memory, text),
        at=at,
    )
    return bool(rows)


async def report_outcome(tx: Runner, agent: str, ids: Sequence[str], attempt: str, success: bool) -> None:
    """An agent has one say for each memory and attempt, such as a session, and may change it."""
    await tx.run(
        """MATCH (a:Agent {id: $agent}) UNWIND $ids AS id MATCH (m:Memory {id: id})
           MERGE (m)<-[o:REPORTED {occasion: $attempt}]-(a)
           WITH m, o, o.success AS before
           SET o.success = $success,
               m.successes = m.successes + toInteger($success) - toInteger(coalesce(before, false)),
               m.failures = m.failures + toInteger(NOT $success) - toInteger(NOT coalesce(before, true))""",
        agent=agent,
        ids=ids,
        attempt=attempt,
        success=success,
    )


async def procedures_followed(runner: Runner, session: str) -> list[str]:
    """The procedures that the session's turns derive from."""
    return await runner.column(
        """MATCH (:Session {id: $session})<-[:IN_SESSION]-(turn)-[:DERIVED_FROM]->(m:Memory {kind: 'PROCEDURAL'})
           WHERE turn.position IS NOT NULL RETURN DISTINCT m.id AS id""",
        session=session,
    )
