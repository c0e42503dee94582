"""Versions, staleness and recalling the past."""

from concurrent.futures import ThreadPoolExecutor

from tests.api import Refused, contents, ids, refused

OLD, NEW = "The standup is at nine.", "The standup is at ten."


def test_every_version_is_kept_with_its_author_and_reason(ada, curator):
    source = ada.write("A calendar export.", space="shared")
    first = ada.write(OLD, space="shared", derivedFrom=[source], sources=["cal:1"], tags=["t"], subject="team")
    second = curator.revise(first, NEW, reason="It moved.")
    assert second == second | {"sources": ["cal:1"], "tags": ["t"], "subject": "team", "version": 2}
    assert ada.memory(first, "versions { content status reason author { name } derivedFrom { id } }")["versions"] == [
        {"content": text, "status": status, "reason": reason, "author": {"name": name}, "derivedFrom": [{"id": source}]}
        for text, status, reason, name in ((OLD, "SUPERSEDED", None, "ada"), (NEW, "ACTIVE", "It moved.", "curator"))
    ]
    assert first not in ids(ada.recall("standup") + ada.memories())


def test_a_revision_can_cite_other_sources_and_sheds_no_taint_by_it(ada, curator):
    moved = ada.revise(ada.write(OLD, space="shared", sources=["cal:1"]), OLD, sources=["cal:2"])
    assert (moved["sources"], ids(ada.memories(sources=["cal:2"]))) == (["cal:2"], [moved["id"]])
    curator.call("retractSource", "id", source="cal:2", reason="It is forged.")
    assert ada.revise(moved["id"], OLD, sources=["cal:3"])["status"] == "QUARANTINED"


def test_sixteen_revisions_of_one_version_have_one_winner(ada):
    id = ada.write(OLD)

    def revise(n):
        try:
            return ada.revise(id, f"The standup is at {n}.")["status"]
        except Refused as error:
            return error.code

    with ThreadPoolExecutor(16) as pool:
        assert sorted(pool.map(revise, range(16))) == ["ACTIVE", *["CONFLICT"] * 15]


def test_a_repeated_revision_with_a_key_returns_the_first(ada):
    id = ada.write(OLD)
    assert ada.revise(id, NEW, idempotencyKey="k") == ada.revise(id, NEW, idempotencyKey="k")


def test_what_was_derived_from_the_old_version_is_stale(ada, bob):
    id = ada.write(OLD, space="shared")
    child = bob.write("Be in by nine.", derivedFrom=[id])
    grandchild = bob.write("Take the early train.", derivedFrom=[child])
    bob.write("Unrelated.")
    ada.revise(id, NEW)
    late = bob.write("Set an alarm.", derivedFrom=[id])
    assert ids(bob.memories(stale=True)) == [child, grandchild, late]
    assert "(stale)» Take the early train." in bob.context("train")["text"]
    bob.revise(child, "Be in by ten.")
    bob.call("mark", "id", id=late, stale=False)
    assert ids(bob.memories(stale=True)) == [grandchild]


def test_a_revised_turn_keeps_its_place(ada):
    session, turns = ada.converse(["One.", "Two.", "Three."])
    new = ada.revise(turns[1], "Deux.")["id"]
    assert contents(ada.call("session", "turns { nodes { content } }", id=session)["turns"]["nodes"]) == [
        *("One.", "Deux.", "Three.")
    ]
    assert ids(ada.memory(new, "adjacentTurns { id }")["adjacentTurns"]) == [turns[0], turns[2]]


def test_revising_an_original_carries_over_to_its_copy(ada, bob):
    original, copy = ada.share(OLD)
    latest = ada.revise(ada.revise(original, "The standup is at half past nine.")["id"], NEW)["id"]
    assert contents(bob.recall("standup")) == contents(ada.recall("standup")) == [NEW]
    assert bob.status(copy) == "SUPERSEDED"
    assert not bob.memories()[0]["stale"]
    assert ada.status(latest) == "ACTIVE"


def test_that_replacement_waits_for_the_policy(admin, ada, bob, curator):
    original, _ = ada.share(OLD)
    admin.set_policy(requireReview=True)
    ada.revise(ada.revise(original, "A slip.")["id"], NEW)
    assert contents(bob.recall("standup")) == [OLD]
    [pending] = curator.call("promotions", "nodes { id content replaces { content } }", statuses=["PENDING"])["nodes"]
    assert (pending["content"], pending["replaces"]) == (NEW, {"content": OLD})
    curator.call("approvePromotion", "id", id=pending["id"])
    assert contents(bob.recall("standup")) == [NEW]


def test_revising_a_private_note_never_publishes_it_over_a_rewrite(ada, bob):
    original = ada.write("Kim oversleeps, so the standup is at nine.")
    ada.promote(original, content=OLD)
    ada.revise(original, "Kim oversleeps badly, so the standup is at ten.")
    assert [(each["content"], each["stale"]) for each in bob.memories()] == [(OLD, True)]


def test_any_writer_may_propose_a_replacement_but_gains_no_hold_on_the_old(ada, bob):
    old = ada.write(OLD, space="shared")
    new = bob.promote(bob.write(NEW), replaces=old)["memory"]
    assert (new["version"], ada.status(old)) == (2, "SUPERSEDED")
    with refused("CONFLICT"):
        bob.promote(bob.write("Again."), replaces=old)
    assert bob.retract(new["id"])["retractedCount"] == 1
    assert bob.forget(new["id"])["erasedCount"] == 1
    assert ada.memory(old)["content"] == OLD


def test_as_of_recalls_what_was_believed_then(ada, clock):
    moments = {"nothing": clock.stamp()}
    first = ada.write(OLD)
    moments["first"] = clock.stamp()
    second = ada.revise(first, NEW)["id"]
    moments["second"] = clock.stamp()
    retraction = ada.retract(second)["id"]
    moments["retracted"] = clock.stamp()
    ada.call("undoRetraction", "id", id=retraction)
    moments["undone"] = clock.stamp()
    ada.retract(second)
    believed = {name: ids(ada.recall("standup", asOf=moment)) for name, moment in moments.items()}
    assert believed == {"nothing": [], "first": [first], "second": [second], "retracted": [], "undone": [second]}


def test_as_of_gives_the_scores_of_that_time(ada, clock):
    _, turns = ada.converse(["When is the standup?", "At nine, in the kitchen.", "Thanks."])
    selection = "hits { score memory { id } }"
    then, moment = ada.call("recall", selection, query="standup time"), clock.stamp()
    ada.revise(turns[1], "At ten.")
    ada.remember_all(f"The standup, note {n}." for n in range(80))
    assert ada.call("recall", selection, query="standup time", asOf=moment) == then


def test_as_of_applies_todays_access_and_erasures(admin, ada, clock):
    admin.team("ops", ada="WRITE")
    ada.write(OLD, space="ops")
    erased, moment = ada.write(NEW), clock.stamp()
    ada.forget(erased)
    admin.call("setAccess", "id", space="ops", agent="ada", permission="NONE")
    assert ada.recall("standup", asOf=moment) == []


def test_a_revision_that_changes_nothing_makes_no_version(ada, bob):
    id = ada.write("Lunch is at one.", space="shared", tags=["food"])
    child = ada.write("Book the room.", derivedFrom=[id])
    assert ada.revise(id, "Lunch is at one.", tags=["food"], reason="No change.")["id"] == id
    assert ada.memory(child, "stale") == {"stale": False}
    with refused("FORBIDDEN"):
        bob.revise(id, "Lunch is at one.")
    assert ada.revise(id, "Lunch is at one.", tags=["meals"])["version"] == 2
