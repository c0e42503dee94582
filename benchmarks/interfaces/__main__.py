import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks import interfaces
from benchmarks.client import Agent
from benchmarks.interfaces import clients, console, processes
from benchmarks.interfaces.cases import FLOOR, Case, Cases, medians
from benchmarks.interfaces.store import Store, sentences
from benchmarks.running import arguments, operator_of, table
from crewmind.core.settings import DEFAULT_MODEL
from crewmind.nlp.models.loading import load_embedder
from tests.console.chromium import chromium

Interface = Callable[[Store], AbstractContextManager[Cases]]

INTERFACES: dict[str, Interface] = {
    "graphql": clients.graphql,
    "python": clients.python,
    "typescript": clients.typescript,
    "tools": clients.tools,
    "mcp": clients.mcp,
    "commands": processes.commands,
    "hooks": processes.hooks,
}
NAMES = (*INTERFACES, "console")
WORST = 10
BETWEEN_CASES = 5
"""The most seconds to wait for the workers to check what the case before has written."""


class Row(NamedTuple):
    interface: str
    feature: str
    small: float
    large: float
    floor: float

    @property
    def gap(self) -> float:
        return self.large / self.floor


def measure(name: str, stores: Sequence[Store], embedding: float, rounds: int) -> Iterator[Row]:
    for store in stores:  # The interface before may have erased or undone, which drops a resident index.
        store.warm_up()
    with ExitStack() as stack:
        interface = INTERFACES.get(name) or partial(console.pages, stack.enter_context(chromium()))
        small, large = (stack.enter_context(interface(store)) for store in stores)
        floor = min(medians([small.pop(FLOOR), large[FLOOR]], rounds))
        for feature, case in small.items():
            for store in stores:
                store.catch_up(BETWEEN_CASES)
            print(f"{name}: {feature}", file=sys.stderr)
            yield Row(name, feature, *medians([case, large[feature]], rounds), floor + case.embeds * embedding)


def one_embedding(texts: Sequence[str]) -> float:
    embedder = load_embedder(DEFAULT_MODEL)
    return medians([Case(lambda text: embedder.encode([text], query=True), iter(texts).__next__)], 50)[0]


def filled(operator: Agent, texts: Sequence[str], size: int, folder: Path, patience: float) -> Store:
    store = Store(operator, texts, size, folder / str(size))
    loading, (waited, left) = store.load(), store.catch_up(patience)
    workers = f"still had {left:,} to go after" if left else "had caught up after"
    print(f"{size:,} notes were stored in {loading:.1f} s. The workers {workers} {waited:.1f} s more.")
    return store


def main() -> None:
    parser = arguments(interfaces.__doc__)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES, help="the interfaces")
    parser.add_argument("--notes", type=int, default=100, help="in the small store")
    parser.add_argument("--rounds", type=int, default=9, help="the most for a case")
    parser.add_argument("--patience", type=float, default=600, help="the most seconds to wait for a store's workers")
    given = parser.parse_args()
    texts, sizes = sentences(given.data), (given.notes, 10 * given.notes)
    embedding = one_embedding(texts)
    print(f"One embedding takes {embedding:.1f} ms.")
    with ExitStack() as stack:
        folder, began = Path(stack.enter_context(tempfile.TemporaryDirectory())), time.perf_counter()
        operator = stack.enter_context(operator_of(given.url))
        if not given.url:
            print(f"A first start takes {time.perf_counter() - began:.1f} s.")
        stores = [filled(operator, texts, size, folder, given.patience) for size in sizes]
        rows = [row for name in given.only for row in measure(name, stores, embedding, given.rounds)]
    columns = ("Interface", "Feature", *(f"{size:,} notes, ms" for size in sizes), "Floor, ms", "Times the floor")
    print(f"\n{table(columns, ((*row, row.gap) for row in rows))}\nThe worst gaps:\n")
    print(table(columns, ((*row, row.gap) for row in sorted(rows, key=lambda row: -row.gap)[:WORST])))


if __name__ == "__main__":
    main()
