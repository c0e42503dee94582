"""Keeps what ranking reads about recent passages, since Neo4j is slow to read a hundred vectors for each recall.

A passage never changes, and the database alone decides which ones a caller is shown. So this cannot go stale or leak.
"""

from collections.abc import Iterable, Sequence

from cachetools import LRUCache

from crewmind_graph import search
from crewmind_graph.database import Runner
from crewmind_graph.indexed import Indexed
from crewmind_graph.search import IndexedPassage

ROOM_BYTES = 48 * 2**20
_BESIDE_THE_VECTOR = 1_200


class PassageCache:
    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._kept = LRUCache[str, IndexedPassage](ROOM_BYTES // (4 * dimensions + _BESIDE_THE_VECTOR))

    async def read(self, runner: Runner, keys: Sequence[str]) -> dict[str, IndexedPassage]:
        found = {key: self._kept[key] for key in keys if key in self._kept}
        if missing := [key for key in keys if key not in found]:
            found |= await search.indexed_passages(runner, missing, self._dimensions)
            self._kept.update((key, passage) for key, passage in found.items() if passage.tells_of is not None)
        return {key: found[key] for key in keys if key in found}

    def note_written(self, memories: Iterable[Indexed]) -> None:
        firsts = (memory.passages[0] for memory in memories)
        self._kept.update((each.id, each._replace(vector=each.vector.copy())) for each in firsts)

    def clear(self) -> None:
        self._kept.clear()
