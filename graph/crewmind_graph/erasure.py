"""Removing memories, and all that holds a trace of them."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph import garbage, requests, residue, suspects, tagging
from crewmind_graph.database import Runner
from crewmind_graph.insertion import stitch
from crewmind_graph.memories import LABELS
from crewmind_graph.records import NEVER
from crewmind_graph.scope import Scope, within
from crewmind_graph.tasks import one_step

ERASED = "ERASED"
"""The status that an event gives a memory which is gone."""


async def entangled(tx: Runner, ids: Sequence[str], *, replacements_in: Sequence[str]) -> list[str]:
    """The memories one step away that hold the same text: other versions, and what was made automatically.

    Another agent's independent replacement counts as a version only in the spaces `replacements_in`.
    """
    return await tx.column(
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


async def outlived(tx: Runner, ids: Sequence[str]) -> list[str]:
    """The memories one step away that go when these expire: earlier versions, and summaries that quote them."""
    return await tx.column(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
           CALL (m) {
               MATCH (m)-[:SUPERSEDES]->(other:Memory) RETURN other
               UNION
               MATCH (m)<-[:SUPERSEDES|DERIVED_FROM]-(other:Memory {origin: 'SUMMARY'}) RETURN other
           }
           RETURN DISTINCT other.id AS id""",
        ids=ids,
    )


async def about(
    runner: Runner, crew: str, subject: str, with_hidden: bool = False, before: datetime = NEVER
) -> list[str]:
    return await runner.collected(
        """MATCH (s:Space {crew: $crew}) MATCH (m:Memory {space: s.id, subject: $subject})
           WITH m WHERE ($all OR m.erasedBy IS NULL) AND coalesce(m.createdAt < $before, true) RETURN collect(m.id)""",
        crew=crew,
        subject=subject,
        all=with_hidden,
        before=before,
    )


async def subjects(runner: Runner, crew: str) -> list[str]:
    """Of memories and sessions, in every space."""
    return await runner.column(
        """MATCH (s:Space {crew: $crew})
           CALL (s) {
               MATCH (m:Memory {space: s.id}) USING INDEX SEEK m:Memory(space, subject) WHERE m.subject > ''
               RETURN m.subject AS subject
               UNION
               MATCH (n:Session {space: s.id}) WHERE n.startedAt IS NOT NULL RETURN n.subject AS subject
           }
           RETURN DISTINCT subject""",
        crew=crew,
    )


async def session_count(runner: Runner, crew: str, subject: str) -> int:
    rows = await runner.run(
        "MATCH (s:Session {subject: $subject, crew: $crew}) RETURN count(*) AS count", subject=subject, crew=crew
    )
    return int(rows[0]["count"])


async def summaries_among(runner: Runner, ids: Sequence[str]) -> dict[str, str]:
    """Each with its session."""
    return await runner.mapping(
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) WITH id, m WHERE m.origin = 'SUMMARY'
           RETURN id, m.session AS session""",
        ids=ids,
    )


async def readability(runner: Runner, scope: Scope, ids: Sequence[str]) -> dict[str, bool]:
    """For each that is still a memory, whether the scope held it before it was hidden."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
            RETURN collect([id, {within("m")} AND m.expiresAt > datetime($now)]) AS found""",
        **scope.parameters,
        ids=ids,
    )
    return dict(rows[0]["found"])


async def hide(tx: Runner, ids: Sequence[str], erasure: str) -> None:
    """No read finds them, or anything that quotes them, from here on. They leave the search indexes with `erase`."""
    await tx.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) SET m.erasedBy = coalesce(m.erasedBy, $erasure)
           WITH m MATCH (m)-[edge:IN_SESSION]->() DELETE edge""",
        ids=ids,
        erasure=erasure,
    )
    await _drop_quotations(tx, ids, expired=False)


async def next_hidden(tx: Runner, erasure: str) -> list[str]:
    return await one_step(tx, "MATCH (m:Memory {erasedBy: $erasure})", erasure=erasure)


async def erase(tx: Runner, ids: Sequence[str], at: datetime, *, expired: bool) -> None:
    """What merely expired keeps its session, the keys of its sources, and the decisions that let its copies in."""
    await residue.note(tx, ids)
    rows = await tx.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
           RETURN m.session AS session, m.position AS position, m.coldKey AS cold, m.attachment AS attachment,
                  [(m)-[:CITES]->(source) | source.key] AS sources""",
        ids=ids,
    )
    await tx.run("UNWIND $ids AS id MATCH (:Memory {id: id})<-[:PART_OF]-(p) DETACH DELETE p", ids=ids)
    await _drop_quotations(tx, ids, expired)
    await tagging.clear(tx, ids)
    await _leave_stubs(tx, ids, keep_citations=expired)
    await _drop_sources(tx, list({key for row in rows for key in row["sources"]}))
    await stitch(tx, list({(row["session"], row["position"]) for row in rows if row["position"] is not None}))
    await requests.forget(tx, ids)
    await garbage.add(tx, list({key for row in rows for key in (row["cold"], row["attachment"]) if key}), at)
    if not expired:
        await drop_if_empty(tx, list({row["session"] for row in rows}))


async def drop_if_empty(tx: Runner, sessions: Sequence[str]) -> None:
    await _drop_sessions(tx, "UNWIND $sessions AS id MATCH (s:Session {id: id})", sessions=sessions)


async def erase_subject(tx: Runner, crew: str, subject: str) -> None:
    """What names the subject apart from its memories, which must be gone already."""
    await tx.run(f"MATCH (c:Crew {{id: $crew}}) {residue.NOTE}", crew=crew)  # Its name may go without any memory.
    await _drop_sessions(tx, "MATCH (s:Session {subject: $subject, crew: $crew})", subject=subject, crew=crew)
    await tx.run(
        """MATCH (r:Retraction {crew: $crew}) WHERE r.createdAt IS NOT NULL AND r.subject = $subject
           REMOVE r.reason SET r.subject = ''""",
        subject=subject,
        crew=crew,
    )


async def _drop_quotations(tx: Runner, ids: Sequence[str], expired: bool) -> None:
    """Promotions and reasons. A reason goes with any that it retracts, or the last that it reaches."""
    promotions = await tx.run(
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[edge:PROPOSES|RESULTED_IN]-(p)
           WHERE NOT ($expired AND edge:PROPOSES AND p.memory IS NOT NULL)
           WITH DISTINCT p, p.id AS id DETACH DELETE p RETURN id""",
        ids=ids,
        expired=expired,
    )
    retractions = await tx.run(
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[edge:RETRACTED|ONCE_RETRACTED|QUARANTINED|ONCE_QUARANTINED]-(r)
           WITH r, max(edge:RETRACTED|ONCE_RETRACTED) AS retracts WHERE r.reason IS NOT NULL
           WITH r WHERE retracts OR NOT EXISTS {
               (r)-->(other:Memory) WHERE other.erasedBy IS NULL AND NOT other.id IN $ids
           }
           REMOVE r.reason SET r.subject = '' RETURN r.id AS id""",
        ids=ids,
    )
    await requests.forget(tx, [row["id"] for row in promotions + retractions])


async def _leave_stubs(tx: Runner, ids: Sequence[str], keep_citations: bool) -> None:
    """A stub holds who wrote it and when. It stays if anything derives from it, or it was read or retracted."""
    retractions = await suspects.before_erasing(tx, ids)
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
            CALL (m) {{
                MATCH (m)-[edge:!(DERIVED_FROM|WRITTEN_BY|WAS_GIVEN|RETRACTED|QUARANTINED|EXPOSED_TO)]-()
                WHERE NOT ($keep AND edge:CITES) DELETE edge
            }}
            SET m = m {{.id, .crew, .author, .createdAt, name: 'erased'}}
            REMOVE m:Memory:Suspect:{":".join(LABELS)} SET m:Erased""",
        ids=ids,
        keep=keep_citations,
    )
    await tx.run(
        """UNWIND $ids AS id MATCH (m:Erased {id: id})
           WHERE NOT EXISTS { (m)<-[:DERIVED_FROM|WAS_GIVEN|RETRACTED|EXPOSED_TO]-() } DETACH DELETE m""",
        ids=ids,
    )
    for retraction in retractions:
        await suspects.advance(tx, retraction)


async def _drop_sources(tx: Runner, keys: Sequence[str]) -> None:
    """One that only stubs cite loses its name, and one that nothing cites goes."""
    if keys:
        await tx.run(
            """UNWIND $keys AS key MATCH (s:Source {key: key}) WHERE NOT EXISTS { (s)<-[:CITES]-(:Memory) }
               SET s.name = 'erased' WITH s WHERE NOT EXISTS { (s)<--() } DELETE s""",
            keys=keys,
        )


async def _drop_sessions(tx: Runner, match: str, **parameters: object) -> None:
    rows = await tx.run(
        f"{match} WHERE NOT EXISTS {{ (s)<-[:IN_SESSION]-() }} WITH s, s.id AS id DETACH DELETE s RETURN id",
        **parameters,
    )
    await requests.forget(tx, [row["id"] for row in rows])
