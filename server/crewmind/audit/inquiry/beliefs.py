"""Which of the crew's beliefs are weakly supported, and how they have changed."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import TypeAdapter

from crewmind.audit.coverage import Coverages
from crewmind.audit.inquiry.asking import Answer, Asking
from crewmind.audit.period import ALWAYS
from crewmind.audit.records import Record, Records
from crewmind.auth.caller import Caller
from crewmind.core import paging
from crewmind.core.clock import Clock
from crewmind.core.inputs import Instant
from crewmind.core.paging import Ordinal
from crewmind.core.services import service
from crewmind_graph import agents, beliefs, spaces
from crewmind_graph.agents import Role
from crewmind_graph.beliefs import Shift, WeakBelief, Weakness
from crewmind_graph.database import Database
from crewmind_graph.inquiries import Period
from crewmind_graph.records import NEVER

_BY_READS = TypeAdapter[tuple[int, datetime]](tuple[Ordinal, Instant])
_BY_TIME = TypeAdapter[tuple[datetime, int]](tuple[Instant, Ordinal])


@service
class Beliefs:
    clock: Clock
    database: Database
    records: Records
    coverages: Coverages

    async def weak(
        self, caller: Caller, wanted: Sequence[Weakness], trust_below: float, how: Asking
    ) -> Answer[tuple[WeakBelief, Record]]:
        caller.require(Role.AUDITOR)
        after = how.position(_BY_READS, (2**62, NEVER))
        coverage = await self.coverages.measure(caller.crew, ALWAYS)
        trust = {agent.id: agent.trust for agent in await agents.of_crew(self.database, caller.crew)}
        search = beliefs.Search(trust, trust_below, set(wanted), self.clock())
        common = await spaces.common(self.database, caller.crew)

        async def in_each_space(after: tuple[int, datetime]) -> list[WeakBelief]:
            return [
                belief
                for space in common
                for belief in await beliefs.weak(self.database, space.id, search, after, how.limit)
            ]

        found = await in_each_space(after)
        if after[0] and len(found) < how.limit:
            found += await in_each_space((0, NEVER))
        page = paging.cut(sorted(found, key=_place_of, reverse=True), how.first, _place_of)
        records = await self.records.load(caller, [belief.id for belief in page.items], how.show_private)
        items = [(belief, records[belief.id]) for belief in page.items if belief.id in records]
        return Answer(items, page, coverage.of_readers().about(records.values()))

    async def changes(self, caller: Caller, period: Period, how: Asking) -> Answer[tuple[Shift, Record | None]]:
        caller.require(Role.AUDITOR)
        before = how.position(_BY_TIME, (NEVER, 0))
        coverage = await self.coverages.measure(caller.crew, ALWAYS)
        common = [space.id for space in await spaces.common(self.database, caller.crew)]
        found = await beliefs.shifts(self.database, common, period, before, how.limit)
        page = paging.cut(found, how.first, lambda shift: (shift.event.at, shift.event.seq))
        records = await self.records.load(caller, [shift.event.memory or "" for shift in page.items], how.show_private)
        items = [(shift, records.get(shift.event.memory or "")) for shift in page.items]
        return Answer(items, page, coverage.of_readers().about(records.values()))


def _place_of(belief: WeakBelief) -> tuple[int, datetime]:
    return belief.reads, belief.created_at
