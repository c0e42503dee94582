"""What catching undeclared lineage costs: each write, and the other writers while a retraction finds its suspects."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import datasets
from benchmarks.client import Agent
from benchmarks.large_work import measure
from benchmarks.running import PROGRAM, serving, table, timed

ROUNDS = 10
WRITES_A_RECALL = 5


def write_cost(released: Path, texts: Sequence[str], writes: int) -> str:
    """Both servers get the same texts, one at a time, and take turns to go first. The first half warms them up."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        programs = {"released": released / ".venv" / "bin" / "crewmind", "current": PROGRAM}
        servers = {name: stack.enter_context(serving(Path(folder, name), each)) for name, each in programs.items()}
        agents = {name: each.operator.new_crew("writes") for name, each in servers.items()}
        times: dict[str, list[float]] = {name: [] for name in agents}
        for n in range(2 * writes):
            text = texts[n % len(texts)]
            for name in sorted(agents, reverse=bool(n % 2)):
                if n % WRITES_A_RECALL == 0:  # So that there are receipts to keep.
                    agents[name].recall(text)
                times[name] += timed(agents[name].remember, [[{"content": text}]])[1]
    old, new = times["released"][writes:], times["current"][writes:]
    rounds = [statistics.median(new[n::ROUNDS]) / statistics.median(old[n::ROUNDS]) for n in range(ROUNDS)]
    ratio, spread = statistics.median(new) / statistics.median(old), f"{min(rounds):.3f} to {max(rounds):.3f}"
    row = (f"{writes:,}", statistics.median(old), statistics.median(new), f"{ratio:.3f}", spread)
    return table(("Writes", "Released p50, ms", "Current p50, ms", "Ratio", "In each tenth of them"), [row])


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
    measures = parser.add_subparsers(dest="measure", required=True)
    cost = measures.add_parser("cost", help="a write with nothing retracted, against a release")
    cost.add_argument("released", type=Path, help="a checkout of the release, with its .venv")
    cost.add_argument("--writes", type=int, default=1_000)
    wait = measures.add_parser("wait", help="a steady writer's longest wait during a retraction")
    wait.add_argument("--notes", type=int, default=10_000, help="how many were exposed")
    given = parser.parse_args()
    texts = [turn.content for turn in datasets.locomo(given.data)[0].turns]
    if given.measure == "cost":
        print(write_cost(given.released, texts, given.writes))
    else:
        print(longest_wait(texts, given.notes))


if __name__ == "__main__":
    main()
