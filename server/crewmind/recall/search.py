"""One pass of recall: candidates from both indexes, expansion through the graph, and ranking."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from crewmind.kit.services import service
from crewmind.memories.reading import MemoryReader
from crewmind.nlp.analyser import Analyser
from crewmind.recall import evidence, ranking
from crewmind.recall.evidence import Candidate, Links, Mention, Question, Statistics
from crewmind.recall.ranking import Ranked
from crewmind.runtime.telemetry import Telemetry
from crewmind.store.passage_cache import PassageCache
from crewmind_graph import search
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory, Origin
from crewmind_graph.scope import Selection
from crewmind_graph.search import Query
from crewmind_graph.speakers import role_of

DEEPEST = 50_000
SUSPECT_SHARE = 0.8
"""Of its score that a suspect keeps: it falls below a sound memory that says as much, and no further."""
SUMMARY_MARGIN = 0.99


class Hit(NamedTuple):
    memory: Memory
    ranked: Ranked
    candidate: Candidate
    trust: float
    conflicted: bool


@dataclass(frozen=True)
class Search:
    """A query that has been read, counted and embedded, ready to be run at any depth."""

    searcher: "Searcher"
    selection: Selection
    question: Question
    statistics: Statistics
    vector: Query
    expand: bool = True
    exact: bool = False

    def only(self, kinds: Sequence[str]) -> "Search":
        wanted = self.selection.filter.kinds
        filter = replace(self.selection.filter, kinds=[kind for kind in kinds if wanted is None or kind in wanted])
        return replace(self, selection=replace(self.selection, filter=filter))

    async def run(self, limit: int, depth: int = ranking.DEPTH) -> tuple["Pool", list[Hit]]:
        """Goes deeper until the limit is filled: passages, copies and history can all crowd the index's top k."""
        depth = max(depth, limit)
        while True:
            pool = await self._gather(depth)
            hits = await self.choose(pool, limit)
            if len(hits) >= limit or pool.exhausted or depth >= DEEPEST:
                return pool, hits
            depth *= 4

    async def choose(self, pool: "Pool", limit: int) -> list[Hit]:
        hits: list[Hit] = []
        for asked in (2 * limit + len(pool.summaries), len(pool.candidates)):
            with self.searcher.telemetry.stage("rank"):
                ranked = self._rank(pool, asked)
            with self.searcher.telemetry.stage("fetch"):
                hits = await self._fetch(pool, ranked, limit)
            if len(hits) >= limit or asked >= len(pool.candidates):
                break
        return hits

    async def _gather(self, depth: int) -> "Pool":
        database, statistics, stage = self.searcher.database, self.statistics, self.searcher.telemetry.stage
        weights = {
            term: evidence.term_weight(frequency, statistics.size)
            for term, frequency in statistics.frequencies.items()
            if frequency
        }
        with stage("candidates"):
            found = await search.candidates(
                database, self.selection, self.vector, weights, self.question.periods, depth, self.exact
            )
        pool = Pool(found.exhausted)
        await self._add(pool, found.found)
        if self.expand and pool.candidates:
            with stage("seeds"):
                seeds = ranking.seeds(self.question, list(pool.candidates.values()), statistics)
            with stage("expand"):
                expansion = await search.expand(
                    database,
                    self.selection,
                    seeds=seeds,
                    entity_seeds=ranking.ENTITY_SEEDS,
                    entities=self.question.entities,
                    max_mentions=evidence.MAX_MENTIONS,
                    few_mentions=evidence.FEW_MENTIONS,
                )
            await self._add(pool, [id for id in expansion.found if id not in pool.candidates])
            pool.links = Links(expansion.derivations, list(map(Mention._make, expansion.mentions)))
        return pool

    async def _add(self, pool: "Pool", keys: Sequence[str]) -> None:
        if not (passages := await self.searcher.passage_cache.read(self.searcher.database, keys)):
            return
        # Not a matrix product: BLAS rounds equal rows differently, which would reorder ties.
        cosines = np.einsum("ij,j->i", np.array([passage.vector for passage in passages]), self.vector).tolist()
        calibrate = self.searcher.analyser.embedder.calibrate
        for passage, cosine in zip(passages, cosines, strict=True):
            id, _, terms, length, traits, speaker, session, position, occurred_at, origin, role, tells_of = passage
            into, similarity = pool.summaries if origin == Origin.SUMMARY else pool.candidates, calibrate(cosine)
            if known := into.get(id):
                similarity, terms = max(similarity, known.similarity), f"{known.terms} {terms}"
            place = (session or None, position, occurred_at)
            into[id] = Candidate(
                id, similarity, terms, length, traits, speaker, *place, role_of(role, speaker), tells_of or ()
            )

    def _rank(self, pool: "Pool", limit: int) -> list[Ranked]:
        """A summary ranks below every turn of its session that was found, so it never takes a source's place."""
        question, statistics, candidates = self.question, self.statistics, list(pool.candidates.values())
        if not pool.summaries:
            return ranking.rank(question, candidates, statistics, pool.links, limit)
        ranked = ranking.rank(question, candidates, statistics, pool.links, len(candidates))
        lowest = {pool.candidates[each.id].session: each.score for each in ranked}
        among_all = [*candidates, *pool.summaries.values()]
        for summary in ranking.rank(question, among_all, statistics, None, len(among_all)):
            if summary.id in pool.summaries:
                ceiling = SUMMARY_MARGIN * lowest.get(pool.summaries[summary.id].session, summary.score)
                ranked.append(rescored(summary, min(summary.score, ceiling), "summary"))
        return sorted(ranked, key=lambda each: -each.score)[:limit]

    async def _fetch(self, pool: "Pool", ranked: Sequence[Ranked], limit: int) -> list[Hit]:
        if not ranked:
            return []
        ids, wanted = [each.id for each in ranked], limit
        while True:
            found = await search.hits(self.searcher.database, self.selection, ids, wanted)
            kept = await self.searcher.memory_reader.distinct([each.memory for each in found])
            hits = [
                Hit(
                    memory, ranked[rank], pool.candidates.get(ids[rank]) or pool.summaries[ids[rank]], trust, conflicted
                )
                for rank, memory, trust, conflicted in found
                if memory.id in kept
            ]
            if len(found) < wanted or sum(not hit.memory.suspect for hit in hits) >= limit:
                return sorted(map(_discounted, hits), key=lambda hit: -hit.ranked.score)[:limit]
            wanted *= 2


@dataclass
class Pool:
    exhausted: bool
    """A deeper search would find nothing more."""
    candidates: dict[str, Candidate] = field(default_factory=dict)
    summaries: dict[str, Candidate] = field(default_factory=dict)
    links: Links | None = None


def _discounted(hit: Hit) -> Hit:
    if not hit.memory.suspect:
        return hit
    return hit._replace(ranked=rescored(hit.ranked, SUSPECT_SHARE * hit.ranked.score, "suspect"))


def rescored(ranked: Ranked, score: float, part: str) -> Ranked:
    """With the difference as a part of its own, so that the parts still add up."""
    return Ranked(ranked.id, score, {**ranked.parts, part: score - ranked.score}, ranked.path)


@service
class Searcher:
    database: Database
    telemetry: Telemetry
    analyser: Analyser
    passage_cache: PassageCache
    memory_reader: MemoryReader

    async def prepare(self, selection: Selection, text: str, expand: bool, exact: bool) -> Search:
        now = selection.as_of or selection.scope.now
        if len(text) < 500:
            question = evidence.read_question(text, now)
        else:
            question = await asyncio.to_thread(evidence.read_question, text, now)
        if question.names:  # What to embed depends on how common they are.
            statistics = await self._count(selection, question)
            vector = await self._embed(evidence.focus(question, statistics))
        else:
            statistics, vector = await asyncio.gather(self._count(selection, question), self._embed(text))
        return Search(self, selection, question, statistics, vector, expand, exact)

    async def _count(self, selection: Selection, question: Question) -> Statistics:
        with self.telemetry.stage("count"):
            size, frequencies = await search.statistics(
                self.database, selection, question.terms, evidence.MAX_SIZE, evidence.MAX_FREQUENCY
            )
        return Statistics(size, dict(zip(question.terms, frequencies, strict=True)))

    async def _embed(self, text: str) -> Query:
        with self.telemetry.stage("embed"):
            vectors = await self.analyser.for_query(lambda embedder: embedder.encode([text], query=True))
        vector: Query = vectors[0]
        return vector
