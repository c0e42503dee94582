"""Writes a sample of the current format: `python -m tests.compatibility.samples.make`."""

import json
import tempfile
from pathlib import Path

from crewmind_graph.migrations import MIGRATIONS
from tests.servers import Process, crewmind
from tests.transfer.test_transfer import export, key_for, live_a_little

FOLDER = Path(__file__).parent


def main():
    stem = FOLDER / f"format-{len(MIGRATIONS)}"
    with tempfile.TemporaryDirectory() as folder, Process(Path(folder) / "home", background_work=False) as running:
        admin = running.operator
        live_a_little(admin, admin.add_agent("ada"), admin.add_agent("bob"))
        ada = key_for(admin, "ada")
        ada.write("Sent with a key.", idempotencyKey="sample")
        lines = export(admin, wholeCrew=True)
        expected = {"ada": ada.key, "head": admin.verify()["head"], "lines": list(map(json.loads, lines))}
        stem.with_suffix(".json").write_text(json.dumps(expected, indent=1) + "\n")
        crewmind("backup", stem.with_suffix(".zip"), home=running.home).check_returncode()


if __name__ == "__main__":
    main()
