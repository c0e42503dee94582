"""One memory's whole story, for an auditor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from crewmind.audit.records import Record, Records
from crewmind.auth.caller import Caller
from crewmind.core.errors import NotFound
from crewmind.core.services import service
from crewmind.memories.reading import depths_from
from crewmind.store.receipts import Receipts
from crewmind_graph import lineage, memories, promotions, retractions, suspects
from crewmind_graph.agents import Role
from crewmind_graph.database import Database
from crewmind_graph.lineage import Relative
from crewmind_graph.promotions import Promotion
from crewmind_graph.retractions import Retraction
from crewmind_graph.suspects import Link

MOST_RELATIVES = 2_000


@dataclass(frozen=True)
class Exposure:
    link: Link
    memory: Record
    cause: Record


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What an auditor is shown of some memories, in PROV or in a bundle."""

    memories: Sequence[Record]
    """Those that matter most come first."""
    with_readers: Sequence[Record] = ()
    revisions: Sequence[tuple[str, str]] = ()
    exposures: Sequence[Link] = ()
    promotions: Sequence[Promotion] = ()
    retractions: Sequence[Retraction] = ()
    covered: Sequence[str] = ()
    """The memories that those cover."""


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

    @property
    def findings(self) -> Findings:
        exposed = [end for each in self.exposures for end in (each.memory, each.cause)]
        relatives = sorted([*self.origins, *self.descendants, *exposed], key=lambda record: record.depth)
        return Findings(
            memories=list({record.id: record for record in (self.memory, *self.versions, *relatives)}.values()),
            with_readers=[self.memory],
            revisions=list(pairwise(version.id for version in self.versions)),
            exposures=[exposure.link for exposure in self.exposures],
            promotions=self.promotions,
            retractions=self.retractions,
            covered=[self.memory.id],
        )


@service
class Stories:
    database: Database
    receipts: Receipts
    records: Records

    async def story_of(self, caller: Caller, id: str, show_private: bool) -> Story:
        caller.require(Role.AUDITOR)
        database, everywhere = self.database, await self.records.everywhere(caller)
        if not await memories.fetch(database, everywhere, [id]):
            raise NotFound("The memory")
        above, below = await lineage.ancestors(database, [id]), await lineage.descendants(database, [id])
        versions = [each.id for each in (await lineage.related(database, everywhere, [id], lineage.VERSIONS))[id]]
        links = await suspects.links_of(database, id, MOST_RELATIVES)
        linked = list({end for link in links for end in (link.memory, link.cause)})
        up = depths_from(id, {each: relative.parents for each, relative in above.items()})
        down = depths_from(id, children_of(below))
        origins, descendants = list(up)[1 : MOST_RELATIVES + 1], list(down)[1 : MOST_RELATIVES + 1]

        await self.receipts.hand_in(caller.crew)
        found = await self.records.load(caller, [id, *origins, *descendants, *versions, *linked], show_private, id)
        if id not in found:
            raise NotFound("The memory")

        def records(ids: Sequence[str], depths: dict[str, int]) -> list[Record]:
            """One may have been erased meanwhile."""
            return [replace(found[each], depth=depths.get(each, 0)) for each in ids if each in found]

        ends = {each.id: each for each in records(linked, dict.fromkeys(linked, 1) | {id: 0})}
        return Story(
            memory=found[id],
            origins=records(origins, up),
            versions=records(versions, {}),
            descendants=records(descendants, down),
            omitted=len(up) + len(down) - 2 - len(origins) - len(descendants),
            exposures=[
                Exposure(link, ends[link.memory], ends[link.cause])
                for link in links
                if link.memory in ends and link.cause in ends
            ],
            promotions=await promotions.concerning(database, [id]),
            retractions=await retractions.covering(database, id),
        )


def children_of(family: dict[str, Relative]) -> dict[str, list[str]]:
    children: dict[str, list[str]] = {}
    for id, relative in family.items():
        for parent in relative.parents:
            children.setdefault(parent, []).append(id)
    return children
