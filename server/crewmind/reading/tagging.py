"""Has each memory's names and relations read once, and keeps the edges between entities in step with the memories."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from crewmind.core.chores import Chore, Worker
from crewmind.core.crew_cache import CrewCaches
from crewmind.core.errors import Unavailable
from crewmind.core.services import service
from crewmind.nlp.facts import fact_id
from crewmind.nlp.models.tagger import Tags
from crewmind.nlp.tagger import Tagger
from crewmind.nlp.text.keyphrases import find_keyphrases, is_code, keyphrase_key
from crewmind.reading.history import updates_of
from crewmind.reading.names import key_at, name_key
from crewmind.reading.readings import Readings
from crewmind.reading.updates import first_update
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import keyphrases, memories, tagging
from crewmind_graph.database import Database
from crewmind_graph.facts import Fact
from crewmind_graph.keyphrases import Keyphrase
from crewmind_graph.memories import Memory, Status
from crewmind_graph.relations import EVENT, STATE, End, EntityType, role
from crewmind_graph.scope import Scope, Selection
from crewmind_graph.tagging import Drawn, Named

MOST_NAMES = 100


@service
class Tagging(Worker):
    database: Database
    caches: CrewCaches
    writer: Writer
    readings: Readings
    tagger: Tagger
    texts: Texts

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        return [Chore(tagging.UNDRAWN, self._work, batch=5 if self.tagger.llm.name else 50, gives_way=True)]

    async def tag(self, batch: Sequence[Memory]) -> list[Memory]:
        """Each of one crew's memories, with its facts and relations. Those that have none yet are read locally."""
        batch = await self.readings.read(batch)
        tagged = await self._tagged([each for each in batch if each.relations is None], by_llm=False)
        by_id = {memory.id: memory for memory, _ in tagged}
        if tagged:
            crew = batch[0].crew
            await self.writer.maintain(crew, lambda commit: tagging.record(commit.tx, tagged, []), changes_only=by_id)
        return [by_id.get(memory.id, memory) for memory in batch]

    async def tag_if_possible(self, batch: Sequence[Memory]) -> Sequence[Memory]:
        """For an answer, which goes on with what has been read. The worker reports the fault."""
        with suppress(Unavailable):
            if any(memory.relations is None for memory in batch) and self.readings.reader.is_ready:
                return await self.tag(batch)
        return batch

    async def catch_up(self, scope: Scope, among: int, leaves_a_flood: bool = False) -> bool:
        """Reads the latest writes if the worker has not, so that a caller sees its own. True if it read any."""
        cache, version = self.caches.of(scope.crew), self.caches.version
        nothing_to_do = ("untagged", scope.spaces, scope.subject, among, leaves_a_flood)
        if cache and (cache.get(nothing_to_do) or 0) >= cache.changed_at:
            return False
        waiting = await tagging.latest_untagged(self.database, scope, among)
        if waiting and not (leaves_a_flood and len(waiting) == among):
            return bool(await self.tag_if_possible(waiting))
        if cache:
            cache.put(nothing_to_do, version, version)
        return False

    async def _work(self, batch: Sequence[Memory]) -> int:
        ids, llm = [each.id for each in batch], self.tagger.llm.name
        due = [m for m in await self.readings.read(batch) if m.relations is None or (llm and m.tagged_by != llm)]
        tagged = await self._tagged(due, by_llm=bool(llm))

        async def work(commit: Commit) -> None:
            await tagging.delete_drawn(commit.tx, ids)  # First, since it passes over those that were never tagged.
            await tagging.record(commit.tx, tagged, again=[each.id for each in due if each.relations is not None])
            await _draw(commit, ids)

        await self.writer.maintain(batch[0].crew, work, changes_only=[each.id for each in due])
        return len(batch)

    async def _tagged(self, due: Sequence[Memory], by_llm: bool) -> list[tuple[Memory, list[Named]]]:
        if not due:
            return []
        texts = [await self.texts.unless_lost(each) or "" if each.facts else "" for each in due]
        phrases = await keyphrases.of_memories(self.database, [each.id for each in due])
        tagged = []
        for memory, text, tags in zip(due, texts, await self.tagger.tag(texts, by_llm), strict=True):
            stated = tuple(fact for fact in memory.facts or () if fact.relation)
            memory = memory.model_copy(update={"relations": stated or tags.relations, "tagged_by": tags.model})
            tagged.append((memory, _names(memory, tags, list(_given(text, phrases.get(memory.id, ()))))))
        return tagged


async def _draw(commit: Commit, ids: Sequence[str]) -> None:
    """An edge ends by what its own space says, since another may not be readable beside it."""
    current, edges = (await memories.fetch_unchecked(commit.tx, ids)).values(), []
    related = (each for each in current if each.relations and each.status is Status.ACTIVE and not each.held_for)
    for (space, subject), group in groupby(sorted(related, key=_place), _place):
        own = list(group)
        updates = await updates_of(commit.tx, Selection(Scope((space,), subject, commit.now)), [m.id for m in own])
        for memory, fact in ((each, fact) for each in own for fact in each.relations or () if not fact.ends):
            update = first_update(memory, fact, updates.get(memory.id, ()))
            said = {"fact": fact_id(memory, fact), "name": fact.relation, "validFrom": memory.occurred_at}
            said["type"] = _caption(fact, has_ended=bool(update))
            until = {"validUntil": update.newer.memory.occurred_at if update else None}
            edges.append(Drawn(memory, key_at(fact, End.HEAD), fact.edge_type, key_at(fact, End.TAIL), said | until))
    await tagging.draw(commit.tx, ids, edges)


def _caption(fact: Fact, has_ended: bool) -> str:
    """Browser's caption "{type}" is that property where an edge has it, and else the edge's type."""
    return f"{'ended ' * has_ended}{fact.relation}"


def _place(memory: Memory) -> tuple[str, str]:
    return memory.space, memory.subject


def _given(text: str, phrases: Sequence[Keyphrase]) -> Iterator[tuple[str, EntityType | None]]:
    """Codes such as ORD-4821, and its writer's names. An import or an upgrade knows those by their not being found."""
    found = set(map(keyphrase_key, find_keyphrases(text)))
    for name, is_named in phrases:
        if is_named or (text and keyphrase_key(name) not in found):
            yield name, None
        elif text and is_code(name):
            yield name, EntityType.THING


def _names(memory: Memory, tags: Tags, given: Sequence[tuple[str, EntityType | None]]) -> list[Named]:
    related = [(getattr(fact, end), fact, end) for fact in memory.relations or () for end in End]
    types = {name_key(name): fact.usual_type(end) for name, fact, end in related}
    types |= {name_key(name): type for name, type in (*given, *tags.names.items()) if type}
    within_names = [name for name, type in given if type and any(name in other for other in tags.names)]
    names: dict[str, str] = {}
    by_writer = (name for name, type in given if not type)
    for name in (
        *by_writer,
        *[*tags.names][:MOST_NAMES],
        *(name for name, _ in given),
        *(name for name, _, _ in related),
    ):
        if name in tags.names or name not in within_names:
            names.setdefault(name_key(name), name)

    def roles(key: str) -> list[str]:
        own = {role(fact.edge_type, end) for name, fact, end in related if name_key(name) == key}
        return sorted(own) or [EVENT if tags.is_event else STATE]

    return [Named(key, name, types.get(key), roles(key)) for key, name in names.items() if key]
