"""Runs queries as far as the ranker, and scores any weights on the result."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmarks.datasets import Corpus, Query
from benchmarks.tuning.store import Pool, Store
from benchmarks.tuning.variants import derivations
from crewmind.nlp.models.embedder import Embedder
from crewmind.recall.matching import Column
from crewmind.recall.ranking import merit
from crewmind.recall.signals import measure

FOLDS = 5


@dataclass(frozen=True)
class Trial:
    query: Query
    pool: Pool
    fold: int
    cut: int
    """How many hits count."""

    @cached_property
    def values(self) -> Column:
        return measure(self.pool.question, self.pool.candidates, self.pool.statistics, self.pool.links).values

    def recall(self, weights: Column, cut: int | None = None) -> float:
        best = np.argsort(-merit(self.values, weights), kind="stable")[: cut or self.cut]
        # A message that `in_bursts` cut from a turn stands for that turn.
        return self.query.recall([self.pool.candidates[row].id.partition("#")[0] for row in best])


def trials(
    corpora: Sequence[Corpus],
    embedder: Embedder,
    cut: int,
    expand: bool = True,
    focused: bool = True,
    derived: bool = False,
) -> list[Trial]:
    """A corpus is never split between folds, unless it is the only one."""
    found = []
    for number, corpus in enumerate(corpora):
        store = Store(corpus.turns, embedder, derivations(corpus) if derived else ())
        for index, query in enumerate(corpus.queries):
            fold = (number if len(corpora) > 1 else index) % FOLDS
            found.append(Trial(query, store.pool(query.text, expand, focused), fold, cut))
    return found


def recall(trials: Sequence[Trial], weights: Sequence[Column], cut: int | None = None) -> float:
    """In percent, with each fold's own weights."""
    return 100 * float(np.mean([trial.recall(weights[trial.fold], cut) for trial in trials]))
