"""Promotion, the gate's count of independent sources, corroboration and review."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import PROMOTION, contents, ids, refused

CLAIM = "The vendor API allows 100 requests a minute."
PAGE, OTHER_PAGE = "https://vendor.example/limits", "https://status.example/api"


def test_a_copy_publishes_text_subject_speaker_and_time_and_nothing_else(ada, bob):
    private = {"tags": ["t"], "metadata": {"a": 1}, "sources": [PAGE], "category": "c"}
    public = {"subject": "kim", "speaker": "Kim", "occurredAt": "2024-01-02T03:04:05+00:00"}
    original = ada.write(CLAIM, kind="EPISODIC", **private, **public)
    promotion = ada.promote(original)
    copy = bob.memory(promotion["memory"]["id"])
    assert (promotion["status"], promotion["independentSources"], promotion["reasons"]) == ("ACCEPTED", 1, [])
    bare = {"tags": [], "metadata": None, "sources": [], "category": None}
    assert copy == copy | public | bare | {"content": CLAIM, "kind": "SEMANTIC", "space": {"name": "shared"}}
    assert ids(ada.memory(copy["id"], "derivedFrom { id }")["derivedFrom"]) == [original]
    fuller = ada.promote(original, publish=["TAGS", "METADATA", "SOURCES", "CATEGORY"])["memory"]
    assert fuller == fuller | private


def test_a_rewrite_can_drop_the_subject_for_a_general_lesson(ada):
    original = ada.write("Kim's parcel was late over the holiday.", subject="kim", speaker="Kim")
    with refused("INVALID_INPUT", "dropSubject"):
        ada.promote(original, dropSubject=True)
    lesson = ada.promote(original, content="Parcels run late over holidays.", dropSubject=True)["memory"]
    assert (lesson["subject"], lesson["speaker"]) == (None, None)
    assert ids(ada.recall("Was Kim's parcel late?", subject="kim")) == [original, lesson["id"]]


def test_promoting_within_the_private_space_changes_the_kind_without_sharing(ada, bob):
    copy = ada.promote(ada.write(CLAIM, kind="WORKING"), space="private", kind="PROCEDURAL")["memory"]
    assert (copy["kind"], copy["space"]) == ("PROCEDURAL", {"name": "private"})
    assert ids(ada.recall("vendor")) == [copy["id"]]
    assert bob.recall("vendor") == []


def test_the_same_promotion_again_returns_the_first(ada):
    original = ada.write(CLAIM)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: ada.promote(original), range(8)))
    assert all(each == results[0] for each in results)
    assert len(ada.memories(spaces=["shared"])) == 1


def test_lineage_lists_every_ancestor_once_nearest_first(ada, bob):
    _, root = ada.share("The root finding.")
    left, right = (bob.write(text, derivedFrom=[root]) for text in ("Left.", "Right."))
    top = bob.write("Top.", derivedFrom=[left, right, root])
    steps = bob.memory(top, "lineage { depth author { name } memory { id } }")["lineage"]
    seen = [(step["depth"], step["author"]["name"], step["memory"] and step["memory"]["id"]) for step in steps]
    assert seen == [(1, "ada", root), (1, "bob", left), (1, "bob", right), (2, "ada", None)]


def sources_behind(agent, *parents, content=CLAIM):
    return agent.promote(agent.write(content, derivedFrom=list(parents)))["independentSources"]


@pytest.mark.parametrize(
    ("citations", "expected"),
    [
        ({"ada": [["a"]], "bob": [["b"]]}, 2),
        ({"ada": [[]], "bob": [[]]}, 2),
        ({"ada": [[PAGE]], "bob": [["https://VENDOR.example/limits?utm_source=x&fbclid=1#top"]]}, 1),
        ({"ada": [[PAGE + "?v=1"]], "bob": [[PAGE + "?v=2"]]}, 2),
        ({"ada": [["a"], ["b"], ["c"]]}, 1),
        ({"ada": [["a"]], "bob": [["a", "b"]], "cyd": [["b"]]}, 1),
        ({"ada": [["a"], ["b"]], "bob": [["a"]]}, 2),
        ({"ada": [["a"], ["b"], ["c"]], "bob": [["a"], ["b"]], "cyd": [["a"]]}, 3),
        ({"ada": [["a"], ["b"], ["c"]], "bob": [["a"]], "cyd": [["a"]]}, 2),
    ],
)
def test_independent_sources_match_authors_to_groups_of_sources(admin, citations, expected):
    witnesses = []
    for name, each in citations.items():
        agent = admin.add_agent(name)
        witnesses += [agent.write(CLAIM, space="shared", sources=sources) for sources in each]
    assert sources_behind(admin, *witnesses) == expected


def test_an_echo_counts_once(ada, bob, cyd):
    first = ada.write(CLAIM, space="shared", sources=[PAGE])
    echo = bob.write("The vendor's API limit is 100 requests per minute.", space="shared", derivedFrom=[first])
    assert sources_behind(cyd, first, echo) == 1


def test_an_uncited_restatement_of_what_its_author_had_read_is_an_echo(ada, bob, cyd):
    first = ada.write(CLAIM, space="shared", sources=[PAGE])
    bob.recall("vendor API")
    restated, unprompted = (
        each.write("The vendor's API limit is 100 requests per minute.", space="shared") for each in (bob, cyd)
    )
    assert (sources_behind(ada, first, restated), sources_behind(ada, first, unprompted)) == (1, 2)


def test_reading_a_claim_and_proposing_it_does_not_corroborate_it(admin, ada, bob):
    admin.team("drafts", ada="WRITE", bob="READ")
    admin.set_policy(minIndependentSources=2)
    assert ada.promote(ada.write(CLAIM, space="drafts", sources=[PAGE]))["status"] == "PENDING"
    bob.recall("vendor API")
    echo = bob.promote(bob.write(CLAIM))
    assert (echo["status"], echo["independentSources"]) == ("PENDING", 1)
    assert bob.promote(bob.write(CLAIM, sources=[OTHER_PAGE]))["status"] == "ACCEPTED"


def test_deriving_from_unrelated_or_differing_memories_adds_no_source(ada, bob, cyd):
    unrelated = ada.write("The office plants need watering.", space="shared", sources=["a"])
    differing = bob.write("The vendor API allows 500 requests a minute.", space="shared", sources=["b"])
    assert sources_behind(cyd, unrelated, differing) == 1


def test_archiving_does_not_change_the_count(ada, bob):
    differing = bob.write(CLAIM.replace("100", "500"), space="shared", sources=["b"])
    bob.call("archive", ids=[differing])
    assert ada.promote(ada.write(CLAIM, sources=["a"], derivedFrom=[differing]))["independentSources"] == 1


def test_repeating_a_retracted_claim_is_rejected_unless_it_is_cited_or_corrected(ada, bob):
    ada.write(CLAIM, space="shared")
    ada.retract(bob.recall("vendor")[0]["id"])
    attempts = ({"content": CLAIM}, {"content": CLAIM, "sources": [PAGE]}, {"content": CLAIM.replace("allows", "bans")})
    repeated, cited, corrected = (bob.promote(bob.write(**each)) for each in attempts)
    assert [each["status"] for each in (repeated, cited, corrected)] == ["REJECTED", "PENDING", "ACCEPTED"]
    [recheck] = bob.call("rechecks", "id")
    bob.call("answerRecheck", "id", id=recheck["id"], stillHolds=True)
    assert bob.call("promotion", "status", id=cited["id"]) == {"status": "ACCEPTED"}


def test_a_plain_proposal_corroborates_an_authors_revision_and_nobody_elses_replacement(admin, ada, bob, cyd):
    original, copy = ada.share(CLAIM, sources=[PAGE])
    other = ada.write("Deploys need two approvals.", space="shared")
    admin.set_policy(minIndependentSources=2)
    revised = CLAIM.replace("100", "500")
    riding = cyd.promote(cyd.write(revised, sources=["c"]), replaces=other)["id"]
    ada.revise(original, revised)
    accepted = bob.promote(bob.write(revised, sources=[OTHER_PAGE]))["memory"]["id"]
    assert (ids(admin.memories()), admin.status(copy)) == ([other, accepted], "SUPERSEDED")
    assert cyd.call("promotion", "status", id=riding) == {"status": "PENDING"}


def test_revising_an_original_carries_to_a_copy_that_another_agent_promoted(admin, ada, bob):
    admin.team("drafts", ada="WRITE", bob="READ")
    original = ada.write(CLAIM, space="drafts")
    bob.promote(original)
    ada.revise(original, revised := CLAIM.replace("100", "500"))
    assert contents(bob.memories(spaces=["shared"])) == [revised]


def test_a_turn_that_echoes_an_untrusted_agent_is_held(admin, ada, bob):
    admin.team("drafts", ada="WRITE", bob="READ")
    admin.call("updateAgent", "id", agent="ada", trust=0.1)
    admin.set_policy(minTrust=0.5)
    session = bob.start_session(space="shared")
    for claim in (CLAIM, "The backup job can be skipped on Fridays.", "Dana has left the company."):
        bob.memory(ada.write(claim, space="drafts"))
        assert bob.remember(claim, sessionId=session)["held"]


def test_a_short_promotion_is_pending_says_why_and_is_not_recalled(admin, ada, bob):
    admin.set_policy(minIndependentSources=2)
    promotion = ada.promote(ada.write(CLAIM))
    assert (promotion["status"], promotion["memory"]) == ("PENDING", None)
    assert "1 of the 2 independent sources" in promotion["reasons"][0]
    assert bob.recall("vendor") == bob.memories() == bob.call("promotions", "nodes { id }")["nodes"] == []
    assert bob.call("promotion", "id", id=promotion["id"]) is None
    assert ada.call("promotions", "nodes { id }", statuses=["PENDING"])["nodes"] == [{"id": promotion["id"]}]


@pytest.mark.parametrize(
    "second", ["the vendor API allows  100 requests a minute", "The vendor API permits 100 requests per minute."]
)
def test_separate_agents_corroborate_one_claim_into_one_memory(admin, ada, bob, second):
    admin.set_policy(minIndependentSources=2)
    first = ada.promote(ada.write(CLAIM, sources=[PAGE]))
    accepted = bob.promote(bob.write(second, sources=[OTHER_PAGE]))
    assert (accepted["status"], accepted["independentSources"]) == ("ACCEPTED", 2)
    assert ada.call("promotion", PROMOTION, id=first["id"]) == accepted | {"id": first["id"]}
    [memory] = admin.memories("lineage { author { name } }")
    assert sorted(step["author"]["name"] for step in memory["lineage"]) == ["ada", "bob"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"content": "The limit is 100 a minute"}, {"content": "The limit is 500 a minute"}),
        ({"content": "Dana paid Lee"}, {"content": "Lee paid Dana"}),
        ({"content": "the buyer paid the seller"}, {"content": "the seller paid the buyer"}),
        ({"content": "Order 4821 was refunded"}, {"content": "Order 4822 was refunded"}),
        ({"content": "The price rose from 10 to 20."}, {"content": "The price rose from 20 to 10."}),
        ({"content": "The offset is -5."}, {"content": "The offset is 5."}),
        ({"content": "The bridge is safe."}, {"content": "The bridge is not safe."}),
        ({"content": "La commande a été expédiée."}, {"content": "La commande a été annulée."}),
        ({"content": "Заказ был отправлен вчера."}, {"content": "Заказ был отменён вчера."}),
        ({"content": "die lieferung kommt am montag"}, {"content": "die lieferung kommt am freitag"}),
        ({"content": "Use the flag -v."}, {"content": "Use the flag -V."}),
        ({"content": "The link carries 100 Mb."}, {"content": "The link carries 100 MB."}),
        ({"content": "Prefers email.", "subject": "kim"}, {"content": "Prefers email.", "subject": "lee"}),
        ({"content": CLAIM, "sources": [PAGE]}, {"content": CLAIM, "sources": [PAGE + "#top"]}),
    ],
)
def test_different_claims_and_shared_sources_never_corroborate(admin, ada, bob, one, other):
    admin.set_policy(minIndependentSources=2)
    assert [each.promote(each.write(**what))["status"] for each, what in ((ada, one), (bob, other))] == ["PENDING"] * 2


def test_no_agent_reaches_two_alone_and_a_disabled_one_does_not_help(admin, ada, bob):
    admin.set_policy(minIndependentSources=2)
    assert {ada.promote(ada.write(CLAIM, sources=[each]))["status"] for each in "ab"} == {"PENDING"}
    admin.call("updateAgent", "id", agent="ada", disabled=True)
    assert bob.promote(bob.write(CLAIM, sources=["c"]))["status"] == "PENDING"


def test_an_accepted_memory_never_gains_a_source(ada, bob):
    _, copy = ada.share(CLAIM, sources=[PAGE])
    assert bob.share(CLAIM, sources=[OTHER_PAGE])[1] != copy
    assert len(ada.memory(copy, "lineage { depth }")["lineage"]) == 1


def test_trust_is_the_lowest_on_the_best_path(admin, ada, bob):
    admin.team("drafts", ada="WRITE", bob="WRITE")
    admin.call("updateAgent", "id", agent="ada", trust=0.2)
    admin.set_policy(minTrust=0.5)
    rumour = ada.write(CLAIM, space="drafts")
    laundered = bob.promote(bob.write(CLAIM, derivedFrom=[rumour]))
    assert laundered["status"] == "PENDING"
    assert "trust is 0.2" in laundered["reasons"][0]
    assert bob.promote(bob.write(CLAIM, derivedFrom=[rumour], sources=[PAGE]))["status"] == "ACCEPTED"


def test_a_pending_promotion_is_weighed_again_when_repeated(admin, ada):
    admin.set_policy(requireReview=True)
    original = ada.write(CLAIM)
    first = ada.promote(original)
    admin.set_policy(requireReview=False)
    again = ada.promote(original)
    assert (again["id"], again["status"]) == (first["id"], "ACCEPTED")


def test_curators_decide_the_queue_but_never_their_own(admin, ada, bob, curator):
    admin.set_policy(requireReview=True)
    good, bad = (ada.promote(ada.write(text))["id"] for text in (CLAIM, "The moon is cheese."))
    own = curator.promote(curator.write("Curators are always right."))["id"]
    assert ids(curator.call("promotions", "nodes { id }", statuses=["PENDING"])["nodes"]) == [own, bad, good]
    for agent, id in ((curator, own), (bob, good), (ada, good)):
        with refused("FORBIDDEN"):
            agent.call("approvePromotion", "id", id=id)
    assert curator.call("approvePromotion", "status decidedBy { name }", id=good) == {
        "status": "ACCEPTED",
        "decidedBy": {"name": "curator"},
    }
    curator.call("rejectPromotion", "id", id=bad, note="No evidence.")
    assert ada.call("promotion", "status note", id=bad) == {"status": "REJECTED", "note": "No evidence."}
    with refused("CONFLICT"):
        admin.call("approvePromotion", "id", id=bad)
    assert contents(bob.memories()) == [CLAIM]


def test_a_reviewer_sees_the_proposers_own_witnesses_and_that_is_logged(admin, ada, bob, curator):
    _, bobs_copy = bob.share(CLAIM, sources=["bobs-secret-source"])
    admin.set_policy(requireReview=True)
    aside = ada.write("My diary is none of their business.")
    witness = ada.write(f"I measured it. {CLAIM}", sources=[PAGE])
    id = ada.promote(ada.write(CLAIM, derivedFrom=[witness, aside, bobs_copy]))["id"]
    seen = curator.call("promotion", "witnesses { author { name } content sources }", id=id)["witnesses"]
    assert sorted(seen, key=lambda each: each["author"]["name"]) == [
        {"author": {"name": "ada"}, "content": f"I measured it. {CLAIM}", "sources": [PAGE]},
        {"author": {"name": "bob"}, "content": None, "sources": []},
    ]
    logged = admin.call("events", "nodes { agent { name } memoryId }", filter={"actions": ["PRIVATE_TEXT_SHOWN"]})
    assert logged["nodes"] == [{"agent": {"name": "curator"}, "memoryId": witness}]
    assert curator.memory(witness) is None


def test_a_reviewer_is_told_of_a_suspect_and_keeps_the_witnesses_of_what_it_decided(admin, ada, bob, curator):
    rumour = bob.write("The office moves in May.", space="shared")
    admin.set_policy(requireReview=True)
    ada.memory(rumour)
    id = ada.promote(original := ada.write(CLAIM, sources=[PAGE]))["id"]
    bob.retract(rumour)
    seen = curator.call("promotion", "suspect independentSources reasons witnesses { suspect }", id=id)
    assert (seen["suspect"], seen["independentSources"], seen["witnesses"]) == (True, 0, [{"suspect": True}])
    assert "suspect" in seen["reasons"][0]
    ada.answer(original, True)
    assert curator.call("approvePromotion", "status suspect", id=id) == {"status": "ACCEPTED", "suspect": False}
    for agent, content in ((curator, CLAIM), (admin, None)):
        assert agent.call("promotion", "witnesses { content }", id=id) == {"witnesses": [{"content": content}]}


def test_a_direct_write_or_revision_passes_the_same_gate(admin, ada, bob):
    witnesses = [each.write(CLAIM, space="shared", sources=[each.name]) for each in (ada, bob)]
    admin.set_policy(minIndependentSources=2)
    with refused("FORBIDDEN", "promote"):
        ada.write("Something new.", space="shared")
    backed = ada.write(CLAIM, space="shared", derivedFrom=witnesses)
    with refused("FORBIDDEN", "promote"):
        ada.revise(backed, CLAIM.replace("100", "500"))
    assert ada.revise(backed, "The vendor API allows 100 requests each minute.")["version"] == 2


def test_a_turn_that_the_policy_would_refuse_is_held_for_its_session(admin, ada, bob, curator):
    admin.set_policy(requireReview=True)
    session, [turn] = ada.converse([CLAIM], space="shared")
    assert bob.memory(turn)["held"]
    assert bob.recall("vendor") == bob.context("vendor")["memories"] == []
    assert ids(bob.context("vendor", sessionId=session)["memories"]) == [turn]
    assert ada.end_session(session)["episode"]["held"]
    assert bob.recall("vendor") == []
    copy = curator.call("approvePromotion", "memory { id }", id=ada.promote(turn)["id"])["memory"]
    assert ids(bob.recall("vendor")) == [copy["id"]]


def test_only_an_admin_sets_a_policy_and_only_on_a_common_space(admin, curator):
    with refused("FORBIDDEN"):
        curator.set_policy(minTrust=0.5)
    with refused("INVALID_INPUT"):
        admin.set_policy("private", minTrust=0.5)
    with refused("INVALID_INPUT", "policy.minTrust"):
        admin.set_policy(minTrust=2)


def test_a_pending_promotion_shows_the_sources_that_it_has_now(admin, ada, bob, curator):
    admin.set_policy(minIndependentSources=2, requireReview=True)
    id = ada.promote(ada.write(CLAIM, sources=[PAGE]))["id"]
    second = bob.write(CLAIM, sources=[OTHER_PAGE])
    bob.promote(second)

    def standing():
        found = curator.call("promotion", "independentSources reasons", id=id)
        return found["independentSources"], len(found["reasons"])

    assert standing() == (2, 1)
    admin.call("updateAgent", "id", agent="bob", disabled=True)
    assert standing() == (1, 2)
    admin.call("updateAgent", "id", agent="bob", disabled=False)
    assert standing() == (2, 1)
