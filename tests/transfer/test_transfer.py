"""Export and import, through the API."""

import json
import re

import pytest

from tests.api import contents, ids, refused
from tests.exports import EVERY_STATUS, PICTURE, export, key_for, live_a_little, load, of_type


def test_a_crew_moves_whole_and_exports_the_same_again(admin, ada, bob, new_crew):
    before = live_a_little(admin, ada, bob)
    lines, target = export(admin, wholeCrew=True, first=3), new_crew()
    count = len(of_type(lines, "memory"))
    assert {json.loads(line)["type"] for line in lines} == {
        *("crewmind", "end", "agent", "space", "session", "retraction", "stub", "memory", "promotion", "erased")
    }
    assert load(target, lines) == {"added": count, "present": 0, "erased": 0}
    assert export(target, wholeCrew=True, first=3) == lines
    for crew in (target, admin):
        assert load(crew, lines) == {"added": 0, "present": count, "erased": 0}
        assert export(crew, wholeCrew=True, first=3) == lines
        assert crew.verify()["intact"]

    moved = key_for(target, "ada")
    shape = """content kind status tier origin subject tags metadata sources entities occurredAt createdAt version
               reason stale needsReview standing author { name } versions { content } adjacentTurns { content }
               lineage { depth author { name } memory { content } } attachment { sha256 } retractions { reason }"""
    assert moved.memories(shape, statuses=EVERY_STATUS) == ada.memories(shape, statuses=EVERY_STATUS)
    assert "PayFlow is down." not in contents(moved.recall("Is PayFlow down?"))
    assert moved.remember("From the forum.", sources=["https://example.com/forum"])["status"] == "QUARANTINED"
    [chart] = moved.memories("attachment { url }", kinds=["PERCEPTUAL"])
    assert (
        moved.server.http.get(moved.server.url + chart["attachment"]["url"], headers=moved.headers).content == PICTURE
    )
    [limit] = [each for each in moved.memories(spaces=["private"]) if "500" in each["content"]]
    moved.revise(limit["id"], "The limit is 900 a minute.")
    assert contents(key_for(target, "bob").memories(spaces=["shared"])) == ["The limit is 900 a minute."]
    # Last, since what it writes after reading a retracted memory is suspect.
    assert contents(moved.recall("Is PayFlow down?", asOf=before))[0] == "PayFlow is down."


def test_an_identity_travels_unless_it_could_tell_what_was_masked_or_erased(admin, new_crew, graph):
    for text, identity in (("One.", "plain"), ("Use PASSWORD=made0up.", "of-a-password"), ("Two.", "of-the-erased")):
        last = admin.write(text, space="shared", subject="kim", identity=identity)
    admin.forget(last)
    load(target := new_crew(), export(admin))
    sought = [{"identity": "plain", "subject": "kim"}]
    assert target.call("presence", of=sought, space="shared") == ["PRESENT"]
    assert (graph.holds("of-a-password"), graph.holds("of-the-erased")) == (False, False)


def test_an_export_holds_nothing_that_its_key_cannot_read(admin, ada, bob, auditor, new_crew):
    note = ada.write("The vault code is 7391.", tags=["hush"], sources=["https://example.com/hush"])
    copy = ada.promote(note, content="The vault has a code.")["memory"]["id"]
    bob.write("Ask for the code.", derivedFrom=[copy])
    ada.retract(note, reason="7391 leaked.")
    for agent in (bob, admin, auditor):
        text = "\n".join(export(agent))
        assert "The vault has a code." in text
        assert not any(secret in text for secret in ("7391", "hush", note))
    with refused("FORBIDDEN"):
        export(bob, wholeCrew=True)
    with refused("FORBIDDEN"):
        load(bob, export(bob))
    assert "7391" in "".join(export(auditor, wholeCrew=True))
    shown = auditor.call("events", "nodes { memoryId }", filter={"actions": ["PRIVATE_TEXT_SHOWN"]})["nodes"]
    assert {"memoryId": note} in shown
    assert "bob" in [each["agent"]["name"] for each in ada.memory(copy, "readers { agent { name } }")["readers"]]

    load(target := new_crew(), export(bob))
    [moved] = target.memories("lineage { author { name } memory { id } }", statuses=["QUARANTINED"])
    assert moved["lineage"] == [{"author": {"name": "ada"}, "memory": None}]


def test_a_subject_moves_alone_and_lineage_joins_up_when_the_rest_follows(admin, new_crew):
    rule = admin.write("Refunds take five days.")
    admin.write("Dana was told five days.", subject="dana", derivedFrom=[rule])
    admin.converse(["Lee asked too."], subject="lee")
    lines, target = export(admin, subject="dana"), new_crew()
    assert export(admin.confined("dana")) == lines
    assert contents(of_type(lines, "memory")) == ["Dana was told five days."]
    assert not re.search(r"\blee\b", "".join(lines).lower())
    load(target, lines)
    assert load(target, export(admin)) == {"added": 2, "present": 1, "erased": 0}
    assert target.memories("derivedFrom { content }", subject="dana") == [
        {"derivedFrom": [{"content": "Refunds take five days."}]}
    ]
    assert target.verify()["intact"]


def test_an_import_brings_back_nothing_that_was_erased_or_retracted_here(admin, new_crew):
    wrong, _ = ids(admin.remember_all(["The bridge is closed.", "Dana's address is 4 Elm Street."]))
    load(target := new_crew(), export(admin))
    here = ids(target.memories())
    target.retract(here[0])
    target.forget(here[1])
    admin.write("Take the ferry.", derivedFrom=[wrong])
    assert load(target, export(admin)) == {"added": 1, "present": 1, "erased": 1}
    assert [each["status"] for each in target.memories(statuses=EVERY_STATUS)] == ["RETRACTED", "QUARANTINED"]


@pytest.mark.parametrize("rewrite", [{}, {"content": "The limit is 100."}])
def test_a_promotion_is_not_repeated_after_its_archived_memories_have_moved(admin, new_crew, rewrite):
    original = admin.write("The limit is 100 a minute.")
    admin.call("archive", ids=[original, admin.promote(original, **rewrite)["memory"]["id"]])
    target = new_crew()
    for line in export(admin):
        load(target, [line])
    [moved], copies = ids(target.memories(spaces=["private"])), ids(target.memories(spaces=["shared"]))
    assert [target.promote(moved, **rewrite)["memory"]["id"]] == copies


def test_a_later_export_brings_its_retractions_and_decisions(admin, curator, new_crew):
    wrong = admin.write("PayFlow is down.", space="shared")
    admin.write("Switch provider.", derivedFrom=[wrong])
    admin.set_policy(requireReview=True)
    proposed = admin.promote(admin.write("Discounts end in March."))["id"]
    load(target := new_crew(), export(admin))
    own = target.write("Tell the customers.", derivedFrom=ids(target.memories(spaces=["shared"])))
    admin.retract(wrong)
    curator.call("approvePromotion", "id", id=proposed)
    load(target, later := export(admin))
    tainted = target.memories(statuses=["RETRACTED", "QUARANTINED"])
    assert [each["status"] for each in tainted] == ["RETRACTED", "QUARANTINED", "QUARANTINED"]
    assert target.call("promotions", "nodes { status }")["nodes"] == [{"status": "ACCEPTED"}]
    [retraction] = ids(target.call("retractions", "nodes { id }")["nodes"])
    target.call("release", "id", retractionId=retraction, ids=[tainted[1]["id"]])
    load(target, later)
    assert (target.status(tainted[1]["id"]), target.status(own)) == ("ACTIVE", "QUARANTINED")
    assert target.verify()["intact"]


def test_an_import_leaves_a_policy_that_was_set_here(admin, new_crew):
    admin.write("A fact.", space="shared")
    (target := new_crew()).set_policy(minIndependentSources=3)
    load(target, export(admin))
    assert {"name": "shared", "policy": {"minIndependentSources": 3}} in target.call(
        "spaces", "name policy { minIndependentSources }"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"content": " "}, "content must not be empty"),
        ({"author": "nobody"}, "no earlier line has the agent"),
        ({"derivedFrom": [{"id": "aaaaaaaaaaaaaaaa"}]}, "no earlier line has the memory"),
        ({"createdAt": "2001-01-01T00:00:00Z"}, "later than all that it derives from"),
        ({"colour": "red"}, "colour"),
        ({"type": "poem"}, "type is one of"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_stored(admin, new_crew, change, message):
    admin.write("Second.", derivedFrom=[admin.write("First.")])
    *lines, last, _ = export(admin)
    with refused("INVALID_INPUT", f"Line {len(lines) + 1}.*{message}"):
        load(target := new_crew(), [*lines, json.dumps(json.loads(last) | change)])
    assert target.memories() == []
