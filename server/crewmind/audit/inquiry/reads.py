"""Who read about a subject, and what one agent did and read."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import Field, TypeAdapter

from crewmind.audit.coverage import Coverage, Coverages
from crewmind.audit.inquiry.asking import Answer, Asking
from crewmind.audit.records import Record, Records
from crewmind.audit.service import named_agent
from crewmind.auth.caller import Caller
from crewmind.core import paging
from crewmind.core.inputs import Instant
from crewmind.core.services import service
from crewmind_graph import inquiries
from crewmind_graph.agents import Role
from crewmind_graph.database import Database
from crewmind_graph.events import Event
from crewmind_graph.inquiries import Period, Reads
from crewmind_graph.receipts import Receipt
from crewmind_graph.records import NEVER

SHOWN_OF_A_READ = 10

_READ_PLACE = TypeAdapter[tuple[datetime, str, str]](tuple[Instant, str, str])
_ACT_PLACE = TypeAdapter[tuple[datetime, int]](tuple[Instant, Annotated[int, Field(ge=0, lt=2**62)]])
_EVENTS_FROM = 2**60
"""Of one moment, events are listed before reads: in a cursor their numbers start here."""


@dataclass(frozen=True)
class PeriodReads:
    """Of one memory by one agent. Where receipts are gone, what is not known is None."""

    agent: str
    memory: str
    first_at: datetime | None = None
    last_at: datetime | None = None
    times: int | None = None

    @property
    def place(self) -> tuple[datetime, str, str]:
        return self.first_at or NEVER, self.agent, self.memory


@dataclass(frozen=True)
class Act:
    what: Event | Receipt
    memories: Sequence[Record]


@service
class ReadsAndActs:
    database: Database
    records: Records
    coverages: Coverages

    async def about(
        self, caller: Caller, subject: str, period: Period, how: Asking
    ) -> Answer[tuple[PeriodReads, Record]]:
        caller.require(Role.AUDITOR)
        before = how.position(_READ_PLACE, (NEVER, "~", ""))
        coverage = await self.coverages.measure(caller.crew, period)
        ever = await inquiries.reads_about(self.database, caller.crew, subject, period)
        wider = [each for each in ever if not _lies_within(each, period)]
        agents, memories = list({each.agent for each in wider}), list({each.memory for each in wider})
        kept = await inquiries.reads_within(self.database, agents, memories, period) if wider else []
        by_pair = {(each.agent, each.memory): each for each in kept}
        narrowed = (_narrowed(each, by_pair.get((each.agent, each.memory)), period, coverage) for each in ever)
        found = [each for each in narrowed if each and each.place < before]
        page = paging.cut(sorted(found, key=lambda each: each.place, reverse=True), how.first, lambda each: each.place)
        records = await self.records.load(caller, [each.memory for each in page.items], how.show_private)
        items = [(each, records[each.memory]) for each in page.items if each.memory in records]
        return Answer(items, page, (coverage if wider else coverage.of_readers()).about(records.values()))

    async def of_agent(self, caller: Caller, name: str, period: Period, how: Asking) -> Answer[Act]:
        caller.require(Role.AUDITOR)
        agent, (at, number) = await named_agent(self.database, caller, name), how.position(_ACT_PLACE, (NEVER, 0))
        coverage = await self.coverages.measure(caller.crew, period, agent.id)
        found: list[Event | Receipt] = [
            *await inquiries.events_by(self.database, agent.id, period, (at, number - _EVENTS_FROM), how.limit),
            *await inquiries.receipts_of(self.database, agent.id, period, (at, number), how.limit),
        ]
        page = paging.cut(sorted(found, key=_place_of, reverse=True), how.first, _place_of)
        ids = [id for each in page.items for id in _memories_of(each)]
        records = await self.records.load(caller, ids, how.show_private)
        acts = [Act(each, [records[id] for id in _memories_of(each) if id in records]) for each in page.items]
        return Answer(acts, page, coverage.about(records.values()))


def _lies_within(reads: Reads, period: Period) -> bool:
    return period.since <= reads.first_at and reads.last_at < period.until


def _narrowed(ever: Reads, kept: Reads | None, period: Period, coverage: Coverage) -> PeriodReads | None:
    """The first and the last read of all time are known for good. Those between them only while receipts are kept."""
    if _lies_within(ever, period):
        return PeriodReads(**dict(ever))
    if coverage.aged_out_until is None or coverage.aged_out_until < ever.first_at:
        return PeriodReads(**dict(kept)) if kept else None
    known = [at for at in (ever.first_at, ever.last_at) if period.since <= at < period.until]
    known += [kept.first_at, kept.last_at] if kept else []
    if not known and ever.times <= 2:
        return None
    return PeriodReads(ever.agent, ever.memory, min(known, default=None), max(known, default=None))


def _place_of(act: Event | Receipt) -> tuple[datetime, int]:
    return act.at, _EVENTS_FROM + act.seq if isinstance(act, Event) else act.number or 0


def _memories_of(act: Event | Receipt) -> list[str]:
    if isinstance(act, Event):
        return [act.memory] if act.memory else []
    return act.memories[:SHOWN_OF_A_READ]
