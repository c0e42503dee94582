"""Does each kind of large work on one subject or one session, while another agent of the crew keeps writing."""

import argparse
import asyncio
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks import datasets
from benchmarks.client import Agent
from benchmarks.running import resident_gigabytes, serving, table
from benchmarks.synthetic import Filler
from crewmind.core.settings import DEFAULT_MODEL
from crewmind.nlp.models.loading import load_embedder
from crewmind_graph import sessions
from crewmind_graph.database import Address, Database
from crewmind_graph.insertion import Entry
from crewmind_graph.local.server import address_of
from crewmind_graph.memories import Kind

SUBJECT = "large"

Work = dict[str, Callable[[], object]]


class Descendants(Filler):
    root = ""

    def _batch(self, size: int) -> list[Entry]:
        entries = super()._batch(size)
        for entry in entries:
            entry.change(subject=SUBJECT)
            entry.parents = {self.root: {}}
        return entries


class Turns(Filler):
    session = ""

    def _batch(self, size: int) -> list[Entry]:
        start, entries = len(self.ids), super()._batch(size)
        for position, entry in enumerate(entries, start):
            entry.change(subject=SUBJECT, kind=Kind.WORKING, session=self.session, position=position)
        return entries


def work_on_a_subject(admin: Agent, address: Address, texts: Sequence[str], size: int) -> Work:
    filler = Descendants(texts, load_embedder(DEFAULT_MODEL), size, admin)
    [filler.root] = admin.remember([{"content": "The root.", "space": "shared", "subject": SUBJECT}])
    asyncio.run(filler.fill_to(address, size))
    retract = 'mutation($id: ID!) { retract(id: $id, reason: "Wrong.") { quarantinedCount } }'
    erase = "mutation($subject: String!) { eraseSubject(subject: $subject) { erasedCount } }"
    return {
        "Export": admin.export,
        "Retract": lambda: admin.call(retract, id=filler.root),
        "Erase": lambda: admin.call(erase, subject=SUBJECT),
    }


def work_on_a_session(admin: Agent, address: Address, texts: Sequence[str], size: int) -> Work:
    filler = Turns(texts, load_embedder(DEFAULT_MODEL), size, admin)
    start = 'mutation($subject: String) { startSession(space: "shared", subject: $subject) { id } }'
    filler.session = admin.call(start, subject=SUBJECT)["id"]

    async def fill() -> None:
        await filler.fill_to(address, size)
        database = Database(address)
        [session] = (await sessions.by_ids(database, [filler.session])).values()
        await sessions.save(database, [session.model_copy(update={"turns": size})])
        await database.close()

    def expire() -> None:
        retention = [{"kind": kind, "days": 1 / 86_400} for kind in ("WORKING", "EPISODIC")]
        configure = """mutation($retention: [RetentionInput!]) {
            setSpaceSettings(space: "shared", settings: {retention: $retention}) { id }
        }"""
        admin.call(configure, retention=retention)
        admin.call("mutation { runWorkers(names: [SWEEP]) { changed } }")

    asyncio.run(fill())
    end = "mutation($id: ID!) { endSession(id: $id) { id } }"
    return {"End the session": lambda: admin.call(end, id=filler.session), "Expire": expire}


SCENARIOS = {"subject": work_on_a_subject, "session": work_on_a_session}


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
    parser.add_argument("--only", choices=SCENARIOS)
    parser.add_argument("--data", type=Path, default=datasets.DATA, help="the folder of public data sets")
    given = parser.parse_args()
    texts = [turn.content for turn in datasets.locomo(given.data)[0].turns]
    columns = ("", "Answered, s", "Finished, s", "Longest other write, s", "Hits once answered", "Most GB")
    print(table(columns, []), end="")
    for name in [given.only] if given.only else SCENARIOS:
        with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as started:
            admin = started.operator.new_crew("large")
            writer = admin.new_agent("writer")
            work = SCENARIOS[name](admin, address_of(Path(folder) / "neo4j"), texts, given.size)
            admin.recall("Which colour is the submarine?", effort="HIGH")  # So that the reranker's memory counts too.
            for kind, each in work.items():
                row = (kind, *measure(admin, writer, started.pid, each))
                print(table(columns, [row]).splitlines()[-1], flush=True)
            assert admin.call("{ subjects { nodes { name } } }")["nodes"] == []


if __name__ == "__main__":
    main()
