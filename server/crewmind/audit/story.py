"""One memory's whole story, for an auditor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from crewmind.auth.caller import Caller
from crewmind.kit.clock import Clock
from crewmind.kit.errors import NotFound
from crewmind.kit.services import service
from crewmind.memories.reading import depths_from
from crewmind.store.disclosure import log_disclosure
from crewmind.store.receipts import Receipts, Via
from crewmind.store.texts import Texts
from crewmind.store.writer import Writer
from crewmind_graph import lineage, memories, promotions, receipts, retractions, spaces, suspects
from crewmind_graph.agents import Role
from crewmind_graph.database import Database
from crewmind_graph.lineage import Relative
from crewmind_graph.memories import Kind, Memory, Status
from crewmind_graph.promotions import Promotion
from crewmind_graph.receipts import Reader
from crewmind_graph.retractions import Retraction
from crewmind_graph.scope import Scope
from crewmind_graph.suspects import Link

MOST_RELATIVES = 2_000


@dataclass(frozen=True)
class Record:
    """A memory as an auditor sees it. What it says is None where it is erased, or private and not asked for."""

    id: str
    depth: int
    author: str
    created_at: datetime
    parents: Sequence[str]
    space: str | None = None
    kind: Kind | None = None
    status: Status | None = None
    version: int | None = None
    content: str | None = None
    reason: str | None = None
    sources: Sequence[str] = ()
    suspect: bool = False


@dataclass(frozen=True)
class Exposure:
    link: Link
    memory: Record
    cause: Record


@dataclass(frozen=True)
class Story:
    memory: Record
    origins: Sequence[Record]
    versions: Sequence[Record]
    descendants: Sequence[Record]
    omitted: int
    exposures: Sequence[Exposure]
    promotions: Sequence[Promotion]
    retractions: Sequence[Retraction]
    readers: Sequence[Reader]


@service
class Stories:
    clock: Clock
    database: Database
    writer: Writer
    receipts: Receipts
    texts: Texts

    async def story_of(self, caller: Caller, id: str, show_private: bool) -> Story:
        caller.require(Role.AUDITOR)
        database = self.database
        everywhere = Scope(tuple(space.id for space in await spaces.of_crew(database, caller.crew)), None, self.clock())
        if not await memories.fetch(database, everywhere, [id]):
            raise NotFound("The memory")
        above, below = await lineage.ancestors(database, [id]), await lineage.descendants(database, [id])
        versions = (await lineage.related(database, everywhere, [id], lineage.VERSIONS))[id]
        links = await suspects.links_of(database, id, MOST_RELATIVES)
        linked = list({end for link in links for end in (link.memory, link.cause)})
        beside = [*(version.id for version in versions), *linked]
        relatives = above | below | await lineage.relatives(database, beside)
        up = depths_from(id, {each: relative.parents for each, relative in above.items()})
        down = depths_from(id, children_of(below))
        origins, descendants = list(up)[1 : MOST_RELATIVES + 1], list(down)[1 : MOST_RELATIVES + 1]

        found = await memories.fetch(database, everywhere, [*origins, *descendants, *beside])
        private = [memory for memory in found.values() if memory.space not in caller.spaces]
        if show_private:
            await log_disclosure(self.writer, caller, private, id)
        shown = {each: memory for each, memory in found.items() if show_private or memory.space in caller.spaces}
        await self.receipts.settle()
        readers = await receipts.readers(database, [id])
        self.receipts.record(caller, list(shown), Via.AUDIT)

        async def records(ids: Sequence[str], depths: dict[str, int]) -> list[Record]:
            return [
                await self._record(relatives[each], depths.get(each, 0), found.get(each), each in shown) for each in ids
            ]

        depths = dict.fromkeys(linked, 1) | {id: 0}
        ends = {each.id: each for each in await records([end for end in linked if end in relatives], depths)}
        return Story(
            memory=(await records([id], {}))[0],
            origins=await records(origins, up),
            versions=await records([version.id for version in versions], {}),
            descendants=await records(descendants, down),
            omitted=len(up) + len(down) - 2 - len(origins) - len(descendants),
            exposures=[
                Exposure(link, ends[link.memory], ends[link.cause])
                for link in links
                if link.memory in ends and link.cause in ends  # One may have been erased meanwhile.
            ],
            promotions=await promotions.concerning(database, [id]),
            retractions=await retractions.covering(database, id),
            readers=readers,
        )

    async def _record(self, relative: Relative, depth: int, memory: Memory | None, shown: bool) -> Record:
        outline = (relative.id, depth, relative.author, relative.created_at, relative.parents)
        if memory is None:
            return Record(*outline)
        suspect = memory.suspect and not memory.is_tainted
        record = Record(*outline, memory.space, memory.kind, memory.status, memory.version, suspect=suspect)
        if not shown:
            return record
        return replace(record, content=await self.texts.shown(memory), reason=memory.reason, sources=memory.sources)


def children_of(family: dict[str, Relative]) -> dict[str, list[str]]:
    children: dict[str, list[str]] = {}
    for id, relative in family.items():
        for parent in relative.parents:
            children.setdefault(parent, []).append(id)
    return children
