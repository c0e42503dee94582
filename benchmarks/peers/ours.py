"""Crewmind on default settings: keys, audit, receipts, confidence and background workers are all on."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.client import Agent, hit_ids, memory_input
from benchmarks.datasets import Corpus, Turn
from benchmarks.peers.trial import Figures, measure
from benchmarks.recall import Loaded
from benchmarks.running import serving


class Crewmind:
    def __init__(self, operator: Agent) -> None:
        self._operator = operator
        self._loaded: dict[str, Loaded] = {}

    def load(self, corpus: Corpus) -> None:
        self._loaded[corpus.name] = Loaded.of(self._operator, corpus)

    def recall(self, corpus: Corpus, text: str) -> list[str]:
        own = self._loaded[corpus.name]
        return [own.turn_ids.get(id, "") for id in hit_ids(own.agent.recall(text))]

    def write(self, corpus: Corpus, turn: Turn) -> None:
        self._loaded[corpus.name].agent.remember([memory_input(turn)])


def run(corpora: Sequence[Corpus]) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        with serving(Path(folder)) as started:
            figures = measure(Crewmind(started.operator), corpora)
        with serving(Path(folder)) as again:
            return replace(figures, start=again.seconds)
