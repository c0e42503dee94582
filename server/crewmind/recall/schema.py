"""Recall in GraphQL."""

import asyncio
from collections.abc import Awaitable
from functools import partial

import strawberry

from crewmind.auth.view import Shown, View
from crewmind.core.schema import doc, resolves, stored
from crewmind.memories.schema import Memory, deliver, deliver_one, load_related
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

_recalled = partial(deliver, via=Via.RECALL)


@strawberry.type(description="One signal's share of a score.")
class ScorePart:
    name: str = doc("The signal.")
    value: float = doc("What it added. The parts sum to the score.")


@strawberry.type(description="An edge that recall followed to a hit.")
class Hop(Shown[str]):
    edge: str = doc("NEXT, IN_SESSION, DERIVED_FROM or MENTIONS.")

    @resolves("The memory that it led from.")
    async def origin(self) -> Memory | None:
        return await load_related(self.view, self.record)


@strawberry.type(description="A recalled memory.")
class Hit(Shown[hits.Hit]):
    memory: Memory = doc("The memory.")
    score: float = stored("Higher is better. Comparable within one recall.", at="ranked.score")
    conflicted: bool = stored("Whether a readable memory appears to contradict it.")
    repeats: list[Memory] = stored("The others that say the same.", _recalled)
    outdated_by: Memory | None = stored(
        "A later memory that gives another value for what this one states.", partial(deliver_one, via=Via.RECALL)
    )
    disputed_by: list[Memory] = stored("Memories that disagree with it, where neither outdates the other.", _recalled)

    @resolves("The passage that matched best: all of a short memory, and a few paragraphs of a long one.", str)
    def passage(self) -> str | Awaitable[str]:
        def best() -> str:
            return self.record.passage or STAND_IN

        return best() if len(self.record.text or "") <= CUT_AT_ONCE else asyncio.to_thread(best)

    @resolves("How many of the memories that were found say this. They take one place.")
    def count(self) -> int:
        return 1 + len(self.record.repeats)

    @resolves("Why it scored as it did.")
    def parts(self) -> list[ScorePart]:
        return [ScorePart(name=name, value=value) for name, value in self.record.ranked.explain().parts.items()]

    @resolves("How the graph led to it. Empty if it was found directly.")
    def path(self) -> list[Hop]:
        return [Hop(self.view, source, edge=edge) for edge, source in self.record.ranked.explain().path]


@strawberry.type(description="How far the hits can be relied on. Each number is from 0 to 1.")
class Confidence(Shown[confidence.Confidence]):
    total: float = stored("About the chance that the hits hold what was asked for.")
    relevance: float = stored("How well the best hits match.")
    coverage: float = stored("How much of the query they cover.")
    time: float = stored("How well they fit a time that the query names.")
    reliability: float = stored("Their writers' confidence and trust.")
    agreement: float = stored("How free of conflicts they are.")
    advice: Advice = stored("What to do with them.")


@strawberry.type(description="A step that a recall took.")
class RecallStep(Shown[service.Step]):
    name: str = stored("search, widen, cold text or rerank.")
    reason: str = stored("Why it ran.")
    confidence: float = stored("The confidence after it.")
    milliseconds: float = stored("How long it took.")


@strawberry.type(description="What a recall found.")
class Recall(Shown[service.Recall]):
    hits: list[Hit] = doc("Best first. There is no cut-off: `confidence` says how good they are.")
    confidence: Confidence = stored("How far they can be relied on.", Confidence)
    trace: list[RecallStep] = stored("The steps that ran, in order.", RecallStep.all_of)


@strawberry.type(description="A perceptual memory that was found by its feature vector.")
class FeatureHit:
    memory: Memory = doc("The memory.")
    score: float = doc("(1 + cosine) / 2.")


@strawberry.type
class RecallQueries:
    @resolves("`subject` reads that subject's memories and those with none; `filter.subject` reads only the former.")
    async def recall(self, view: View, request: service.RecallRequest) -> Recall:
        result = await view.services[Recalls].recall(view.caller, request)
        view = view.narrowed(result.caller)
        memories = _recalled(view, [hit.memory for hit in result.hits])
        found = [Hit(view, hit, memory=memory) for hit, memory in zip(result.hits, memories, strict=True)]
        return Recall(view, result, hits=found)

    @resolves("The perceptual memories whose feature vectors, of the same size, are nearest.")
    async def recall_by_features(self, view: View, request: service.FeatureRequest) -> list[FeatureHit]:
        caller, found = await view.services[Recalls].recall_by_features(view.caller, request)
        memories = _recalled(view.narrowed(caller), [memory for memory, _ in found])
        return [FeatureHit(memory=memory, score=score) for memory, (_, score) in zip(memories, found, strict=True)]
