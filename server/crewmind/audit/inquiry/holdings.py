"""What a crew holds about one subject in every space, which is what erasing that subject starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

from crewmind.auth.caller import Caller
from crewmind.core.clock import Clock
from crewmind.core.paging import Page
from crewmind.core.services import service
from crewmind.memories.reading import Listing
from crewmind.recall.context.profile import ProfileLine, Profiles
from crewmind.store.disclosure import log_disclosure
from crewmind.store.receipts import Receipts, Via
from crewmind.store.writer import Writer
from crewmind_graph import erasure, spaces
from crewmind_graph.agents import Role
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory, Order
from crewmind_graph.scope import Filter, Scope, Selection


@dataclass(frozen=True)
class Tally:
    subject: str
    memory_count: int
    private_count: int
    session_count: int


@service
class Holdings:
    clock: Clock
    database: Database
    writer: Writer
    receipts: Receipts
    profiles: Profiles

    async def tally(self, caller: Caller, subject: str) -> Tally:
        counts = await (await self._listing(caller, subject, with_readable=True)).tallies()
        return Tally(
            subject,
            memory_count=sum(each.memories for each in counts),
            private_count=sum(each.memories for each in counts if each.space not in caller.spaces),
            session_count=await erasure.session_count(self.database, caller.crew, subject),
        )

    async def disclose(self, caller: Caller, subject: str, first: int, after: str | None) -> Page[Memory]:
        """Those that the caller cannot read for itself. Each is logged."""
        listing = await self._listing(caller, subject, with_readable=False)
        page = await listing.page(Order.NEWEST_FIRST, first, after)
        await self._log_shown(caller, page.items)
        return page

    async def profile(self, caller: Caller, subject: str) -> list[ProfileLine]:
        """As all of the crew's spaces make it. Each memory that the caller cannot read for itself is logged."""
        listing = await self._listing(caller, subject, with_readable=True)
        lines = await self.profiles.within(listing.selection)
        await self._log_shown(caller, list({line.memory.id: line.memory for line in lines}.values()))
        return lines

    async def _log_shown(self, caller: Caller, shown: Sequence[Memory]) -> None:
        await log_disclosure(
            self.writer, caller, [each for each in shown if each.space not in caller.spaces], "holdings"
        )
        self.receipts.record(caller, [memory.id for memory in shown], Via.AUDIT)

    async def _listing(self, caller: Caller, subject: str, with_readable: bool) -> Listing:
        caller.require(Role.AUDITOR)
        everywhere = await spaces.of_crew(self.database, caller.crew)
        chosen = tuple(space.id for space in everywhere if with_readable or space.id not in caller.spaces)
        return Listing(self.database, caller, Selection(Scope(chosen, subject, self.clock()), Filter(subject=subject)))
