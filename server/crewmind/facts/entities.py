"""What is known of one entity: the facts that hold, and those that held."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.core.clock import Clock
from crewmind.core.services import service
from crewmind.memories.filters import Filters, MemoryFilter
from crewmind.nlp.facts import shown_facts
from crewmind.nlp.text.keyphrases import keyphrase_key
from crewmind.reading.comparison import Comparer
from crewmind.reading.directory import Directory
from crewmind.reading.history import said_in, updates_among
from crewmind.reading.names import Entity, key_at, name_key, names_it
from crewmind.reading.readings import Assertion, Readings
from crewmind.reading.tagging import Tagging
from crewmind.reading.updates import Clash, first_update
from crewmind.store.texts import Texts
from crewmind_graph import entities, keyphrases, memories
from crewmind_graph.database import Database
from crewmind_graph.facts import Category, Fact
from crewmind_graph.memories import Memory, Origin
from crewmind_graph.relations import ROLES, UPDATED, End
from crewmind_graph.scope import Selection

CAUGHT_UP = 100
MOST_OPENED = 1_000
"""Memories, in search of facts. Thousands of documents may name an entity, and have none."""


class Dated(NamedTuple):
    assertion: Assertion
    update: Clash | None


@service
class Entities:
    clock: Clock
    database: Database
    comparer: Comparer
    directory: Directory
    filters: Filters
    readings: Readings
    tagging: Tagging
    texts: Texts

    async def reader_for(self, caller: Caller, subject: str | None) -> Caller:
        """With its latest writes read."""
        reader = caller.reading_for(subject or "")
        await self.tagging.catch_up(reader.scope(self.clock()), CAUGHT_UP)
        return reader

    async def resolve(self, caller: Caller, names: Sequence[str], subject: str) -> dict[str, Entity]:
        keys = {name: name_key(name) for name in names}
        known = await self.directory.resolve(self._selection(caller, subject), set(keys.values()))
        return {name: known[key] for name, key in keys.items()}

    async def names_in(self, caller: Caller, readable: Sequence[str]) -> dict[str, list[str]]:
        """What cannot be read has its keyphrases."""
        found = (await memories.fetch_unchecked(self.database, readable)).values()
        read = [each.id for each in await self.tagging.tag_if_possible(list(found)) if each.tagged_by and each.facts]
        phrases = await keyphrases.of_memories(self.database, list(set(readable) - set(read)))
        unread = {id: [each.name for each in own] for id, own in phrases.items()}
        return unread | await entities.names_in(self.database, read)

    async def mentioning(
        self, caller: Caller, name: str, subject: str | None, wanted: MemoryFilter, limit: int
    ) -> tuple[Caller, list[Memory]]:
        """Under any of its names. Its keyphrase finds those that have not been read, and what is too long to be."""
        key = name_key(name)
        caller, selection = await self.filters.select(caller.reading_for(subject), wanted)
        await self.tagging.catch_up(selection.scope, CAUGHT_UP)
        entity = (await self.directory.resolve(selection, [key]))[key]
        named = await entities.mentions(self.database, selection, entity.keys, ROLES, limit)
        phrased = await keyphrases.mentioning(self.database, selection, keyphrase_key(name), limit)
        leads = {each.memory: each.is_first for each in named} | phrased
        found = (await memories.fetch(self.database, selection.scope, list(leads))).values()
        return caller, sorted(found, key=lambda each: (leads[each.id], each.chronology), reverse=True)[:limit]

    async def holding(
        self, caller: Caller, subject: str, entity: Entity, at: datetime | None, first: int
    ) -> list[Dated]:
        def holds(update: Clash | None) -> bool:
            return update is None or (at is not None and at < update.newer.memory.occurred_at)

        return await self._facts(self._selection(caller, subject), entity, ROLES, at, holds, first)

    async def ended(self, caller: Caller, subject: str, entity: Entity, first: int) -> list[Dated]:
        """What is new is compared first, since it may be what ends them."""
        selection = self._selection(caller, subject)
        latest = await entities.mentions(self.database, selection, entity.keys, ROLES, first)
        named = await memories.fetch(self.database, selection.scope, [each.memory for each in latest])
        await self.comparer.catch_up(list(named.values()))
        return await self._facts(selection, entity, [UPDATED], None, bool, first)

    async def _facts(
        self,
        selection: Selection,
        entity: Entity,
        roles: Sequence[str],
        at: datetime | None,
        is_wanted: Callable[[Clash | None], bool],
        first: int,
    ) -> list[Dated]:
        """Relations first, then other states, and then events: each sort with the latest first."""
        depth = first
        until, found, seen = at.timestamp() if at else float("inf"), list[Dated](), set[str]()
        while True:
            mentions = await entities.mentions(self.database, selection, entity.keys, roles, depth, until)
            in_order = sorted(mentions, key=lambda each: roles.index(each.role))
            ids = [id for id in dict.fromkeys(each.memory for each in in_order) if id not in seen]
            for start in range(0, len(ids), first):
                if len(found) < first and len(seen) < MOST_OPENED:
                    dated = await self._dated(selection, entity, ids[start : start + first], seen)
                    found += [each for each in dated if is_wanted(each.update)]
            if len(found) >= first or len(mentions) < depth or not ids or len(seen) >= MOST_OPENED:
                return sorted(found, key=lambda each: not each.assertion.fact.relation)[:first]
            depth *= 4

    async def _dated(self, selection: Selection, entity: Entity, ids: Sequence[str], seen: set[str]) -> list[Dated]:
        said = await said_in(self.database, selection, ids)
        if await self.comparer.catch_up([each.memory for each in said]):
            said = await said_in(self.database, selection, ids)
        fresh = await self.tagging.tag_if_possible([each.memory for each in said if each.memory.id not in seen])
        seen.update(ids, (each.id for each in fresh))
        updates = await updates_among(self.database, selection, said)
        texts = [(memory, await self.texts.if_available(memory)) for memory in fresh]
        # A promoted copy stands in for its original, but once it is revised it may be about someone else.
        mentioning = {*ids, *(each.id for each in fresh if each.origin is Origin.PROMOTED)}
        wanted = [(m, text, _about(entity, m, text, m.id in mentioning)) for m, text in texts if text]
        about = await self.readings.assertions(wanted)
        return [Dated(each, first_update(each.memory, each.fact, updates.get(each.memory.id, ()))) for each in about]

    def _selection(self, caller: Caller, subject: str) -> Selection:
        return Selection(replace(caller.scope(self.clock()), subject=caller.subject or subject))


def _about(entity: Entity, memory: Memory, text: str, mentions_it: bool) -> list[Fact]:
    """Its relations and the sentences that name it. If only the writer did so, all of them."""
    facts = [fact for fact in shown_facts(memory) if fact.category is not Category.FORGET]

    def concerns(fact: Fact) -> bool:
        if fact.relation:
            return any(key_at(fact, end) in entity.keys for end in End)
        return names_it(fact.of(text), entity)

    return list(filter(concerns, facts)) or (facts if mentions_it and not names_it(text, entity) else [])
