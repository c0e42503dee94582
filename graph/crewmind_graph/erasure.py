"""Removing memories, and all that holds a trace of them."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph import garbage, requests
from crewmind_graph.database import Runner
from crewmind_graph.insertion import stitch
from crewmind_graph.memories import LABELS

ERASED = "ERASED"
"""The status that an event gives a memory which is gone."""


async def entangled(tx: Runner, ids: Sequence[str], *, replacements_in: Sequence[str]) -> list[str]:
    """The memories one step away that hold the same text: other versions, and what was made automatically.

    Another agent's independent replacement counts as a version only in the spaces `replacements_in`.
    """
    rows = await tx.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
           CALL (m) {
               MATCH (m)-[edge:SUPERSEDES]-(other:Memory) WHERE NOT edge.independent OR m.space IN $spaces RETURN other
               UNION
               MATCH (m)<-[:DERIVED_FROM]-(other:Memory) WHERE NOT other.origin IN ['WRITTEN', 'PROMOTED'] RETURN other
           }
           RETURN DISTINCT other.id AS id""",
        ids=ids,
        spaces=replacements_in,
    )
    return [row["id"] for row in rows]


async def about(tx: Runner, crew: str, subject: str) -> list[str]:
    rows = await tx.run(
        "MATCH (s:Space {crew: $crew}) MATCH (m:Memory {space: s.id, subject: $subject}) RETURN m.id AS id",
        crew=crew,
        subject=subject,
    )
    return [row["id"] for row in rows]


async def erase(tx: Runner, ids: Sequence[str], at: datetime, *, drop_empty_sessions: bool) -> None:
    """A memory that something still derives from leaves a stub: who wrote it and when, and its place in lineage."""
    rows = await tx.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
           RETURN m.session AS session, m.position AS position, m.coldKey AS cold, m.attachment AS attachment""",
        ids=ids,
    )
    gone = await tx.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
           CALL (m) { MATCH (m)<-[:PART_OF]-(p) DETACH DELETE p }
           CALL (m) {
               MATCH (m {origin: 'PATTERN'})-[:DERIVED_FROM]->(source:Memory) SET source.unminedSince = source.createdAt
           }
           CALL (m) { MATCH (m)<-[:RETRACTED]-(r) REMOVE r.reason SET r.subject = '' }
           WITH m MATCH (m)<-[:PROPOSES|RESULTED_IN]-(p) WITH DISTINCT p, p.id AS id DETACH DELETE p RETURN id""",
        ids=ids,
    )
    await tx.run(
        """UNWIND $ids AS id MATCH (:Memory {id: id})-[edge:MENTIONS|CITES]->(shared) DELETE edge
           WITH DISTINCT shared WHERE NOT EXISTS { (shared)<--() } DELETE shared""",
        ids=ids,
    )
    retractions = await tx.run(
        "UNWIND $ids AS id MATCH (:Memory {id: id})<-[:RETRACTED]-(r) RETURN DISTINCT r.id AS id", ids=ids
    )
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
            CALL (m) {{
                MATCH (m)-[edge:!(DERIVED_FROM|WRITTEN_BY|WAS_GIVEN|RETRACTED|QUARANTINED)]-() DELETE edge
            }}
            SET m = m {{.id, .crew, .author, .createdAt, name: 'erased'}}
            REMOVE m:Memory:{":".join(LABELS)} SET m:Erased""",
        ids=ids,
    )
    await tx.run(
        "UNWIND $ids AS id MATCH (m:Erased {id: id}) WHERE NOT EXISTS { (m)<-[:DERIVED_FROM]-() } DETACH DELETE m",
        ids=ids,
    )
    await stitch(tx, list({(row["session"], row["position"]) for row in rows if row["position"] is not None}))
    await requests.forget(tx, [*ids, *(row["id"] for row in gone + retractions)])
    await garbage.add(tx, list({key for row in rows for key in (row["cold"], row["attachment"]) if key}), at)
    if drop_empty_sessions:
        sessions = list({row["session"] for row in rows})
        await _drop_sessions(tx, "UNWIND $sessions AS id MATCH (s:Session {id: id})", sessions=sessions)


async def erase_subject(tx: Runner, crew: str, subject: str) -> None:
    """What names the subject apart from its memories, which must be gone already."""
    await _drop_sessions(tx, "MATCH (s:Session {subject: $subject, crew: $crew})", subject=subject, crew=crew)
    await tx.run(
        """MATCH (r:Retraction {crew: $crew}) WHERE r.createdAt IS NOT NULL AND r.subject = $subject
           REMOVE r.reason SET r.subject = ''""",
        subject=subject,
        crew=crew,
    )


async def _drop_sessions(tx: Runner, match: str, **parameters: object) -> None:
    rows = await tx.run(
        f"{match} WHERE NOT EXISTS {{ (s)<-[:IN_SESSION]-() }} WITH s, s.id AS id DETACH DELETE s RETURN id",
        **parameters,
    )
    await requests.forget(tx, [row["id"] for row in rows])
