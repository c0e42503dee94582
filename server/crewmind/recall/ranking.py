"""Scores candidates as their summed evidence times their boosts, and explains each score. See docs/using/ranking.md."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from crewmind.recall.evidence import Candidate, Links, Question, Statistics
from crewmind.recall.matching import Column
from crewmind.recall.signals import EVIDENCE, SIGNALS, Readings, measure
from crewmind.recall.weights import weights

DEPTH = 50
"""Passages that each arm retrieves."""
SEEDS = 15
"""The best candidates, whose neighbours and derivations are fetched."""
ENTITY_SEEDS = 3
"""The best of those, whose entities are followed too."""

NO_LINKS = Links((), ())

_HALF_SCORE = 6.0
# A hop is reported when it gave at least this share of what the memory's own meaning and keywords did.
_NOTABLE_HOP = 0.4
_RUNNER_UP = 0.98
_UNLINKED = [signal.edge not in ("MENTIONS", "DERIVED_FROM") for signal in EVIDENCE]
_VERBATIM = [signal.name in ("phrases", "every_term", "statement") for signal in SIGNALS]
_OWN_TEXT = [signal.part in ("meaning", "keywords") for signal in SIGNALS]
_PARTS = tuple(dict.fromkeys(signal.part for signal in SIGNALS))


class Explanation(NamedTuple):
    parts: Mapping[str, float]
    """Positive contributions that sum to the score."""
    path: tuple[tuple[str, str], ...]
    """The hop that helped most, as (edge, source memory id); empty for a memory that its own text explains."""


class Ranked(NamedTuple):
    id: str
    score: float
    """Between 0 and 1. It orders the hits of one recall; confidence says how good they are."""
    explain: Callable[[], Explanation] = partial(Explanation, {}, ())
    """Few callers ask, so nothing is worked out until one does."""

    def rescored(self, score: float, part: str) -> "Ranked":
        """With the difference as a part of its own, so that the parts still add up."""

        def explain() -> Explanation:
            parts, path = self.explain()
            return Explanation({**parts, part: parts.get(part, 0) + score - self.score}, path)

        return Ranked(self.id, score, explain)


def seeds(
    question: Question, candidates: Sequence[Candidate], statistics: Statistics, links: Links = NO_LINKS
) -> list[str]:
    """The ids to expand from, best first."""
    if not candidates:
        return []
    readings = measure(question, candidates, statistics, links)
    return [candidates[row].id for row in _best(merit(readings.values, fitted_weights()), SEEDS)]


def rank(
    question: Question, candidates: Sequence[Candidate], statistics: Statistics, links: Links | None, limit: int
) -> list[Ranked]:
    """The best candidates, best first, with ties in the order given. With no links, nothing spreads."""
    if not candidates:
        return []
    readings = measure(question, candidates, statistics, links)
    merits = merit(readings.values, fitted_weights())
    best = _best(merits, limit)
    scores = merits[best] / (merits[best] + _HALF_SCORE)
    hits, explanations = [candidates[row] for row in best], list[Explanation]()

    def explain(place: int) -> Explanation:
        if not explanations:
            amounts = _shares(readings.values[:, best]) * scores
            explanations.extend(map(Explanation, _parts(amounts, hits), _paths(amounts, candidates, readings, best)))
        return explanations[place]

    return [Ranked(hits[place].id, score, partial(explain, place)) for place, score in enumerate(scores.tolist())]


def merit(values: Column, weights: Column) -> Column:
    """What a score grows with, for each candidate of one pool."""
    # Not a matrix product: BLAS rounds equal columns differently, which would reorder ties.
    evidence, boosts = _weighted(values, weights)
    boost = np.exp(boosts.sum(axis=0))
    merits: Column = (1 + evidence.sum(axis=0)) * boost
    # A link brings in what the best match leads to, and never takes first place from it.
    unlinked = (1 + evidence[_UNLINKED].sum(axis=0)) * boost
    # Nor does any other memory take it from one that states the whole query, word for word.
    if (verbatim := values[_VERBATIM].min(axis=0) > 0.999).any():
        unlinked *= verbatim
    leaders = unlinked == unlinked.max()
    ceiling, highest = merits[leaders].max(), merits.max()
    if highest > ceiling:
        merits[~leaders] *= _RUNNER_UP * ceiling / highest
    return merits


@cache
def fitted_weights() -> Column:
    """In the order of `SIGNALS`."""
    return np.array([weights("ranking")[signal.name] for signal in SIGNALS])


def _weighted(values: Column, weights: Column) -> tuple[Column, Column]:
    """The evidence, and the exponents of the boosts."""
    weighted = values * weights[:, None]
    return weighted[: len(EVIDENCE)], weighted[len(EVIDENCE) :]


def _best(merits: Column, limit: int) -> list[int]:
    rows: list[int] = np.argsort(-merits, kind="stable")[:limit].tolist()
    return rows


def _shares(values: Column) -> Column:
    """Each signal's share of the merit. The boosts divide what they added in proportion to their exponents."""
    evidence, boosts = _weighted(values, fitted_weights())
    evidence[0] += 1  # The constant that keeps a score positive is reported with similarity.
    exponent = boosts.sum(axis=0)
    unboosted = np.exp(-exponent)
    return np.vstack(
        [evidence / evidence.sum(axis=0) * unboosted, boosts / np.maximum(exponent, 1e-12) * (1 - unboosted)]
    )


def _parts(amounts: Column, hits: Sequence[Candidate]) -> list[dict[str, float]]:
    in_session, alone = _membership(True) @ amounts, _membership(False) @ amounts
    totals = np.where([bool(hit.session) for hit in hits], in_session, alone).T.tolist()
    return [{part: amount for part, amount in zip(_PARTS, each, strict=True) if amount > 0} for each in totals]


def _paths(
    amounts: Column, candidates: Sequence[Candidate], readings: Readings, best: list[int]
) -> list[tuple[tuple[str, str], ...]]:
    paths: list[tuple[tuple[str, str], ...]] = [()] * len(best)
    hops = [(index, name, edge) for index, (name, _, edge) in enumerate(SIGNALS) if edge and name in readings.sources]
    if not hops:
        return paths
    given = amounts[[index for index, _, _ in hops]]
    sources = np.array([readings.sources[name] for _, name, _ in hops])[:, best]
    # One source may help through several signals. The first of them names the edge, so NEXT goes before IN_SESSION.
    by_source = ((sources[:, None] == sources) * given).sum(axis=1)
    strongest = ((by_source == by_source.max(axis=0)) & (given > 0)).argmax(axis=0)
    for hit in np.flatnonzero(by_source.max(axis=0) >= _NOTABLE_HOP * amounts[_OWN_TEXT].sum(axis=0)):
        paths[hit] = ((hops[strongest[hit]][2], candidates[sources[strongest[hit], hit]].id),)
    return paths


@cache
def _membership(in_session: bool) -> Column:
    """Parts by signals. The session of a memory that has none is the memory itself."""
    renamed = {} if in_session else {"session_similarity": "meaning", "session_terms": "keywords"}
    return np.array([[renamed.get(each.name, each.part) == part for each in SIGNALS] for part in _PARTS], dtype=float)
