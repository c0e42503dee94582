"""Decides which scopes are worth a resident index, and reads them in the background."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterable, Sequence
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
_PAGE = 100
_LEAST_BYTES_A_MEMORY = 3_000


@dataclass
class _Demand:
    uses: int = 0
    needed: int = FEWEST_USES
    is_loading: bool = False


class _Unfit(Exception):
    """It is too large, or has memories that are still to be read for their dates."""


Adopt = Callable[[str, Position, dict[Place, Shard]], Awaitable[None]]
"""Takes a crew's new shards, which hold all up to that position."""


class Loader:
    def __init__(self, database: Database, dimensions: int, budget: int, adopt: Adopt) -> None:
        self._database = database
        self._dimensions = dimensions
        self._budget = budget
        self._adopt = adopt
        self._demands: OrderedDict[Place, _Demand] = OrderedDict()
        self._loads: set[asyncio.Task[None]] = set()
        self._loading = asyncio.Lock()

    async def close(self) -> None:
        for load in self._loads:
            load.cancel()
        await asyncio.gather(*self._loads, return_exceptions=True)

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
            self._loads.add(load := asyncio.create_task(self._try_loading(crew, demands), context=Context()))
            load.add_done_callback(self._loads.discard)

    async def _try_loading(self, crew: str, demands: dict[Place, _Demand]) -> None:
        try:
            async with self._loading:
                await self._load(crew, demands)
        except Exception as error:
            if not isinstance(error, _Unfit | DatabaseUnavailable):
                log.warning("A resident index could not be loaded: %s", type(error).__name__)
                self._put_off(demands.values())
        finally:
            for demand in demands.values():
                demand.is_loading = False

    async def _load(self, crew: str, demands: dict[Place, _Demand]) -> None:
        async def settled_position(tx: Transaction) -> Position:
            await events.lock(tx, crew, [])  # Only under the lock has every commit so far reached the indexes.
            return (await agents.positions(tx, [crew]))[crew]

        position = await self._database.transact(settled_position)
        most = int(LARGEST_SHARE * self._budget) // _LEAST_BYTES_A_MEMORY
        members = dict(zip(demands, await indexed.ids_in(self._database, list(demands), most), strict=True))
        for place, ids in members.items():
            demands[place].needed = max(FEWEST_USES, len(ids or ()) // MEMORIES_A_USE)
            if ids is None:
                self._put_off([demands[place]])
        if position.has_tasks or any(each.uses < each.needed for each in demands.values()):
            return
        shards = {place: await self._read(ids or [], demands[place]) for place, ids in members.items()}
        await self._adopt(crew, position, shards)
        for place in shards:
            self._demands.pop(place, None)

    async def _read(self, ids: Sequence[str], demand: _Demand) -> Shard:
        shard = Shard(self._dimensions)
        for start in range(0, len(ids), _PAGE):
            memories = await indexed.read(self._database, ids[start : start + _PAGE], self._dimensions)
            for memory in memories:
                shard.put(memory)
            if shard.bytes > LARGEST_SHARE * self._budget or any(
                each.passages[0].tells_of is None for each in memories
            ):
                self._put_off([demand])
                raise _Unfit
        return shard

    def _put_off(self, demands: Iterable[_Demand]) -> None:
        for demand in demands:
            demand.needed = demand.uses + USES_UNTIL_RETRY
