"""The tables of how well the weights rank, row by row. The first row of each is its header."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.tuning import calibration, ranker, variants
from benchmarks.tuning.chains import HOPS, chains, untitled
from benchmarks.tuning.fixtures import fixtures
from benchmarks.tuning.trials import FOLDS, Trial, recall, trials
from benchmarks.tuning.vectors import CachedEmbedder
from crewmind.nlp.models.loading import load_embedder
from crewmind.recall import ranking
from crewmind.recall.matching import Column
from crewmind.recall.signals import SIGNALS

Rows = Iterator[Sequence[object]]

_COLUMNS = ("LoCoMo @10", "LoCoMo @1", "2Wiki @5", "No titles @5", "Chains @5", "Fixtures @1")
_TWO_ARMS = ("similarity", "bm25")
_ROLE_WEIGHTS = [(own, reply) for own in (0, 0.2, 0.4, 0.6, 0.8, 1) for reply in (0, 0.5, 1, 1.5, 2)]


class Study:
    def __init__(self, data: Path, model: str) -> None:
        self._data = data
        self._embedder = CachedEmbedder(load_embedder(model))
        self._conversations, self._documents = datasets.locomo(data), datasets.multihop(data)

    @cached_property
    def _sets(self) -> list[list[Trial]]:
        return self._trials()

    @cached_property
    def _all(self) -> list[Trial]:
        """Not the chains: their questions are bags of words, and would teach it to ignore meaning."""
        conversations, documents, bare, _, small = self._sets
        return [*conversations, *documents, *bare, *small]

    @cached_property
    def _held_out(self) -> list[Column]:
        return ranker.held_out(self._all)

    @cached_property
    def _cases(self) -> list[calibration.Case]:
        return calibration.cases(self._conversations, self._documents, self._embedder)

    def ranking_weights(self) -> dict[str, float]:
        return dict(zip((signal.name for signal in SIGNALS), ranker.fit(self._all).round(3).tolist(), strict=True))

    def confidence_weights(self) -> dict[str, float]:
        return dict(zip(calibration.NAMES, calibration.fit(self._cases).round(3).tolist(), strict=True))

    def quality(self) -> Rows:
        conversations, documents, bare, chained, small = self._sets
        shipped = [ranking.fitted_weights()] * FOLDS
        yield "Set", "Queries", "Held out", "Shipped weights", "Candidates", "ms to seed and rank"
        for name, chosen in (
            ("LoCoMo, recall@10", conversations),
            *(
                (f"- {corpus.name}", [trial for trial in conversations if trial.fold == fold])
                for fold, corpus in enumerate(self._conversations)
            ),
            ("2Wiki, recall@5", documents),
            ("2Wiki without titles, recall@5", bare),
            ("Chains, recall@5", chained),
            *((f"- of {n}", [each for each in chained if each.query.category == n]) for n in sorted(set(HOPS))),
            ("Fixtures, recall@1", small),
        ):
            size = round(np.mean([len(trial.pool.candidates) for trial in chosen]))
            yield (
                name,
                len(chosen),
                recall(chosen, self._held_out),
                recall(chosen, shipped),
                size,
                _milliseconds(chosen),
            )

    def ablation(self) -> Rows:
        yield "Ranker", *_COLUMNS
        yield "Everything", *_figures(self._sets, self._held_out)
        for part in dict.fromkeys(signal.part for signal in SIGNALS if signal.part != "derivation"):
            without = [signal.name for signal in SIGNALS if signal.part == part]
            yield f"Without `{part}`", *_figures(self._sets, ranker.held_out(self._all, without))
        yield "Query embedded as written", *_figures(self._trials(focused=False), self._held_out)
        unexpanded = self._trials(expand=False)
        yield "`expand: false`", *_figures(unexpanded, self._held_out)
        yield "Similarity and BM25 alone", *_figures(unexpanded, _only(_TWO_ARMS))
        yield "BM25 alone", *_figures(unexpanded, _only(["bm25"]))
        yield "Similarity alone", *_figures(unexpanded, _only(["similarity"]))

    def signals(self) -> Rows:
        yield "Without", *_COLUMNS
        for signal in SIGNALS:
            yield f"`{signal.name}`", *_figures(self._sets, ranker.held_out(self._all, [signal.name]))

    def transfer(self) -> Rows:
        yield "Shape", "@1", "@10", "Two arms @1", "Two arms @10"
        logs = variants.half_remembered(datasets.crew_runs(self._data))
        for name, corpora, derived in (
            ("Speaker not in the text", map(variants.unlabelled, self._conversations), False),
            ("No session, speaker or time", map(variants.text_only, self._conversations), False),
            ("One sentence a message", map(variants.in_bursts, self._conversations), False),
            ("Among extracted facts, unlinked", map(variants.with_facts, self._conversations), False),
            ("Among extracted facts, with `DERIVED_FROM`", map(variants.with_facts, self._conversations), True),
            ("Agents' logs, half-remembered sentences", [logs], False),
        ):
            run = trials(list(corpora), self._embedder, 10, derived=derived)
            yield (
                name,
                *(recall(run, weights, cut) for weights in (self._held_out, _only(_TWO_ARMS)) for cut in (1, 10)),
            )

    def roles(self) -> Rows:
        """The two weights that only BEAM shows, chosen from a grid with each chat left out in turn."""
        chats = [
            [each for each in trials([chat], self._embedder, 10) if each.query.category not in datasets.NOT_FACTS]
            for chat in datasets.beam(self._data)
        ]
        shipped, names = ranking.fitted_weights(), [signal.name for signal in SIGNALS]
        grid = np.tile(shipped, (len(_ROLE_WEIGHTS), 1))
        grid[:, [names.index("own_words"), names.index("long_reply")]] = _ROLE_WEIGHTS
        found = np.array([[sum(trial.recall(weights) for trial in chat) for chat in chats] for weights in grid])
        chosen = (found.sum(axis=1, keepdims=True) - found).argmax(axis=0)
        every = [trial for chat in chats for trial in chat]
        held_out = 100 * float(found[chosen, range(len(chats))].sum()) / len(every)
        yield "Set", "Queries", "Without them", "Held out", "Shipped weights"
        yield (
            "BEAM, recall@10",
            len(every),
            recall(every, [grid[0]] * FOLDS),
            held_out,
            recall(every, [shipped] * FOLDS),
        )

    def confidence(self) -> Rows:
        yield "Store", "Own", "Other", "Mean, own", "Mean, other", "AUROC", "Error, own", "Error, all"
        predicted = calibration.held_out(self._cases)
        kinds, _, owned, found, _ = zip(*self._cases, strict=True)
        happened = np.array(found, dtype=float)
        for kind in dict.fromkeys(kinds):
            every = np.array(kinds) == kind
            own, other = every & np.array(owned), every & ~np.array(owned)
            figures = (
                predicted[own].mean(),
                predicted[other].mean(),
                calibration.auroc(predicted[own], predicted[other]),
                *(calibration.calibration_error(predicted[rows], happened[rows]) for rows in (own, every)),
            )
            yield kind.capitalize(), own.sum(), other.sum(), *(f"{figure:.3f}" for figure in figures)

    def embedders(self, names: Sequence[str]) -> Rows:
        yield "Embedder", "LoCoMo @10", "Similarity alone", "ms a query", "Turns a second"
        sample = self._conversations[0]
        for name in names:
            embedder = load_embedder(name)
            run = trials(self._conversations, CachedEmbedder(embedder), 10)
            started = time.process_time()
            for query in sample.queries:
                embedder.encode([query.text], query=True)
            asked = time.process_time()
            embedder.encode([turn.content for turn in sample.turns], query=False)
            speed = round(len(sample.turns) / (time.process_time() - asked))
            latency = 1000 * (asked - started) / len(sample.queries)
            yield name, recall(run, self._held_out), recall(run, _only(["similarity"])), latency, speed

    def _trials(self, expand: bool = True, focused: bool = True) -> list[list[Trial]]:
        documents = (self._documents, untitled(self._documents), chains(self._documents))
        return [
            trials(self._conversations, self._embedder, 10, expand, focused),
            *(trials([corpus], self._embedder, 5, expand, focused) for corpus in documents),
            trials(fixtures(), self._embedder, 1, expand, focused),
        ]


def _figures(sets: Sequence[Sequence[Trial]], weights: Sequence[Column]) -> list[float]:
    conversations, *others = sets
    return [*(recall(conversations, weights, cut) for cut in (10, 1)), *(recall(each, weights) for each in others)]


def _only(names: Sequence[str]) -> list[Column]:
    return [np.array([float(signal.name in names) for signal in SIGNALS])] * FOLDS


def _milliseconds(run: Sequence[Trial]) -> float:
    """Seeding is timed on the expanded pool, which overstates it a little."""
    started = time.process_time()
    for trial in run:
        pool = trial.pool
        ranking.seeds(pool.question, pool.candidates, pool.statistics)
        ranking.rank(pool.question, pool.candidates, pool.statistics, pool.links, 10)
    return 1000 * (time.process_time() - started) / len(run)
