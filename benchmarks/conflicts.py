"""Precision and recall of conflict flags, through HTTP, on the model-labelled pairs in conflict_pairs.tsv."""

import csv
from pathlib import Path

from benchmarks.client import Agent
from benchmarks.running import arguments, operator_of, table


def measure(operator: Agent) -> tuple[int, float, float, list[str]]:
    """The number of pairs, precision and recall in percent, and the pairs that it got wrong."""
    with Path(__file__).with_name("conflict_pairs.tsv").open(encoding="utf-8") as file:
        pairs = list(csv.DictReader(file, delimiter="\t"))
    agent = operator.new_crew("conflicts")
    # A subject for each pair keeps it from meeting the others.
    agent.remember(
        [{"content": pair[side], "subject": str(n)} for n, pair in enumerate(pairs) for side in ("first", "second")]
    )
    [run] = agent.call("mutation { runWorkers(names: [DETECT_CONFLICTS]) { error } }")
    if run["error"]:
        raise SystemExit(run["error"])
    flagged = {int(each["newer"]["subject"]) for each in agent.call("{ conflicts(first: 1000) { newer { subject } } }")}
    true = {n for n, pair in enumerate(pairs) if pair["label"] == "conflict"}
    wrong = [
        f"{'missed' if n in true else 'false'}: {pairs[n]['first']} / {pairs[n]['second']}"
        for n in sorted(flagged ^ true)
    ]
    return len(pairs), 100 * len(flagged & true) / len(flagged), 100 * len(flagged & true) / len(true), wrong


def main() -> None:
    with operator_of(arguments(__doc__).parse_args().url) as operator:
        *figures, wrong = measure(operator)
    print(table(("Pairs", "Precision", "Recall"), [figures]))
    print("\n".join(wrong))


if __name__ == "__main__":
    main()
