"""What the API shows of a memory's facts."""

from collections.abc import Sequence

from crewmind.auth.caller import Caller
from crewmind.kit.clock import Clock
from crewmind.kit.services import service
from crewmind.policy.facts import span_of
from crewmind.policy.updates import Outcome, Said, clashes
from crewmind.reading.readings import Readings, Telling
from crewmind.store.texts import Texts
from crewmind_graph import search
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.scope import Selection


@service
class FactReader:
    clock: Clock
    database: Database
    readings: Readings
    texts: Texts

    async def facts_of(self, memory: Memory) -> list[Telling]:
        [memory] = await self.readings.read_if_possible([memory])
        text = await self.texts.if_available(memory)
        return await self.readings.tellings([(memory, text, memory.facts or ())]) if text else []

    async def outdated_by(self, caller: Caller, told: Telling) -> Telling | None:
        """The latest readable fact in force that updates it."""
        selection = Selection(caller.scope(self.clock()))
        own = await self._said(selection, [told.memory.id])
        others = await self._said(selection, [id for each in own for id in each.links])
        updates = [
            found
            for found in clashes([*own, *others])
            if found.outcome is Outcome.UPDATE and found.older.memory.id == told.memory.id
            if any(map(span_of(told.fact).overlaps, found.older_facts))
        ]
        for found in sorted(updates, key=lambda each: each.newer.memory.chronology, reverse=True):
            for later in await self.facts_of(found.newer.memory):
                if any(map(span_of(later.fact).overlaps, found.newer_facts)):
                    return later
        return None

    async def _said(self, selection: Selection, ids: Sequence[str]) -> list[Said]:
        found = (await search.hits(self.database, selection, ids, len(ids)))[0] if ids else []
        return [Said(each.memory, each.trust, each.links) for each in found]
