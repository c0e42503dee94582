"""What a release stored opens, whole, in this one."""

import json
from base64 import b64decode
from copy import deepcopy

import pytest

from crewmind_graph.migrations import MIGRATIONS
from tests.api import contents
from tests.compatibility.reading import assert_exports, beliefs, history, stored
from tests.compatibility.samples import FOLDER, saved_with, unpacked
from tests.entities.asking import known, triples
from tests.exports import export, key_for
from tests.servers import Process, crewmind

BACKUPS = sorted(FOLDER.glob("format-*.zip"))
HOMES = sorted(FOLDER.glob("format-*.txz"))
BUNDLES = sorted(FOLDER.glob("format-*.evidence"))
EXPORTS = sorted(FOLDER.glob("export-*.jsonl"))
RECHECK = "memory { content } because { content }"


def name_of(sample):
    return sample.stem


def test_every_version_up_to_the_current_one_has_a_sample(admin):
    formats = {f"format-{number + 1}" for number in range(len(MIGRATIONS))}
    exports = {f"export-{number + 1}" for number in range(json.loads(export(admin)[0])["version"])}
    assert (formats | exports) - set(map(name_of, BACKUPS + EXPORTS)) == set(), "See samples/make.py."


@pytest.mark.parametrize("sample", BACKUPS, ids=name_of)
def test_a_backup_opens_whole_and_its_audit_chain_goes_on(sample, blank_home):
    blank_home.restore(sample)
    with blank_home.serving() as admin:
        assert_whole(admin, saved_with(sample))


@pytest.mark.own_neo4j
@pytest.mark.parametrize("sample", HOMES, ids=name_of)
def test_a_home_opens_whole_and_its_audit_chain_goes_on(sample, tmp_path):
    saved = saved_with(sample)
    with Process(unpacked(sample, tmp_path / "home"), background_work=False) as running:
        assert_whole(running.operator, saved)
        bundle = running.operator.call("evidence", retraction=saved["evidence"]["retraction"], head=saved["head"])
    (made_today := tmp_path / "today.zip").write_bytes(b64decode(bundle))
    assert_valid(made_today, saved["evidence"]["key"], saved["head"], tmp_path)


def assert_whole(admin, saved):
    assert admin.verify(head=saved["head"])["problem"] is None
    assert not admin.verify(head=saved["head"] | {"hash": "0" * 64})["intact"]
    assert history(admin, admin.server.agent(saved["ada"]), saved["head"]) == saved["history"]
    assert_exports(admin, saved["lines"])
    assert_answers_as_then(admin, saved)
    assert_in_use(admin)
    assert admin.verify(head=saved["head"])["problem"] is None


def assert_answers_as_then(admin, saved):
    assert with_given_names_alone(stored(admin)) == with_given_names_alone(saved["stored"])
    if "beliefs" in saved:  # The first format had none.
        admin.work("FINISH_TASKS")
        assert beliefs(admin) == with_corrections_alone(saved["beliefs"])
        if "history" in saved:  # An export has no conflicts, so there the worker rightly finds them anew.
            admin.work("READ", "DETECT_CONFLICTS")
            assert beliefs(admin) == with_corrections_alone(saved["beliefs"])
        assert_knows_who_works_where(admin)


def assert_knows_who_works_where(admin):
    admin.work("READ")
    noor = known(key_for(admin, "ada"), "Noor")
    employers = {("Noor", "MEMBER_OF", "Halden Print"), ("Noor", "MEMBER_OF", "Brightwell")}
    assert set(triples(noor["facts"] + noor["formerFacts"])) == employers


def with_given_names_alone(answers):
    """Those in a text are read again by each release. Those that only its writer gave must stay."""
    answers = deepcopy(answers)
    for memory in (each for name in ("ada", "bob") for each in answers[name]["memories"]):
        memory["entities"] = [name for name in memory["entities"] if name not in memory["content"]]
    return answers


def with_corrections_alone(saved):
    """Format 2 showed all of a corrected turn as the line, where only the correction is one."""
    answers = json.loads(json.dumps(saved).replace('"text": "The bus was late. Cocoa,', '"text": "Cocoa,'))
    for own in answers.values():
        own["profile"].sort(key=lambda line: line["text"])
    return answers


@pytest.mark.unit
@pytest.mark.parametrize("sample", BUNDLES, ids=name_of)
def test_an_evidence_bundle_is_still_valid(sample, tmp_path):
    saved = saved_with(sample)["evidence"]
    assert f"retraction {saved['retraction']}" in assert_valid(sample, saved["key"], saved["head"], tmp_path)


def assert_valid(bundle, key, head, folder):
    (file := folder / "head.json").write_text(json.dumps(head))
    checked = crewmind("evidence", "verify", bundle, "--public-key", key, "--head", file)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    return checked.stdout


def test_the_first_formats_receipts_show_what_was_exposed_and_its_notes_make_a_profile(blank_home):
    """Bob fetched the standup's first version, which Ada has since revised, and went on writing."""
    blank_home.restore(FOLDER / "format-1-wide.zip")
    with blank_home.serving() as admin:
        [standup] = (each for each in admin.memories() if each["content"] == "The standup is at ten.")
        admin.retract(standup["id"])
        bob = key_for(admin, "bob")
        suspect = {each["content"]: each["suspect"] for each in bob.memories("content suspect", authors=["bob"])}
        assert (suspect["Wait an hour."], suspect["The warehouse is closed on Sundays."]) == (False, True)
        asked = {each["memory"]["content"]: each for each in bob.call("rechecks", RECHECK)}
        assert contents(asked["Sign anything."]["because"]) == ["The standup is at nine."]

        ada = key_for(admin, "ada")
        [note] = ada.memories(subject="zoë")
        ada.call("mark", "id", id=note["id"], pinned=False)
        assert ada.call("profile", "text", subject="zoë") == []
        admin.work("READ")
        assert ada.call("profile", "text", subject="zoë") == [{"text": note["content"]}]


@pytest.mark.parametrize("sample", EXPORTS, ids=name_of)
def test_an_export_is_imported_whole(sample, admin, tmp_path):
    imported = crewmind("import", sample, url=admin.server.url, key=admin.key, home=tmp_path)
    assert imported.returncode == 0, imported.stderr
    assert_exports(admin, list(map(json.loads, sample.read_bytes().splitlines())))
    assert_answers_as_then(admin, saved_with(sample))
    assert_in_use(admin)
    assert admin.verify()["problem"] is None


def assert_in_use(admin):
    """Old memories name entities, are found by meaning, can be built on, and are still under their retractions."""
    ada = key_for(admin, "ada")
    admin.work("READ")
    lisbon = known(ada, "lisbon", subject="dana")
    assert (lisbon["type"], [each["text"] for each in lisbon["facts"]]) == ("PLACE", ["I moved to Lisbon."])
    found = ada.recall("Which city is her new home?", subject="dana")
    found = [each for each in found if each["origin"] == "WRITTEN"]
    assert contents(found)[0] == "I moved to Lisbon."
    assert ada.revise(found[0]["id"], "I moved to Porto.")["version"] == 2
    assert ada.remember("From the forum.", sources=["https://example.com/forum"])["status"] == "QUARANTINED"
