"""Reading memories by id, by filter and along their edges."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from pydantic import TypeAdapter

from crewmind.auth.caller import Caller
from crewmind.core import paging
from crewmind.core.clock import Clock
from crewmind.core.inputs import Instant, Name
from crewmind.core.paging import Page
from crewmind.core.services import service
from crewmind.memories.filters import Filters, MemoryFilter
from crewmind_graph import lineage, memories, spaces
from crewmind_graph.agents import Role
from crewmind_graph.database import Database
from crewmind_graph.lineage import Relative
from crewmind_graph.memories import Kind, Memory, Order, Status, Tier
from crewmind_graph.scope import Selection

_TIMES = TypeAdapter[tuple[datetime, datetime]](tuple[Instant, Instant])
_NAME = TypeAdapter[str](Name)


class Step(NamedTuple):
    depth: int
    relative: Relative
    memory: Memory | None
    """None where the caller may not read it."""


class Tally(NamedTuple):
    space: str
    kind: Kind
    tier: Tier
    status: Status
    memories: int
    unchecked: int
    """Those of them that wait to be checked for conflicts."""


@dataclass(frozen=True)
class Listing:
    """A filter, ready to be paged through or counted."""

    database: Database
    caller: Caller
    selection: Selection

    async def page(self, order: Order, first: int, after: str | None) -> Page[Memory]:
        position = None if after is None else paging.read_cursor(after, _TIMES)
        found = await memories.page(self.database, self.selection, order, position, first + 1)
        return paging.cut(found, first, lambda memory: memory.chronology)

    async def tallies(self) -> list[Tally]:
        rows = await memories.tally(self.database, self.selection)
        return [
            Tally(r["space"], Kind(r["kind"]), Tier(r["tier"]), Status(r["status"]), r["count"], r["unchecked"])
            for r in rows
        ]


@service
class MemoryReader:
    clock: Clock
    database: Database
    filters: Filters

    async def listing(self, caller: Caller, wanted: MemoryFilter) -> Listing:
        caller, selection = await self.filters.select(caller, wanted)
        if wanted.statuses is None:
            selection = replace(selection, filter=replace(selection.filter, statuses=[Status.ACTIVE]))
        return Listing(self.database, caller, selection)

    async def by_ids(self, caller: Caller, ids: Sequence[str]) -> dict[str, Memory]:
        return await memories.fetch(self.database, caller.scope(self.clock()), ids) if ids else {}

    async def page_of(self, caller: Caller, ids: Sequence[str], first: int, after: str | None = None) -> Page[Memory]:
        """The readable ones among these, in the order that they were recorded."""
        start = None if after is None else paging.time_cursor(after)
        found = await memories.page_of(self.database, caller.scope(self.clock()), ids, start, first + 1) if ids else []
        return paging.cut(found, first, lambda memory: memory.created_at)

    async def related(self, caller: Caller, ids: Sequence[str], pattern: str) -> dict[str, list[Memory]]:
        return await lineage.related(self.database, caller.scope(self.clock()), ids, pattern)

    async def ancestry(self, caller: Caller, memory: Memory) -> list[Step]:
        """All ancestors, nearest first."""
        found = await lineage.ancestors(self.database, [memory.id])
        depths = depths_from(memory.id, {id: relative.parents for id, relative in found.items()})
        readable = await self.by_ids(caller, list(depths))
        steps = [Step(depth, found[id], readable.get(id)) for id, depth in depths.items() if depth and id in found]
        return sorted(steps, key=lambda step: (step.depth, step.relative.created_at))

    async def list_subjects(
        self, caller: Caller, containing: str | None, whole_crew: bool, first: int, after: str | None
    ) -> Page[tuple[str, int]]:
        start = "" if after is None else paging.read_cursor(after, _NAME)
        part, scope = containing or "", caller.scope(self.clock())
        if whole_crew:
            caller.require(Role.AUDITOR)
            scope = replace(scope, spaces=tuple(each.id for each in await spaces.of_crew(self.database, caller.crew)))
        found = await memories.subjects(self.database, scope, part, whole_crew, start, first + 1)
        return paging.cut(found, first, lambda row: row[0])


def depths_from(start: str, edges: Mapping[str, Sequence[str]]) -> dict[str, int]:
    depths, queue = {start: 0}, deque([start])
    while queue:
        current = queue.popleft()
        for neighbour in edges.get(current, ()):
            if neighbour not in depths:
                depths[neighbour] = depths[current] + 1
                queue.append(neighbour)
    return depths
