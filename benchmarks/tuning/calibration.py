"""Fits confidence, and measures how well it separates and how well it is calibrated."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.datasets import Corpus, Query
from benchmarks.tuning.fixtures import tiny_stores
from benchmarks.tuning.store import Store
from benchmarks.tuning.trials import FOLDS
from crewmind.nlp.models.embedder import Embedder
from crewmind.recall.confidence import JUDGED, Clues, clues
from crewmind.recall.matching import Column
from crewmind.recall.ranking import rank

NAMES = ("bias", *Clues._fields)
# The public sets ask for no identifier that is missing, so this floor is set by judgement.
FLOORS = {"identifiers": 4.0}

_SHRINKAGE = 1e-4
_BINS = 10
# Agents mostly ask about what they have stored, whereas half of the cases do not.
_OWN_WEIGHT = 3


class Case(NamedTuple):
    kind: str
    fold: int
    own: bool
    """The query was written for this store."""
    found: bool
    """Some of its evidence is among the hits."""
    clues: Clues


def cases(conversations: Sequence[Corpus], documents: Corpus, embedder: Embedder) -> list[Case]:
    """Queries put to their own store and to one that cannot answer them, at several sizes."""
    return [
        *_conversations(conversations, embedder),
        *_excerpts(conversations, embedder),
        *_documents(documents, embedder),
        *_notes(embedder),
    ]


def fit(cases: Sequence[Case]) -> Column:
    """Logistic regression in which no clue may count against its meaning."""
    values, found = _values(cases), np.array([case.found for case in cases])
    shares = np.array([_OWN_WEIGHT if case.own else 1.0 for case in cases])
    shares /= shares.sum()

    def loss(weights: Column) -> tuple[float, Column]:
        logits, shrunk = values @ weights, np.append(0, weights[1:])
        entropy = shares @ (np.logaddexp(0, logits) - found * logits)
        gradient = (shares * (expit(logits) - found)) @ values
        return float(entropy + _SHRINKAGE * shrunk @ shrunk), gradient + 2 * _SHRINKAGE * shrunk

    bounds = [(None, None), *((FLOORS.get(name, 0), None) for name in Clues._fields)]
    return np.asarray(minimize(loss, np.zeros(len(NAMES)), jac=True, method="L-BFGS-B", bounds=bounds).x)


def held_out(cases: Sequence[Case]) -> Column:
    """Each case's confidence, under weights that were fitted without its fold."""
    weights = np.array([fit([case for case in cases if case.fold != fold]) for fold in range(FOLDS)])
    return np.asarray(expit((_values(cases) * weights[[case.fold for case in cases]]).sum(axis=1)))


def auroc(higher: Column, lower: Column) -> float:
    return float((np.sign(higher[:, None] - lower).mean() + 1) / 2)


def calibration_error(predicted: Column, happened: Column) -> float:
    """The mean gap between confidence and outcome, over ten bins of equal width."""
    bins = np.minimum(predicted * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, predicted - happened)).sum() / len(predicted))


def _values(cases: Sequence[Case]) -> Column:
    return np.array([(1.0, *case.clues) for case in cases])


def _asked(kind: str, fold: int, store: Store, queries: Iterable[Query], own: bool) -> Iterator[Case]:
    for query in queries:
        pool = store.pool(query.text)
        candidates = {candidate.id: candidate for candidate in pool.candidates}
        ids = [hit.id for hit in rank(pool.question, pool.candidates, pool.statistics, pool.links, JUDGED)]
        seen = clues(pool.question, pool.statistics, [candidates[each] for each in ids])
        yield Case(kind, fold, own, own and query.recall(ids) > 0, seen)


def _conversations(corpora: Sequence[Corpus], embedder: Embedder) -> Iterator[Case]:
    for fold, corpus in enumerate(corpora):
        store = Store(corpus.turns, embedder)
        others = [query for other in corpora if other is not corpus for query in other.queries]
        yield from _asked("conversations", fold, store, corpus.queries, own=True)
        yield from _asked("conversations", fold, store, random.Random(fold).sample(others, len(corpus.queries)), False)


def _excerpts(corpora: Sequence[Corpus], embedder: Embedder) -> Iterator[Case]:
    """Three turns of a conversation, one of which is evidence or none of which is."""
    for fold, corpus in enumerate(corpora):
        chance = random.Random(fold)
        for query in corpus.queries[::4]:
            evidence = [turn for turn in corpus.turns if turn.id in query.evidence]
            rest = chance.sample([turn for turn in corpus.turns if turn.id not in query.evidence], 3)
            yield from _asked("three turns", fold, Store([evidence[0], *rest[:2]], embedder), [query], own=True)
            yield from _asked("three turns", fold, Store(rest, embedder), [query], own=False)


def _documents(corpus: Corpus, embedder: Embedder) -> Iterator[Case]:
    """The evidence for every second question is left out of the store."""
    missing = {passage for query in corpus.queries[::2] for passage in query.evidence}
    store = Store([turn for turn in corpus.turns if turn.id not in missing], embedder)
    for index, query in enumerate(corpus.queries):
        yield from _asked("documents", index % FOLDS, store, [query], own=not query.evidence <= missing)


def _notes(embedder: Embedder) -> Iterator[Case]:
    corpora = tiny_stores()
    for fold, corpus in enumerate(corpora):
        store = Store(corpus.turns, embedder)
        for other in corpora:
            yield from _asked("three notes", fold, store, other.queries, own=other is corpus)
