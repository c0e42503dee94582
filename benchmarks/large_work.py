"""Exports, retracts and erases one large subject under one root, while another agent of the crew keeps writing."""

import argparse
import asyncio
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks import datasets
from benchmarks.client import Agent
from benchmarks.running import resident_gigabytes, serving, table
from benchmarks.synthetic import Filler
from crewmind.nlp.models.loading import load_embedder
from crewmind.runtime.settings import DEFAULT_MODEL
from crewmind_graph.database import Database
from crewmind_graph.insertion import Entry
from crewmind_graph.local.server import address_of

SUBJECT = "large"


class Descendants(Filler):
    root = ""

    def _batch(self, size: int) -> list[Entry]:
        entries = super()._batch(size)
        for entry in entries:
            entry.change(subject=SUBJECT)
            entry.parents = {self.root: {}}
        return entries


def fill(admin: Agent, home: Path, data: Path, size: int) -> str:
    """Returns the root. Its descendants go straight into the graph, since embedding them would take an hour."""
    texts = [turn.content for turn in datasets.locomo(data)[0].turns]
    viewer = admin.call("{ viewer { id crew { id } } }")
    [space] = (each["id"] for each in admin.call("{ spaces { id name } }") if each["name"] == "shared")
    filler = Descendants(texts, load_embedder(DEFAULT_MODEL), size, viewer["crew"]["id"], space, viewer["id"])
    [filler.root] = admin.remember([{"content": "The root.", "space": "shared", "subject": SUBJECT}])

    async def insert() -> None:
        database = Database(address_of(home / "neo4j"))
        await filler.fill_to(database, size)
        await database.close()

    asyncio.run(insert())
    return filler.root


def measure(
    admin: Agent, writer: Agent, pid: int, work: Callable[[], object]
) -> tuple[float, float, float, int, float]:
    """Seconds to the answer and to the last step, the longest write, hits after the answer, and the most memory."""
    waits, sizes, finished = [], [], threading.Event()

    def keep_writing() -> None:
        while not finished.wait(0.5):
            began = time.perf_counter()
            writer.remember([{"content": f"Parcel {len(waits)} has left the depot."}])
            waits.append(time.perf_counter() - began)
            sizes.append(resident_gigabytes(pid)[1])

    (thread := threading.Thread(target=keep_writing)).start()
    try:
        began = time.perf_counter()
        work()
        answered = time.perf_counter() - began
        hits = len(admin.recall("What did she paint?", filter={"subject": SUBJECT})["hits"])
        while admin.call("{ tasks { id } }"):
            time.sleep(1)
        return answered, time.perf_counter() - began, max(waits), hits, max(sizes)
    finally:
        finished.set()
        thread.join()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=100_000)
    parser.add_argument("--data", type=Path, default=datasets.DATA, help="the folder of public data sets")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as started:
        admin = started.operator.new_crew("large")
        writer, root = admin.new_agent("writer"), fill(admin, Path(folder), given.data, given.size)
        admin.recall("Which colour is the submarine?", effort="HIGH")  # So that the reranker's memory counts too.
        retract = 'mutation($id: ID!) { retract(id: $id, reason: "Wrong.") { quarantinedCount } }'
        erase = "mutation($subject: String!) { eraseSubject(subject: $subject) { erasedCount } }"
        work = {
            "Export": admin.export,
            "Retract": lambda: admin.call(retract, id=root),
            "Erase": lambda: admin.call(erase, subject=SUBJECT),
        }
        rows = [(name, *measure(admin, writer, started.pid, each)) for name, each in work.items()]
        assert admin.call("{ subjects { nodes { name } } }")["nodes"] == []
    print(table(("", "Answered, s", "Finished, s", "Longest other write, s", "Hits once answered", "Most GB"), rows))


if __name__ == "__main__":
    main()
