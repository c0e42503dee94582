"""How often the rules take a later statement for an update. The pairs are model-written and model-labelled."""

import csv
from collections import defaultdict
from pathlib import Path

from benchmarks.running import percent, table
from crewmind.nlp.text.statements import statements
from crewmind.nlp.text.supersession import supersedes

PAIRS = Path(__file__).with_name("update_pairs.tsv")


def verdicts() -> dict[tuple[str, str], dict[tuple[str, str], bool]]:
    """By set and true relation, whether each pair is taken for an update."""
    found: dict[tuple[str, str], dict[tuple[str, str], bool]] = defaultdict(dict)
    with PAIRS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            earlier, later = row["earlier"], row["later"]
            taken = any(supersedes(new, old) for new in statements(later) for old in statements(earlier))
            found[row["set"], row["relation"]][earlier, later] = taken
    return found


def main() -> None:
    rows = [(*name, len(pairs), percent(pairs.values())) for name, pairs in verdicts().items()]
    print(table(("Set", "Truly", "Pairs", "Taken for an update, %"), rows))


if __name__ == "__main__":
    main()
