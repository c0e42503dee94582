"""Memories of any space as an auditor sees them. Private text is shown only on request, and that is logged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from crewmind.auth.caller import Caller
from crewmind.core.clock import Clock
from crewmind.core.services import service
from crewmind.store.disclosure import log_disclosure
from crewmind.store.receipts import Receipts, Via
from crewmind.store.texts import Texts
from crewmind.store.writer import Writer
from crewmind_graph import lineage, memories, receipts, spaces
from crewmind_graph.database import Database
from crewmind_graph.lineage import Relative
from crewmind_graph.memories import Kind, Memory, Status
from crewmind_graph.receipts import Reader
from crewmind_graph.scope import Scope


@dataclass(frozen=True)
class Record:
    """What it says is None where it is erased, or private and not asked for."""

    id: str
    author: str
    created_at: datetime
    parents: Sequence[str]
    readers: Sequence[Reader] = ()
    is_imported: bool = False
    depth: int = 0
    space: str | None = None
    kind: Kind | None = None
    status: Status | None = None
    current_status: Status | None = None
    """Differs from `status` only in an answer about an earlier time."""
    version: int | None = None
    content: str | None = None
    reason: str | None = None
    sources: Sequence[str] = ()
    suspect: bool = False


@service
class Records:
    clock: Clock
    database: Database
    writer: Writer
    receipts: Receipts
    texts: Texts

    async def everywhere(self, caller: Caller) -> Scope:
        return Scope(tuple(space.id for space in await spaces.of_crew(self.database, caller.crew)), None, self.clock())

    async def load(
        self, caller: Caller, ids: Sequence[str], show_private: bool, target: str | None = None
    ) -> dict[str, Record]:
        """The ids must be of the auditor's crew. One that was erased without leaving a stub is left out."""
        ids = list(dict.fromkeys(ids))
        relatives = await lineage.relatives(self.database, ids)
        readers = await receipts.readers_by_memory(self.database, ids)
        found = await memories.fetch(self.database, await self.everywhere(caller), ids)
        if show_private:
            private = [memory for memory in found.values() if memory.space not in caller.spaces]
            await log_disclosure(self.writer, caller, private, target)
        shown = {id: memory for id, memory in found.items() if show_private or memory.space in caller.spaces}
        self.receipts.record(caller, list(shown), Via.AUDIT)
        records = {id: _outline(relatives[id], readers, found.get(id)) for id in ids if id in relatives}
        for id in records.keys() & shown.keys():
            text = await self.texts.shown(memory := shown[id])
            records[id] = replace(records[id], content=text, reason=memory.reason, sources=memory.sources)
        return records


def _outline(relative: Relative, readers: Mapping[str, Sequence[Reader]], memory: Memory | None) -> Record:
    stub = Record(relative.id, relative.author, relative.created_at, relative.parents, readers.get(relative.id, ()))
    if memory is None:
        return stub
    return replace(
        stub,
        is_imported=memory.imported_id is not None,
        space=memory.space,
        kind=memory.kind,
        status=memory.status,
        current_status=memory.status,
        version=memory.version,
        suspect=memory.suspect and not memory.is_tainted,
    )
