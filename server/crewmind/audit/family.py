"""A memory's ancestors and descendants, and who has read it, as an ordinary reader may see them."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from crewmind.audit.story import MOST_RELATIVES, children_of
from crewmind.auth.caller import Caller
from crewmind.core.inputs import up_to
from crewmind.core.services import service
from crewmind.memories.reading import MemoryReader, Step, depths_from
from crewmind.store.receipts import Receipts
from crewmind_graph import lineage, receipts
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.receipts import Reader

FamilySize = Annotated[int, Field(ge=1), up_to(MOST_RELATIVES)]


class Family(NamedTuple):
    steps: Sequence[Step]
    """Nearest first. An ancestor's depth is negative."""
    omitted: int


@service
class Families:
    database: Database
    receipts: Receipts
    memory_reader: MemoryReader

    async def family_of(self, caller: Caller, memory: Memory, limit: int) -> Family:
        """An unreadable descendant appears, as a stub, only where it is an ancestor of a readable one."""
        above = await lineage.ancestors(self.database, [memory.id])
        below = await lineage.descendants(self.database, [memory.id])
        readable = await self.memory_reader.by_ids(caller, [*above, *below])
        shown = set(readable)
        for id, relative in reversed(below.items()):
            if id in shown:
                shown.update(relative.parents)
        below = {id: relative for id, relative in below.items() if id in shown}
        up = depths_from(memory.id, {id: relative.parents for id, relative in above.items()})
        depths = {id: -depth for id, depth in up.items()} | depths_from(memory.id, children_of(below))
        relatives = above | below
        nearest = sorted((id for id in depths if id in relatives), key=lambda id: abs(depths[id]))
        steps = [Step(depths[id], relatives[id], readable.get(id)) for id in nearest[:limit]]
        return Family(steps, len(nearest) - len(steps))

    async def readers_of(self, caller: Caller, memory: Memory) -> list[Reader] | None:
        """For those who may change it, and auditors."""
        if not (caller.may_change(memory) or caller.is_auditor):
            return None
        await self.receipts.flush()
        return await receipts.readers(self.database, [memory.id])
