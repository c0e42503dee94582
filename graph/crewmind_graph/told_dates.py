"""The dates that a memory's words tell of."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from crewmind_graph.database import Row, Runner
from crewmind_graph.memories import Memory
from crewmind_graph.queues import Queue
from crewmind_graph.scope import facet

Span = tuple[float, float]
"""In epoch seconds."""

UNREAD = Queue("unread", Memory, "unreadSince", "n.unreadSince IS NOT NULL", newest_first=True)
"""What format 1 stored, and has not been read for its dates."""

_FORTNIGHT = 14 * 86_400
_MOST_FORTNIGHTS = 28


class ToldDates(NamedTuple):
    tells_of: Sequence[Span] = ()

    @property
    def properties(self) -> Row:
        return {"tellsOf": [time for span in self.tells_of for time in span]} if self.tells_of else {}


def date_facets(spans: Iterable[Span]) -> list[str]:
    """One for each fortnight that they touch. A span of much over a year tells too little to be looked up."""
    ranges = [range(int(start // _FORTNIGHT), int((end - 1) // _FORTNIGHT) + 1) for start, end in spans]
    fortnights = {number for each in ranges if len(each) <= _MOST_FORTNIGHTS for number in each}
    return [facet("fortnight", str(number)) for number in sorted(fortnights)]


async def record(tx: Runner, told: Mapping[str, ToldDates]) -> None:
    await tx.run(
        """UNWIND $rows AS row MATCH (m:Memory {id: row.id}) WHERE m.unreadSince IS NOT NULL
           SET m += row.properties REMOVE m.unreadSince
           WITH m, row WHERE row.facets <> [] SET m.facets = m.facets + row.facets""",
        rows=[
            {"id": id, "properties": own.properties, "facets": date_facets(own.tells_of)} for id, own in told.items()
        ],
    )
