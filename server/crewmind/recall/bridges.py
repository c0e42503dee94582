"""Questions of several hops. A note that a name leads to counts by the terms of the query that it adds to the chain."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from crewmind.nlp.text.terms import TERM_WIDTH
from crewmind.recall.evidence import Candidate, Question
from crewmind.recall.matching import Column, Match, relative
from crewmind.recall.spreading import NOWHERE, Rows, Spread, best_offers

_LEAST_LEFT = 0.15
"""Of the query. Where a chain has covered nearly all, the little that is left says little."""
_LEAST_BEST = 0.3
_OPENING_TERMS = 5
_NAME_SEEDS = 3


class Edges(NamedTuple):
    """From a seed to a note that shares one of its entities."""

    sources: Rows
    targets: Rows
    frequencies: Rows


def over_bridges(edges: Edges, match: Match, anchors: Column) -> dict[str, Spread]:
    first = _step(edges, match, anchors, match.has_terms, np.full(len(anchors), NOWHERE))
    assert first.sources is not None
    covered = np.maximum(match.has_terms, match.has_terms[first.sources] * (first.sources != NOWHERE)[:, None])
    second = _step(edges, match, relative(first.values, _LEAST_BEST), covered, first.sources)
    return {"bridge": first, "second_bridge": second}


def _step(edges: Edges, match: Match, reach: Column, covered: Column, came_from: Rows) -> Spread:
    """`covered` is, for each row, the terms that the chain up to it holds. A step never goes straight back."""
    sources, targets, frequencies = edges
    left = (1 - covered[sources]) * match.shares
    added = (match.has_terms[targets] * left).sum(axis=1) / np.maximum(left.sum(axis=1), _LEAST_LEFT)
    rarity = (2 / np.maximum(frequencies, 2)) ** 0.25
    values = reach[sources] ** 2 * rarity * np.sqrt(added) * (came_from[sources] != targets)
    return best_offers(len(reach), zip(targets.tolist(), values.tolist(), sources.tolist(), strict=True))


def by_openings(question: Question, candidates: Sequence[Candidate], anchors: Column) -> Spread:
    """A note opens with two terms that stand together in a best match, as "Ada King Lovelace" with "Ada Lovelace"."""
    asked, seeds = set(question.terms), dict[tuple[str, str], int]()
    for seed in np.argsort(-anchors, kind="stable")[:_NAME_SEEDS].tolist():
        for pair in filter(asked.isdisjoint, pairwise(candidates[seed].terms.split())):
            seeds.setdefault(pair, seed)
    openers: dict[tuple[str, str], list[int]] = {}
    for row, candidate in enumerate(candidates):
        opening = [] if candidate.session else candidate.terms[: _OPENING_TERMS * (TERM_WIDTH + 1)].split()
        for pair in seeds.keys() & combinations(opening, 2):
            if row != seeds[pair] and _may_share_names(candidate, candidates[seeds[pair]]):
                openers.setdefault(pair, []).append(row)
    offers = ((row, anchors[seeds[pair]] / len(rows), seeds[pair]) for pair, rows in openers.items() for row in rows)
    return best_offers(len(candidates), sorted(offers))


def _may_share_names(one: Candidate, other: Candidate) -> bool:
    return one.subject == other.subject or not (one.subject and other.subject)
