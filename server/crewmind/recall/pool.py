"""Gathers the candidates for one question: from each arm of a retriever, and then through the graph."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property

from crewmind.recall import ranking, topics
from crewmind.recall.entity_search import NO_ENTITIES, EntityMatches, LazyEntitySearch
from crewmind.recall.evidence import Candidate, Links, Question, Statistics, term_weight
from crewmind.recall.retriever import Match, Retriever, Wanted
from crewmind_graph.scope import Selection
from crewmind_graph.search import Hop, Query

BRIDGES_AMONG = 5


@dataclass
class Pool:
    exhausted: bool
    """A deeper search would find nothing more."""
    candidates: dict[str, Candidate] = field(default_factory=dict)
    summaries: dict[str, Candidate] = field(default_factory=dict)
    links: Links | None = None

    def __getitem__(self, id: str) -> Candidate:
        return self.candidates.get(id) or self.summaries[id]


@dataclass(frozen=True)
class Probe:
    """A question that has been read, counted and embedded."""

    retriever: Retriever
    question: Question
    statistics: Statistics
    vector: Query
    calibrate: Callable[[float], float]
    stage: Callable[[str], AbstractContextManager[object]] = nullcontext
    entity_search: LazyEntitySearch = field(default_factory=LazyEntitySearch)

    @cached_property
    def term_weights(self) -> Mapping[str, float]:
        size, frequencies = self.statistics
        return {term: term_weight(frequency, size) for term, frequency in frequencies.items() if frequency}

    async def gather(self, selection: Selection, depth: int, expand: bool) -> Pool:
        question = self.question
        wanted = Wanted(self.vector, self.term_weights, question.periods)
        with self.stage("candidates"):
            matches, exhausted = await self.retriever.candidates(selection, wanted, depth)
            self._add(pool := Pool(exhausted), matches)
        speakers = {each.speaker for each in pool.candidates.values() if each.speaker}
        entities = await self.entity_search.find(speakers) if pool.candidates else NO_ENTITIES
        if entities.mentions:
            await self._add_mentioning(selection, pool, entities)
        if expand and pool.candidates:
            with self.stage("seeds"):
                seeds = ranking.seeds(question, list(pool.candidates.values()), self.statistics)
            with self.stage("expand"):
                first = Hop(seeds, seeds[: ranking.ENTITY_SEEDS], question.entities)
                await self._expand(selection, pool, first)
                if bridges := self._bridges(pool, followed=set(first.entity_seeds)):
                    await self._expand(selection, pool, Hop((), bridges, question.entities, is_first=False))
            if entities.mentions and entities.aspect is not None:
                await self._weigh_mentioning(pool, entities, entities.aspect)
        return pool

    async def _add_mentioning(self, selection: Selection, pool: Pool, entities: EntityMatches) -> None:
        kinds = selection.filter.kinds
        led = (each.memory for each in entities.mentions if kinds is None or each.kind in kinds)
        new = [id for id in dict.fromkeys(led) if id not in pool.candidates]
        self._add(pool, await self.retriever.matches(new, self.vector))
        pool.candidates = {id: topics.in_asked_words(each, entities) for id, each in pool.candidates.items()}

    async def _weigh_mentioning(self, pool: Pool, entities: EntityMatches, aspect: Query) -> None:
        assert pool.links
        named = topics.shares_named(pool.candidates.values(), entities)
        near = {each.passage.id: self.calibrate(each.cosine) for each in await self.retriever.matches([*named], aspect)}
        entity_fits = topics.entity_fits(pool.candidates, entities, named, near)
        for id, entity_fit in entity_fits.items():
            pool.candidates[id] = pool.candidates[id]._replace(entity_fit=entity_fit)
        pool.links = pool.links._replace(hops=topics.share_for_hops(entity_fits.values()))

    async def _expand(self, selection: Selection, pool: Pool, hop: Hop) -> None:
        matches, found = await self.retriever.expand(selection, self.vector, hop, pool.candidates)
        self._add(pool, matches)
        before = pool.links or ranking.NO_LINKS
        pool.links = Links([*before.derivations, *found.derivations], [*before.mentions, *found.mentions])

    def _bridges(self, pool: Pool, followed: set[str]) -> list[str]:
        """The notes that a name has led to, and that rank high enough for their own names to be worth following."""
        assert pool.links
        notes = {id for id, candidate in pool.candidates.items() if not candidate.session}
        reached = notes.intersection(each.memory for each in pool.links.mentions if each.seed) - followed
        if not reached:
            return []
        best = ranking.seeds(self.question, list(pool.candidates.values()), self.statistics, pool.links)
        return [id for id in best[:BRIDGES_AMONG] if id in reached]

    def _add(self, pool: Pool, matches: Sequence[Match]) -> None:
        """A memory has the terms of all its passages that were found, and the similarity of the nearest."""
        for passage, cosine in sorted(matches, key=_nearest_first):
            into = pool.summaries if passage.is_summary else pool.candidates
            if known := into.get(passage.id):
                into[passage.id] = known._replace(terms=f"{known.terms} {passage.terms}")
            else:
                into[passage.id] = Candidate(passage.id, self.calibrate(cosine), *passage[2:])


def _nearest_first(match: Match) -> tuple[float, float, int, str]:
    """Ties are ranked in the pool's order, which must not depend on the retriever."""
    passage = match.passage
    return -match.cosine, passage.occurred_at, passage.position or 0, passage.id
