"""Writes a home, a backup, an export and an evidence bundle in the current versions.

Run `python -m tests.compatibility.samples.make` once for each new version. It leaves a sample that exists alone.
"""

import json
import shutil
import tarfile
import tempfile
from base64 import b64decode
from pathlib import Path

from crewmind_graph.migrations import MIGRATIONS
from tests.api import ids
from tests.compatibility.reading import beliefs, history, stored
from tests.compatibility.samples import FOLDER
from tests.exports import export, key_for, live_a_little
from tests.servers import Process, crewmind

HEAD = "head { sequence hash root }"
# Each start writes these again, and they name the machine's paths.
NOT_DATA = ("neo4j/conf", "neo4j/logs", "neo4j/console.log")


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


def come_to_believe(admin, ada, bob):
    """Profiles, updates, conflicts and doubts. Returns the retraction that is left open."""
    said = ["I live in Leeds.", "The bus was late. I prefer tea.", "Always answer in French."]
    turns = [{"speaker": "user", "content": text} for text in said]
    _, tea, _ = (each["memory"]["id"] for each in ada.call("observe", "memory { id }", turns=turns, subject="kim"))
    ada.call("correctProfile", "id", id=tea, line="I prefer tea.", text="Cocoa, please.")

    ada.write("Noor works at Halden Print.")
    ada.write("Noor has joined Brightwell.")
    alarm = [ada.write(f"The alarm is {state} at night.") for state in ("on", "off")]
    admin.work("DETECT_CONFLICTS")
    assert ids(ada.memory(alarm[0], "conflicts { id }")["conflicts"]) == alarm[1:]
    ada.call("dismissConflict", "id", id=alarm[1], other=alarm[0])

    ada.converse(["My passport is in the drawer."], subject="ottilie")
    admin.call("eraseSubject", "id", subject="ottilie")

    price, quoting = ada.write("Brass hinges cost 4 euros each.", space="shared"), bob.in_run("quote")
    quoting.memory(price)
    asked, answered = (quoting.write(text) for text in ("The door budget is 800 euros.", "The doors are oak."))
    retraction = ada.retract(price, correction="Brass hinges cost 9 euros each.")["id"]
    bob.answer(answered, still_holds=True)
    assert (asked in bob.rechecks(), answered in bob.rechecks()) == (True, False)
    return retraction


def pack(home, archive):
    def only_data(entry):
        return None if entry.name in NOT_DATA else entry

    with tarfile.open(archive, "w:xz", format=tarfile.GNU_FORMAT) as packed:
        for each in sorted(home.iterdir()):
            packed.add(each, each.name, filter=only_data)


def save(made, name, facts):
    sample = FOLDER / name
    if sample.with_suffix(".json").exists():
        print(f"{name} exists, and is left alone.")
        return
    for file in made:
        shutil.copyfile(file, sample.with_suffix(file.suffix))
    sample.with_suffix(".json").write_text(json.dumps(facts, indent=0) + "\n")


def fill(running, folder):
    """Writes the backup, the export and the bundle. Returns what the API answered."""
    admin, exported = running.operator, folder / "export.jsonl"
    members = admin.add_agent("ada"), admin.add_agent("bob")
    live_a_little(admin, *members)
    live_some_more(admin, *members)
    earlier = admin.call("verifyAudit", HEAD)["head"]
    retraction = come_to_believe(admin, *members)
    members[0].write("Sent with a key.", idempotencyKey="sample")
    (folder / "bundle.evidence").write_bytes(b64decode(admin.call("evidence", retraction=retraction, head=earlier)))
    evidence = {"key": admin.call("evidenceKey"), "head": earlier, "retraction": retraction}

    crewmind("export", exported, "--crew", home=running.home).check_returncode()
    lines = list(map(json.loads, export(admin, wholeCrew=True)))
    facts = {"lines": lines, "stored": stored(admin), "beliefs": beliefs(admin), "evidence": evidence}
    ada = key_for(admin, "ada")

    head = admin.call("verifyAudit", HEAD)["head"]
    facts |= {"ada": ada.key, "head": head, "history": history(admin, ada, head)}
    crewmind("backup", folder / "backup.zip", home=running.home).check_returncode()
    return facts


def after_import(running, exported):
    """An export holds less than a backup, so what it is held against is a crew that has imported it."""
    other = running.server.agent(running.operator.call("createCrew", "key", name="other")["key"])
    crewmind("import", exported, home=running.home, key=other.key).check_returncode()
    return {"stored": stored(other), "beliefs": beliefs(other)}


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        home, exported = folder / "home", folder / "export.jsonl"
        with Process(home, background_work=False) as running:
            facts = fill(running, folder)
        pack(home, folder / "home.txz")
        with Process(home, background_work=False) as running:
            imported = after_import(running, exported)
        made = [folder / each for each in ("backup.zip", "home.txz", "bundle.evidence")]
        save(made, f"format-{len(MIGRATIONS)}", facts)
        save([exported], f"export-{facts['lines'][0]['version']}", imported)


if __name__ == "__main__":
    main()
