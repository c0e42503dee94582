"""Recall in GraphQL."""

import asyncio
from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Info
from crewmind.core.inputs import parsed
from crewmind.core.schema import ForSubject, arg, doc, given, resolves, stored
from crewmind.memories.reading import MemoryReader
from crewmind.memories.schema import Filter, Memory, deliver, deliver_one
from crewmind.recall import confidence, hits, service
from crewmind.recall.confidence import Advice
from crewmind.recall.service import Effort, Recalls
from crewmind.store.receipts import Via
from crewmind.store.texts import STAND_IN

strawberry.enum(Advice, description="What to do with a recall's hits.")
strawberry.enum(
    Effort,
    description="LOW searches hot memories alone. NORMAL adds the archive's index, and on low confidence widens the "
    "search and reads cold text. HIGH goes on to a cross-encoder.",
)

CUT_AT_ONCE = 2_000
"""A text of up to so many characters is cut into passages in less time than it takes to reach a thread."""

Query = Annotated[str, arg("Plain text. No character in it is syntax.")]
Limit = Annotated[int, arg("The most hits to return.")]


@strawberry.type(description="One signal's share of a score.")
class ScorePart:
    name: str = doc("The signal.")
    value: float = doc("What it added. The parts sum to the score.")


@strawberry.type(description="An edge that recall followed to a hit.")
class Hop:
    hit: strawberry.Private[Memory]
    source: strawberry.Private[str]
    edge: str = doc("NEXT, IN_SESSION, DERIVED_FROM or MENTIONS.")

    @resolves("The memory that it led from.")
    async def origin(self) -> Memory | None:
        view = self.hit.view
        return deliver_one(view, await view.load(view.services[MemoryReader].by_ids, self.source), Via.TRAVERSAL)


@strawberry.type(description="A recalled memory.")
class Hit:
    found: strawberry.Private[hits.Hit]
    memory: Memory = doc("The memory.")
    score: float = doc("Higher is better. Comparable within one recall.")
    conflicted: bool = doc("Whether a readable memory appears to contradict it.")

    @resolves("The passage that matched best: all of a short memory, and a few paragraphs of a long one.", str)
    def passage(self) -> str | Awaitable[str]:
        def best() -> str:
            return self.found.passage or STAND_IN

        return best() if len(self.found.text or "") <= CUT_AT_ONCE else asyncio.to_thread(best)

    @resolves("How many of the memories that were found say this. They take one place.")
    def count(self) -> int:
        return 1 + len(self.found.repeats)

    @resolves("The others that say the same.")
    def repeats(self) -> list[Memory]:
        return deliver(self.memory.view, self.found.repeats, Via.RECALL)

    @resolves("A later memory that gives another value for what this one states.")
    def outdated_by(self) -> Memory | None:
        return deliver_one(self.memory.view, self.found.outdated_by, Via.RECALL)

    @resolves("Memories that disagree with it, where neither outdates the other.")
    def disputed_by(self) -> list[Memory]:
        return deliver(self.memory.view, self.found.disputed_by, Via.RECALL)

    @resolves("Why it scored as it did.")
    def parts(self) -> list[ScorePart]:
        return [ScorePart(name=name, value=value) for name, value in self.found.ranked.explain().parts.items()]

    @resolves("How the graph led to it. Empty if it was found directly.")
    def path(self) -> list[Hop]:
        return [Hop(hit=self.memory, edge=edge, source=source) for edge, source in self.found.ranked.explain().path]


@strawberry.type(description="How far the hits can be relied on. Each number is from 0 to 1.")
class Confidence:
    record: strawberry.Private[confidence.Confidence]
    total: float = stored("About the chance that the hits hold what was asked for.")
    relevance: float = stored("How well the best hits match.")
    coverage: float = stored("How much of the query they cover.")
    time: float = stored("How well they fit a time that the query names.")
    reliability: float = stored("Their writers' confidence and trust.")
    agreement: float = stored("How free of conflicts they are.")
    advice: Advice = stored("What to do with them.")


@strawberry.type(description="A step that a recall took.")
class RecallStep:
    name: str = doc("search, widen, cold text or rerank.")
    reason: str = doc("Why it ran.")
    confidence: float = doc("The confidence after it.")
    milliseconds: float = doc("How long it took.")


@strawberry.type(description="What a recall found.")
class Recall:
    hits: list[Hit] = doc("Best first. There is no cut-off: `confidence` says how good they are.")
    confidence: Confidence = doc("How far they can be relied on.")
    trace: list[RecallStep] = doc("The steps that ran, in order.")


@strawberry.type(description="A perceptual memory that was found by its feature vector.")
class FeatureHit:
    memory: Memory = doc("The memory.")
    score: float = doc("(1 + cosine) / 2.")


@strawberry.type
class RecallQueries:
    @resolves("`subject` reads that subject's memories and those with none; `filter.subject` reads only the former.")
    async def recall(
        self,
        info: Info,
        query: Query,
        limit: Limit = 10,
        subject: ForSubject = None,
        filter: Filter = None,
        expand: Annotated[bool, arg("Follow the graph's edges from the best matches.")] = True,
        as_of: Annotated[datetime | None, arg("Recall as it would have been then, with today's access.")] = None,
        exact: Annotated[bool, arg("Compare every vector instead of using the index.")] = False,
        effort: Annotated[Effort, arg("How far to go when confidence is low.")] = Effort.NORMAL,
    ) -> Recall:
        view, how = info.context.view, given(expand=expand, as_of=as_of, exact=exact, effort=effort)
        request = parsed(service.RecallRequest, given(query=query, limit=limit, subject=subject, filter=filter) | how)
        result = await view.services[Recalls].recall(view.caller, request)
        memories = deliver(view.narrowed(result.caller), [hit.memory for hit in result.hits], Via.RECALL)
        return Recall(
            hits=[
                Hit(found=hit, memory=memory, score=hit.ranked.score, conflicted=hit.conflicted)
                for hit, memory in zip(result.hits, memories, strict=True)
            ],
            confidence=Confidence(record=result.confidence),
            trace=[RecallStep(**step._asdict()) for step in result.trace],
        )

    @resolves("The perceptual memories whose feature vectors, of the same size, are nearest.")
    async def recall_by_features(
        self,
        info: Info,
        features: Annotated[list[float], arg("From the model that made the stored vectors.")],
        limit: Limit = 10,
        subject: ForSubject = None,
        filter: Filter = None,
    ) -> list[FeatureHit]:
        view = info.context.view
        request = parsed(service.FeatureRequest, given(features=features, limit=limit, subject=subject, filter=filter))
        caller, found = await view.services[Recalls].recall_by_features(view.caller, request)
        memories = deliver(view.narrowed(caller), [memory for memory, _ in found], Via.RECALL)
        return [FeatureHit(memory=memory, score=score) for memory, (_, score) in zip(memories, found, strict=True)]
