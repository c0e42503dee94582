"""Refits the weights, or prints tables of how well they rank."""

import argparse
import json
from pathlib import Path

from benchmarks.datasets import DATA
from benchmarks.tuning.reports import Rows, Study
from crewmind.core.settings import DEFAULT_MODEL
from crewmind.recall import weights

TABLES = ("quality", "ablation", "signals", "transfer", "roles", "confidence")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tuning", description=__doc__)
    parser.add_argument(
        "tables", nargs="*", metavar="TABLE", help=f"{', '.join(TABLES)} (default: quality, confidence)"
    )
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds the public data sets")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="the embedder to fit and measure with")
    parser.add_argument("--fit", action="store_true", help="refit, and overwrite the server's weights.json")
    parser.add_argument("--compare", nargs="+", metavar="MODEL", help="compare these embedders")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no table is called {min(unknown)}: choose from {', '.join(TABLES)}")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder: name the data sets' folder with --data")

    study = Study(arguments.data, arguments.model)
    if arguments.fit:
        _refit(study)
        return
    for table in arguments.tables or (() if arguments.compare else ("quality", "confidence")):
        _show(getattr(study, table)())
    if arguments.compare:
        _show(study.embedders(arguments.compare))


def _refit(study: Study) -> None:
    """Seeds and hits are chosen with the weights on disk, so a large change needs a second run to settle."""
    fitted = {"ranking": study.ranking_weights(), "confidence": study.confidence_weights()}
    weights.PATH.write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")
    print(f"Wrote {weights.PATH}")


def _show(rows: Rows) -> None:
    for number, row in enumerate(rows):
        print("|", " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row), "|", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


if __name__ == "__main__":
    main()
