"""Decides which scopes are worth a resident index, and reads them in the background."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextvars import Context
from dataclasses import dataclass

from crewmind.recall.resident.shard import Shard
from crewmind_graph import agents, events, indexed
from crewmind_graph.agents import Position
from crewmind_graph.database import Database, Transaction
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.indexed import Place

log = logging.getLogger(__name__)

LARGEST_SHARE = 0.5
"""Of the budget, for one shard."""
FEWEST_USES = 2
MEMORIES_A_USE = 200
"""Loading so many costs what one recall saves. So a scope is loaded once it would have paid for itself."""
USES_UNTIL_RETRY = 500
"""For a scope that could not be loaded."""
PLACES_COUNTED = 20_000
MOST_TOGETHER = 32
"""Searches whose scopes share one load. Under load every query waits its turn, so one at a time would take minutes."""
_PAGE = 100
_LEAST_BYTES_A_MEMORY = 3_000


@dataclass
class _Demand:
    uses: int = 0
    needed: int = FEWEST_USES
    is_loading: bool = False


_Wanted = dict[Place, _Demand]
"""What one search lacked. Its places are of use only together."""


class _Unfit(Exception):
    """It is too large, or has memories that are still to be read for their dates."""

    def __init__(self, place: Place) -> None:
        self.place = place


Adopt = Callable[[str, Position, dict[Place, Shard]], Awaitable[None]]
"""Takes a crew's new shards, which hold all up to that position."""


class Loader:
    def __init__(self, database: Database, dimensions: int, budget: int, adopt: Adopt) -> None:
        self._database = database
        self._dimensions = dimensions
        self._budget = budget
        self._adopt = adopt
        self._demands: OrderedDict[Place, _Demand] = OrderedDict()
        self._waiting: dict[str, list[_Wanted]] = {}
        self._task: asyncio.Task[None] | None = None

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    def note_demand(self, crew: str, places: Sequence[Place]) -> None:
        demands = {place: self._demands.setdefault(place, _Demand()) for place in places}
        for place, demand in demands.items():
            demand.uses += 1
            self._demands.move_to_end(place)
        while len(self._demands) > PLACES_COUNTED:
            self._demands.popitem(last=False)
        if all(each.uses >= each.needed and not each.is_loading for each in demands.values()):
            for demand in demands.values():
                demand.is_loading = True
            self._waiting.setdefault(crew, []).append(demands)
            if not self._task or self._task.done():
                self._task = asyncio.create_task(self._load_all(), context=Context())

    async def _load_all(self) -> None:
        """Crews take turns."""
        while self._waiting:
            waiting = self._waiting.pop(crew := next(iter(self._waiting)))
            batch = waiting[:MOST_TOGETHER]
            if rest := waiting[MOST_TOGETHER:]:
                self._waiting[crew] = rest
            await self._try_loading(crew, batch)
            for demand in _merged(batch).values():
                demand.is_loading = False

    async def _try_loading(self, crew: str, batch: Sequence[_Wanted]) -> None:
        """If they cannot be loaded together, each is tried alone, so that one scope keeps no other out."""
        try:
            await self._load(crew, batch)
        except DatabaseUnavailable:
            return
        except Exception as error:
            if len(batch) > 1:
                for wanted in batch:
                    await self._try_loading(crew, [wanted])
            elif isinstance(error, _Unfit):
                _put_off([batch[0][error.place]])
            else:
                log.warning("A resident index could not be loaded: %s", type(error).__name__)
                _put_off(batch[0].values())

    async def _load(self, crew: str, batch: Sequence[_Wanted]) -> None:
        async def locked_position(tx: Transaction) -> Position:
            await events.lock(tx, crew, [])  # Only under the lock has every commit so far reached the indexes.
            return (await agents.positions(tx, [crew]))[crew]

        position, demands = await self._database.transact(locked_position), _merged(batch)
        most = int(LARGEST_SHARE * self._budget) // _LEAST_BYTES_A_MEMORY // len(batch)
        members: dict[Place, list[str]] = {}
        for place, ids in zip(demands, await indexed.ids_in(self._database, list(demands), most), strict=True):
            if ids is None:
                raise _Unfit(place)
            members[place] = ids
            demands[place].needed = max(FEWEST_USES, len(ids) // MEMORIES_A_USE)
        repaid = _merged(wanted for wanted in batch if all(each.uses >= each.needed for each in wanted.values()))
        if repaid and not position.has_tasks:
            await self._adopt(crew, position, await self._read({place: members[place] for place in repaid}))
            for place in repaid:
                self._demands.pop(place, None)

    async def _read(self, members: Mapping[Place, Sequence[str]]) -> dict[Place, Shard]:
        """Small scopes share a query."""
        shards = {place: Shard(self._dimensions) for place in members}
        listed = [(place, id) for place, ids in members.items() for id in ids]
        for start in range(0, len(listed), _PAGE):
            page = listed[start : start + _PAGE]
            found = await indexed.read(self._database, [id for _, id in page], self._dimensions)
            by_id = {memory.id: memory for memory in found}
            for place, id in page:
                if memory := by_id.get(id):
                    shards[place].put(memory)
                    if shards[place].bytes > LARGEST_SHARE * self._budget or memory.passages[0].tells_of is None:
                        raise _Unfit(place)
            if sum(shard.bytes for shard in shards.values()) > self._budget:
                raise _Unfit(page[-1][0])
        return shards


def _merged(batch: Iterable[_Wanted]) -> _Wanted:
    return {place: demand for wanted in batch for place, demand in wanted.items()}


def _put_off(demands: Iterable[_Demand]) -> None:
    for demand in demands:
        demand.needed = demand.uses + USES_UNTIL_RETRY
