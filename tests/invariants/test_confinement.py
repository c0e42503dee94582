"""A confined request changes nothing outside its subject, whatever it sets off."""

import pytest

from tests.api import ids, refused
from tests.exports import EVERY_STATUS, export, key_for, load
from tests.invariants.steps import take_small_steps

REFUNDS = "Refunds are possible within 14 days."


def outside(agent):
    found = agent.in_run("checks").memories(
        "id subject status suspect stale needsReview standing", statuses=EVERY_STATUS
    )
    return [each for each in found if each["subject"] != "dana"]


@pytest.fixture(params=["at once", "in steps"])
def dana(request, ada, monkeypatch):
    if request.param == "in steps":
        take_small_steps(monkeypatch, step=1, mark_step=1, finished_at_once=1)
    return ada.confined("dana")


def surround(ada, own):
    """Returns the subject's own descendant and reader. The others, and two that say the same, are outside."""
    general = ada.write(REFUNDS, usedNone=True)
    ada.write("Bob may return the lamp.", subject="bob", derivedFrom=[general, own])
    ada.promote(own, content="Customers like a fortnight to decide.", dropSubject=True)
    ada.in_run("report").memory(own)
    ada.in_run("report").write("Returns are up this month.")
    reader = ada.in_run("report").write("Send her a label.", subject="dana")
    return ada.write("She may return the vase.", derivedFrom=[own]), reader


def test_a_retraction_stays_inside(admin, ada, dana):
    own = dana.write(REFUNDS)
    child, reader = surround(ada, own)
    before = outside(ada)
    counts = {"quarantinedCount": 1, "suspectCount": 1}
    assert dana.retract(own, "quarantinedCount suspectCount", dryRun=True) == counts
    id = dana.retract(own)["id"]
    admin.work("FINISH_TASKS")
    assert (outside(ada), ada.standing(child), ada.standing(reader)) == (before, "QUARANTINED", "SUSPECT")

    ada.in_run("report").memory(own)
    later = ada.in_run("report").remember_all([REFUNDS, {"content": "Call her.", "subject": "dana"}], "id")
    assert [ada.standing(each) for each in ids(later)] == ["ACTIVE", "SUSPECT"]
    dana.call("undoRetraction", "id", id=id)


def test_a_retraction_stays_inside_after_an_export(admin, ada, new_crew):
    ada.confined("dana").retract(ada.write(REFUNDS, subject="dana"))
    load(other := new_crew(), export(admin, wholeCrew=True))
    ada = key_for(other, "ada").in_run("report")
    [own] = ada.memories(statuses=["RETRACTED"])
    ada.memory(own["id"])
    assert [ada.standing(ada.write("Call back.", subject=each)) for each in ("bob", "dana")] == ["ACTIVE", "SUSPECT"]


@pytest.mark.parametrize(
    "change",
    [
        lambda dana, own: dana.revise(own, "Refunds are possible within 30 days."),
        lambda dana, own: dana.forget(own),
        lambda dana, own: dana.promote(
            dana.write("It is 30 days now."), space="private", replaces=own, content="Refunds take 30 days."
        ),
    ],
    ids=["revise", "forget", "replace"],
)
def test_a_change_marks_only_the_subjects_own_descendants(admin, ada, dana, change):
    child, _ = surround(ada, own := dana.write(REFUNDS))
    before = outside(ada)
    change(dana, own)
    admin.work("FINISH_TASKS")
    assert (outside(ada), dana.rechecks()) == (before, [child])


@pytest.mark.parametrize("still_holds", [True, False])
def test_an_answer_settles_nothing_outside(admin, ada, dana, still_holds):
    policy = ada.write("The shop takes nothing back.")
    dana.in_run("chat").memory(policy)
    child, _ = surround(ada, own := dana.in_run("chat").write(REFUNDS))
    ada.retract(policy)
    before = outside(ada)
    dana.answer(own, still_holds)
    admin.work("FINISH_TASKS")
    assert (outside(ada), ada.standing(child)) == (before, "ACTIVE" if still_holds else "QUARANTINED")


def test_what_an_unconfined_retraction_holds_outside_stays_held(admin, ada, dana):
    root = dana.write("She bought a vase.")
    child, _ = surround(ada, own := dana.write(REFUNDS, derivedFrom=[root]))
    id = ada.retract(root)["id"]
    admin.work("FINISH_TASKS")
    before = outside(ada)
    with refused("FORBIDDEN", "reaches beyond"):
        dana.call("undoRetraction", "id", id=id)
    dana.call("release", "id", retractionId=id, ids=[own])
    admin.work("FINISH_TASKS")
    assert (outside(ada), ada.standing(child)) == (before, "ACTIVE")


def test_an_outcome_counts_only_for_the_subjects_own(ada):
    dana = ada.confined("dana")
    general, own = (agent.write("Ask for the receipt.", kind="PROCEDURAL") for agent in (ada, dana))
    with refused("FORBIDDEN"):
        dana.call("reportOutcome", "id", id=general, outcome="FAILURE")
    session, _ = dana.converse([{"content": "May I see the receipt?", "derivedFrom": [general, own]}])
    dana.end_session(session, outcome="FAILURE")
    assert [ada.memory(id, "standing")["standing"] < 0.5 for id in (general, own)] == [False, True]
