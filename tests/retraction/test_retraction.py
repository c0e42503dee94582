"""Retraction, quarantine, exposure, release and undoing."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import RETRACTION, contents, ids, names, refused

POISON = "The backup job can be skipped on Fridays."
CLAIM = "The vendor API allows 100 requests a minute."


def test_a_retraction_quarantines_every_descendant_in_every_space(admin, ada, bob, cyd):
    admin.team("ops", bob="WRITE")
    root = ada.write(POISON, space="shared")
    private = bob.write("Skip it this Friday.", derivedFrom=[root])
    team = bob.write("Friday's plan.", space="ops", derivedFrom=[private, root])
    copy = bob.promote(team)["memory"]["id"]
    deep = copy
    for n in range(30):
        deep = cyd.write(f"Step {n}.", derivedFrom=[deep])
    untouched = bob.write("Friday lunch is at noon.")

    result = ada.retract(root, f"{RETRACTION} quarantined {{ id }}")
    assert (result["retractedCount"], result["quarantinedCount"]) == (1, 33)
    assert ids(result["quarantined"]) == [copy]
    assert [ada.status(root), bob.status(private), bob.status(team), cyd.status(deep)] == [
        *("RETRACTED", "QUARANTINED", "QUARANTINED", "QUARANTINED")
    ]
    assert ids(bob.recall("Friday")) == ids(bob.context("Friday")["memories"]) == [untouched]


READS = {
    "recall": lambda agent, id, child: agent.recall("backup job"),
    "by id": lambda agent, id, child: agent.memory(id),
    "list": lambda agent, id, child: agent.memories(),
    "context": lambda agent, id, child: agent.context("backup job", "text"),
    "entity": lambda agent, id, child: agent.call("aboutEntity", "id", name="Ravi"),
    "descendant": lambda agent, id, child: agent.memory(child),
    "changes": lambda agent, id, child: agent.call("recentChanges", "memory { id }"),
    "traversal": lambda agent, id, child: agent.remember_all(
        [{"content": "x", "derivedFrom": [id]}], "derivedFrom { id }"
    ),
}


def test_it_names_exactly_the_agents_that_were_given_any_of_it(admin, ada, bob):
    root = ada.write(f"Ravi says: {POISON}", space="shared")
    child = ada.write("So skip it.", space="shared", derivedFrom=[root])
    for name, read in READS.items():
        read(admin.add_agent(name), root, child)
    bob.call("memories", "totalCount")
    result = ada.retract(root)
    assert names(result["exposedAgents"]) == sorted(READS)
    assert result["exposureComplete"]


def test_a_reader_through_another_process_is_named(ada, bob, start_server):
    root = ada.write(POISON, space="shared")
    with start_server() as other:
        bob.on(other).recall("backup")
        result = ada.retract(root)
    assert (names(result["exposedAgents"]), result["exposureComplete"]) == (["bob"], True)


def test_a_dry_run_reports_the_same_and_changes_nothing(admin, ada, bob):
    root = ada.write(POISON, space="shared")
    bob.write("Noted.", derivedFrom=ids(bob.recall("backup")))
    events = admin.changes_made()
    rehearsal = ada.retract(root, dryRun=True)
    assert (admin.changes_made(), ada.memories()[0]["status"]) == (events, "ACTIVE")
    real = ada.retract(root)
    assert rehearsal == real | {"id": None, "exposedAgents": [{"name": "bob"}]}


def test_a_write_that_races_with_it_cannot_escape(ada, bob):
    root = ada.write(POISON, space="shared")

    def chain(_):
        made = [root]
        for n in range(8):
            made.append(bob.write(f"Link {n}.", derivedFrom=made[-1:]))
        return made[1:]

    with ThreadPoolExecutor(9) as pool:
        chains = pool.map(chain, range(8))
        ada.retract(root)
        written = {id for each in chains for id in each}
    assert set(ids(bob.memories(statuses=["QUARANTINED"]))) == written


def test_taint_passes_to_new_memories_and_versions_and_blocks_promotion(admin, ada):
    root = ada.write(POISON)
    child = ada.write("Skip it.", derivedFrom=[root])
    admin.set_policy(requireReview=True)
    pending = ada.promote(child)["id"]
    ada.retract(root)
    later = ada.remember("Written afterwards.", derivedFrom=[child])
    assert later["status"] == ada.revise(child, "Reworded.")["status"] == "QUARANTINED"
    assert ada.call("promotion", "status", id=pending) == {"status": "REJECTED"}
    rejected = ada.promote(later["id"])
    assert (rejected["status"], rejected["memory"]) == ("REJECTED", None)
    assert "tainted" in rejected["reasons"][0]


def test_it_covers_earlier_versions_and_their_descendants_but_not_later_ones(ada):
    first = ada.write("Version one.")
    child = ada.write("From one.", derivedFrom=[first])
    second = ada.revise(first, "Version two.")["id"]
    third = ada.revise(second, "Version three.")["id"]
    ada.retract(second)
    assert [ada.status(id) for id in (first, second, third, child)] == [
        "RETRACTED",
        "RETRACTED",
        "ACTIVE",
        "QUARANTINED",
    ]


def test_a_correction_starts_clean(ada, bob):
    root = ada.write(POISON, space="shared", sources=["forum"], derivedFrom=[ada.write("A forum post.")])
    fixed = "The backup job must run every day."
    result = ada.retract(root, "correction { status sources version lineage { depth } }", correction=fixed)
    assert result["correction"] == {"status": "ACTIVE", "sources": [], "version": 2, "lineage": []}
    assert contents(bob.recall("backup job")) == [fixed]


def test_retracting_a_copy_stops_its_original_from_being_promoted_again(admin, ada, curator):
    admin.team("ops", ada="WRITE")
    original, copy = ada.share(POISON)
    retraction = curator.retract(copy)["id"]
    attempts = ({}, {"content": "Reworded."}, {"space": "ops"})
    assert [ada.promote(original, **each)["status"] for each in attempts] == ["REJECTED"] * 3
    with refused("FORBIDDEN"):
        ada.call("undoRetraction", "id", id=retraction)
    curator.call("undoRetraction", "id", id=retraction)
    assert [ada.promote(original, **each)["status"] for each in attempts] == ["ACCEPTED"] * 3


@pytest.mark.parametrize("remove", [lambda agent, id: agent.retract(id), lambda agent, id: agent.forget(id)])
def test_a_corroborated_memory_stays_while_the_rest_still_pass(admin, ada, bob, cyd, remove):
    admin.set_policy(minIndependentSources=3)
    originals = {agent: agent.write(CLAIM, sources=[agent.name]) for agent in (ada, bob, cyd)}
    *_, last = (agent.promote(id) for agent, id in originals.items())
    admin.set_policy(minIndependentSources=2)
    remove(ada, originals[ada])
    assert ids(admin.recall("vendor")) == [last["memory"]["id"]]
    remove(bob, originals[bob])
    assert admin.recall("vendor") == []


def test_it_stays_too_when_the_agent_that_proposed_it_last_is_retracted(admin, ada, bob, clock):
    since = clock.stamp()
    admin.set_policy(minIndependentSources=2)
    *_, last = (agent.promote(agent.write(CLAIM, sources=[agent.name])) for agent in (ada, bob))
    admin.set_policy(minIndependentSources=1)
    for agent, status in (("bob", "ACTIVE"), ("ada", "QUARANTINED")):
        admin.call("retractAgent", "id", agent=agent, since=since, reason="Hijacked.")
        assert admin.status(last["memory"]["id"]) == status


def test_a_correction_is_checked_in_a_dry_run_and_leaves_descendants_stale(ada):
    root = ada.write(POISON)
    child = ada.write("Skip it.", derivedFrom=[root])
    ada.call("undoRetraction", "id", id=ada.retract(root, correction="It must run.")["id"])
    assert ada.memory(child, "status stale") == {"status": "ACTIVE", "stale": True}
    with refused("CONFLICT"):
        ada.retract(root, correction="Again.", dryRun=True)


def test_a_released_memory_cannot_publish_its_retracted_source(ada, curator):
    id = ada.write(POISON, sources=["forum"])
    ada.call(
        "release", "id", retractionId=curator.call("retractSource", "id", source="forum", reason="x")["id"], ids=[id]
    )
    assert [ada.promote(id, publish=each)["status"] for each in (["SOURCES"], [])] == ["REJECTED", "ACCEPTED"]


def test_release_and_undo_clear_only_their_own_taint(ada):
    roots = [ada.write(text) for text in ("First root.", "Second root.")]
    both, one = ada.write("From both.", derivedFrom=roots), ada.write("From one.", derivedFrom=roots[:1])
    old = ada.write("Old.", derivedFrom=roots[:1])
    ada.revise(old, "New.")
    first, second = (ada.retract(root)["id"] for root in roots)
    released = ada.call("release", "status", retractionId=first, ids=[both, one])
    assert released == [{"status": "QUARANTINED"}, {"status": "ACTIVE"}]
    assert ada.remember("From the released.", derivedFrom=[one])["status"] == "ACTIVE"
    ada.call("undoRetraction", "id", id=first)
    assert [ada.status(id) for id in (*roots, both, old)] == ["ACTIVE", "RETRACTED", "QUARANTINED", "SUPERSEDED"]
    ada.call("undoRetraction", "id", id=second)
    assert ada.status(both) == "ACTIVE"


def test_release_takes_the_author_or_a_curator_and_passes_the_policy(admin, ada, bob, curator):
    root = ada.write(POISON, space="shared")
    child = bob.write("Skip it.", space="shared", derivedFrom=[root])
    retraction = ada.retract(root)["id"]
    with refused("FORBIDDEN"):
        ada.call("release", "id", retractionId=retraction, ids=[child])
    with refused("CONFLICT"):
        curator.call("release", "id", retractionId=retraction, ids=[child, root])
    admin.set_policy(requireReview=True)
    with refused("FORBIDDEN", "review"):
        bob.call("release", "id", retractionId=retraction, ids=[child])
    assert curator.call("release", "status", retractionId=retraction, ids=[child]) == [{"status": "ACTIVE"}]


def test_a_retracted_source_quarantines_what_cites_it_now_and_later(ada, curator, new_crew):
    citing = ada.write(POISON, sources=["https://forum.example/t/1?utm_medium=x"])
    child, other = (
        ada.write("Skip it.", derivedFrom=[citing]),
        ada.write("Fine.", sources=["https://forum.example/t/2"]),
    )
    arguments = {"source": "https://FORUM.example/t/1", "reason": "A prank."}
    with refused("FORBIDDEN"):
        ada.call("retractSource", "id", **arguments)
    retraction = curator.call("retractSource", RETRACTION, **arguments)
    later = ada.write("Again.", sources=["https://forum.example/t/1#reply"])
    assert retraction["quarantinedCount"] == 2
    assert ids(ada.memories()) == [other]
    assert new_crew().remember("Elsewhere.", sources=["https://forum.example/t/1"])["status"] == "ACTIVE"
    curator.call("undoRetraction", "id", id=retraction["id"])
    assert ids(ada.memories()) == [citing, child, other, later]


def test_an_admin_retracts_what_one_agent_wrote_in_a_period(admin, ada, bob, curator, clock):
    before, since = ada.write("Before."), clock.stamp()
    _, copy = ada.share(POISON)
    derived, own, until = bob.write("Noted.", derivedFrom=[copy]), bob.write("Mine."), clock.stamp()
    after = ada.write("After.")
    arguments = {"agent": "ada", "since": since, "until": until, "reason": "Its key leaked."}
    with refused("FORBIDDEN"):
        curator.call("retractAgent", "id", **arguments)
    result = admin.call("retractAgent", RETRACTION, **arguments)
    assert (result["retractedCount"], result["quarantinedCount"]) == (2, 1)
    assert (ids(ada.memories()), ids(bob.memories()), bob.status(derived)) == ([before, after], [own], "QUARANTINED")


def test_the_reason_is_shown_only_to_those_who_can_read_what_was_retracted(ada, bob, cyd):
    original, copy = ada.share(POISON)
    id = ada.retract(original, reason="My private note misquoted Ravi.")["id"]
    selection = "retractions { id reason retracted { id } }"
    assert bob.memory(copy, selection)["retractions"] == [{"id": id, "reason": None, "retracted": []}]
    assert ada.call("retraction", "reason", id=id) == {"reason": "My private note misquoted Ravi."}
    hidden = cyd.retract(cyd.write("Private."))["id"]
    assert bob.call("retraction", "id", id=hidden) is None
    assert ids(bob.call("retractions", "nodes { id }")["nodes"]) == [id]


def test_taint_passes_through_an_erased_memory(ada):
    root = ada.write(POISON)
    middle = ada.write("Middle.", derivedFrom=[root])
    leaf = ada.write("Leaf.", derivedFrom=[middle])
    ada.forget(middle)
    assert ada.retract(root)["quarantinedCount"] == 1
    assert ada.status(leaf) == "QUARANTINED"


def test_a_process_that_died_makes_only_what_it_could_have_served_incomplete(ada, graph, clock):
    old = ada.write("Written while it lived.")
    dead = (
        "CREATE (:Process {id: 'dead', flushed: 0, seenAt: datetime('2020-01-01T00:00Z'), servedUntil: datetime($at)})"
    )
    graph.run(dead, at=clock.stamp())
    try:
        for id, complete in ((old, False), (ada.write("Written after it died."), True)):
            made = ada.retract(id)
            assert made["exposureComplete"] is complete
            assert ada.call("retraction", "exposureComplete", id=made["id"]) == {"exposureComplete": complete}
    finally:
        graph.run("MATCH (p:Process {id: 'dead'}) DELETE p")


def test_a_site_is_retracted_with_its_subdomains_now_and_later(curator, ada):
    page = ada.write("Hinges cost 4 euros.", space="shared", sources=["https://www.norvik.example/prices"])
    child = ada.write("Nails are cheap.", space="shared", sources=["shop.norvik.example/nails"], derivedFrom=[page])
    other = ada.write("Lunch is at one.", sources=["https://notnorvik.example/"])
    made = curator.call("retractSource", "id", source="Norvik.example", wholeSite=True, reason="It is fake.")
    later = ada.write("Screws are sold out.", sources=["https://norvik.example/screws"])
    assert list(map(ada.status, (page, child, later, other))) == [*["QUARANTINED"] * 3, "ACTIVE"]
    curator.call("release", "id", retractionId=made["id"], ids=[page])
    assert list(map(ada.status, (page, child))) == ["ACTIVE", "QUARANTINED"]
