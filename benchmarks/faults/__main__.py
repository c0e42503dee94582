"""Kills the API, Neo4j or both at random while agents work, and checks that nothing acknowledged was lost."""

import argparse
import random
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.faults import run
from benchmarks.running import table

KILLS = {"api": 8, "neo4j": 1, "both": 1}
"""How often each is chosen. A new Neo4j plans every query again, which takes most of a run's time."""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--fill", type=Path, metavar="FOLDER", help="run on this small file system, and fill it instead"
    )
    given = parser.parse_args()
    faults = {"disk": 1} if given.fill else KILLS
    plan = random.Random(given.seed).choices(list(faults), list(faults.values()), k=given.kills)
    with tempfile.TemporaryDirectory(dir=given.fill) as folder:
        report = run(Path(folder), plan, given.seed)
    print(table(("Fault", "Times"), sorted(Counter(plan).items())))
    print(table(("Interrupted", "Times"), sorted(report.interrupted.items())))
    print(table(("Stepwise work", "Cut off", "Times"), [(*key, n) for key, n in sorted(report.stepwise.items())]))
    columns = ("Acknowledged memories", "Slowest UNAVAILABLE, s", "Faults found")
    print(table(columns, [(report.acknowledged, report.slowest_refusal, len(report.faults))]))
    if report.faults:
        raise SystemExit("\n".join(report.faults))


if __name__ == "__main__":
    main()
