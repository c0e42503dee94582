"""Starting and finding sessions, and the order of their turns."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

from tests.api import contents, ids, refused


def test_turns_are_linked_in_arrival_and_input_order(admin, ada, bob, reader, graph):
    session = ada.start_session(space="shared", subject="kim")
    ada.remember_all({"content": text, "sessionId": session, "occurredAt": "2030-01-01T00:00:00Z"} for text in "ab")
    turn = bob.remember("c", sessionId=session, occurredAt="2001-01-01T00:00:00Z")
    assert (turn["kind"], turn["subject"], turn["space"]) == ("WORKING", "kim", {"name": "shared"})
    assert contents(reader.call("session", "turns { nodes { content } }", id=session)["turns"]["nodes"]) == [*"abc"]
    edges = graph.run(
        "MATCH (:Session {id: $id})<-[:IN_SESSION]-(a)-[:NEXT]->(b) RETURN a.content + b.content AS edge", id=session
    )
    assert sorted(row["edge"] for row in edges) == ["ab", "bc"]


def test_concurrent_turns_form_one_chain(ada, graph):
    session = ada.start_session()
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: ada.write(f"Turn {n}", sessionId=session), range(40)))
    turns = ids(ada.call("session", "turns { nodes { id } }", id=session)["turns"]["nodes"])
    edges = graph.run("MATCH (:Session {id: $id})<-[:IN_SESSION]-(a)-[:NEXT]->(b) RETURN [a.id, b.id] AS e", id=session)
    assert len(turns) == 40
    assert sorted(tuple(row["e"]) for row in edges) == sorted(pairwise(turns))


def test_a_turn_cannot_name_another_space_or_subject(ada, bob):
    session = ada.start_session(subject="kim")
    for other in ({"space": "shared"}, {"subject": "lee"}):
        with refused("INVALID_INPUT", next(iter(other))):
            ada.write("Hello.", sessionId=session, **other)
    with refused("NOT_FOUND"):
        bob.write("Hello.", sessionId=session)


def test_sessions_are_found_by_the_callers_own_id_and_listed_by_subject(ada, bob):
    first, second = (ada.start_session(subject="kim", externalId=name) for name in ("thread-1", "thread-2"))
    other = ada.start_session(subject="lee", externalId="thread-1")
    assert ada.start_session(subject="kim", externalId="thread-1") == first
    assert ada.call("session", "id", externalId="thread-2") == {"id": second}
    assert ada.call("session", "id", externalId="thread-1", subject="lee") == {"id": other}
    with refused("INVALID_INPUT", "subject"):
        ada.call("session", "id", externalId="thread-1")
    assert bob.call("session", "id", externalId="thread-2") is None
    page = ada.call("sessions", "nodes { id } pageInfo { endCursor }", subject="kim", first=1)
    rest = ada.call("sessions", "nodes { id }", subject="kim", after=page["pageInfo"]["endCursor"])
    assert ids(page["nodes"] + rest["nodes"]) == [second, first]
    assert bob.call("sessions", "nodes { id }")["nodes"] == []
