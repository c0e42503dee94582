"""Retractions, the taint that each leaves, and the status that follows from it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from enum import StrEnum

from crewmind_graph import tagging
from crewmind_graph.database import Runner
from crewmind_graph.records import NEVER, LaterFlag, Record, project
from crewmind_graph.scope import Scope, visible
from crewmind_graph.suspects import THEN_REFRESH
from crewmind_graph.tasks import one_step


class Retraction(Record):
    id: str
    crew: str
    agent: str
    created_at: datetime
    reason: str | None
    """None once a memory that it retracted has been erased."""
    source: str | None = None
    """The key of the source that it retracts."""
    source_digest: str | None = None
    """The part of that key which is the same in every crew."""
    imported_id: str | None = None
    subject: str = ""
    undone_at: datetime | None = None
    correction: str | None = None
    against: str | None = None
    """The agent whose work it retracts."""
    confined: LaterFlag = False
    """Its request was confined to its subject, so it makes no suspect of a later write about another."""


class Change(Record):
    id: str
    space: str
    status: str


_RETRACTION = project(Retraction, "r")


async def create(tx: Runner, retraction: Retraction) -> None:
    await tx.run(
        """MATCH (a:Agent {id: $retraction.agent})
           CREATE (r:Retraction)-[:DECIDED_BY]->(a) SET r = $retraction, r.name = 'retraction'
           WITH a MATCH (c:Crew {id: a.crew}) SET c.taintMark = randomUUID()""",
        retraction=retraction.properties(),
    )


class Ring(StrEnum):
    """Why a memory is quarantined, where that is not its lineage."""

    RESTATED = "RESTATED"
    RECHECKED = "RECHECKED"


async def cover(
    tx: Runner, retraction: str, ids: Sequence[str], retracted: Collection[str], rings: Mapping[str, Ring]
) -> None:
    """Those that are not `retracted` are quarantined. Their status follows by `withhold` or `sync_status`."""
    await tx.run(
        """MATCH (r:Retraction {id: $id}) WHERE r.undoneAt IS NULL
           UNWIND $rows AS row MATCH (m:Memory|Erased {id: row[0]})
           WITH r, m, row WHERE NOT r IN [(m)<-[:RETRACTED|QUARANTINED]-(other) | other]
           CREATE (r)-[edge:$(row[1])]->(m) SET edge.ring = row[2]""",
        id=retraction,
        rows=[[id, "RETRACTED" if id in retracted else "QUARANTINED", rings.get(id)] for id in ids],
    )


async def in_ring(runner: Runner, retraction: str, ring: Ring) -> list[str]:
    return await runner.column(
        "MATCH (:Retraction {id: $id})-[:QUARANTINED {ring: $ring}]->(m:Memory) RETURN m.id AS id ORDER BY m.createdAt",
        id=retraction,
        ring=ring,
    )


async def roots_of(runner: Runner, retraction: str) -> set[str]:
    """What it covers for a reason of its own, whatever that derives from."""
    return set(
        await runner.column(
            """MATCH (r:Retraction {id: $id})-[edge:RETRACTED|QUARANTINED]->(m)
           WHERE edge:RETRACTED OR edge.ring IS NOT NULL OR EXISTS { (m)-[:CITES]->(s) WHERE s.key = r.source }
           RETURN m.id AS id""",
            id=retraction,
        )
    )


async def free(tx: Runner, task: str, retraction: str, ids: Sequence[str]) -> None:
    """Lifts the retraction from them, and leaves them for the task to `sync_status`. Their own suspicion goes too."""
    await lift(tx, retraction, ids)
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) SET m.withheldBy = $task
            WITH m MATCH (m)-[edge:EXPOSED_TO]->() WHERE edge.retraction = $retraction
            DELETE edge {THEN_REFRESH}""",
        task=task,
        retraction=retraction,
        ids=ids,
    )


async def held_by_others(runner: Runner, retraction: str) -> list[str]:
    """What it has released or was undone for, and another retraction still covers."""
    return await runner.column(
        """MATCH (r:Retraction {id: $id})-[:ONCE_RETRACTED|ONCE_QUARANTINED]->(m:Memory)
           WITH DISTINCT m, [(m)<-[:RETRACTED|QUARANTINED]-(holder) | holder.id] AS holders
           WHERE holders <> [] AND NOT $id IN holders RETURN m.id AS id""",
        id=retraction,
    )


async def replaced(runner: Runner, retraction: str) -> list[str]:
    """What it has let go of, and was given a newer version after it was made. Not one whose fact an undo put back."""
    return await runner.column(
        """MATCH (r:Retraction {id: $id})-[once:ONCE_RETRACTED|ONCE_QUARANTINED]->(m:Memory)
           WITH r, m, once:ONCE_RETRACTED AND coalesce(m.facts, '') CONTAINS '"withdrawn"' AS lostFact
           WHERE m.status = 'SUPERSEDED' AND m.supersededAt >= r.createdAt AND NOT (lostFact AND r.correction IS NULL)
           RETURN DISTINCT m.id AS id""",
        id=retraction,
    )


async def left_without_facts(runner: Runner, crew: str, retraction: str) -> list[list[str]]:
    """Each memory that it took a fact from, the version that it left, and the current one.

    Not where it put a correction in the fact's place, or another retraction holds the words that were taken.
    """
    return await runner.column(
        """MATCH (r:Retraction {id: $id}) WHERE r.crew = $crew AND r.correction IS NULL AND r.undoneAt IS NULL
           MATCH (r)-[:RETRACTED]->(old:Memory)<-[:SUPERSEDES]-(rest:Memory)
           WHERE old.supersededAt >= r.createdAt AND old.facts CONTAINS '"withdrawn"'
             AND NOT (r.importedId IS NOT NULL AND rest.facts CONTAINS '"correctedBy"')
             AND NOT EXISTS {
                 MATCH (old)<-[:RETRACTED|QUARANTINED]-(other)
                 WHERE other <> r AND NOT EXISTS { (other)-[:RETRACTED|QUARANTINED]->(rest) }
             }
           MATCH (rest)<-[:SUPERSEDES*0..]-(current:Memory) WHERE current.supersededAt IS NULL
           RETURN [old.id, rest.id, current.id] AS versions""",
        crew=crew,
        id=retraction,
    )


async def released_from(runner: Runner, retraction: str) -> set[str]:
    return set(
        await runner.column("MATCH (:Retraction {id: $id})-[:ONCE_QUARANTINED]->(m) RETURN m.id AS id", id=retraction)
    )


async def reaches_outside(runner: Runner, retraction: str, subject: str) -> bool:
    """Whether it holds a memory that is not the subject's, or makes one suspect."""
    rows = await runner.run(
        """RETURN EXISTS { (:Retraction {id: $id})-[:RETRACTED|QUARANTINED]->(m:Memory) WHERE m.subject <> $subject }
               OR EXISTS { (m)-[:EXPOSED_TO {retraction: $id}]->() WHERE m.subject <> $subject } AS found""",
        id=retraction,
        subject=subject,
    )
    return bool(rows[0]["found"])


async def any_uncovered(runner: Runner, retraction: str, ids: Sequence[str]) -> bool:
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
           WHERE NOT $retraction IN [(m)<-[:RETRACTED|QUARANTINED]-(r) | r.id] RETURN true LIMIT 1""",
        retraction=retraction,
        ids=ids,
    )
    return bool(rows)


async def yet_to_cover(runner: Runner, retraction: str, ids: Sequence[str]) -> list[str]:
    """Those that it neither holds nor has released, unless it is undone. In format 1 a release left only an event."""
    return await runner.collected(
        """MATCH (r:Retraction {id: $retraction}) WHERE r.undoneAt IS NULL
           UNWIND $ids AS id MATCH (m:Memory|Erased {id: id})
           WITH r, id, m WHERE NOT r.id IN [(m)<-[:RETRACTED|QUARANTINED|ONCE_QUARANTINED]-(other) | other.id]
             AND NOT EXISTS { MATCH (e:Event {memory: id}) USING INDEX SEEK e:Event(memory) WHERE e.target = r.id }
           RETURN collect(id)""",
        retraction=retraction,
        ids=ids,
    )


async def by_ids(runner: Runner, ids: Collection[str]) -> dict[str, Retraction]:
    found = await _retractions(runner, "UNWIND $ids AS id MATCH (r:Retraction {id: id})", ids=list(ids)) if ids else []
    return {each.id: each for each in found}


async def by_id(runner: Runner, id: str) -> Retraction:
    return (await by_ids(runner, [id]))[id]


async def of_sources_or_undone(runner: Runner, crew: str) -> list[Retraction]:
    """Those that no memory need lead to, oldest first."""
    match = """MATCH (r:Retraction {crew: $crew}) USING INDEX SEEK r:Retraction(crew, createdAt)
               WHERE r.createdAt IS NOT NULL AND (r.source IS NOT NULL OR r.undoneAt IS NOT NULL)
               WITH r ORDER BY r.createdAt"""
    return await _retractions(runner, match, crew=crew)


async def retracts_readable(runner: Runner, scope: Scope, retraction: str) -> bool:
    rows = await runner.run(
        f"""MATCH (:Retraction {{id: $id}})-[:RETRACTED|ONCE_RETRACTED]->(m:Memory)
            WITH m WHERE {visible("m")} RETURN true LIMIT 1""",
        **scope.parameters,
        id=retraction,
    )
    return bool(rows)


_SEEN = f"""(r.agent = $agent AND ($subjects IS NULL OR r.subject = $subjects[1]) OR $all
              OR EXISTS {{ (r)-[:RETRACTED|QUARANTINED]->(m:Memory) WHERE {visible("m")} }})"""
_ONCE_SEEN = f"EXISTS {{ (r)-[:ONCE_RETRACTED|ONCE_QUARANTINED]->(m:Memory) WHERE {visible('m')} }}"


async def fetch(runner: Runner, scope: Scope, crew: str, agent: str, all: bool, id: str) -> Retraction | None:
    """An agent sees its own retractions and those that have covered something it can read, unless it sees `all`."""
    match = f"MATCH (r:Retraction {{id: $id}}) WITH r WHERE r.crew = $crew AND ({_SEEN} OR {_ONCE_SEEN})"
    return next(
        iter(await _retractions(runner, match, **scope.parameters, crew=crew, agent=agent, all=all, id=id)), None
    )


async def page(
    runner: Runner, scope: Scope, crew: str, agent: str, all: bool, before: datetime, limit: int
) -> list[Retraction]:
    return await _retractions(
        runner,
        f"""MATCH (r:Retraction {{crew: $crew}}) WHERE r.createdAt < $before AND {_SEEN}
            WITH r ORDER BY r.createdAt DESC LIMIT $limit""",
        **scope.parameters,
        crew=crew,
        agent=agent,
        all=all,
        before=before,
        limit=limit,
    )


async def covering(runner: Runner, memory: str) -> list[Retraction]:
    return await _retractions(
        runner, "MATCH (:Memory {id: $id})<-[:RETRACTED|QUARANTINED]-(r) WITH r ORDER BY r.createdAt", id=memory
    )


async def _retractions(runner: Runner, match: str, **parameters: object) -> list[Retraction]:
    return await runner.records(Retraction, f"{match} RETURN {_RETRACTION} AS retraction", **parameters)


async def reach(runner: Runner, retraction: str) -> tuple[list[str], list[str], list[str], datetime]:
    """What it retracts, what it holds in quarantine, the stubs that it covers, and when the first was recorded."""
    rows = await runner.run(
        """MATCH (r:Retraction {id: $id})
           RETURN [(r)-[:RETRACTED]->(m:Memory) | m.id] AS retracted,
                  [(r)-[:QUARANTINED]->(m:Memory) | m.id] AS quarantined,
                  [(r)-[:RETRACTED|QUARANTINED]->(m:Erased) | m.id] AS stubs,
                  COLLECT { MATCH (r)-[:RETRACTED|QUARANTINED]->(m) RETURN toString(min(m.createdAt)) }[0] AS first""",
        id=retraction,
    )
    *covered, earliest = rows[0].values()
    return covered[0], covered[1], covered[2], datetime.fromisoformat(earliest) if earliest else NEVER


async def of_memories(runner: Runner, ids: Sequence[str]) -> dict[str, list[str]]:
    """The retractions that taint each of the memories that has any."""
    if not ids:
        return {}
    return await runner.mapping(
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[:RETRACTED|QUARANTINED]-(r)
           RETURN id, collect(r.id) AS retractions""",
        ids=ids,
    )


async def of_sources(runner: Runner, keys: Sequence[str]) -> dict[str, list[str]]:
    if not keys:
        return {}
    return await runner.mapping(
        """UNWIND $keys AS key MATCH (r:Retraction {source: key}) WHERE r.undoneAt IS NULL
           RETURN key, collect(r.id) AS retractions""",
        keys=keys,
    )


async def citing(runner: Runner, keys: Sequence[str]) -> list[str]:
    return await runner.column(
        "UNWIND $keys AS key MATCH (:Source {key: key})<-[:CITES]-(m) RETURN DISTINCT m.id AS id", keys=keys
    )


async def written_by(runner: Runner, agent: str, since: datetime, until: datetime) -> dict[str, str | None]:
    """The origin of each, or None for a stub."""
    return await runner.mapping(
        """MATCH (:Agent {id: $agent})<-[:WRITTEN_BY]-(m)
           WHERE m.createdAt >= $since AND m.createdAt < $until AND (m:Erased OR m.origin IN ['WRITTEN', 'PROMOTED'])
           RETURN m.id AS id, m.origin AS origin""",
        agent=agent,
        since=since,
        until=until,
    )


async def has_retracted_copy(runner: Runner, memory: str) -> bool:
    rows = await runner.run(
        """MATCH (:Memory {id: $id})<-[:DERIVED_FROM*1.. {promoted: true}]-(copy) WITH DISTINCT copy
           WHERE EXISTS { (copy)<-[:RETRACTED]-() } RETURN true LIMIT 1""",
        id=memory,
    )
    return bool(rows)


async def set_correction(tx: Runner, retraction: str, memory: str) -> None:
    await tx.run("MATCH (r:Retraction {id: $id}) SET r.correction = $memory", id=retraction, memory=memory)


async def lift(tx: Runner, retraction: str, ids: Sequence[str]) -> None:
    """Its reason may quote them, so an edge stays by which their erasure finds it."""
    await tx.run(
        """UNWIND $ids AS id MATCH (m:Memory|Erased {id: id}) WITH m
           MATCH (m)<-[edge:RETRACTED|QUARANTINED]-(r) WHERE r.id = $retraction
           FOREACH (_ IN CASE WHEN m:Memory AND edge:RETRACTED THEN [1] END | CREATE (r)-[:ONCE_RETRACTED]->(m))
           FOREACH (_ IN CASE WHEN m:Memory AND edge:QUARANTINED THEN [1] END | CREATE (r)-[:ONCE_QUARANTINED]->(m))
           DELETE edge""",
        retraction=retraction,
        ids=ids,
    )


async def undo(tx: Runner, retraction: str, at: datetime) -> None:
    """What it covers stays so until that is lifted."""
    await tx.run(
        "MATCH (r:Retraction {id: $id}) SET r.undoneAt = $at, r.name = 'undone retraction'", id=retraction, at=at
    )


async def next_covered(tx: Runner, retraction: str) -> list[str]:
    return await one_step(tx, "MATCH (:Retraction {id: $id})-[:RETRACTED|QUARANTINED]->(m)", id=retraction)


async def next_withheld(tx: Runner, task: str) -> list[str]:
    return await one_step(tx, "MATCH (m:Memory {withheldBy: $id})", id=task)


_STATUS = """CASE WHEN EXISTS { (m)<-[:RETRACTED]-() } THEN 'RETRACTED'
                  WHEN EXISTS { (m)<-[:QUARANTINED]-() } THEN 'QUARANTINED'
                  WHEN m.supersededAt IS NOT NULL THEN 'SUPERSEDED' ELSE 'ACTIVE' END"""


async def withhold(tx: Runner, task: str, ids: Sequence[str], at: datetime) -> None:
    """Gives newly covered memories the status that readers go by. The rest waits for `sync_status`."""
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WITH m, m.status AS before, {_STATUS} AS status
            WHERE status <> before
            SET m += {{
                status: status, taintedAt: $at, history: m.history + CASE before WHEN 'ACTIVE' THEN [$at] ELSE [] END,
                recordedStatus: coalesce(m.recordedStatus, before), withheldBy: coalesce(m.withheldBy, $task)
            }}""",
        task=task,
        ids=ids,
        at=at,
    )


async def sync_status(tx: Runner, ids: Sequence[str], at: datetime) -> list[Change]:
    """Brings each memory's status, history and index entries in line with its edges. Returns what needs an event."""
    rows = await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
            WITH m, m.status AS shown, coalesce(m.recordedStatus, m.status) AS recorded, {_STATUS} AS status
            WHERE status <> shown OR m.withheldBy IS NOT NULL
            WITH *, status = 'ACTIVE' AS isActive, CASE status WHEN shown THEN m.taintedAt ELSE $at END AS since
            SET m.status = status, m.taintedAt = CASE WHEN status IN ['RETRACTED', 'QUARANTINED'] THEN since END,
                m.history = m.history + CASE WHEN (shown = 'ACTIVE') <> isActive THEN [$at] ELSE [] END
            REMOVE m:Superseded:Retracted:Quarantined, m.recordedStatus, m.withheldBy
            FOREACH (_ IN CASE status WHEN 'SUPERSEDED' THEN [1] END | SET m:Superseded)
            FOREACH (_ IN CASE status WHEN 'RETRACTED' THEN [1] END | SET m:Retracted)
            FOREACH (_ IN CASE status WHEN 'QUARANTINED' THEN [1] END | SET m:Quarantined)
            WITH m, recorded, isActive
            CALL (m, recorded, isActive) {{
                WITH * WHERE (recorded = 'ACTIVE') <> isActive
                SET m.uncheckedSince = CASE WHEN isActive AND m.origin <> 'SUMMARY' THEN $at END
                {tagging.redraw("m")}
                WITH m, isActive UNWIND [m] + [(m)<-[:PART_OF]-(passage) | passage] AS p
                SET p.retiredAt = CASE WHEN isActive THEN $never ELSE m.history[-1] END
            }}
            WITH m WHERE m.status <> recorded RETURN collect(m {{.id, .space, .status}}) AS changes""",
        ids=ids,
        at=at,
        never=NEVER,
    )
    return [Change.model_validate(each) for each in rows[0]["changes"]]


async def given_then_tainted(runner: Runner, scope: Scope, agent: str, since: datetime, limit: int) -> list[str]:
    """Memories that the agent was given while they were clean and that are now tainted, latest first.

    Where there are too many, those that were themselves retracted are kept.
    """
    return await runner.column(
        f"""MATCH (m:Memory) USING INDEX SEEK m:Memory(space, taintedAt) WHERE m.taintedAt >= $since AND {visible("m")}
            WITH m WHERE EXISTS {{ (m)<-[given:WAS_GIVEN]-(a) WHERE a.id = $agent AND given.firstAt <= m.taintedAt }}
            WITH m ORDER BY m.status = 'RETRACTED' DESC, m.taintedAt DESC, m.createdAt LIMIT $limit
            RETURN m.id AS id ORDER BY m.taintedAt DESC, m.createdAt""",
        **scope.parameters,
        agent=agent,
        since=since,
        limit=limit,
    )
