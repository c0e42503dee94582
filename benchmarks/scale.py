"""Latency, the vector index's accuracy, memory and other crews' recall, as one space grows."""

import argparse
import asyncio
import random
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.client import Agent
from benchmarks.recall import Loaded, measure
from benchmarks.running import percent, percentiles, resident_gigabytes, serving, table, timed
from benchmarks.synthetic import CATEGORIES, SUBJECTS, Filler
from crewmind.core.settings import DEFAULT_MODEL
from crewmind.nlp.models.embedder import Vectors
from crewmind.nlp.models.loading import load_embedder
from crewmind.recall.ranking import DEPTH
from crewmind_graph import search
from crewmind_graph.database import Address, Database
from crewmind_graph.local.server import address_of
from crewmind_graph.scope import Filter, Scope, Selection

QUERIES = 200
FILTERS = (
    (Filter(categories=[str(each) for each in range(CATEGORIES)]), 1),
    (Filter(categories=["0"]), CATEGORIES),
    (Filter(subject="0"), SUBJECTS),
)
"""Each with the n for which it admits every nth memory."""


async def grow(address: Address, filler: Filler, size: int, queries: Vectors) -> list[float]:
    """Returns, for each filter, the percentage of the exact top ten that the index finds."""
    await filler.fill_to(address, size)
    database, shares = Database(address), []
    for filter, nth in FILTERS:
        selection, found = Selection(Scope((filler.space,), None, datetime.now(UTC)), filter), []
        for query, cosines in zip(queries, queries @ filler.vectors[:size:nth].T, strict=True):
            near = await search.nearest(database, selection, query, DEPTH)
            found += [filler.ids[nth * row] in near for row in np.argpartition(-cosines, 10)[:10]]
        shares.append(percent(found))
    await database.close()
    return shares


def latency(agents: Sequence[Agent], texts: Sequence[str], chance: random.Random) -> tuple[float, float]:
    """Each query is a few words from the middle of a stored text. The first two thirds warm the JVM up."""
    asked = [(chance.choice(agents), " ".join(text.split()[2:11])) for text in chance.sample(texts, 3 * QUERIES)]
    return percentiles(timed(lambda each: each[0].recall(each[1]), asked)[1][-QUERIES:])


def write_latency(agent: Agent) -> float:
    memories = ([{"content": f"Caroline checked parcel {n}.", "space": "shared"}] for n in range(60))
    return percentiles(timed(agent.remember, memories)[1])[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--data", type=Path, default=datasets.DATA, help="the folder of public data sets")
    given = parser.parse_args()
    corpora, embedder = datasets.locomo(given.data), load_embedder(DEFAULT_MODEL)
    texts = [turn.content for corpus in (*corpora, datasets.multihop(given.data)) for turn in corpus.turns]
    questions = [query.text for corpus in corpora for query in corpus.queries][::15]
    long, chance = [text for text in texts if len(text.split()) > 10], random.Random(0)
    # The filler records no events, so a resident index would not follow it.
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), resident_megabytes=0) as started:
        neighbours = [Loaded.of(started.operator, corpus) for corpus in corpora]
        print(f"LoCoMo's recall@10, alone in the database: {measure(neighbours, 10)[0]:.1f}", flush=True)
        admin = started.operator.new_crew("large")
        filler = Filler(texts, embedder, max(given.sizes), admin)
        columns = (
            "Memories",
            "p50 ms",
            "p95 ms",
            "Write p50 ms",
            "Index, all",
            "Index, 50%",
            "Index, 1%",
            "GB",
            "GB with NLI",
        )
        print(table(columns, []), end="")
        for size in given.sizes:
            vectors = embedder.encode(questions[:50], query=True)
            accuracy = asyncio.run(grow(address_of(Path(folder) / "neo4j"), filler, size, vectors))
            row = (f"{size:,}", *latency([admin], long, chance), write_latency(admin), *accuracy)
            print(
                table(columns, [(*row, *(f"{each:.2f}" for each in resident_gigabytes(started.pid)))]).splitlines()[-1],
                flush=True,
            )
            if size == 100_000:
                print(f"LoCoMo's recall@10 beside them: {measure(neighbours, 10)[0]:.1f}")
                p50, p95 = latency([admin.new_agent(f"agent {n}") for n in range(1_000)], long, chance)
                print(f"With 1,000 agents taking turns: p50 {p50:.1f} ms, p95 {p95:.1f} ms", flush=True)


if __name__ == "__main__":
    main()
