"""A recall from start to end, escalating for as long as its confidence is low and the effort allows."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.core.arguments import ForSubject, HitLimit, Query
from crewmind.core.errors import Unavailable
from crewmind.core.inputs import Input, Instant
from crewmind.core.services import service
from crewmind.core.space_settings import settings_of
from crewmind.core.telemetry import Telemetry
from crewmind.memories.attachments import Features
from crewmind.memories.filters import NO_FILTER, FilterArgument, Filters
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.text.terms import terms
from crewmind.recall import ranking
from crewmind.recall.asking import answering
from crewmind.recall.confidence import Confidence, confidence
from crewmind.recall.hits import Hit
from crewmind.recall.pool import Pool
from crewmind.recall.search import Search, Searcher
from crewmind_graph import search as queries
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory, Tier

WIDER = 3
RERANKED = 30
RERANKER_SHARE = 0.3
"""Blended in, a cross-encoder helps; given the whole say, it loses what the graph knows."""
JUDGED_HITS = 3
SUSPECT_RELIABILITY = 0.5


class Effort(StrEnum):
    LOW = "LOW"
    NORMAL = "NORMAL"
    HIGH = "HIGH"


class RecallRequest(Input):
    query: Query
    limit: HitLimit = 10
    subject: ForSubject = None
    filter: FilterArgument = NO_FILTER
    expand: bool = Field(True, description="Follow the graph's edges from the best matches.")
    exact: bool = Field(False, description="Compare every vector instead of using the index.")
    as_of: Instant | None = Field(None, description="Recall as it would have been then, with today's access.")
    effort: Effort = Field(Effort.NORMAL, description="How far to go when confidence is low.")


class FeatureRequest(Input):
    features: Features = Field(description="From the model that made the stored vectors.")
    limit: HitLimit = 10
    subject: ForSubject = None
    filter: FilterArgument = NO_FILTER


class Step(NamedTuple):
    name: str
    reason: str
    confidence: float
    milliseconds: float


@dataclass(frozen=True)
class Recall:
    caller: Caller
    """As it reads from the hits onwards."""
    hits: Sequence[Hit]
    confidence: Confidence
    trace: Sequence[Step]


@service
class Recalls:
    database: Database
    telemetry: Telemetry
    cross_encoders: CrossEncoders
    filters: Filters
    searcher: Searcher

    async def recall(self, caller: Caller, request: RecallRequest) -> Recall:
        started, trace = time.perf_counter(), []
        caller, selection = await self.filters.select(
            caller.reading_for(request.subject), request.filter, request.as_of
        )
        if request.effort is Effort.LOW:
            tiers = [
                tier for tier in selection.filter.tiers or Tier if tier == Tier.HOT and selection.filter.tiers != []
            ]
            selection = replace(selection, filter=replace(selection.filter, tiers=tiers))
        search = await self.searcher.prepare(selection, caller, request.query, request.expand, request.exact)
        threshold = max((settings_of(caller.spaces[space]).escalate_below for space in selection.spaces), default=0)

        def done(name: str, reason: str, hits: Sequence[Hit]) -> Confidence:
            nonlocal started
            judged, now = judge(search, hits), time.perf_counter()
            trace.append(Step(name, reason, judged.total, 1000 * (now - started)))
            started = now
            if len(trace) > 1:
                self.telemetry.escalations.labels(name).inc()
            return judged

        pool, hits = await search.run(request.limit)
        searched = "hot memories" if request.effort is Effort.LOW else "hot memories and the archive's index"
        judged = done("search", f"Effort {request.effort} searches {searched}.", hits)
        if request.effort is not Effort.LOW and judged.total < threshold and hits:
            low = f"Confidence {judged.total:.2f} is below {threshold:.2f}."
            if not pool.exhausted:
                pool, hits = await search.run(request.limit, WIDER * max(ranking.DEPTH, request.limit))
                judged = done("widen", low, hits)
            if cold := [hit for hit in hits if hit.memory.tier is Tier.ARCHIVE]:
                await self._read_cold(pool, cold)
                hits = await search.choose(pool, request.limit)
                judged = done("cold text", f"{low} {len(cold)} of the hits are archived.", hits)
        if request.effort is Effort.HIGH and hits and judged.total < max(threshold, (1 + threshold) / 2):
            reason = (
                f"Effort HIGH reranks unless confidence is {(1 + threshold) / 2:.2f}, and it is {judged.total:.2f}."
            )
            try:
                hits = await self._rerank(search, pool, request.limit)
            except Unavailable as error:
                reason += f" The order is unchanged: {error}"
            judged = done("rerank", reason, hits)
        return Recall(caller, hits, judged, trace)

    async def recall_by_features(
        self, caller: Caller, request: FeatureRequest
    ) -> tuple[Caller, list[tuple[Memory, float]]]:
        caller, selection = await self.filters.select(caller.reading_for(request.subject), request.filter)
        return caller, await queries.by_features(self.database, selection, request.features, request.limit)

    async def _read_cold(self, pool: Pool, hits: Sequence[Hit]) -> None:
        """Lets each archived hit be scored on all of its text, not only the passages that the index returned."""
        for hit in hits:
            if hit.text and hit.candidate.id in pool.candidates:
                found = await asyncio.to_thread(terms, hit.text)
                pool.candidates[hit.candidate.id] = hit.candidate._replace(terms=" ".join(found))

    async def _rerank(self, search: Search, pool: Pool, limit: int) -> list[Hit]:
        hits = await replace(search, applies_updates=False).choose(pool, max(limit, RERANKED))
        best_passages = await asyncio.to_thread(lambda: [hit.passage for hit in hits[:RERANKED]])
        relevance = [*await self.cross_encoders.relevance(search.question.text, best_passages), *[0.0] * len(hits)]
        top = hits[0].ranked.score
        blended = [
            hit.rescored((1 - RERANKER_SHARE) * hit.ranked.score + RERANKER_SHARE * top * fit, "rerank")
            for hit, fit in zip(hits, relevance, strict=False)
        ]
        return (await search.apply_updates(sorted(blended, key=lambda hit: -hit.ranked.score)))[:limit]


def judge(search: Search, hits: Sequence[Hit]) -> Confidence:
    """Writers and conflicts count by how much of the leading hits' score they carry."""
    hits = answering(hits)
    leading = hits[:JUDGED_HITS]
    weights = [hit.ranked.score**2 + 1e-9 for hit in leading]
    total = sum(weights) or 1.0
    reliability = sum(w * _reliability(hit) for w, hit in zip(weights, leading, strict=True)) / total
    conflicted = sum(w * bool(hit.disputed_by) for w, hit in zip(weights, leading, strict=True)) / total
    judged = [(hit.ranked, hit.candidate) for hit in hits]
    reads = search.searcher.analyser.embedder.reads(search.question.text)
    return confidence(
        search.question,
        search.probe.statistics,
        judged,
        min(reliability, 1.0),
        min(conflicted, 1.0),
        reads,
        search.probe.entity_search.found,
    )


def _reliability(hit: Hit) -> float:
    return hit.trust * hit.memory.confidence * (SUSPECT_RELIABILITY if hit.memory.suspect else 1)
