"""Keeps what ranking reads about recent passages, since Neo4j is slow to read a hundred vectors for each recall.

A card never changes, and the database alone decides which ones a caller is shown. So this cannot go stale or leak.
"""

from collections import OrderedDict
from collections.abc import Iterable, Sequence

from crewmind_graph import search
from crewmind_graph.database import Runner
from crewmind_graph.insertion import Entry
from crewmind_graph.search import Card

ROOM_BYTES = 96 * 2**20
_BESIDE_THE_VECTOR = 1_200


class Cards:
    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._room = ROOM_BYTES // (4 * dimensions + _BESIDE_THE_VECTOR)
        self._kept: OrderedDict[str, Card] = OrderedDict()

    async def read(self, runner: Runner, keys: Sequence[str]) -> list[Card]:
        found = {key: self._kept[key] for key in keys if key in self._kept}
        if missing := [key for key in keys if key not in found]:
            found |= await search.cards(runner, missing, self._dimensions)
        self._keep(found.items())
        return [found[key] for key in keys if key in found]

    def note_written(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            memory, (first, *_) = entry.memory, entry.analysis.passages
            form = (len(memory.content or ""), entry.analysis.traits, memory.speaker)
            place = (memory.session, memory.position, int(memory.occurred_at.timestamp() // 1))
            self._keep([(memory.id, Card(memory.id, first.vector.copy(), first.terms, *form, *place, memory.origin))])

    def _keep(self, cards: Iterable[tuple[str, Card]]) -> None:
        for key, card in cards:
            self._kept[key] = card
            self._kept.move_to_end(key)
        while len(self._kept) > self._room:
            self._kept.popitem(last=False)
