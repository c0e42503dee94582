"""Nothing crosses between agents, spaces, subjects or crews."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import Refused, contents, ids, refused

LOOKALIKES = ["acme", "acme-corp", "it", "jo_doe", "jo-doe", "/app", "/apple", "Acme"]
EVERYTHING = """id content tags metadata sources category entities reason
                derivedFrom { content } derivatives { content } versions { content } conflicts { content }
                lineage { depth author { name } memory { content tags metadata sources } }
                family { relatives { memory { content } } } promotions { content } retractions { reason }"""

BY_ID = {
    "revise": lambda agent, id: agent.revise(id, "Changed."),
    "promote": lambda agent, id: agent.promote(id),
    "replace": lambda agent, id: agent.promote(agent.write("Mine."), replaces=id),
    "cite": lambda agent, id: agent.write("Mine.", derivedFrom=[id]),
    "retract": lambda agent, id: agent.retract(id),
    "retract, dry": lambda agent, id: agent.retract(id, dryRun=True),
    "forget": lambda agent, id: agent.forget(id),
    "forget, dry": lambda agent, id: agent.forget(id, dryRun=True),
    "archive": lambda agent, id: agent.call("archive", ids=[id]),
    "mark": lambda agent, id: agent.call("mark", "id", id=id, pinned=True),
    "report": lambda agent, id: agent.call("reportOutcome", "id", id=id, outcome="FAILURE"),
}


def test_anothers_private_memory_looks_like_one_that_never_existed(admin, ada, bob, curator, new_crew):
    secret = ada.write("The vault code is 7391.")
    for stranger in (bob, curator, admin, new_crew()):
        assert stranger.memory(secret) is None
        assert secret not in ids(stranger.recall("vault code") + stranger.memories())
        for name, attempt in BY_ID.items():
            answers = []
            for id in (secret, "aaaaaaaaaaaaaaaa"):
                with pytest.raises(Refused) as caught:
                    attempt(stranger, id)
                answers.append((caught.value.code, caught.value.message))
            assert answers[0] == answers[1], name
            assert answers[0][0] == "NOT_FOUND", name
    assert ada.memory(secret, "content status tier") == {
        "content": "The vault code is 7391.",
        "status": "ACTIVE",
        "tier": "HOT",
    }


def test_a_shared_fact_shows_nothing_of_the_private_note_behind_it(ada, bob):
    note = ada.write(
        "Zanzibar told me in confidence that the launch moves to May.",
        tags=["zanzibar-tag"],
        metadata={"who": "zanzibar"},
        sources=["mail:zanzibar"],
        category="zanzibar",
    )
    fact = ada.promote(note, content="The launch moves to May.")["memory"]["id"]
    seen = bob.send(
        f"""query($id: ID!) {{
            memory(id: $id) {{ {EVERYTHING} }}
            recall(query: "Zanzibar launch") {{ hits {{ memory {{ {EVERYTHING} }} path {{ origin {{ content }} }} }} }}
            memories {{ totalCount nodes {{ {EVERYTHING} }} }}
            aboutEntity(name: "Zanzibar") {{ id }}
            context(query: "launch") {{ text }}
            recentChanges {{ memoryId memory {{ content }} promotion {{ content }} }}
            promotions {{ nodes {{ id }} }}
        }}""",
        id=fact,
    )
    assert "zanzibar" not in json.dumps(seen).lower()
    assert note not in json.dumps(seen)
    assert seen["memories"]["totalCount"] == 1
    assert seen["memory"]["lineage"] == [{"depth": 1, "author": {"name": "ada"}, "memory": None}]
    assert bob.memories(tags=["zanzibar-tag"]) == bob.memories(sources=["mail:zanzibar"]) == []


def test_a_private_note_about_a_shared_fact_does_not_show_as_its_descendant(ada, bob):
    fact = ada.write("The launch moves to May.", space="shared")
    bob.write("I doubt the May launch.", derivedFrom=[fact])
    seen = ada.memory(fact, "derivatives { id } family { omitted relatives { depth } }")
    assert seen == {"derivatives": [], "family": {"omitted": 0, "relatives": [{"depth": 0}]}}


def test_crews_with_lookalike_names_never_mix(new_crew):
    admins = {name: new_crew(name) for name in LOOKALIKES}
    for name, admin in admins.items():
        admin.write(f"The budget of {name} is secret.", space="shared")
    for name, admin in admins.items():
        assert contents(admin.recall("budget secret")) == [f"The budget of {name} is secret."]


@pytest.mark.parametrize("field", ["space", "subject"])
def test_lookalike_spaces_and_subjects_never_mix_in_reads_or_deletes(admin, graph, field):
    for name in LOOKALIKES if field == "space" else ():  # Renamed, as only an earlier release allowed some of them.
        id = admin.call("createSpace", "id", name="new")["id"]
        graph.run("MATCH (s:Space {id: $id}) SET s.name = $name", id=id, name=name)
    stored = {name: admin.write("The budget is secret.", **{field: name}) for name in LOOKALIKES}
    for name, id in stored.items():
        filter = {"spaces": [name]} if field == "space" else {"subject": name}
        assert ids(admin.recall("budget secret", filter=filter)) == ids(admin.memories(**filter)) == [id]
    if field == "subject":
        for name in ("acme", "/app", "jo_doe"):
            assert admin.call("eraseSubject", "erasedIds", subject=name)["erasedIds"] == [stored.pop(name)]
        assert ids(admin.memories()) == list(stored.values())


def test_parallel_writes_from_two_crews_each_land_in_their_own(new_crew):
    crews = [new_crew(), new_crew()]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: crews[n % 2].write(f"Note {n}", space="shared"), range(64)))
    for parity, crew in enumerate(crews):
        assert set(contents(crew.memories())) == {f"Note {n}" for n in range(parity, 64, 2)}
        assert crew.verify()["intact"]


@pytest.fixture
def customers(ada):
    general = ada.write("Refunds take five days.")
    kim, lee = (ada.write(f"{name} wants a refund.", subject=name, derivedFrom=[general]) for name in ("kim", "lee"))
    return general, kim, lee


def test_a_read_for_a_subject_sees_its_memories_and_general_ones_on_every_hop(ada, customers):
    general, kim, lee = customers
    hits = ada.recall("refund", "id derivatives { id }", subject="kim")
    assert {hit["id"]: ids(hit["derivatives"]) for hit in hits} == {general: [kim], kim: []}
    assert ids(ada.recall("refund", filter={"subject": "kim"})) == [kim]
    assert set(ids(ada.recall("refund"))) == {general, kim, lee}


def test_the_subject_header_confines_all_that_a_request_does(ada, customers):
    general, kim, lee = customers
    session, confined = ada.start_session(subject="lee"), ada.confined("kim")
    assert set(ids(confined.recall("refund"))) == set(ids(confined.memories())) == {general, kim}
    assert confined.memory(lee) is None
    assert confined.memories(subject="lee") == []
    assert confined.call("session", "id", id=session) is None
    assert confined.call("subjects", "nodes { name }")["nodes"] == [{"name": "kim"}]
    assert lee not in json.dumps(confined.call("recentChanges", "memoryId"))
    for attempt in BY_ID.values():
        with refused("NOT_FOUND"):
            attempt(confined, lee)
    with refused("NOT_FOUND"):
        confined.write("Hello.", sessionId=session)
    for attempt in (
        lambda: confined.write("About another.", subject="lee"),
        lambda: confined.recall("refund", subject="lee"),
        lambda: confined.forget(general),
        lambda: confined.promote(kim, content="People want refunds.", dropSubject=True),
        lambda: confined.call("rotateKey", "key"),
    ):
        with refused("FORBIDDEN"):
            attempt()
    assert confined.remember("Prefers email.")["subject"] == "kim"


def test_the_subject_header_takes_any_script_and_is_never_ignored(ada):
    assert ada.confined("Zoë 李").remember("Likes tea.")["subject"] == "Zoë 李"
    with refused("INVALID_INPUT", "Crewmind-Subject"):
        ada.confined("").memories()


def test_a_memory_takes_the_subject_that_its_sources_share(ada, customers):
    general, kim, lee = customers
    assert ada.remember("Refund approved.", derivedFrom=[general, kim])["subject"] == "kim"
    assert ada.remember("Refunds are common.", derivedFrom=[kim, lee])["subject"] is None
