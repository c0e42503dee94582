"""Turns a fact that recurs across episodes into one semantic memory."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from crewmind.core.chores import Chore, Worker
from crewmind.core.clock import Clock
from crewmind.core.errors import Damaged, NotFound, Unavailable
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.core.space_settings import settings_of
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.claims import LONGEST_JUDGED, normalised, same_claims, wording
from crewmind.nlp.facts import statements
from crewmind.nlp.judge import Judge
from crewmind.nlp.text.substance import substance
from crewmind.policy.gate import Gate, PolicyRefusal
from crewmind.policy.weighing import ON_TOPIC, Weigher
from crewmind.reading.neighbours import Neighbours
from crewmind.store.status import all_active
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lifecycle, lineage, memories, search, spaces
from crewmind_graph.database import Database
from crewmind_graph.facts import Category
from crewmind_graph.insertion import Analysis, Entry
from crewmind_graph.memories import Kind, Memory, Origin, Status
from crewmind_graph.records import NEVER
from crewmind_graph.scope import Filter, Scope, Selection
from crewmind_graph.spaces import Space
from crewmind_graph.speakers import is_program

NEIGHBOURS = 40
PARAPHRASE = 0.75
"""The calibrated similarity above which two memories are worth asking the judge about."""


@service
class Patterns(Worker):
    clock: Clock
    database: Database
    writer: Writer
    analyser: Analyser
    judge: Judge
    gate: Gate
    neighbours: Neighbours
    texts: Texts
    weigher: Weigher

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        return [Chore(lifecycle.UNMINED, self._mine_all, batch=20, gives_way=True)]

    async def _mine_all(self, batch: Sequence[Memory]) -> int:
        homes, made = await spaces.by_ids(self.database, list({memory.space for memory in batch})), 0
        for memory in await self._evidence(batch):
            with suppress(NotFound, Damaged):  # Removed since the batch was read.
                made += await self._mine(homes[memory.space], memory)
        await lifecycle.UNMINED.remove(self.database, [memory.id for memory in batch])
        return made

    async def _evidence(self, found: Sequence[Memory]) -> list[Memory]:
        """Those that can count towards a pattern, each with its text, even if that is archived."""
        kept = []
        for memory in filter(_can_count, found):
            with suppress(Unavailable):  # One lost object must not stop all mining.
                kept.append(memory.model_copy(update={"content": await self.texts.read(memory)}))
        return kept

    async def _mine(self, space: Space, memory: Memory) -> int:
        if not (facts := _facts(memory)):
            return 0
        claim = await self.weigher.stored_claim(self.database, memory.id)
        scope = Scope((space.id,), memory.subject, self.clock())
        selection = Selection(scope, Filter(kinds=[Kind.EPISODIC], subject=memory.subject))

        def is_a_peer(other: Memory) -> bool:
            """In another mouth, "I am vegan" is another fact."""
            return other.speaker == memory.speaker and other.id != memory.id and _can_count(other)

        near = await self.neighbours.memories_near(claim.vector, selection, is_a_peer, NEIGHBOURS)
        similarity = {each.id: self.analyser.embedder.calibrate(cosine) for each, cosine in near}
        peers = await self._evidence([each for each, _ in near if each.content or similarity[each.id] >= ON_TOPIC])
        needed = settings_of(space).pattern_episodes
        peer_facts = {peer.id: _facts(peer) for peer in peers}
        recurring = {fact: [peer for peer in peers if key in peer_facts[peer.id]] for key, fact in facts.items()}
        alike = [peer for peer in peers if similarity[peer.id] >= PARAPHRASE]
        if len(facts) == 1 and len(claim.text) <= LONGEST_JUDGED and _episodes([memory, *alike]) >= needed:
            [fact] = facts.values()
            verdicts = await same_claims(self.judge, claim.text, [peer.content or "" for peer in alike])
            recurring[fact] += [
                peer for peer, same in zip(alike, verdicts, strict=True) if same and peer not in recurring[fact]
            ]
        made = 0
        for fact, others in recurring.items():
            if _episodes(sources := [memory, *others]) >= needed:
                analysis = await self.analyser.analyse_one(fact)
                made += await self.writer.maintain(memory.crew, partial(self._establish, fact, analysis, sources))
        return made

    async def _establish(self, fact: str, analysis: Analysis, sources: Sequence[Memory], commit: Commit) -> bool:
        first = min(sources, key=lambda source: source.created_at)
        if not await all_active(commit, sources) or await self._is_known(commit, fact, analysis, sources):
            return False
        memory = Memory(
            id=new_id(),
            crew=first.crew,
            space=first.space,
            author=first.author,
            content=fact,
            kind=Kind.SEMANTIC,
            origin=Origin.PATTERN,
            subject=first.subject,
            speaker=first.speaker,
            occurred_at=max(source.occurred_at for source in sources),
            created_at=commit.tick(),
            importance=max(source.importance for source in sources),
            confidence=min(source.confidence for source in sources),
        )
        entry = Entry(memory, analysis, {source.id: {} for source in sources})
        try:
            await self.gate.admit(commit, [entry], await spaces.by_ids(commit.tx, [memory.space]))
        except PolicyRefusal:
            return False
        return True

    async def _is_known(self, commit: Commit, fact: str, analysis: Analysis, sources: Sequence[Memory]) -> bool:
        """One that was retracted, revised or forgotten must not come back. One that only lost a source may."""
        scope, ids = Scope((sources[0].space,), sources[0].subject, commit.now), [source.id for source in sources]
        wanted = Filter(kinds=[Kind.SEMANTIC], subject=scope.subject)
        vector, depth, equal = analysis.passages[0].vector, 0, list[str]()
        while len(equal) == depth:
            depth = 4 * depth or 10
            near = await search.nearest(commit.tx, Selection(scope, wanted, any_status=True), vector, depth)
            equal = [id for id, cosine in near.items() if cosine > 0.999]
        if any(
            each.status is not Status.QUARANTINED for each in (await memories.fetch(commit.tx, scope, equal)).values()
        ):
            return True
        children = await lineage.related(commit.tx, scope, ids, lineage.CHILDREN)
        patterns = [child for each in children.values() for child in each if child.origin is Origin.PATTERN]
        known = {wording(each.content or "") for each in patterns if each.status is not Status.QUARANTINED}
        known |= await lifecycle.unwanted_patterns(commit.tx, ids)
        said = [fact, *(each for source in sources if len(own := _facts(source)) == 1 for each in own.values())]
        return not known.isdisjoint(map(wording, [*said, ""]))  # An archived pattern may say anything.


def _can_count(memory: Memory) -> bool:
    is_lasting = memory.status is Status.ACTIVE and memory.expires_at == NEVER and not memory.held_for
    return is_lasting and memory.origin is Origin.WRITTEN and not is_program(memory.spoken_as)


def _facts(memory: Memory) -> dict[str, str]:
    """By their normalised text."""
    text = memory.content or ""
    facts = memory.facts if memory.read_by and memory.facts is not None else statements(text, memory.speaker)
    stated = (fact.of(text) for fact in facts if fact.category is not Category.FORGET and fact.end - fact.start <= 400)
    return {normalised(each): each for each in stated if len(substance(each)) >= 2 and len(each.encode()) >= 12}


def _episodes(sources: Sequence[Memory]) -> int:
    return len({source.session or source.id for source in sources})
