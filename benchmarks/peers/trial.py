"""The one procedure that every system goes through."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from benchmarks.datasets import Corpus, Turn
from benchmarks.running import CLIENTS, percent, percentiles, rate, timed

WRITES = 320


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
    """Each step follows a warm-up of the same kind. No text is asked twice, so that no cache can answer."""
    system.load(scratch := replace(corpora[0], name="warm-up"))
    began = time.perf_counter()
    for corpus in corpora:
        system.load(corpus)
    bulk = sum(len(corpus.turns) for corpus in corpora) / (time.perf_counter() - began)

    questions = [(corpus, query) for corpus in corpora for query in corpus.queries]

    def asked(opening: str) -> list[tuple[Corpus, str]]:
        return [(corpus, opening + query.text) for corpus, query in questions]

    timed(lambda each: system.recall(*each), asked("Remind me: ")[:: 1 if concurrent else 20])
    recalls = None
    for opening in ("One question: ", "Tell me: ") if concurrent else ():
        recalls = rate(lambda each: system.recall(*each), asked(opening))
    shares, times = timed(lambda each: each[1].recall(system.recall(each[0], each[1].text)), questions)

    for again in range(3 if concurrent else 1):
        turns = [
            replace(turn, id=f"{again}-{turn.id}", content=f"{turn.content} ({again})")
            for turn in scratch.turns[:WRITES]
        ]
        writes = rate(lambda turn: system.write(scratch, turn), turns, CLIENTS if concurrent else 1)
    return Figures(percent(shares), *percentiles(times), recalls, writes, bulk)
