"""Measures Crewmind, Hindsight and mem0 on LoCoMo, taking turns, and writes the medians as a table and a plot."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from benchmarks import datasets
from benchmarks.peers import hindsight, mem0_in_process, ours
from benchmarks.peers.trial import Figures
from benchmarks.running import table

ROOT = Path(__file__).parents[2]
COLUMNS = ("recall@10", "p50 ms", "p95 ms", "Recalls/s", "Writes/s", "Bulk/s", "Second start, s")
LOWER_IS_BETTER = (1, 2, 6)


def medians(rounds: Sequence[Figures]) -> Figures:
    return Figures(*(None if None in each else median(each) for each in zip(*map(astuple, rounds), strict=True)))


def plot(figures: Mapping[str, Figures], path: Path) -> None:
    axes = (figure := Figure(figsize=(6.5, 3.6), layout="constrained")).subplots()
    for name, own in figures.items():
        [line] = axes.plot([own.p50, own.p95], [own.recall] * 2, marker="|")
        axes.plot(own.p50, own.recall, "o", color=line.get_color())
        axes.annotate(name, (own.p50, own.recall), xytext=(0, 8), textcoords="offset points")
    axes.set(xlabel="Recall latency in ms, p50 to p95", ylabel="recall@10 on LoCoMo, no LLM", xlim=0, ylim=(40, 100))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("systems", nargs="*", default=["Crewmind", "Hindsight", "mem0"])
    parser.add_argument("--data", type=Path, default=datasets.DATA, help="the folder of public data sets")
    parser.add_argument("--environments", type=Path, default=ROOT / ".tools", help="where the peers are installed")
    parser.add_argument("--plot", type=Path, default=ROOT / "docs" / "images" / "peers.png")
    parser.add_argument("--rounds", type=int, default=5, help="how often each system is started afresh and measured")
    given = parser.parse_args()
    corpora = datasets.locomo(given.data)
    runs = {
        "Crewmind": lambda: ours.run(corpora),
        "Hindsight": lambda: hindsight.run(corpora, given.environments / "hindsight"),
        "mem0": lambda: mem0_in_process.run(given.data, given.environments / "mem0"),
    }
    if unknown := set(given.systems) - runs.keys():
        parser.error(f"unknown system: {', '.join(unknown)}")
    rounds: dict[str, list[Figures]] = {name: [] for name in given.systems}
    for name in given.systems * given.rounds:
        rounds[name].append(runs[name]())
        print(name, rounds[name][-1], file=sys.stderr, flush=True)
    figures = {name: medians(own) for name, own in rounds.items()}
    rows = [(name, *("" if each is None else each for each in astuple(own))) for name, own in figures.items()]
    if {"Crewmind", "Hindsight"} <= figures.keys():
        pairs = enumerate(zip(astuple(figures["Crewmind"]), astuple(figures["Hindsight"]), strict=True))
        ratios = [f"{theirs / own if n in LOWER_IS_BETTER else own / theirs:.1f}×" for n, (own, theirs) in pairs]
        rows.append(("Crewmind against Hindsight", "", *ratios[1:]))
    print(table(("", *COLUMNS), rows))
    plot(figures, given.plot)


if __name__ == "__main__":
    main()
