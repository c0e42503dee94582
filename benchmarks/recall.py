"""Recall and latency on LoCoMo and 2Wiki, through HTTP."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from benchmarks import datasets
from benchmarks.client import Agent, hit_ids
from benchmarks.datasets import Corpus, Query
from benchmarks.running import arguments, operator_of, percent, percentiles, table, timed


@dataclass(frozen=True)
class Loaded:
    """A corpus in a crew of its own."""

    corpus: Corpus
    agent: Agent
    turn_ids: dict[str, str]
    sessions: list[str]

    @classmethod
    def of(cls, operator: Agent, corpus: Corpus) -> "Loaded":
        agent = operator.new_crew(corpus.name)
        return cls(corpus, agent, *agent.load(corpus.turns))

    def found(self, query: Query, memories: Any) -> float:
        return query.recall([self.turn_ids.get(id, "") for id in memories])


def questions(loaded: Sequence[Loaded]) -> list[tuple[Loaded, Query]]:
    return [(each, query) for each in loaded for query in each.corpus.queries]


def measure(loaded: Sequence[Loaded], limit: int, **options: object) -> tuple[float, float, float]:
    """Recall in percent, and p50 and p95 in milliseconds."""

    def ask(question: tuple[Loaded, Query]) -> float:
        own, query = question
        return own.found(query, hit_ids(own.agent.recall(query.text, limit, **options)))

    shares, times = timed(ask, questions(loaded))
    return percent(shares), *percentiles(times)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("sets", nargs="*", default=["locomo"], help="locomo (the default), multihop, or both")
    given = parser.parse_args()
    sets = {"locomo": (datasets.locomo, 10), "multihop": (lambda data: [datasets.multihop(data)], 5)}
    if unknown := set(given.sets) - sets.keys():
        parser.error(f"unknown data set: {', '.join(unknown)}")
    rows = []
    os.environ["CREWMIND_BACKGROUND_WORK"] = "false"
    with operator_of(given.url) as operator:
        for name in given.sets:
            read, limit = sets[name]
            loaded, label = [Loaded.of(operator, corpus) for corpus in read(given.data)], f"{name}, recall@{limit}"
            for each in loaded:
                each.agent.call("mutation { runWorkers(names: [READ]) { changed } }")
            rows.append((label, *measure(loaded, limit)))
            if name == "locomo":
                lists = [replace(each, corpus=_with_lists_alone(each.corpus)) for each in loaded]
                rows.append((f"{label}, category 1", *measure(lists, limit)))
    print(table(("Set", "Recall", "p50 ms", "p95 ms"), rows))


def _with_lists_alone(corpus: Corpus) -> Corpus:
    return replace(corpus, queries=[each for each in corpus.queries if each.category == 1])


if __name__ == "__main__":
    main()
