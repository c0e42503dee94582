"""`crewmind sync`, on real folders and repositories."""

import json
import signal
import subprocess

import pytest

from tests.api import contents, ids
from tests.forking import run_forked
from tests.servers import eventually
from tests.transfer.reading import DOCUMENTS

SHOP = "repo:git.example/acme/shop"
DEPLOYS = (
    "# Deploys\n\nWe deploy on Tuesdays.\n\n## Rollbacks\n\nRun the script:\n\n```sh\n# not a heading\nundo\n```\n"
)


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


@pytest.fixture
def sync(machine, ada):
    def run(folder, *options, agent=ada, status=0):
        done = run_forked(["sync", str(folder), "--json", *options], machine.using(agent).variables, None)
        assert done.returncode == status, done.stderr
        return {name: value for name, value in json.loads(done.stdout).items() if value and name != "files"}

    return run


def cited(agent):
    return sorted(source for each in agent.memories("sources") for source in each["sources"])


def test_sections_cite_their_file_and_heading_and_a_second_run_changes_nothing(machine, shop, sync, admin, ada):
    secret = "Use postgres://app:made-up-1@db.example/main"
    put(shop, {"docs/deploys.md": DEPLOYS, "NOTES.TXT": f"# a remark\n{secret}", "empty.md": "", "main.py": "pass"})
    assert sync(shop) == {"added": 3}
    assert cited(ada) == [
        f"{SHOP}/NOTES.TXT",
        f"{SHOP}/docs/deploys.md#Deploys",
        f"{SHOP}/docs/deploys.md#Deploys > Rollbacks",
    ]
    given = machine.using(ada).session("codex", shop).prompt("When do we deploy?")
    assert "docs/deploys.md > Deploys\n\nWe deploy on Tuesdays." in given
    assert ada.confined("repo:another").recall("deploy") == []

    machine.git(shop, "add", ".")
    machine.git(shop, "commit", "--quiet", "--message", "Write")
    machine.git(machine.home, "clone", "--quiet", "--config", "core.autocrlf=true", "shop", "clone")
    events = admin.changes_made()
    assert [sync(each) for each in (shop, machine.home / "clone")] == [{"unchanged": 3}] * 2
    assert sync(shop / "docs") == {"unchanged": 2}
    assert admin.changes_made() == events


def test_a_change_is_rechecked_a_deletion_leaves_recall_and_what_comes_back_is_restored(shop, sync, ada, bob):
    put(shop, {"deploys.md": DEPLOYS, "copy.md": DEPLOYS.split("\n\n## ")[0]})
    sync(shop)
    [day] = ids(bob.memories(sources=[f"{SHOP}/deploys.md#Deploys"]))
    plan = bob.write("Freeze the branch on Mondays.", derivedFrom=[day])

    (shop / "copy.md").unlink()
    assert sync(shop) == {"removed": 1, "unchanged": 2}
    assert bob.standing(day) == "ACTIVE"
    put(shop, {"deploys.md": "# Deploys\n\nWe deploy on Thursdays.\n"})
    assert sync(shop) == {"revised": 1, "removed": 1}
    assert contents(bob.recall("deploy rollbacks", filter={"spaces": ["shared"]})) == [
        "deploys.md > Deploys\n\nWe deploy on Thursdays."
    ]
    assert (bob.status(day), bob.rechecks()) == ("SUPERSEDED", [plan])
    assert sync(shop) == {"unchanged": 1}

    (shop / "deploys.md").unlink()
    assert sync(shop) == {"removed": 1}
    put(shop, {"deploys.md": DEPLOYS})
    assert sync(shop) == {"restored": 2}
    assert sync(shop) == {"unchanged": 2}
    assert [each["suspect"] for each in ada.memories("suspect")] == [False, False]
    assert "Tuesdays" in bob.recall("When do we deploy?")[0]["content"]


def test_a_move_or_a_new_heading_is_a_revision_that_cites_the_new_place(shop, sync, ada):
    put(shop, {"a.md": "# Ports\n\nUse 80.\n\n# Note\n\nOne.\n\n# Note\n\nTwo.\n"})
    sync(shop)
    put(shop, {"a.md": "# Note\n\nZero.\n\n# Note\n\nOne.\n\n# Note\n\nTwo.\n", "b.md": "# Network\n\nUse 80.\n"})
    assert sync(shop) == {"added": 1, "revised": 1, "unchanged": 2}
    assert cited(ada) == [f"{SHOP}/a.md#Note"] * 3 + [f"{SHOP}/b.md#Network"]


def test_trailing_spaces_are_no_change_and_a_nul_is_no_obstacle(shop, sync, ada):
    put(shop, {"a.md": "The first line of it.\nThe second line of it.\0\n"})
    sync(shop)
    put(shop, {"a.md": "The first line of it. \nThe second line of it.\0 \n\n"})
    assert sync(shop) == {"unchanged": 1}
    assert contents(ada.memories()) == ["a.md\n\nThe first line of it.\nThe second line of it.\ufffd"]


def test_a_heading_with_no_text_and_prose_between_rules_are_stored(shop, sync, ada):
    rules = "---\n\nDeploys need two approvals.\n\n---\n\nRollbacks need none."
    put(shop, {"a.md": f"{rules}\n\n# Rules\n\n## Never deploy on Fridays\n\n## Tag first\n"})
    assert [sync(shop), sync(shop)] == [{"added": 3}, {"unchanged": 3}]
    assert contents(ada.memories()) == [
        f"a.md\n\n{rules}",
        "a.md > Rules > Never deploy on Fridays",
        "a.md > Rules > Tag first",
    ]


def test_what_an_agent_retracted_stays_out_until_the_document_changes(shop, sync, ada):
    put(shop, {"ports.md": "The port is 80."})
    sync(shop)
    ada.retract(ada.memories()[0]["id"])
    assert (sync(shop), ada.memories()) == ({"withdrawn": 1}, [])
    put(shop, {"ports.md": "The port is 8080."})
    assert [sync(shop), sync(shop)] == [{"added": 1}, {"unchanged": 1}]


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_files_and_links_are_left_out(machine, shop, sync, ada, in_git):
    folder = shop if in_git else machine.home / "notes"
    names = ("kept.md", "build/a.md", "sub/draft.md", "sub/kept.draft.md", "later.md")
    put(folder, {name: f"Of {name}." for name in names} | {".gitignore": "build/", "sub/.gitignore": "*draft.md\n!k*"})
    put(machine.home, {"private.md": "Not for the crew."})
    (folder / "link.md").symlink_to(machine.home / "private.md")
    assert sync(folder) == {"added": 3}
    if in_git:
        machine.git(shop, "add", "later.md")
    put(folder, {".gitignore": "build/\nlater.md"})
    assert sync(folder) == {"removed": 1, "unchanged": 2}
    start = SHOP if in_git else folder.as_uri()
    assert cited(ada) == [f"{start}/kept.md", f"{start}/sub/kept.draft.md"]
    assert {each["subject"] for each in ada.memories()} == {SHOP if in_git else None}


def test_what_cannot_be_read_or_changed_is_named_and_kept(machine, shop, sync, ada, bob):
    put(shop, {"a.md": "One.", "b.md": "Two."})
    sync(shop)
    put(shop, {"a.md": b"x" * 1_000_001, "b.md": "Twice.", "c.md": "Três.".encode("utf-16")})
    told = sync(shop, agent=bob, status=1)
    assert (told["added"], [each.split(":")[0] for each in told["problems"]]) == (1, ["a.md", "b.md"])
    assert contents(ada.memories()) == ["a.md\n\nOne.", "b.md\n\nTwo.", "c.md\n\nTrês."]
    assert run_forked(["sync", str(shop / "missing")], machine.using(ada).variables, None).returncode == 2


def test_watch_follows_changes(machine, shop, ada):
    def holds(*texts):
        eventually(lambda: contents(ada.memories()) == list(texts), 240)

    put(shop, {"a.md": "One."})
    command = [machine.program, "sync", shop, "--watch"]
    with subprocess.Popen(command, env=machine.using(ada).variables, stdout=subprocess.DEVNULL) as watching:
        try:
            holds("a.md\n\nOne.")
            put(shop, {"a.md": "Two."})
            holds("a.md\n\nTwo.")
            (shop / "a.md").unlink()
            holds()
        finally:
            watching.send_signal(signal.SIGTERM)


def test_a_pdf_cites_its_pages_and_keeps_them_while_it_is_locked(shop, sync, ada):
    put(shop, {"a.pdf": (DOCUMENTS / "handbook.pdf").read_bytes()})
    assert (sync(shop), cited(ada)) == ({"added": 2}, [f"{SHOP}/a.pdf#Page 1", f"{SHOP}/a.pdf#Page 3"])
    put(shop, {"a.pdf": (DOCUMENTS / "locked.pdf").read_bytes(), "b.html": "<h1>Ports</h1><p>Use 8080.</p>"})
    problem = "a.pdf: It is locked with a password. Save a copy that has none."
    assert (sync(shop, status=1), cited(ada)[2:]) == ({"added": 1, "problems": [problem]}, [f"{SHOP}/b.html#Ports"])
