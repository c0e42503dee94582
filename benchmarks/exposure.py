"""How long other writers wait while a retraction finds its suspects."""

import argparse
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks import datasets
from benchmarks.client import Agent
from benchmarks.large_work import measure
from benchmarks.running import serving, table


def exposed_root(admin: Agent, texts: Sequence[str], notes: int) -> str:
    """A reader is given it, and then writes notes that declare nothing."""
    [root] = admin.remember([{"content": "Brass hinges cost 4 euros each.", "space": "shared"}])
    reader = admin.new_agent("reader")
    reader.recall("What do brass hinges cost?")
    reader.remember([{"content": f"{texts[n % len(texts)][:200]} ({n})"} for n in range(notes)])
    return root


def longest_wait(texts: Sequence[str], notes: int) -> str:
    """The same writer is first measured while nothing else happens."""
    retract = 'mutation($id: ID!) { retract(id: $id, reason: "Wrong.") { id } }'
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as started:
        rehearsal = started.operator.new_crew("rehearsal")  # Only to have Neo4j plan the queries.
        rehearsal.call(retract, id=exposed_root(rehearsal, texts, notes=3))
        rehearsal.remember([{"content": "The depot is open."}])
        admin = started.operator.new_crew("exposed")
        writer, root = admin.new_agent("writer"), exposed_root(admin, texts, notes)
        usual = measure(admin, writer, started.pid, partial(time.sleep, 10))[2]

        def work() -> None:
            admin.call(retract, id=root)
            time.sleep(1)  # So that there is a write to time, however soon it answers.

        answered, _, longest, _, _ = measure(admin, writer, started.pid, work)
        [made] = admin.call("{ retractions { nodes { suspectCount withinReachCount } } }")["nodes"]
    columns = ("Exposed", "Answered, s", "Longest other write, s", "With no retraction, s", "Ratio")
    row = (
        f"{made['suspectCount'] + made['withinReachCount']:,}",
        answered - 1,
        f"{longest:.2f}",
        f"{usual:.2f}",
        longest / usual,
    )
    return table(columns, [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=datasets.DATA, help="the folder of public data sets")
    parser.add_argument("--notes", type=int, default=10_000, help="how many were exposed")
    given = parser.parse_args()
    texts = [turn.content for turn in datasets.locomo(given.data)[0].turns]
    print(longest_wait(texts, given.notes))


if __name__ == "__main__":
    main()
