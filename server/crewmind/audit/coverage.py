"""Whether the receipts behind an answer are all there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from crewmind.audit.records import Record
from crewmind.core.services import service
from crewmind.store.receipts import Receipts
from crewmind_graph import processes, receipt_chains
from crewmind_graph.database import Database
from crewmind_graph.inquiries import Period


@dataclass(frozen=True)
class Coverage:
    aged_out_until: datetime | None = None
    """Only where that bears on the answer."""
    maybe_lost: bool = False
    imported: bool = False

    @property
    def may_be_missing(self) -> bool:
        return self.maybe_lost or self.imported

    @property
    def complete(self) -> bool:
        return not self.notes

    @property
    def notes(self) -> list[str]:
        notes = []
        if until := self.aged_out_until:
            notes.append(f"Receipts up to {until:%Y-%m-%d %H:%M:%S} UTC have aged out: reads until then may not show.")
        if self.maybe_lost:
            notes.append("A server process died with receipts, or has not handed them in: reads may be missing.")
        if self.imported:
            notes.append("Some of these memories were imported, and reads from before the import are missing.")
        return notes

    def of_readers(self) -> Self:
        """For an answer that needs only who has been given a memory, and when first. That never ages out."""
        return replace(self, aged_out_until=None)

    def about(self, records: Iterable[Record]) -> Self:
        return replace(self, imported=any(record.is_imported for record in records))


@service
class Coverages:
    database: Database
    receipts: Receipts

    async def measure(self, crew: str, period: Period, agent: str | None = None) -> Coverage:
        """Has every process hand in its receipts. Call it before they are read. With no agent, it is for all."""
        handed_in = await self.receipts.hand_in(crew)
        gaps = [gap.until for gap in await processes.gaps(self.database, crew) if not agent or agent in gap.agents]
        # A gap is dated up to three seconds after its process was last heard from.
        lost = any(period.since <= gap and gap - processes.UNFLUSHED < period.until for gap in gaps)
        chains = [each for each in await receipt_chains.of_crew(self.database, crew) if agent in (None, each.agent)]
        aged = [each.aged_until for each in chains if each.aged_until and each.aged_until >= period.since]
        return Coverage(max(aged, default=None), lost or not handed_in)
