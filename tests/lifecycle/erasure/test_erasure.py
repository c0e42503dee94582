"""Forgetting memories, and erasing a subject."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import ERASURE, contents, ids, refused


@pytest.fixture
def secret():
    """A name that is nowhere else in the database."""
    return "Zq" + "".join(chr(ord("a") + int(digit, 16)) for digit in uuid.uuid4().hex[:10])


def on_disk(home, text):
    return any(text.encode() in path.read_bytes() for path in (home / "objects").rglob("*") if path.is_file())


def test_erased_text_is_nowhere_in_the_database_or_the_cold_store(admin, ada, bob, curator, graph, home, secret):
    admin.team("reviewed", ada="WRITE", curator="WRITE")
    admin.set_policy("reviewed", requireReview=True)
    session, [first, kept] = ada.converse(
        [
            {
                "content": f"{secret} lives on Elm Street.\n\n" + f"More about {secret} and the house. " * 80,
                "tags": [secret],
                "metadata": {"who": secret},
                "sources": [f"mail:{secret}"],
                "speaker": secret,
                "idempotencyKey": secret,
            },
            "The weather was mild.",
        ]
    )
    ada.end_session(session)
    second = ada.revise(first, f"{secret} lives on Oak Street.", reason=f"{secret} moved.")["id"]
    copy = ada.promote(second, publish=["SOURCES"])["memory"]["id"]
    rejected = ada.promote(second, space="reviewed", content=f"{secret} has moved.")["id"]
    curator.call("rejectPromotion", "id", id=rejected, note=f"Ask {secret} first.")
    ada.promote(second, space="reviewed")
    bob.recall(secret)
    ada.call("archive", ids=[first, copy])
    ada.retract(second, reason=f"{secret} objects.")
    assert graph.holds(secret)
    assert on_disk(home, secret)

    receipt = ada.forget(first)
    assert {first, second, copy} <= set(receipt["erasedIds"])
    assert not graph.holds(secret)
    assert not on_disk(home, secret)
    assert bob.memory(copy) is None
    assert contents(ada.memories()) == ["The weather was mild."] * 2
    assert ids(ada.end_session(session)["episode"]["derivedFrom"]) == [kept]
    assert admin.verify()["intact"]


def test_what_agents_wrote_from_it_stays_with_a_stub_and_is_listed(admin, ada, bob):
    root = ada.write("Kim is ill.", space="shared")
    own, bobs = ada.write("Move Kim's meeting.", derivedFrom=[root]), bob.write("Send a card.", derivedFrom=[root])
    receipt = ada.forget(root)
    assert (receipt["erasedCount"], receipt["reviewCount"], ids(receipt["forReview"])) == (1, 1, [own])
    assert bob.memories("id lineage { author { name } memory { id } }", needsReview=True) == [
        {"id": bobs, "lineage": [{"author": {"name": "ada"}, "memory": None}]}
    ]


def test_only_an_admin_erases_what_was_derived_too(admin, ada, bob):
    root = ada.write("Kim is ill.", space="shared")
    bob.write("Send a card.", derivedFrom=[root])
    with refused("FORBIDDEN"):
        ada.forget(root, withDerived=True)
    assert admin.forget(root, withDerived=True)["erasedCount"] == 2
    assert bob.memories() == []


def test_a_dry_run_gives_the_same_receipt_and_erases_nothing(ada):
    original, copy = ada.share("Kim is ill.")
    rehearsal = ada.forget(original, dryRun=True)
    assert ids(ada.memories()) == [original, copy]
    assert rehearsal == ada.forget(original) | {"id": None}


def test_one_bad_id_erases_nothing_and_nothing_named_is_refused(admin, ada):
    id = ada.write("Kept.")
    with refused("NOT_FOUND", r"ids\[1\]"):
        ada.forget(id, "missing")
    with refused("INVALID_INPUT"):
        ada.forget()
    with refused("INVALID_INPUT"):
        admin.call("eraseSubject", "id", subject="")
    assert ids(ada.memories()) == [id]


def test_forgetting_a_copy_leaves_its_original(ada):
    original, copy = ada.share("Kim is ill.")
    assert ada.forget(copy)["erasedIds"] == [copy]
    assert ids(ada.memories()) == [original]


def test_the_turns_around_an_erased_one_are_linked(ada):
    _, turns = ada.converse(["One.", "Two.", "Three.", "Four."])
    ada.forget(*turns[1:3])
    assert ids(ada.memory(turns[0], "adjacentTurns { id }")["adjacentTurns"]) == [turns[3]]


def test_erasing_a_subject_takes_all_of_theirs_and_nobody_elses(admin, ada, bob, curator, graph, secret, new_crew):
    ada.remember_all(({"content": f"Note {n}.", "subject": secret} for n in range(1100)), "id")
    session, [turn] = bob.converse(
        ["The parcel was late over the holiday."], subject=secret, externalId=f"chat-{secret}"
    )
    bob.start_session(subject=secret)
    bob.end_session(session)
    bob.promote(turn)
    lesson = bob.promote(turn, content="Parcels run late over holidays.", dropSubject=True)["memory"]["id"]
    others = [ada.write("Note.", subject=f"{secret[:-1]}-other"), ada.write("General.")]
    with refused("FORBIDDEN"):
        curator.call("eraseSubject", "id", subject=secret)
    stranger = new_crew()
    assert stranger.call("eraseSubject", "erasedCount", subject=secret) == {"erasedCount": 0}

    receipt = admin.call("eraseSubject", ERASURE, subject=secret)
    assert (receipt["erasedCount"], ids(receipt["forReview"])) == (1103, [lesson])
    assert ids(ada.memories()) == [lesson, *others]
    assert bob.call("sessions", "nodes { id }")["nodes"] == []
    assert not graph.holds(secret)
    assert admin.verify()["intact"]


def test_erasures_at_once_each_finish_with_the_object_store(ada):
    written = ids(ada.remember_all((f"Note {n}." for n in range(16)), "id"))
    ada.call("archive", ids=written)
    with ThreadPoolExecutor(16) as pool:
        assert [receipt["objectsPending"] for receipt in pool.map(ada.forget, written)] == [False] * 16


@pytest.mark.parametrize("typed", ["josé ruiz ", "José Ruiz", "jose\u0301 ruiz", "josé\u00a0ruiz", "\ufeffjoséruiz"])
def test_a_subject_that_is_nearly_right_is_refused_by_name(admin, ada, typed):
    id = ada.write("Prefers tea.", subject="josé ruiz")
    with refused("INVALID_INPUT", "the crew has the subject 'josé ruiz'"):
        admin.call("eraseSubject", "erasedCount", subject=typed)
    assert ada.memory(id)
    assert admin.call("eraseSubject", "erasedCount", subject="jose ruiz") == {"erasedCount": 0}


@pytest.mark.parametrize("undone", [False, True])
def test_a_sources_reason_goes_with_the_last_memory_that_it_reached(admin, ada, graph, undone):
    for subject in ("kim", "lee"):
        ada.write("Lives by the harbour.", subject=subject, sources=["crm:export-7"])
    id = admin.call("retractSource", "id", source="crm:export-7", reason="It mixed up Kim Oakenshaw.")["id"]
    if undone:
        admin.call("undoRetraction", "id", id=id)
    admin.call("eraseSubject", "id", subject="lee")
    assert admin.call("retraction", "reason", id=id)["reason"]
    admin.call("eraseSubject", "id", subject="kim")
    assert not graph.holds("Oakenshaw")
