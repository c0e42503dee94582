"""The hash chain, receipts and a memory's story."""

import json

import pytest
from prov.model import ProvDerivation, ProvDocument, ProvEntity, ProvInfluence

from tests.api import ids, refused

EVENT = "MATCH (c:Agent {id: $agent}) MATCH (e:Event {crew: c.crew, seq: $seq})"


def events(agent, selection="action", /, **filter):
    return agent.call("events", f"nodes {{ {selection} }}", filter=filter, first=1000)["nodes"]


@pytest.fixture
def tamper(admin, graph):
    agent = admin.call("viewer", "id")["id"]
    return lambda cypher, **parameters: graph.run(cypher, agent=agent, **parameters)


def test_every_mutation_is_an_event_and_a_refused_one_is_not(admin, ada):
    count = admin.verify()["events"]
    made = {}
    mutations = [
        lambda: made.update(id=ada.write("One.")),
        lambda: made.update(session=ada.start_session()),
        lambda: ada.end_session(made["session"]),
        lambda: ada.promote(made["id"]),
        lambda: made.update(id=ada.revise(made["id"], "Two.")["id"]),
        lambda: ada.call("mark", "id", id=made["id"], pinned=True),
        lambda: ada.call("reportOutcome", "id", id=made["id"], outcome="SUCCESS"),
        lambda: ada.call("archive", ids=[made["id"]]),
        lambda: made.update(retraction=ada.retract(made["id"])["id"]),
        lambda: ada.call("undoRetraction", "id", id=made["retraction"]),
        lambda: ada.forget(made["id"]),
        lambda: ada.configure(keepAbove=0.5),
        lambda: admin.team("ops", ada="READ"),
        lambda: admin.set_policy(minTrust=0.1),
        lambda: admin.call("updateAgent", "id", agent="ada", trust=0.5),
        lambda: admin.call("rotateKey", "key", agent="ada", keepOld=True),
    ]
    for number, mutate in enumerate(mutations):
        mutate()
        check = admin.verify()
        assert check["intact"], number
        assert check["events"] > count, number
        count = check["events"]
    with refused("NOT_FOUND"):
        ada.write("Three.", derivedFrom=["missing"])
    assert admin.verify()["events"] == count


@pytest.mark.parametrize(
    "edit",
    [
        f"{EVENT} SET e.actor = 'someone'",
        f"{EVENT} SET e.at = e.at + duration('PT1S')",
        f"{EVENT} REMOVE e.action",
        f"{EVENT} DELETE e",
        f"""{EVENT} MATCH (next:Event {{crew: c.crew, seq: $seq + 1}})
            SET e.seq = -1 SET next.seq = $seq SET e.seq = $seq + 1""",
    ],
    ids=["actor", "time", "mangled", "removed", "reordered"],
)
def test_the_first_changed_event_is_named(admin, ada, tamper, edit):
    ada.remember_all(["One.", "Two.", "Three.", "Four."])
    target = admin.verify()["events"] - 2
    tamper(edit, seq=target)
    check = admin.verify()
    assert (check["intact"], check["problem"]["sequence"]) == (False, target)


@pytest.mark.parametrize(
    "edit",
    [
        "SET m.content = 'Forged.'",
        "SET m.tags = ['forged']",
        "SET m.author = $agent",
        "SET m.subject = 'kim'",
        "SET m.kind = 'PROCEDURAL'",
        "SET m.status = 'RETRACTED'",
        "SET m.status = 'nonsense'",
        "SET m.retiredAt = datetime()",
        "SET m.occurredAt = datetime('2001-01-01T00:00Z')",
        "MATCH (m)-[edge:DERIVED_FROM]->() DELETE edge",
        "DETACH DELETE m",
    ],
)
def test_a_memory_edited_in_neo4j_is_named(admin, ada, tamper, edit):
    id = ada.write("Genuine.", derivedFrom=[ada.write("Source.")])
    ada.write("Later.")
    tamper(f"MATCH (m:Memory {{id: $id}}) {edit}", id=id)
    assert admin.verify()["problem"]["memoryId"] == id


def test_a_memory_planted_in_neo4j_is_named(admin, ada, tamper):
    id = ada.write("Genuine.")
    tamper("MATCH (m:Memory {id: $id}) CREATE (f:Memory) SET f = m {.*, id: 'planted' + $id}", id=id)
    assert admin.verify()["problem"]["memoryId"] == f"planted{id}"
    tamper("MATCH (f:Memory {id: 'planted' + $id}) DELETE f", id=id)


def test_an_exported_head_catches_a_cut_tail(admin, ada, tamper):
    admin.set_policy(minTrust=0.1)
    head = admin.verify()["head"]
    assert admin.verify(head=head)["intact"]
    tamper(
        f"""{EVENT} MATCH (crew:Crew {{id: c.crew}}), (before:Event {{crew: c.crew, seq: $seq - 1}})
            SET crew.seq = before.seq, crew.head = before.hash DELETE e""",
        seq=head["sequence"],
    )
    assert admin.verify()["intact"]
    assert not admin.verify(head=head)["intact"]
    ada.write("The chain grows past the cut.")
    assert admin.verify(head=head)["problem"]["sequence"] == head["sequence"]


def test_only_auditors_and_admins_audit(ada, curator, auditor):
    id = ada.write("Mine.", space="shared")
    for operation, selection, arguments in (
        ("verifyAudit", "intact", {}),
        ("events", "nodes { action }", {}),
        ("receipts", "nodes { at }", {"agent": "ada"}),
        ("story", "omitted", {"id": id}),
    ):
        assert auditor.call(operation, selection, **arguments)
        for agent in (ada, curator, auditor.confined("kim")):
            with refused("FORBIDDEN"):
                agent.call(operation, selection, **arguments)


def test_events_are_paged_by_agent_memory_action_and_time(ada, bob, auditor, clock):
    first, middle = ada.write("One.", space="shared"), clock.stamp()
    second = bob.write("Two.")
    ada.retract(first)
    assert [each["action"] for each in events(auditor, memory=first)] == ["MEMORY_WRITTEN", "MEMORY_RETRACTED"]
    assert events(auditor, "memoryId", agent="bob") == [{"memoryId": second}]
    assert events(auditor, "memoryId", actions=["MEMORY_WRITTEN"], until=middle) == [{"memoryId": first}]
    assert events(auditor, "memoryId", actions=["MEMORY_WRITTEN"], since=middle) == [{"memoryId": second}]
    page = auditor.call("events", "nodes { sequence } pageInfo { endCursor }", first=2, newestFirst=True)
    rest = auditor.call("events", "nodes { sequence }", after=page["pageInfo"]["endCursor"], newestFirst=True)
    assert [each["sequence"] for each in page["nodes"] + rest["nodes"]] == [*range(auditor.verify()["events"], 0, -1)]


def test_receipts_are_kept_for_a_time_and_one_entry_for_good(admin, ada, bob, clock):
    id = ada.write("One.", space="shared")
    bob.recall("one")
    bob.memory(id)
    assert admin.call("receipts", "nodes { via memoryIds }", agent="bob")["nodes"] == [
        {"via": via, "memoryIds": [id]} for via in ("FETCH", "RECALL")
    ]
    clock.advance(days=31)
    admin.work("SWEEP")
    assert admin.call("receipts", "nodes { via }", agent="bob")["nodes"] == []
    assert admin.call("story", "readers { agent { name } times }", id=id)["readers"] == [
        {"agent": {"name": "bob"}, "times": 2}
    ]


def test_a_story_shows_private_text_only_on_request_and_logs_it(ada, bob, auditor, new_crew):
    original, copy = ada.share("The launch is in May.", sources=["mail:1"])
    child = bob.write("Book the venue.", derivedFrom=[copy])
    selection = "origins { id content sources } descendants { id content } promotions { status proposer { name } }"
    assert auditor.call("story", selection, id=copy) == {
        "origins": [{"id": original, "content": None, "sources": []}],
        "descendants": [{"id": child, "content": None}],
        "promotions": [{"status": "ACCEPTED", "proposer": {"name": "ada"}}],
    }
    assert events(auditor, actions=["PRIVATE_TEXT_SHOWN"]) == []
    opened = auditor.call("story", selection, id=copy, showPrivate=True)
    assert opened["origins"] == [{"id": original, "content": "The launch is in May.", "sources": ["mail:1"]}]
    shown = events(auditor, "memoryId", actions=["PRIVATE_TEXT_SHOWN"], agent="auditor")
    assert {each["memoryId"] for each in shown} == {original, child}
    assert ids(auditor.recall("launch venue")) == [copy]
    with refused("NOT_FOUND"):
        new_crew().call("story", "omitted", id=copy)


def test_a_story_keeps_exposure_apart_from_lineage(ada, bob, auditor):
    price = ada.write("Brass hinges cost 4 euros each.", space="shared")
    bob.memory(price)
    failed, waiting = bob.write("The door budget is 800 euros."), bob.write("The van is booked.")
    ada.retract(price)
    bob.answer(failed, False)
    selection = "descendants { id } exposures { memory { id content suspect } cause { id } stillHolds } prov"
    story = auditor.call("story", selection, id=price)
    assert (story["descendants"], story["exposures"]) == (
        [],
        [
            {"memory": {"id": failed, "content": None, "suspect": False}, "cause": {"id": price}, "stillHolds": False},
            {"memory": {"id": waiting, "content": None, "suspect": True}, "cause": {"id": price}, "stillHolds": None},
        ],
    )
    document = ProvDocument.deserialize(content=json.dumps(story["prov"]), format="json")
    influences = {tuple(map(str, each.args)) for each in document.get_records(ProvInfluence)}
    assert influences == {(f"cm:memory-{id}", f"cm:memory-{price}") for id in (failed, waiting)}
    assert (list(document.get_records(ProvDerivation)), "van" in document.get_provn()) == ([], False)

    shown = auditor.call("story", "exposures { memory { content } }", id=price, showPrivate=True)["exposures"]
    assert shown[1] == {"memory": {"content": "The van is booked."}}
    assert {each["memoryId"] for each in events(auditor, "memoryId", actions=["PRIVATE_TEXT_SHOWN"])} == {
        failed,
        waiting,
    }
    assert [each.memory(price, "rechecked { id }")["rechecked"] for each in (ada, bob)] == [[], [{"id": failed}]]


def test_a_story_exports_as_prov_json(ada, bob, auditor):
    original, copy = ada.share('The "launch" is in May.', sources=["https://example.com/a b?x=1"])
    bob.recall("launch")
    ada.revise(copy, "The launch is in June.")
    ada.retract(copy)
    exported = auditor.call("story", "prov", id=copy, showPrivate=True)["prov"]
    document = ProvDocument.deserialize(content=json.dumps(exported), format="json")
    entities = {str(each.identifier): each for each in document.get_records(ProvEntity)}
    assert entities[f"cm:memory-{copy}"].value == {'The "launch" is in May.'}
    derivations = {tuple(map(str, each.args[:2])) for each in document.get_records(ProvDerivation)}
    assert (f"cm:memory-{copy}", f"cm:memory-{original}") in derivations
    assert all(
        word in document.get_provn() for word in ("wasInvalidatedBy", "prov:Revision", "cm:Read", "cm:Promotion")
    )
