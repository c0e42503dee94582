"""Answers from shards what the queries of crewmind_graph/search.py answer from Neo4j."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from crewmind.recall.evidence import FEW_MENTIONS, MAX_FREQUENCY, MAX_MENTIONS, MAX_SIZE, Links, Mention, Statistics
from crewmind.recall.resident.shard import Mask, Member, Rows, Shard
from crewmind.recall.retriever import Match, Wanted
from crewmind_graph.scope import Selection
from crewmind_graph.search import DERIVATIONS_PER_SEED, Hop, Query
from crewmind_graph.told_dates import date_facets

_Scored = tuple[Rows, NDArray[np.float32]]
_Passage = tuple[Shard, int]


@dataclass(frozen=True)
class ResidentRetriever:
    """No method awaits anything, so a shard never changes under one."""

    shards: Sequence[Shard]

    async def statistics(self, selection: Selection, terms: Sequence[str]) -> Statistics:
        masks = {shard: shard.counted(selection) for shard in self._searched(selection)}
        frequencies = {
            term: min(MAX_FREQUENCY, sum(_count(mask[shard.holding(term)]) for shard, mask in masks.items()))
            for term in terms
        }
        return Statistics(min(MAX_SIZE, sum(map(_count, masks.values()))), frequencies)

    async def candidates(self, selection: Selection, wanted: Wanted, depth: int) -> tuple[list[Match], bool]:
        view, fortnights = self._view(selection), dict.fromkeys(date_facets(wanted.periods), 1.0)

        def by_meaning(shard: Shard, mask: Mask) -> _Scored:
            return (rows := np.flatnonzero(mask)), shard.cosines(rows, wanted.vector)

        def by_terms(shard: Shard, mask: Mask) -> _Scored:
            weights = _weights(shard, mask, wanted.weights)
            return (rows := np.flatnonzero(weights)), weights[rows]

        def by_date(shard: Shard, mask: Mask) -> _Scored:
            return by_meaning(shard, _weights(shard, mask, fortnights) > 0)

        near = view.best(by_meaning, depth)
        found = [*near, *view.best(by_terms, depth), *(view.best(by_date, depth) if fortnights else ())]
        return _matches(list(dict.fromkeys(found)), wanted.vector), len(near) < depth

    async def expand(
        self, selection: Selection, vector: Query, hop: Hop, known: Collection[str]
    ) -> tuple[list[Match], Links]:
        view = self._view(selection)
        seeds = [seed for seed in hop.seeds if view.admits(seed)]
        adjacent = view.next_to(seeds)
        derived = [pair for seed in seeds for pair in islice(view.derivations(seed), DERIVATIONS_PER_SEED)]
        followed: list[tuple[str, str | None]] = [(entity, None) for entity in hop.entities if hop.is_first]
        for seed in filter(view.admits, hop.entity_seeds):
            followed += [(entity, seed) for entity, _ in view.member(seed).entities if entity not in hop.entities]
        mentions = [each for entity, seed in followed for each in view.mentions(entity, seed, known)]
        found = chain(adjacent, view.next_to(adjacent), *derived, (each.memory for each in mentions))
        firsts = [view.first_passage(id) for id in dict.fromkeys(found) if id not in known]
        return _matches(firsts, vector), Links(list(dict.fromkeys(derived)), mentions)

    async def adjacent(self, selection: Selection, ids: Sequence[str]) -> Mapping[str, Sequence[str]]:
        view = self._view(selection)
        return {id: view.next_to([id]) for id in ids if view.admits(id)}

    async def matches(self, keys: Sequence[str], vector: Query) -> list[Match]:
        held = {id: (shard, shard.members[id].rows[0]) for id in keys for shard in self.shards if id in shard.members}
        return _matches(list(held.values()), vector)

    def _searched(self, selection: Selection) -> list[Shard]:
        return [] if selection.is_empty else [shard for shard in self.shards if shard.members]

    def _view(self, selection: Selection) -> "_View":
        masks = {shard: shard.recallable(selection) for shard in self._searched(selection)}
        return _View(masks, spans_subjects=selection.scope.subject is None)


@dataclass(frozen=True)
class _View:
    """The shards as one selection sees them at one moment."""

    masks: Mapping[Shard, Mask]
    spans_subjects: bool

    def best(self, score: Callable[[Shard, Mask], _Scored], depth: int) -> list[_Passage]:
        """Of equals the older comes first, as it mostly does in Lucene."""
        found: list[tuple[float, int, int, Shard]] = []
        for shard, mask in self.masks.items():
            rows, scores = score(shard, mask)
            if len(rows) > depth:
                least = np.partition(scores, -depth)[-depth]
                kept = np.concatenate((np.flatnonzero(scores > least), np.flatnonzero(scores == least)))[:depth]
                rows, scores = rows[kept], scores[kept]
            found += zip((-scores).tolist(), shard.ages(rows).tolist(), rows.tolist(), [shard] * len(rows), strict=True)
        found.sort(key=lambda each: each[:3])
        return [(shard, row) for _, _, row, shard in found[:depth]]

    def first_passage(self, id: str) -> _Passage:
        return next((shard, shard.members[id].rows[0]) for shard in self.masks if id in shard.members)

    def member(self, id: str) -> Member:
        return self.first_passage(id)[0].members[id]

    def admits(self, id: str, summaries: bool = True) -> bool:
        for shard, mask in self.masks.items():
            if member := shard.members.get(id):
                return bool(mask[member.rows[0]]) and (summaries or not shard.passages[member.rows[0]].is_summary)
        return False

    def next_to(self, ids: Iterable[str]) -> list[str]:
        near = (other for id in ids for other in self.first_passage(id)[0].adjacent(id))
        return [id for id in dict.fromkeys(near) if self.admits(id)]

    def derivations(self, seed: str) -> Iterator[tuple[str, str]]:
        """As (child, parent), and the latest first, as Neo4j follows edges."""
        children = (child for shard in self.masks for child in reversed(shard.children.get(seed, {})))
        yield from ((child, seed) for child in children if self.admits(child, summaries=False))
        yield from ((seed, parent) for parent in self.member(seed).parents if self.admits(parent, summaries=False))

    def mentions(self, entity: str, seed: str | None, known: Collection[str]) -> list[Mention]:
        """If nothing is about the entity, what is about one with a middle name more or less may be."""
        members = self._mentioning([entity], seed)
        if not any(is_first for _, is_first in members):
            namesakes = {name for shard in self.masks for name in shard.namesakes(entity)}
            members += [each for each in self._mentioning(sorted(namesakes), seed) if each[1]] if namesakes else []
        return [
            Mention(entity, id, is_first, len(members), seed)
            for id, is_first in members
            if id != seed and (is_first or len(members) <= FEW_MENTIONS or (seed and id in known))
        ]

    def _mentioning(self, entities: Sequence[str], seed: str | None) -> list[tuple[str, bool]]:
        """A seed's entity joins it only to its own subject's memories, and those with none."""
        subjects = sorted({"", self.member(seed).subject}) if seed and self.spans_subjects else None
        by_subject = [shard.mentions[each] for shard in self.masks for each in entities if each in shard.mentions]
        groups = [each[subject] for each in by_subject for subject in subjects or each if subject in each]
        if sum(map(len, groups)) > MAX_MENTIONS:
            return []
        return [each for group in groups for each in group.items() if self.admits(each[0], summaries=False)]


def _count(mask: Mask) -> int:
    return int(np.count_nonzero(mask))


def _weights(shard: Shard, mask: Mask, weights: Mapping[str, float]) -> NDArray[np.float32]:
    """For each row, the weight of the terms that it holds."""
    totals = np.zeros(len(mask), np.float32)
    for term, weight in weights.items():
        totals[shard.holding(term)] += round(weight, 3)
    return totals * mask


def _matches(passages: Sequence[_Passage], vector: Query) -> list[Match]:
    rows: dict[Shard, list[int]] = {}
    for shard, row in passages:
        rows.setdefault(shard, []).append(row)
    cosines = {shard: iter(shard.cosines(np.array(own), vector).tolist()) for shard, own in rows.items()}
    return [Match(shard.passages[row], next(cosines[shard])) for shard, row in passages]
