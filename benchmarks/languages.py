"""Recall of facts that are asked for in other words, in five languages. The set is model-written and model-labelled.

It compares the default embedder with the multilingual one in memory. With --url, it asks that server instead.
"""

import csv
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from uuid import uuid4

from benchmarks.client import Agent, hit_ids
from benchmarks.datasets import Query, Turn
from benchmarks.running import arguments, operator_of, table
from benchmarks.tuning.store import Store
from crewmind.core.settings import DEFAULT_MODEL, MULTILINGUAL_MODEL
from crewmind.nlp.models.embedder import Embedder
from crewmind.nlp.models.loading import load_embedder
from crewmind.recall.ranking import rank

FACTS = Path(__file__).with_name("language_facts.tsv")
CUTS = (1, 3)

Search = Callable[[str], list[str]]
"""From a question to the ids of the best facts, best first."""


def languages() -> dict[str, tuple[list[Turn], list[Query]]]:
    """A fact without a question is a distractor."""
    found: dict[str, tuple[list[Turn], list[Query]]] = defaultdict(lambda: ([], []))
    with FACTS.open(encoding="utf-8", newline="") as file:
        for number, row in enumerate(csv.DictReader(file, delimiter="\t")):
            facts, queries = found[row["language"]]
            facts.append(Turn(str(number), row["fact"]))
            if row["question"]:
                queries.append(Query(row["question"], frozenset([str(number)])))
    return found


def in_memory(embedder: Embedder, facts: list[Turn]) -> Search:
    store = Store(facts, embedder)

    def search(text: str) -> list[str]:
        pool = store.pool(text)
        return [hit.id for hit in rank(pool.question, pool.candidates, pool.statistics, pool.links, max(CUTS))]

    return search


def on_server(operator: Agent, facts: list[Turn]) -> Search:
    agent = operator.new_crew(f"languages {uuid4().hex}")
    fact_ids, _ = agent.load(facts)
    return lambda text: [fact_ids[id] for id in hit_ids(agent.recall(text, max(CUTS)))]


def found_within_cuts(search: Search, queries: list[Query]) -> list[int]:
    hits = {query: search(query.text) for query in queries}
    return [sum(query.recall(hits[query][:cut]) == 1 for query in queries) for cut in CUTS]


def report(name: str, store: Callable[[list[Turn]], Search]) -> None:
    rows = [
        (language, len(facts), len(queries), *found_within_cuts(store(facts), queries))
        for language, (facts, queries) in languages().items()
    ]
    print(name, table(("Language", "Facts", "Questions", "First", "In the first three"), rows), sep="\n\n")


def main() -> None:
    if url := arguments(__doc__).parse_args().url:
        with operator_of(url) as operator:
            report(url, partial(on_server, operator))
    else:
        for name in (DEFAULT_MODEL, MULTILINGUAL_MODEL):
            report(name, partial(in_memory, load_embedder(name)))


if __name__ == "__main__":
    main()
