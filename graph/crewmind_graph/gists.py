"""What a memory's words tell beside its terms: the dates that it speaks of, and whether it belongs in a profile."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from crewmind_graph.database import Row, Runner
from crewmind_graph.memories import Memory
from crewmind_graph.queues import Queue
from crewmind_graph.scope import Selection, facet

Span = tuple[float, float]
"""In epoch seconds."""

UNREAD = Queue("unread", Memory, "unreadSince", "n.unreadSince IS NOT NULL", newest_first=True)
"""What format 1 stored, and has no gist yet."""

_FORTNIGHT = 14 * 86_400
_MOST_FORTNIGHTS = 28


class Gist(NamedTuple):
    tells_of: Sequence[Span] = ()
    in_profile: bool = False

    @property
    def properties(self) -> Row:
        told = {"tellsOf": [time for span in self.tells_of for time in span]} if self.tells_of else {}
        return told | ({"inProfile": True} if self.in_profile else {})


def date_facets(spans: Iterable[Span]) -> list[str]:
    """One for each fortnight that they touch. A span of much over a year tells too little to be looked up."""
    ranges = [range(int(start // _FORTNIGHT), int((end - 1) // _FORTNIGHT) + 1) for start, end in spans]
    fortnights = {number for each in ranges if len(each) <= _MOST_FORTNIGHTS for number in each}
    return [facet("fortnight", str(number)) for number in sorted(fortnights)]


async def record(tx: Runner, gists: Mapping[str, Gist]) -> None:
    await tx.run(
        """UNWIND $rows AS row MATCH (m:Memory {id: row.id}) WHERE m.unreadSince IS NOT NULL
           SET m += row.properties REMOVE m.unreadSince
           WITH m, row WHERE row.facets <> [] SET m.facets = m.facets + row.facets""",
        rows=[
            {"id": id, "properties": gist.properties, "facets": date_facets(gist.tells_of)}
            for id, gist in gists.items()
        ],
    )


async def profile(runner: Runner, selection: Selection, limit: int) -> list[str]:
    """The selection's subject's pinned memories, and those that belong in its profile: the latest of each sort."""
    if selection.is_empty:
        return []
    arms = (
        f"""MATCH (m:Memory) USING INDEX SEEK m:Memory(space, subject, {mark})
            WHERE m.subject = $subject AND m.{mark} = true AND {only} AND {selection.recallable("m")}
            RETURN m ORDER BY m.occurredAt DESC, m.createdAt DESC LIMIT $limit"""
        for mark, only in (("pinned", "true"), ("inProfile", "m:Procedural"), ("inProfile", "NOT m:Procedural"))
    )
    rows = await runner.run(
        f"""CALL () {{ {" UNION ".join(arms)} }}
            WITH m ORDER BY m.occurredAt DESC, m.createdAt DESC RETURN m.id AS id""",
        **selection.parameters,
        subject=selection.scope.subject or "",
        limit=limit,
    )
    return [row["id"] for row in rows]
