"""Following changes over a WebSocket."""

import json
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

CHANGES = """subscription($after: String) {
    changes(after: $after) { cursor action memoryId memory { content } promotion { status } } }"""


@contextmanager
def subscribed(agent, query=CHANGES, **variables):
    """Yields a function that returns the next message's payload."""
    url = agent.server.url.replace("http", "ws") + "/graphql"
    with connect(url, subprotocols=["graphql-transport-ws"]) as socket:
        parameters = {"Authorization": f"Bearer {agent.key}"} | (
            {"Crewmind-Subject": agent.subject} if agent.subject else {}
        )
        socket.send(json.dumps({"type": "connection_init", "payload": parameters}))
        assert json.loads(socket.recv(60))["type"] == "connection_ack"
        socket.send(json.dumps({"type": "subscribe", "id": "1", "payload": {"query": query, "variables": variables}}))
        yield lambda: json.loads(socket.recv(60))["payload"]


def take(receive, count):
    return [receive()["data"]["changes"] for _ in range(count)]


def code(payload):
    errors = payload if isinstance(payload, list) else payload["errors"]
    return errors[0]["extensions"]["code"]


def test_each_agent_gets_what_it_may_see_in_order(admin, ada, bob, curator):
    start = bob.call("changeCursor")
    with subscribed(bob, after=start) as bobs, subscribed(curator, after=start) as curators:
        root = ada.write("Shared.", space="shared")
        ada.write("Private.")
        ada.write("Derived.", space="shared", derivedFrom=[root])
        revised = ada.revise(root, "Revised.")["id"]
        admin.set_policy(requireReview=True)
        curator.call("approvePromotion", "id", id=ada.promote(ada.write("Proposed."))["id"])
        ada.retract(revised)
        writes = ["MEMORY_WRITTEN", "MEMORY_WRITTEN", "MEMORY_REVISED"]
        taints = ["MEMORY_RETRACTED", "MEMORY_RETRACTED", "MEMORY_QUARANTINED"]
        seen = take(bobs, 7)
        assert [each["action"] for each in seen] == [*writes, "MEMORY_WRITTEN", *taints]
        assert [each["memory"]["content"] for each in seen[:4]] == ["Shared.", "Derived.", "Revised.", "Proposed."]
        decisions = ["PROMOTION_PENDING", "MEMORY_WRITTEN", "PROMOTION_ACCEPTED"]
        assert [each["action"] for each in take(curators, 9)] == [*writes, *decisions, *taints]


def test_a_cursor_resumes_with_nothing_missed_whichever_process_wrote(ada, bob, start_server):
    with subscribed(bob, after=bob.call("changeCursor")) as receive:
        ada.write("First.", space="shared")
        [first] = take(receive, 1)
    texts = [f"Note {n}." for n in range(230)]
    with start_server() as other:
        ada.on(other).remember_all({"content": text, "space": "shared"} for text in texts)
        with subscribed(bob, after=first["cursor"]) as receive:
            assert [each["memory"]["content"] for each in take(receive, 230)] == texts
            ada.on(other).write("Live.", space="shared")
            assert take(receive, 1)[0]["memory"] == {"content": "Live."}


def test_access_and_the_key_are_checked_again_for_each_change(admin, ada, bob):
    admin.team("ops", ada="WRITE", bob="READ")
    with subscribed(bob, after=bob.call("changeCursor")) as receive:
        ada.write("Before.", space="ops")
        assert take(receive, 1)[0]["memory"] == {"content": "Before."}
        admin.call("setAccess", "id", space="ops", agent="bob", permission="NONE")
        ada.write("After.", space="ops")
        ada.write("Shared.", space="shared")
        assert take(receive, 1)[0]["memory"] == {"content": "Shared."}
        admin.call("revokeKeys", agent="bob")
        assert code(receive()) == "UNAUTHENTICATED"


def test_a_confined_subscription_gets_no_other_subjects_changes(ada):
    with subscribed(ada.confined("kim"), after=ada.call("changeCursor")) as receive:
        ada.forget(ada.write("Lee's.", subject="lee"))
        ada.write("Kim's.", subject="kim")
        assert take(receive, 1)[0]["memory"] == {"content": "Kim's."}


def test_a_socket_needs_a_key_and_carries_only_subscriptions(server, ada, new_crew):
    with pytest.raises(ConnectionClosed), subscribed(server.agent("nope")):
        pass
    with subscribed(ada, "{ viewer { id } }") as receive:
        assert code(receive()) == "INVALID_INPUT"
    for cursor in ("nonsense", new_crew().call("changeCursor")):
        with subscribed(ada, after=cursor) as receive:
            assert code(receive()) == "INVALID_INPUT"
