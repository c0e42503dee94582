"""The managed Neo4j's settings for merging index segments and keeping logs, beside Neo4j's defaults."""

import argparse
import asyncio
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import datasets
from benchmarks.client import Agent
from benchmarks.databases import joining, own_database
from benchmarks.running import serving, table
from benchmarks.scale import latency, write_latency
from benchmarks.synthetic import Filler
from crewmind.core.settings import DEFAULT_MODEL
from crewmind.nlp.models.loading import load_embedder
from crewmind_graph.local.server import LocalNeo4j

COMPARED = (
    "internal.dbms.index.vector.standard_merge_factor",
    "internal.dbms.index.lucene.max_merge",
    "db.tx_log.rotation.size",
)
OVERRIDES = {"Crewmind's": {}, "Neo4j's": dict.fromkeys(COMPARED)}
ROUNDS = 2
CHECKPOINT_SECONDS = 70


@dataclass(frozen=True)
class Store:
    name: str
    neo4j: LocalNeo4j
    admin: Agent
    filler: Filler

    def fill_to(self, size: int) -> float:
        """Returns the seconds that it took."""
        began = time.perf_counter()
        asyncio.run(self.filler.fill_to(self.neo4j.address, size))
        return time.perf_counter() - began

    def segments(self) -> int:
        return len(list(self.neo4j.folder.glob("data/databases/neo4j/schema/index/vector*/**/*.si")))


@contextmanager
def opened(name: str, texts: Sequence[str], most: int) -> Iterator[Store]:
    with (
        tempfile.TemporaryDirectory() as folder,
        own_database(Path(folder) / "neo4j", OVERRIDES[name]) as neo4j,
        serving(Path(folder) / "home", resident_megabytes=0, background_work=False, **joining(neo4j)) as started,
    ):
        admin = started.operator.new_crew("large")
        yield Store(name, neo4j, admin, Filler(texts, load_embedder(DEFAULT_MODEL), most, admin))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 1_000_000])
    parser.add_argument("--data", type=Path, default=datasets.DATA, help="the folder of public data sets")
    given = parser.parse_args()
    corpora = (*datasets.locomo(given.data), datasets.multihop(given.data))
    texts = [turn.content for corpus in corpora for turn in corpus.turns]
    long = [text for text in texts if len(text.split()) > 10]
    columns = ("Memories", "Settings", "Filling, s", "Store, MB", "Log, MB", "Segments", "Write", "p50 ms", "p95 ms")
    print(table(columns, []), end="")
    with ExitStack() as stack:
        stores = [stack.enter_context(opened(name, texts, max(given.sizes))) for name in OVERRIDES]
        for size in given.sizes:
            with ThreadPoolExecutor() as pool:
                filling = {store.name: pool.submit(store.fill_to, size) for store in stores}
            time.sleep(CHECKPOINT_SECONDS)  # Until then, logs and merged segments stay on the disk.
            for turn in range(ROUNDS):  # The stores take turns, so that a change in the host's speed shows.
                for store in stores:
                    megabytes = [store.neo4j.stored_bytes(part) / 1e6 for part in ("databases", "transactions")]
                    times = write_latency(store.admin), *latency([store.admin], long, random.Random(turn))
                    row = (f"{size:,}", store.name, filling[store.name].result(), *megabytes, store.segments(), *times)
                    print(table(columns, [row]).splitlines()[-1], flush=True)


if __name__ == "__main__":
    main()
