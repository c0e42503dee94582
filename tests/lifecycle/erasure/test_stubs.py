"""What expiry and erasure take and leave, and what provenance can still do through a stub."""

import pytest

from tests.api import RETRACTION, contents, ids, names

CLAIM = "The vendor API allows 100 requests a minute."


@pytest.fixture
def sweep(admin, clock):
    def run():
        clock.advance(seconds=61)
        admin.work("SWEEP")
        assert admin.verify()["intact"]

    return run


def test_a_replacement_outlives_what_it_replaced(ada, sweep):
    old = ada.write("The build is red.", space="shared", ttlSeconds=60)
    copy = ada.promote(ada.write("The build is green."), replaces=old)["memory"]["id"]
    sweep()
    assert ids(ada.memories(spaces=["shared"])) == [copy]


def test_the_decision_on_a_copy_outlives_its_original(admin, ada, curator, sweep):
    admin.set_policy(requireReview=True)
    proposed = ada.promote(ada.write(CLAIM, ttlSeconds=60))["id"]
    copy = curator.call("approvePromotion", "memory { id }", id=proposed)["memory"]["id"]
    sweep()
    selection = "promotions { original { id } decidedBy { name } }"
    assert ada.memory(copy, selection)["promotions"] == [{"original": None, "decidedBy": {"name": "curator"}}]
    ada.forget(copy)
    assert ada.call("promotion", "id", id=proposed) is None


def test_a_source_is_retracted_through_what_has_expired(ada, curator, graph, sweep):
    source = "https://vendor.example/expiring-qx81"
    _, copy = ada.share(CLAIM, sources=[source], ttlSeconds=60)
    sweep()
    assert not graph.holds("expiring-qx81")
    assert curator.call("retractSource", RETRACTION, source=source, reason="Wrong.")["quarantinedCount"] == 1
    assert ada.status(copy) == "QUARANTINED"


def test_an_agent_is_retracted_through_what_it_has_forgotten(admin, ada, bob, clock):
    since = clock.stamp()
    root = ada.write(CLAIM, space="shared")
    derived = bob.write("Throttle the crawler.", derivedFrom=[root])
    ada.forget(root)
    result = admin.call("retractAgent", RETRACTION, agent="ada", since=since, reason="Hijacked.")
    assert (result["retractedCount"], result["quarantinedCount"], bob.status(derived)) == (0, 1, "QUARANTINED")


def test_the_readers_of_a_descendant_that_is_gone_are_named(ada, bob):
    root = ada.write(CLAIM)
    child = ada.write("Throttle the crawler.", space="shared", derivedFrom=[root])
    bob.memory(child)
    ada.forget(child)
    assert names(ada.retract(root)["exposedAgents"]) == ["bob"]


def test_forgetting_a_retracted_copy_does_not_free_its_original(ada, curator):
    original, copy = ada.share(CLAIM)
    curator.retract(copy)
    ada.forget(copy)
    assert ada.promote(original)["status"] == "REJECTED"


def test_echoes_of_what_is_gone_count_once_and_keep_its_trust(admin, ada, bob, cyd):
    admin.team("drafts", ada="WRITE", bob="READ", cyd="READ")
    rumour = ada.write(CLAIM, space="drafts")
    echoes = {agent: agent.write(CLAIM, derivedFrom=[rumour]) for agent in (bob, cyd)}
    ada.forget(rumour)
    admin.set_policy(minIndependentSources=2)
    assert [agent.promote(id)["independentSources"] for agent, id in echoes.items()] == [1, 1]
    admin.set_policy(minIndependentSources=1, minTrust=0.5)
    admin.call("updateAgent", "id", agent="ada", trust=0.1)
    assert "trust is 0.1" in bob.promote(echoes[bob])["reasons"][0]


def test_the_reason_of_an_undone_retraction_is_erased_too(ada, graph):
    id = ada.write("The card ends in 1111.")
    ada.call("undoRetraction", "id", id=ada.retract(id, reason="IndexedPassage zq4111 is wrong.")["id"])
    ada.forget(id)
    assert not graph.holds("zq4111")


def test_erasing_a_turn_takes_only_the_copies_of_summaries_that_quote_it(ada, bob):
    session, _ = ada.converse([CLAIM])
    ada.promote(ada.end_session(session)["episode"]["id"])
    later = ada.write("The door code is 5531.", sessionId=session)
    ada.promote(ada.end_session(session)["episode"]["id"])
    ada.forget(later)
    assert contents(bob.memories()) == [CLAIM]
