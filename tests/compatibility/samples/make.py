"""Writes a backup and an export in the current versions: `python -m tests.compatibility.samples.make`.

Run it once for each new version. It leaves a sample that exists alone.
"""

import json
import shutil
import tempfile
from pathlib import Path

from crewmind_graph.migrations import MIGRATIONS
from tests.api import ids
from tests.compatibility.reading import history, stored
from tests.compatibility.samples import FOLDER
from tests.exports import export, key_for, live_a_little
from tests.servers import Process, crewmind


def live_some_more(admin, ada, bob):
    """Fills the fields and edges that `live_a_little` leaves empty."""
    admin.call("updateAgent", "id", agent="bob", trust=0.7)
    admin.call("updateAgent", "id", agent=admin.add_agent("cyd", "READER").name, disabled=True)
    marks = {"speaker": "Zoë", "category": "profile", "importance": 0.9, "confidence": 0.6, "stability": 2}
    ada.write("Zoë 住在东京 🙂", subject="zoë", pinned=True, occurredAt="2024-02-29T23:59:59+09:00", **marks)
    ada.write(" ".join(f"Shelf {n} of the depot holds crate {n * 7}." for n in range(40)))

    ada.write("I prefer tea.", subject="zoë", speaker="Marvin", role="ASSISTANT", usedNone=True)

    old = ada.write("The standup is at nine.", space="shared")
    bob.write("Book the room for nine.", derivedFrom=[bob.memory(old)["id"]])
    ada.revise(old, "The standup is at ten.", tags=["routine"])
    ada.write("The warehouse is open on Sundays.", space="shared")
    bob.write("The warehouse is closed on Sundays.", space="shared")

    wrong = ada.write("The bridge is closed.")
    released, _ = ids(ada.remember_all({"content": text, "derivedFrom": [wrong]} for text in ("Sail.", "Stay in.")))
    retraction = ada.retract(wrong, correction="The bridge is open.")["id"]
    ada.call("release", "id", retractionId=retraction, ids=[released])
    ada.call("undoRetraction", "id", id=ada.retract(ada.write("The lift works."))["id"])

    admin.team("legal", ada="WRITE", bob="WRITE")
    admin.set_policy("legal", requireReview=True, minTrust=0.5)
    for decision, text in (("approvePromotion", "Contracts run for a year."), ("rejectPromotion", "Sign anything.")):
        admin.call(decision, "id", id=bob.promote(bob.write(text), space="legal")["id"], note="As discussed.")
    bob.converse(["A turn that waits for review."], space="legal")
    admin.work("DETECT_CONFLICTS")


def save(sample, made, facts):
    if sample.exists():
        print(f"{sample.name} exists, and is left alone.")
        return
    shutil.copy(made, sample)
    sample.with_suffix(".json").write_text(json.dumps(facts, indent=1) + "\n")


def main():
    with tempfile.TemporaryDirectory() as folder, Process(Path(folder) / "home", background_work=False) as running:
        admin, backup, exported = running.operator, Path(folder) / "backup.zip", Path(folder) / "export.jsonl"
        members = admin.add_agent("ada"), admin.add_agent("bob")
        live_a_little(admin, *members)
        live_some_more(admin, *members)
        members[0].write("Sent with a key.", idempotencyKey="sample")
        answers = stored(admin)
        ada = key_for(admin, "ada")

        crewmind("export", exported, "--crew", home=running.home).check_returncode()
        lines = list(map(json.loads, export(admin, wholeCrew=True)))

        head = admin.verify()["head"]
        facts = {"ada": ada.key, "head": head, "lines": lines, "stored": answers, "history": history(admin, ada, head)}
        crewmind("backup", backup, home=running.home).check_returncode()
        save(FOLDER / f"format-{len(MIGRATIONS)}.zip", backup, facts)

        # An export holds less than a backup, so what it is held against is a crew that has imported it.
        other = running.server.agent(admin.call("createCrew", "key", name="other")["key"])
        crewmind("import", exported, home=running.home, key=other.key).check_returncode()
        save(FOLDER / f"export-{lines[0]['version']}.jsonl", exported, {"stored": stored(other)})


if __name__ == "__main__":
    main()
