"""Each crew's chain of events, and the head node whose lock orders them."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph.agents import ACCESS, Access
from crewmind_graph.database import Row, Runner
from crewmind_graph.memories import MEMORY
from crewmind_graph.records import NEVER, Record, project, times_as_text

LOCKED_CREW = "MATCH (c:Crew {id: $crew}) SET c.locked = true REMOVE c.locked WITH c"


class Event(Record):
    crew: str
    seq: int
    at: datetime
    action: str
    actor: str | None = None
    """None for the server's own workers."""
    memory: str | None = None
    space: str | None = None
    target: str | None = None
    """The id of the agent, key, session, promotion or retraction concerned."""
    status: str | None = None
    """The memory's status afterwards."""
    digest: str | None = None
    detail: str | None = None
    hash: str = ""


class Head(Record):
    seq: int
    head: str
    last_at: datetime | None = None
    taint_mark: str | None = None
    """Changes whenever a retraction takes more. None while the crew has made none."""
    furthest_at: datetime | None = None
    """The latest time ever recorded, which a clock that was wrong leaves in the future."""
    holder: str | None = None
    """The token of the crew's lease."""


async def lock(tx: Runner, crew: str, key_hashes: Sequence[str]) -> tuple[Head, list[Access]]:
    """Takes the crew's write lock, then reads its head and what the keys open."""
    rows = await tx.run(
        f"{LOCKED_CREW} RETURN {project(Head, 'c')} AS head, {ACCESS} AS access",
        crew=crew,
        hashes=key_hashes,
    )
    return Head.model_validate(rows[0]["head"]), [Access.model_validate(each) for each in rows[0]["access"]]


async def head(runner: Runner, crew: str) -> Head:
    rows = await runner.run(f"MATCH (c:Crew {{id: $crew}}) RETURN {project(Head, 'c')} AS head", crew=crew)
    return Head.model_validate(rows[0]["head"])


async def append(tx: Runner, events: Sequence[Event], last_at: datetime, furthest_at: datetime) -> None:
    await tx.run(
        """MATCH (c:Crew {id: $events[0].crew}) SET c.seq = $events[-1].seq, c.head = $events[-1].hash,
               c.lastAt = $at, c.furthestAt = $furthest
           FOREACH (event IN $events |
               CREATE (e:Event) SET e = event, e.at = datetime(event.at), e.name = event.action)""",
        events=[times_as_text(event.properties()) for event in events],
        at=last_at,
        furthest=furthest_at,
    )


async def page(
    runner: Runner,
    crew: str,
    *,
    after: int | None,
    limit: int,
    newest_first: bool = False,
    actor: str | None = None,
    memory: str | None = None,
    actions: Sequence[str] | None = None,
    spaces: Sequence[str] | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    up_to: int = 2**62,
) -> list[Event]:
    comparison, direction, start = ("<", "DESC", 2**62) if newest_first else (">", "", 0)
    anchor = "(e:Event {memory: $memory}) USING INDEX SEEK e:Event(memory)" if memory else "(e:Event)"
    return await runner.records(
        Event,
        f"""MATCH {anchor} WHERE e.crew = $crew AND e.seq {comparison} $after AND e.seq <= $upTo
              AND ($actor IS NULL OR e.actor = $actor) AND ($actions IS NULL OR e.action IN $actions)
              AND ($since IS NULL OR e.at >= $since) AND ($until IS NULL OR e.at < $until)
              AND ($spaces IS NULL OR e.space IN $spaces)
            WITH e ORDER BY e.crew {direction}, e.seq {direction} LIMIT $limit
            RETURN {project(Event, "e")} AS event""",
        crew=crew,
        after=start if after is None else after,
        limit=limit,
        actor=actor,
        memory=memory,
        actions=actions,
        spaces=spaces,
        since=since,
        until=until,
        upTo=up_to,
    )


async def caught_up_to(runner: Runner, agent: str, subject: str) -> int | None:
    """The last event that the agent has seen, reading for this subject's digest. None if it has never looked."""
    rows = await runner.run(
        "MATCH (a:Agent {id: $agent})-[place:CAUGHT_UP {subject: $subject}]->(a) RETURN max(place.seq) AS seq",
        agent=agent,
        subject=subject,
    )
    return None if rows[0]["seq"] is None else int(rows[0]["seq"])


async def catch_up(tx: Runner, agent: str, subject: str, seq: int) -> None:
    """It only moves forward. The edge is a loop, since one to the crew would wait for the crew's write lock."""
    await tx.run(
        """MATCH (a:Agent {id: $agent}) MERGE (a)-[place:CAUGHT_UP {subject: $subject}]->(a)
           SET place.seq = CASE WHEN place.seq > $seq THEN place.seq ELSE $seq END""",
        agent=agent,
        subject=subject,
        seq=seq,
    )


async def stored_after(runner: Runner, crew: str, after: int, limit: int) -> list[Row]:
    """Unparsed, for a check that must survive whatever an edit left."""
    return await runner.collected(
        f"""MATCH (e:Event) WHERE e.crew = $crew AND e.seq > $after
            WITH e ORDER BY e.crew, e.seq LIMIT $limit RETURN collect({project(Event, "e")}) AS events""",
        crew=crew,
        after=after,
        limit=limit,
    )


async def stored_memories(runner: Runner, ids: Sequence[str]) -> dict[str, Row]:
    """For each id: the unparsed memory if there is one, its parents, and its last status and seal in events."""
    rows = await runner.run(
        f"""UNWIND $ids AS id OPTIONAL MATCH (m:Memory {{id: id}})
            RETURN id, {MEMORY} AS memory, [(m)-[:DERIVED_FROM]->(parent) | parent.id] AS parents,
                   m.retiredAt = $never AS inForce, m.recordedStatus AS recorded, head(COLLECT {{
                       MATCH (e:Event {{memory: id}}) WHERE e.status IS NOT NULL RETURN e.status ORDER BY e.seq DESC
                   }}) AS status, head(COLLECT {{
                       MATCH (e:Event {{memory: id}}) USING INDEX SEEK e:Event(memory)
                       WHERE e.digest IS NOT NULL AND e.crew = m.crew RETURN e.digest ORDER BY e.seq DESC
                   }}) AS digest""",
        ids=ids,
        never=NEVER,
    )
    return {row["id"]: row for row in rows}


async def unrecorded_memory(runner: Runner, crew: str) -> str | None:
    """A memory in one of the crew's spaces that no event of the crew wrote."""
    rows = await runner.run(
        """MATCH (s:Space {crew: $crew}) MATCH (m:Memory {space: s.id}) WHERE m.subject IS NOT NULL
           AND NOT EXISTS { MATCH (e:Event {memory: m.id}) WHERE e.crew = $crew AND e.digest IS NOT NULL }
           RETURN m.id AS id LIMIT 1""",
        crew=crew,
    )
    return rows[0]["id"] if rows else None
