"""Finds the stored facts that are nearest to a text, for the judge to compare it with."""

import asyncio
from collections.abc import Callable, Sequence

from crewmind.core.services import service
from crewmind.core.text_caches import text_cache
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.facts import compared_facts
from crewmind.nlp.models.embedder import Embedder, Vectors
from crewmind.nlp.text.terms import terms, words
from crewmind.reading.names import NO_ALIASES, Naming
from crewmind.reading.readings import Assertion, Readings
from crewmind.store.texts import Texts
from crewmind_client.credentials import mask
from crewmind_graph import memories, search
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.scope import Selection

MEMORIES_OPENED = 20
DEEPEST = 1_000
RELATED = 0.15
"""The least likeness of an update to what it outdates. They may share only a name, or a topic."""
AS_ALIKE = 0.1
OF_ONE_WORDING = 2
"""Numbered orders or incidents would take every place."""
SHARED_TERMS = 0.3
"""What having all their terms in common adds to the calibrated similarity of two texts."""


@service
class Neighbours:
    database: Database
    analyser: Analyser
    readings: Readings
    texts: Texts

    async def nearest(
        self,
        text: str,
        selection: Selection,
        may_have: Callable[[Memory], bool],
        limit: int,
        is_wanted: Callable[[Assertion], bool] = bool,
        naming: Naming = NO_ALIASES,
    ) -> list[Assertion]:
        """Under each of the names that its entities have."""

        def may_tell(memory: Memory) -> bool:
            return memory.facts != () and may_have(memory)

        near: dict[str, Memory] = {}
        for variant in naming.variants(text):
            found = await self.memories_near(await self.vector(variant), selection, may_tell, MEMORIES_OPENED)
            near |= {memory.id: memory for memory, _ in found}
        read = await self.texts.without_lost(await self.readings.read(list(near.values())))
        told = await self.readings.assertions([(memory, own, compared_facts(memory, own)) for memory, own in read])
        by_wording: dict[frozenset[str], list[Assertion]] = {}
        for assertion in await self.most_alike(text, list(filter(is_wanted, told)), naming.unified):
            by_wording.setdefault(frozenset(filter(str.isalpha, words(assertion.text))), []).append(assertion)
        return [assertion for own in by_wording.values() for assertion in own[:OF_ONE_WORDING]][:limit]

    async def most_alike(
        self, text: str, assertions: Sequence[Assertion], reworded: Callable[[str], str] = str
    ) -> list[Assertion]:
        in_time = sorted(assertions, key=lambda each: each.memory.chronology)
        texts = [reworded(each.text) for each in in_time]
        return [in_time[at] for at in await asyncio.to_thread(by_likeness, self.analyser.embedder, text, texts)]

    async def vector(self, text: str) -> Vectors:
        return await asyncio.to_thread(_vector, self.analyser.embedder, text)

    async def memories_near(
        self, vector: Vectors, selection: Selection, is_wanted: Callable[[Memory], bool], limit: int
    ) -> list[tuple[Memory, float]]:
        """Each with its cosine, nearest first. It goes deeper while unwanted ones take the places."""
        depth = 2 * limit
        while True:
            near = await search.nearest(self.database, selection, vector, depth)
            found = await memories.fetch(self.database, selection.scope, list(near))
            wanted = [(found[id], cosine) for id, cosine in near.items() if id in found and is_wanted(found[id])]
            # A long memory takes a place for each of its passages, so few memories need not be all that there are.
            if len(wanted) >= limit or len(near) < depth / 4 or depth >= DEEPEST:
                return wanted[:limit]
            depth *= 4


def by_likeness(embedder: Embedder, text: str, others: Sequence[str]) -> list[int]:
    """The places of the related ones, of texts in order of time. Of those nearly as alike as any, the latest leads."""
    scores = [likeness(embedder, text, other) for other in others]
    enough = max(scores, default=0) - AS_ALIKE
    related = (at for at, score in enumerate(scores) if score >= RELATED)
    return sorted(related, key=lambda at: (min(scores[at], enough), at), reverse=True)


def likeness(embedder: Embedder, one: str, other: str) -> float:
    ours, theirs = set(terms(one)), set(terms(other))
    shared = len(ours & theirs) / max(min(len(ours), len(theirs)), 1)
    return embedder.calibrate(float(_vector(embedder, one) @ _vector(embedder, other))) + SHARED_TERMS * shared


@text_cache(10_000)
def _vector(embedder: Embedder, text: str) -> Vectors:
    vector: Vectors = embedder.encode([mask(text)], query=False)[0]
    return vector
