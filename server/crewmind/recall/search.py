"""One pass of recall: a pool of candidates is ranked, and the best are fetched and put in order."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property, partial
from itertools import chain, islice

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core.services import service
from crewmind.core.telemetry import Telemetry
from crewmind.core.traffic import Traffic
from crewmind.nlp.analyser import Analyser
from crewmind.reading.comparison import Comparer
from crewmind.recall import evidence, ranking
from crewmind.recall.asking import OwnRun
from crewmind.recall.entity_search import EntitySearch, LazyEntitySearch
from crewmind.recall.evidence import Question, Statistics
from crewmind.recall.hits import Hit, HitReader
from crewmind.recall.ordering import in_current_order
from crewmind.recall.pool import Pool, Probe
from crewmind.recall.ranking import Ranked
from crewmind.recall.repeats import folded
from crewmind.recall.resident.cache import Residents
from crewmind.recall.retriever import GraphRetriever, Retriever
from crewmind.store.passage_cache import PassageCache
from crewmind.store.runs import disguised
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.scope import Selection
from crewmind_graph.search import Query

DEEPEST = 50_000
SUSPECT_SHARE = 0.8
"""Of its score that a suspect keeps: it falls below a sound memory that says as much, and no further."""
SUMMARY_MARGIN = 0.99
FEWEST_READ = 8
"""Even for one hit, since what outdates it may rank below it."""
KEPT_WHOLE = 2_000
"""A scope of so many passages is worth reading into its crew's cache before they are hits."""
MOST_REPEATS = 200
SMALL_SCOPE, MOST_OWN_WRITES = 200, 3
BACKLOG_AFTER = timedelta(minutes=1)
"""The worker takes the newest first, so what has waited so long came with a flood."""
CAUGHT_UP = 5
"""So many of the best hits are checked for updates now, if the worker has not yet."""


@dataclass(frozen=True)
class Search:
    """Ready to be run at any depth."""

    searcher: "Searcher"
    probe: Probe
    selection: Selection
    own_run: OwnRun
    expand: bool = True
    applies_updates: bool = True
    """Otherwise its hits come unmarked, and with some to spare, for the caller to order among others."""

    @property
    def question(self) -> Question:
        return self.probe.question

    @cached_property
    def term_shares(self) -> dict[str, float]:
        total = sum(self.probe.term_weights.values())
        return {term: weight / total for term, weight in self.probe.term_weights.items()}

    def only(self, kinds: Sequence[str]) -> "Search":
        wanted = self.selection.filter.kinds
        filter = replace(self.selection.filter, kinds=[kind for kind in kinds if wanted is None or kind in wanted])
        return replace(self, selection=replace(self.selection, filter=filter))

    async def run(self, limit: int, depth: int = ranking.DEPTH) -> tuple[Pool, list[Hit]]:
        """Goes deeper until the limit is filled: passages, repeats and history can all crowd the index's top k."""
        depth = max(depth, limit)
        while True:
            pool = await self.probe.gather(self.selection, depth, self.expand)
            hits = await self.choose(pool, limit)
            if len(hits) >= limit or pool.exhausted or depth >= DEEPEST:
                return pool, hits
            depth *= 4

    async def choose(self, pool: Pool, limit: int) -> list[Hit]:
        with self.searcher.telemetry.stage("rank"):
            ranked = self._rank(pool)
        with self.searcher.telemetry.stage("fetch"):
            hits = await self._fetch(pool, ranked, max(limit, FEWEST_READ))
        return (await self.apply_updates(hits))[:limit] if self.applies_updates else hits

    async def apply_updates(self, hits: Sequence[Hit]) -> list[Hit]:
        reader = self.searcher.hit_reader
        if await self.searcher.comparer.catch_up(self._to_check(hits)):
            hits = await reader.relinked(self.selection, hits)
        linked = [replace(hit, weights=self.term_shares) for hit in await reader.linked(self.selection, hits)]
        with self.searcher.telemetry.stage("order"):
            return in_current_order(self.question, hits, linked, self.selection.as_of or self.selection.scope.now)

    def _to_check(self, hits: Sequence[Hit]) -> list[Memory]:
        """In a large scope, a backlog is the worker's: many unchecked hits, or one that has long been waiting."""
        best = [hit.said.latest for hit in hits[:CAUGHT_UP]]
        if self.probe.statistics.size <= SMALL_SCOPE:
            return best
        if sum(bool(hit.memory.unchecked_since) for hit in hits) > min(MOST_OWN_WRITES, len(hits) / 2):
            return []
        lately = self.selection.scope.now - BACKLOG_AFTER
        return [each for each in best if each.unchecked_since and each.unchecked_since > lately]

    def _rank(self, pool: Pool) -> list[Ranked]:
        """A summary ranks below every turn of its session that was found, so it never takes a source's place."""
        question, statistics, candidates = self.question, self.probe.statistics, list(pool.candidates.values())
        ranked = ranking.rank(question, candidates, statistics, pool.links, len(candidates))
        if not pool.summaries:
            return ranked
        lowest = {pool.candidates[each.id].session: each.score for each in ranked}
        among_all = [*candidates, *pool.summaries.values()]
        for summary in ranking.rank(question, among_all, statistics, None, len(among_all)):
            if summary.id in pool.summaries:
                ceiling = SUMMARY_MARGIN * lowest.get(pool.summaries[summary.id].session, summary.score)
                ranked.append(summary.rescored(min(summary.score, ceiling), "summary"))
        return sorted(ranked, key=lambda each: -each.score)

    async def _fetch(self, pool: Pool, ranked: Sequence[Ranked], limit: int) -> list[Hit]:
        """The best so many that say different things."""
        ranked, wanted = _with_twins(pool, ranked, limit)
        ids, is_small = [each.id for each in ranked], self.probe.statistics.size <= KEPT_WHOLE
        while True:
            found = await self.searcher.hit_reader.read(self.selection, ids, wanted, reads_ahead=is_small)
            scored = [
                Hit(memory, text, trust, links, ranked[at], pool[ids[at]], self.term_shares)
                for at, memory, text, trust, links in found
            ]
            hits = folded(sorted(map(_discounted, self.own_run.news(scored, pool)), key=lambda hit: -hit.ranked.score))
            if wanted >= len(ranked) or sum(not hit.memory.suspect for hit in hits) >= limit:
                return hits
            wanted *= 2


def _discounted(hit: Hit) -> Hit:
    return hit.rescored(SUSPECT_SHARE * hit.ranked.score, "suspect") if hit.memory.suspect else hit


def _with_twins(pool: Pool, ranked: Sequence[Ranked], wanted: int) -> tuple[list[Ranked], int]:
    """Candidates with the same terms side by side, and how many must be read for so many different ones."""
    twins: dict[str, list[Ranked]] = {}
    for each in ranked:
        if len(group := twins.setdefault(pool[each.id].terms or each.id, [])) < MOST_REPEATS:
            group.append(each)
    return list(chain.from_iterable(twins.values())), sum(map(len, islice(twins.values(), wanted)))


@service
class Searcher:
    database: Database
    keyring: Keyring
    telemetry: Telemetry
    traffic: Traffic
    analyser: Analyser
    passage_cache: PassageCache
    comparer: Comparer
    entity_search: EntitySearch
    hit_reader: HitReader
    residents: Residents

    async def prepare(
        self,
        selection: Selection,
        caller: Caller | None,
        text: str,
        expand: bool = True,
        exact: bool = False,
    ) -> Search:
        now = selection.as_of or selection.scope.now
        resident = await self.residents.retriever(caller.crew, caller.position, selection) if caller else None
        retriever = resident or GraphRetriever(self.database, self.passage_cache, exact)
        self.telemetry.searches.labels("resident" if resident else "neo4j").inc()
        if len(text) < 500:
            question = evidence.read_question(text, now)
        else:
            question = await asyncio.to_thread(evidence.read_question, text, now)
        look = partial(self.entity_search.find, selection, text) if expand and caller else None
        counting = self._count(retriever, selection, question)
        if question.names:  # What to embed depends on how common they are.
            statistics = await counting
            entity_search = LazyEntitySearch(
                look, question.names if evidence.are_all_over(question.names, statistics) else ()
            )
            vector = await self._embed(evidence.focus(question, statistics))
        else:
            entity_search = LazyEntitySearch(look)
            statistics, vector = await asyncio.gather(counting, self._embed(text))
        calibrate = self.analyser.embedder.calibrate
        probe = Probe(retriever, question, statistics, vector, calibrate, self.telemetry.stage, entity_search)
        own_run = OwnRun(disguised(self.keyring, caller.run if caller else None))
        return Search(self, probe, selection, own_run, expand)

    async def _count(self, retriever: Retriever, selection: Selection, question: Question) -> Statistics:
        with self.telemetry.stage("count"):
            return await retriever.statistics(selection, question.terms)

    async def _embed(self, text: str) -> Query:
        with self.telemetry.stage("embed"):
            if self.traffic.is_one_request and len(text) <= self.analyser.embedder.at_once:
                vectors = self.analyser.embedder.encode([text], query=True)
            else:
                vectors = await self.analyser.for_query(lambda embedder: embedder.encode([text], query=True))
        vector: Query = vectors[0]
        return vector
