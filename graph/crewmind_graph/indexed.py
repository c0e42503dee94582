"""All that the search indexes and a recall's edges hold about a memory, for an index that is kept in a process."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np

from crewmind_graph.database import Runner
from crewmind_graph.insertion import Entry
from crewmind_graph.memories import Status
from crewmind_graph.search import OWNER_FIELDS, OWNER_PROPERTIES, IndexedPassage

_EPOCH = datetime.fromtimestamp(0, UTC)


class Place(NamedTuple):
    space: str
    subject: str | None
    """None for all of the space."""


class Facets(NamedTuple):
    """What a selection can ask for by value, under the names that it uses."""

    subject: str
    session: str
    category: str
    author: str
    kind: str
    tier: str
    held_for: str


class State(NamedTuple):
    """Times are in microseconds since 1970."""

    is_active: bool
    created_at: int
    occurred_at: int
    expires_at: int


class Indexed(NamedTuple):
    id: str
    space: str
    facets: Facets
    state: State
    passages: Sequence[IndexedPassage]
    parents: Sequence[str]
    """But for an original that it stands in for."""
    entities: Sequence[tuple[str, bool]]
    """Each one's folded name, and whether it is the first."""

    @classmethod
    def of(cls, entry: Entry) -> "Indexed":
        """What `read` gives for it once it has been inserted."""
        memory, analysis = entry.memory, entry.analysis
        passage = partial(
            IndexedPassage,
            id=memory.id,
            length=len(memory.content or ""),
            traits=analysis.traits,
            speaker=memory.speaker,
            session=memory.session,
            position=memory.position,
            occurred_at=int(memory.occurred_at.timestamp() // 1),
            utc_offset=memory.offset_seconds,
            origin=memory.origin,
            role=memory.role,
            subject=memory.subject,
            tells_of=entry.told_dates.properties.get("tellsOf", []),
        )
        times = map(microseconds, (memory.created_at, memory.occurred_at, memory.expires_at))
        return cls(
            memory.id,
            memory.space,
            Facets(*(getattr(memory, name) for name in Facets._fields)),
            State(memory.status is Status.ACTIVE, *times),
            [passage(vector=each.vector, terms=each.terms) for each in analysis.passages],
            [id for id, edge in entry.parents.items() if "standsIn" not in edge],
            [(folded, index == 0) for index, folded in enumerate(analysis.keyphrases)],
        )


def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)


async def ids_in(runner: Runner, places: Sequence[Place], most: int) -> list[list[str] | None]:
    """For each place its memories, oldest first, or None if it has more than so many."""
    members = """CALL (place) {
        WITH place WHERE place[1] IS NULL MATCH (m:Memory) USING INDEX SEEK m:Memory(space, subject)
        WHERE m.space = place[0] AND m.subject IS NOT NULL RETURN m LIMIT $most + 1
        UNION ALL
        MATCH (m:Memory) USING INDEX SEEK m:Memory(space, subject)
        WHERE m.space = place[0] AND m.subject = place[1] RETURN m LIMIT $most + 1
    }"""
    return await runner.column(
        f"""UNWIND $places AS place WITH COLLECT {{ {members} RETURN m }} AS found
            RETURN CASE WHEN size(found) <= $most THEN COLLECT {{
                UNWIND found AS m RETURN m.id ORDER BY m.createdAt
            }} END AS ids""",
        places=[list(place) for place in places],
        most=most,
    )


async def read(runner: Runner, ids: Sequence[str], dimensions: int) -> list[Indexed]:
    """Unchecked. Those that are still memories, in order."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
            WITH m, m {{
                .space, .category, .author, .kind, .tier, .heldFor, .status, .erasedBy, .createdAt, .expiresAt,
                {OWNER_PROPERTIES}
            }} AS own
            RETURN collect([
                own.id, own.space,
                [own.subject, own.session, own.category, own.author, own.kind, own.tier, own.heldFor],
                [own.status = 'ACTIVE' AND own.erasedBy IS NULL] + [
                    at IN [own.createdAt, own.occurredAt, own.expiresAt] | at.epochSeconds * 1000000 + at.microsecond
                ],
                COLLECT {{
                    UNWIND [m] + [(m)<-[:PART_OF]-(other) | other] AS p
                    RETURN [vector(p.embedding, {dimensions:d}, FLOAT32), p.terms] ORDER BY coalesce(p.number, 1)
                }},
                [{OWNER_FIELDS}],
                [(m)-[edge:DERIVED_FROM]->(parent) WHERE edge.standsIn IS NULL | parent.id],
                [(m)-[edge:MENTIONS]->(entity:Keyphrase) | [entity.folded, edge.first]]
            ]) AS memories""",
        ids=ids,
    )
    return [
        Indexed(
            id,
            space,
            Facets(*facets),
            State(*state),
            [IndexedPassage(id, vector.to_numpy().astype(np.float32), terms, *shared) for vector, terms in passages],
            parents,
            [(folded, is_first) for folded, is_first in entities],
        )
        for id, space, facets, state, passages, shared, parents, entities in rows[0]["memories"]
    ]
