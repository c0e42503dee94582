"""Finds a fact by its id, a memory's facts, and what has updated one."""

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import required
from crewmind.core.clock import Clock
from crewmind.core.errors import NotFound
from crewmind.core.services import service
from crewmind.nlp.facts import fact_id, profile_lines, shown_facts, span_of
from crewmind.reading.history import updates_of
from crewmind.reading.readings import Assertion, Readings
from crewmind.reading.tagging import Tagging
from crewmind.reading.updates import Clash, first_update
from crewmind.store.texts import Texts
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.scope import Selection


@service
class FactReader:
    clock: Clock
    database: Database
    readings: Readings
    tagging: Tagging
    texts: Texts

    async def memory(self, caller: Caller, id: str) -> Memory:
        return (await self.tagging.tag(await required(self.database, caller, self.clock(), [id])))[0]

    async def in_memory(self, memory: Memory) -> list[Assertion]:
        """Its lines in a profile, and then its other facts."""
        text = await self.texts.read(memory)
        return await self.readings.assertions([(memory, text, [*profile_lines(memory, text), *shown_facts(memory)])])

    async def by_id(self, caller: Caller, id: str) -> Assertion:
        try:
            own = await self.in_memory(await self.memory(caller, id.partition("-")[0]))
        except NotFound:
            own = []
        if assertion := next((each for each in own if fact_id(each.memory, each.fact) == id), None):
            return assertion
        raise NotFound("The fact")

    async def facts_of(self, memory: Memory) -> list[Assertion]:
        [memory] = await self.tagging.tag_if_possible([memory])
        text = await self.texts.if_available(memory)
        return await self.readings.assertions([(memory, text, shown_facts(memory))]) if text else []

    async def update_of(self, caller: Caller, told: Assertion) -> Clash | None:
        updates = await updates_of(self.database, Selection(caller.scope(self.clock())), [told.memory.id])
        return first_update(told.memory, told.fact, updates.get(told.memory.id, ()))

    async def newer_fact(self, told: Assertion, update: Clash) -> Assertion | None:
        """Of those that the update names, one with the same relation if there is one."""
        own = await self.facts_of(update.newer.memory)
        named = [each for each in own if any(map(span_of(each.fact).overlaps, update.newer_facts))]
        return max(named, key=lambda each: each.fact.relation == told.fact.relation, default=None)
