"""Signed bundles, as their exporter makes them and as someone outside checks them."""

import io
import json
import warnings
from base64 import b64decode
from zipfile import ZipFile

import pytest
from cryptography.hazmat.primitives.serialization import load_der_public_key
from prov.model import ProvDocument

from crewmind.audit.chain import ChainHead
from crewmind.audit.evidence import archive, envelope
from crewmind.audit.evidence.checking import check
from crewmind.audit.evidence.documents import About
from crewmind.audit.evidence.envelope import Invalid
from crewmind.auth.keyring import Keyring
from crewmind_graph.tasks import STEP
from tests.api import ids, refused
from tests.cli.test_cli import run
from tests.servers import crewmind

__all__ = ["run"]

FILES = ["report.html", "records.json", "prov.json", "proof.json", "signature.dsse.json"]
HEAD = "head { sequence hash root }"


@pytest.fixture(scope="module")
def key(operator):
    return envelope.key_from_text(operator.call("evidenceKey"))


@pytest.fixture
def exported(auditor, key):
    """The files of a bundle that has been checked."""

    def exported(**arguments):
        bundle = b64decode(auditor.call("evidence", **arguments))
        check(io.BytesIO(bundle), key)
        files = unzipped(bundle)
        ProvDocument.deserialize(content=files["prov.json"].decode(), format="json")
        return files

    return exported


@pytest.fixture(scope="module")
def bundle(operator):
    admin = operator.server.agent(operator.call("createCrew", "key", name="crew")["key"])
    id = admin.write("Hinges cost 4.")
    for _ in range(3):
        admin.memory(id)
    return b64decode(admin.call("evidence", agent=admin.call("viewer", "name")["name"]))


def unzipped(bundle):
    with ZipFile(io.BytesIO(bundle)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def zipped(entries, comment=b""):
    with warnings.catch_warnings(action="ignore"), ZipFile(buffer := io.BytesIO(), "w") as file:
        file.comment = comment
        for name, data in entries:
            file.writestr(name, data)
    return buffer.getvalue()


def records(files):
    return json.loads(files["records.json"])


def everything(files):
    return b"".join([*files.values(), b64decode(json.loads(files["signature.dsse.json"])["payload"])]).decode()


def test_the_commands_export_and_check_with_no_server_home_or_secret(run, ada, bob, auditor, tmp_path):
    id, file, head = ada.write("Hinges cost 4.", space="shared"), tmp_path / "case.zip", tmp_path / "head.json"
    bob.memory(id)
    run(auditor, "verify", "--save-head", head)
    run(auditor, "evidence", "export", file, "--memory", id, "--head", head)
    verify = ("evidence", "verify", file, "--public-key", run(auditor, "evidence", "public-key").strip())
    checked = crewmind(*verify, "--head", head, home=tmp_path / "none")
    assert (checked.returncode, "as they were at the saved head" in checked.stdout, (tmp_path / "none").exists()) == (
        0,
        True,
        False,
    )
    file.write_bytes(
        zipped((name, data.replace(b"cost 4", b"cost 5")) for name, data in unzipped(file.read_bytes()).items())
    )
    checked = crewmind(*verify, home=tmp_path / "none")
    assert (checked.returncode, checked.stdout) == (1, "Not valid. report.html: it has been changed.\n")


def test_the_signature_is_plain_dsse_over_an_in_toto_statement(operator, bundle):
    signed = json.loads(unzipped(bundle)["signature.dsse.json"])
    payload = b64decode(signed["payload"])
    message = b"DSSEv1 28 application/vnd.in-toto+json %d %b" % (len(payload), payload)
    load_der_public_key(b64decode(operator.call("evidenceKey"))).verify(
        b64decode(signed["signatures"][0]["sig"]), message
    )
    statement = json.loads(payload)
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert [each["name"] for each in statement["subject"]] == FILES[:-1]


@pytest.mark.parametrize("name", FILES)
def test_an_entry_that_is_changed_removed_or_doubled_is_named(bundle, key, name):
    files = unzipped(bundle)
    others = [entry for entry in files.items() if entry[0] != name]
    for entries, problem in (
        ([*others, (name, files[name] + b" ")], "has been changed"),
        ([*others, (name, files[name].replace(b"e", b"f", 1))], "has been changed|is not a DSSE"),
        (others, "has been removed"),
        ([(name, b"The first."), *files.items()], "is there more than once"),
    ):
        with pytest.raises(Invalid, match=f"^{name}: it ({problem})"):
            check(io.BytesIO(zipped(entries)), key)


def test_nothing_can_be_added_anywhere_but_the_same_files_may_be_zipped_again(bundle, key):
    entries = list(unzipped(bundle).items())
    check(io.BytesIO(zipped(reversed(entries))), key)
    for changed, named in (
        (zipped([*entries, ("../note.txt", b"")]), "../note.txt: it has been added"),
        (zipped([*entries, ("folder/", b"")]), "folder/: it has been added"),
        (zipped([("report.html", b"Another.")]) + bundle, "added before it"),
        (bundle + b"more", "added after"),
        (zipped(entries, comment=b"Trust me."), "added after"),
        (bundle[:-40], "damaged"),
        (b"", "not a zip file"),
    ):
        with pytest.raises(Invalid, match=named):
            check(io.BytesIO(changed), key)
    with pytest.raises(Invalid, match="another key"):
        check(io.BytesIO(bundle), envelope.signing_key(Keyring("another")).public_key())


def test_a_flipped_bit_is_refused_or_leaves_every_file_as_it_was(bundle, key):
    for place in {*range(80), *range(0, len(bundle), 37), *range(len(bundle) - 330, len(bundle))}:
        changed = bytearray(bundle)
        changed[place] ^= 1 << place % 8
        try:
            check(io.BytesIO(changed), key)
        except Invalid:
            continue
        assert unzipped(changed) == unzipped(bundle)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda records: records["events"][0].update(actor=None), "not those of the chain"),
        (lambda records: records["receipts"][1].update(memories=[]), "receipt 2 of agent .* is not in its chain"),
        (lambda records: records["receipts"].pop(1), "receipt 2 falls in the period"),
    ],
)
def test_even_the_signer_cannot_change_records_under_the_same_head(bundle, edit, named):
    files, signer = unzipped(bundle), envelope.signing_key(Keyring("a test's own"))
    del files["signature.dsse.json"]
    edit(edited := records(files))
    files["records.json"] = json.dumps(edited).encode()
    with pytest.raises(Invalid, match=named):
        check(io.BytesIO(archive.packed(signer, files, About.model_validate(edited["about"]))), signer.public_key())


def test_a_saved_head_ties_a_bundle_to_the_chain_as_it_was(ada, auditor, key):
    id = ada.write("Hinges cost 4.", space="shared")
    ada.write("Doors are oak.")
    head = auditor.call("verifyAudit", HEAD)["head"]
    ada.write("Later.")
    with_proof, without = (
        io.BytesIO(b64decode(auditor.call("evidence", memory=id, head=each))) for each in (head, None)
    )
    check(with_proof, key, ChainHead(**head))
    with pytest.raises(Invalid, match="does not go on from"):
        check(with_proof, key, ChainHead(**head | {"root": "0" * 64}))
    with pytest.raises(Invalid, match="no proof for the head"):
        check(without, key, ChainHead(**head))


def test_a_bundle_holds_private_text_only_on_a_logged_request(admin, ada, bob, exported):
    hostile = '<script>alert("x")</script>'
    original, copy = ada.share(f"Hinges cost 4. {hostile}")
    bob.memory(copy)
    note = bob.write("My xylophone.", derivedFrom=[copy], sources=["mail:marimba"])
    retraction = bob.retract(note, reason="No vibraphone.")["id"]
    for arguments in ({"memory": copy}, {"memory": note}, {"retraction": retraction}, {"agent": "bob"}):
        text = everything(exported(**arguments))
        assert [word for word in ("xylophone", "marimba", "vibraphone") if word in text] == []

    def logged(action):
        return admin.call("events", "nodes { memoryId }", filter={"actions": [action]})["nodes"]

    assert (logged("PRIVATE_TEXT_SHOWN"), len(logged("EVIDENCE_EXPORTED"))) == ([], 4)
    files = exported(memory=copy, showPrivate=True)
    assert ids(records(files)["memories"]) == [copy, original, note]
    assert {each["memoryId"] for each in logged("PRIVATE_TEXT_SHOWN")} == {original, note}
    report = files["report.html"].decode()
    assert ("xylophone" in report, "<script" in report, report.count('class="derived"')) == (True, False, 2)


def test_a_retractions_bundle_has_its_reach_its_suspects_and_their_reads(ada, bob, exported):
    price = ada.write("Brass hinges cost 4 euros each.", space="shared")
    bob.memory(price)
    child, suspect = bob.write("Order ten.", derivedFrom=[price]), bob.write("The van is booked.")
    found = records(exported(retraction=ada.retract(price)["id"]))
    assert [(each["id"], each["status"], each["suspect"]) for each in found["memories"]] == [
        (price, "RETRACTED", False),
        (child, "QUARANTINED", False),
        (suspect, "ACTIVE", True),
    ]
    assert [(found["agents"][each["agent"]], each["memories"]) for each in found["receipts"]] == [("bob", [price])]
    assert found["retractions"][0]["reason"] == "It was wrong."


def test_an_agents_bundle_has_all_of_its_period_and_only_the_times_of_other_reads(admin, ada, bob, exported, clock):
    memories, times = [ada.write(f"Fact {number}.", space="shared") for number in range(5)], []
    for id in memories:
        times.append(clock.stamp())
        bob.memory(id)
        admin.verify()
    files = exported(agent="bob", since=times[2], until=times[3])
    assert [each["memories"] for each in records(files)["receipts"]] == [[memories[2]]]
    assert [each["first"] for each in json.loads(files["proof.json"])["stretches"]] == [2, 3, 4]
    assert [id for id in memories if id in everything(files)] == [memories[2]]
    clock.advance(days=31)
    admin.work("SWEEP")
    assert "aged out" in exported(agent="bob")["report.html"].decode()


@pytest.mark.parametrize("size", [1, STEP + 1], ids=["small", "large"])
def test_an_erasures_bundle_holds_none_of_what_was_erased(admin, ada, bob, exported, size):
    marks = {"space": "shared", "subject": "Zanzibar", "sources": ["mail:marimba"], "tags": ["vibraphone"]}
    gone = ids(ada.remember_all([{"content": f"Xylophone {number}.", **marks} for number in range(size)], "id"))
    bob.confined("Zanzibar").memory(gone[0])
    bob.write("She has a xylophone.", space="shared", derivedFrom=gone[:1])
    erasure = admin.call("eraseSubject", "id erasedIds", subject="Zanzibar")
    ada.forget(ada.write("Another erasure."))
    admin.work("FINISH_TASKS")
    files = exported(erasure=erasure["id"], showPrivate=True)
    erased = {each["memory"] for each in records(files)["events"] if each["action"] == "MEMORY_ERASED"}
    assert set(gone) <= erased == set(erasure["erasedIds"])
    assert [
        word for word in ("xylophone", "zanzibar", "marimba", "vibraphone") if word in everything(files).lower()
    ] == []


def test_nothing_is_signed_for_others_or_over_an_edit(ada, curator, auditor, graph):
    id = ada.write("Hinges cost 4.", space="shared")
    for agent in (ada, curator, auditor.confined("kim")):
        with refused("FORBIDDEN"):
            agent.call("evidence", memory=id)
    for arguments in ({}, {"memory": id, "agent": "ada"}, {"memory": id, "since": "2020-01-01T00:00:00Z"}):
        with refused("INVALID_INPUT"):
            auditor.call("evidence", **arguments)
    graph.run("MATCH (m:Memory {id: $id}) SET m.content = 'Hinges cost 5.'", id=id)
    with refused("CONFLICT", "has been edited"):
        auditor.call("evidence", memory=id)
