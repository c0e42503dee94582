"""The one procedure that every system goes through."""

import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from benchmarks.datasets import Corpus, Query, Turn
from benchmarks.running import CLIENTS, percent, percentiles, rate, timed

WRITES = 320
WARMING_RECALLS, REMARK_WORDS = 500, 10


class System(Protocol):
    def load(self, corpus: Corpus) -> None:
        """Stores every turn, in a scope of the corpus's own, in batches where it has them."""

    def recall(self, corpus: Corpus, text: str) -> Sequence[str]:
        """The ids of the best ten turns."""

    def write(self, corpus: Corpus, turn: Turn) -> None: ...


@dataclass(frozen=True)
class Figures:
    recall: float
    p50: float
    p95: float
    recalls: float | None
    writes: float
    bulk: float
    start: float | None = None


def measure(system: System, corpora: Sequence[Corpus], concurrent: bool = True) -> Figures:
    """Each step follows a warm-up of the same kind. Each question is asked once, and no warm-up asks one."""
    system.load(scratch := replace(corpora[0], name="warm-up"))
    began = time.perf_counter()
    for corpus in corpora:
        system.load(corpus)
    bulk = sum(len(corpus.turns) for corpus in corpora) / (time.perf_counter() - began)

    questions = [(corpus, query) for corpus in corpora for query in corpus.queries]

    remarks = [(corpus, " ".join(turn.content.split()[:REMARK_WORDS])) for corpus in corpora for turn in corpus.turns]
    random.Random(0).shuffle(remarks)
    shares: list[float] = []

    def ask(question: tuple[Corpus, Query]) -> None:
        corpus, query = question
        shares.append(query.recall(system.recall(corpus, query.text)))

    timed(lambda each: system.recall(*each), remarks[: WARMING_RECALLS if concurrent else WARMING_RECALLS // 20])
    recalls = None
    if concurrent:
        rate(lambda each: system.recall(*each), remarks[-WARMING_RECALLS:])
        recalls = rate(ask, questions[::2])
    times = timed(ask, questions[1::2] if concurrent else questions)[1]

    for again in range(3 if concurrent else 1):
        turns = [
            replace(turn, id=f"{again}-{turn.id}", content=f"{turn.content} ({again})")
            for turn in scratch.turns[:WRITES]
        ]
        writes = rate(lambda turn: system.write(scratch, turn), turns, CLIENTS if concurrent else 1)
    return Figures(percent(shares), *percentiles(times), recalls, writes, bulk)
