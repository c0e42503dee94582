"""What a later export does to the copy that an earlier one made."""

import json

import pytest

from crewmind.store import tasks
from crewmind_graph.tasks import STEP
from tests.api import contents, ids
from tests.exports import EVERY_STATUS, export, load, of_type


def statuses(agent):
    return {each["content"]: each["status"] for each in agent.memories(statuses=EVERY_STATUS)}


def id_of(agent, content):
    return next(each["id"] for each in agent.memories(statuses=EVERY_STATUS) if each["content"] == content)


@pytest.mark.parametrize("part", [{}, {"wholeCrew": True}, {"subject": "quillon"}, {"space": "private"}])
def test_an_erasure_travels_and_tells_nothing_of_what_it_erased(admin, new_crew, graph, part):
    admin.write("Refunds take five days.")
    admin.converse(["My locker code is zx4417.", "I am away in May."], subject="quillon", externalId="call")
    load(target := new_crew(), earlier := export(admin, **part))
    target.promote(code := id_of(target, "My locker code is zx4417."))
    built = target.write("Lockers need new codes.", derivedFrom=[code])
    admin.call("eraseSubject", "id", subject="quillon")

    later = export(admin, first=1, **part)
    assert [sorted(line) for line in of_type(later, "erased")] == [["id", "type"]] * 2
    assert not any(word in "".join(later) for word in ("zx4417", "quillon"))
    assert target.call("importRecords", "removed", lines=later) == {"removed": 3}
    assert not graph.holds("zx4417")
    assert target.memory(built)["needsReview"]
    assert target.verify()["intact"]

    load(latecomer := new_crew(), later)
    for crew in (target, latecomer):
        assert load(crew, earlier)["erased"] == 2
        assert crew.call("sessions", "nodes { subject }")["nodes"] == []
        assert crew.verify()["intact"]
    assert not graph.holds("zx4417")


def test_an_erasure_in_a_copy_reaches_the_copys_copy(admin, new_crew):
    admin.remember_all(["Dana lives at 4 Elm Street.", "The shop opens at nine."])
    load(second := new_crew(), export(admin))
    load(third := new_crew(), export(second))
    second.forget(id_of(second, "Dana lives at 4 Elm Street."))
    load(third, export(second))
    assert contents(third.memories()) == ["The shop opens at nine."]


def test_an_export_lists_no_erasure_of_a_space_that_its_key_cannot_read(ada, bob):
    ada.forget(ada.write("Private."), shared := ada.write("Common.", space="shared"))
    assert ids(of_type(export(bob), "erased")) == [shared]


def test_a_subjects_export_lists_only_its_own_erasures(ada):
    own, *others = (ada.write("A note.", subject=subject) for subject in ("dana", "lee", None))
    ada.forget(own, *others)
    for lines in (export(ada, subject="dana", first=1), export(ada.confined("dana"))):
        assert ids(of_type(lines, "erased")) == [own]


def test_the_events_of_two_erasures_do_not_show_that_they_had_one_subject(admin, ada):
    ada.forget(*(ada.write(text, subject="dana") for text in ("A note.", "Another.")))
    first, second = admin.call("events", "nodes { detail }", filter={"actions": ["MEMORY_ERASED"]})["nodes"]
    assert first != second


def test_a_later_retraction_does_in_the_copy_what_one_made_there_would(admin, new_crew):
    price = admin.write(claim := "Brass hinges cost 4 euros each at Norvik.")
    load(target := new_crew(), export(admin))
    target.in_run("budget").memory(id_of(target, claim))
    budget = target.in_run("budget").write("The door budget is 800 euros.")
    admin.retract(price)
    load(target, export(admin))
    assert target.memory(budget, "suspect") == {"suspect": True}
    assert target.memory(target.write(claim), "status") == {"status": "QUARANTINED"}
    assert target.verify()["intact"]


def test_releases_and_undoings_travel_and_free_nothing_that_the_copy_holds_itself(admin, ada, curator, new_crew):
    root = curator.write("The bridge is closed.", space="shared")
    sail, *_ = ids(ada.remember_all({"content": text, "derivedFrom": [root]} for text in ("Sail.", "Fly.", "Wait.")))
    retraction = curator.retract(root)["id"]
    load(target := new_crew(), first := export(admin, wholeCrew=True))
    target.write("Tell the drivers.", derivedFrom=[id_of(target, "The bridge is closed.")])
    here = target.server.agent(target.call("rotateKey", "key", agent="ada")["key"])
    here.retract(id_of(here, "Fly."))

    ada.call("release", "id", retractionId=retraction, ids=[sail])
    for lines in (export(ada), first):
        load(target, lines)
        assert [statuses(here)[each] for each in ("Sail.", "Fly.", "Wait.")] == ["ACTIVE", "RETRACTED", "QUARANTINED"]

    ada.write("Swim.", derivedFrom=[root])
    before_undoing = export(ada)
    curator.call("undoRetraction", "id", id=retraction)
    load(target, [line for line in export(ada) if "Swim." not in line])
    for lines in (first, before_undoing):
        load(target, lines)
    assert set(statuses(target).values()) == {"ACTIVE"}
    assert {text: status for text, status in statuses(here).items() if status != "ACTIVE"} == {"Fly.": "RETRACTED"}
    assert target.verify()["intact"]


def test_a_release_from_one_of_two_retractions_travels(admin, new_crew):
    roots = ids(admin.remember_all(["One.", "Two."]))
    both = admin.write("Three.", derivedFrom=roots)
    made = [admin.retract(root)["id"] for root in roots]
    load(target := new_crew(), export(admin))
    for retraction, status in zip(made, ("QUARANTINED", "ACTIVE"), strict=True):
        admin.call("release", "id", retractionId=retraction, ids=[both])
        load(target, export(admin))
        assert statuses(target)["Three."] == status
    load(fresh := new_crew(), lines := export(admin, wholeCrew=True))
    assert export(fresh, wholeCrew=True) == lines


def test_a_copy_cannot_lift_a_retraction_in_the_crew_that_made_it(admin, new_crew):
    admin.write("Sail.", derivedFrom=[root := admin.write("The bridge is closed.")])
    admin.retract(root)
    load(target := new_crew(), export(admin))
    [retraction] = ids(target.call("retractions", "nodes { id }")["nodes"])
    target.call("release", "id", retractionId=retraction, ids=[id_of(target, "Sail.")])
    released = export(target)
    target.call("undoRetraction", "id", id=retraction)
    lines = released + export(target)
    assert {"release", "undone"} <= {json.loads(line)["type"] for line in lines}
    load(admin, lines)
    assert statuses(admin) == {"The bridge is closed.": "RETRACTED", "Sail.": "QUARANTINED"}


def test_a_large_erasure_travels_while_it_is_still_being_removed(admin, new_crew, monkeypatch):
    monkeypatch.setattr(tasks, "FINISHED_AT_ONCE", 0)
    admin.remember_all(({"content": f"Note {n}.", "subject": "kim"} for n in range(STEP + 1)), "id")
    load(target := new_crew(), export(admin))
    admin.call("eraseSubject", "id", subject="kim")
    assert admin.call("tasks", "done") == [{"done": 0}]
    assert of_type(export(admin, subject="lee"), "erased") == []
    load(target, export(admin, first=100))
    assert target.memories() == []
    admin.work("FINISH_TASKS")
