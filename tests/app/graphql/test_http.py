"""Headers and status codes."""

import json
from urllib.parse import quote

import pytest

from crewmind_client import Client, subject_header
from tests.api import contents, refused
from tests.audit.changes.test_subscriptions import subscribed, take

MCP = {"Accept": "application/json, text/event-stream"}


def call_tool(agent, name, headers=(), **arguments):
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    return agent.server.http.post(f"{agent.server.url}/mcp", json=body, headers=agent.headers | MCP | dict(headers))


@pytest.mark.parametrize("subject", ["José", "李雷", "Jos%C3%A9", "UTF-8''kim", "O'Neil (né)"])
def test_the_ascii_form_names_the_same_subject_on_every_route(ada, subject):
    cursor = ada.call("changeCursor")
    ada.write("Another's.", subject="kim")
    ada.write("Theirs.", subject=subject)
    confined = ada.confined("UTF-8''" + quote(subject, safe="'()"))  # As encodeURIComponent leaves it.
    assert contents(confined.memories()) == ["Theirs."]
    with subscribed(confined, after=cursor) as receive:
        assert take(receive, 1)[0]["memory"]["content"] == "Theirs."
    assert call_tool(confined, "add_memory", content="By MCP.").status_code == 200
    with Client(ada.server.url, ada.key) as client:
        client.for_subject(subject).remember("By the client.")
    assert subject_header.encoded(subject).isascii()
    assert contents(ada.memories(subject=subject)) == ["Theirs.", "By MCP.", "By the client."]


@pytest.mark.parametrize("subject", ["José", "Jos%C3%A9", "100%"])
def test_a_subject_without_the_prefix_is_taken_as_it_is(ada, subject):
    assert ada.confined(subject).remember("Hello.")["subject"] == subject


@pytest.mark.parametrize("value", ["UTF-8''Jos%E9", "UTF-8''100%", "UTF-8''José", "UTF-8''"])
def test_a_broken_ascii_form_names_no_subject(ada, value):
    with refused("INVALID_INPUT", "Crewmind-Subject"):
        ada.confined(value).memories()
    assert call_tool(ada.confined(value), "add_memory", content="Hello.").status_code == 400


def test_mcp_answers_only_the_origins_that_are_allowed(ada, start_server):
    def status(agent, origin):
        return call_tool(agent, "add_memory", {"Origin": origin}, content=f"From {origin}.").status_code

    assert [status(ada, origin) for origin in ("https://app.example", ada.server.url, "null")] == [403] * 3
    with start_server(allowed_origins=["https://App.example/"]) as server:
        assert status(ada.on(server), "https://app.example") == 200
        assert status(ada.on(server), "https://app.example:8443") == 403
    assert contents(ada.memories()) == ["From https://app.example."]


GRAPHQL_JSON = "application/graphql-response+json"


def posted(agent, body, accept):
    content = body if isinstance(body, str) else json.dumps(body)
    headers = agent.headers | {"Accept": accept}
    return agent.server.http.post(f"{agent.server.url}/graphql", content=content, headers=headers)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{", 400),
        ({"query": "{ viewer {"}, 400),
        ({"qeury": "{ viewer { id } }"}, 422),
        ({"query": "{ nothing }"}, 422),
        ({"query": "query A { viewer { id } }", "operationName": "B"}, 422),
        ({"query": "query($id: ID!) { memory(id: $id) { id } }"}, 422),
        ({"query": "{ viewer { " + "id " * 100 + "} }"}, 422),
        pytest.param("[" * 100_000, 413, id="nested"),
    ],
)
def test_a_request_that_never_ran_has_a_status_that_says_so(ada, body, status):
    response = posted(ada, body, f"{GRAPHQL_JSON}, application/json;q=0.9")
    assert (response.status_code, response.headers["content-type"]) == (status, GRAPHQL_JSON)
    assert list(response.json()) == ["errors"]
    for accept in ("*/*", "application/json", f"application/json, {GRAPHQL_JSON};q=0.5"):
        response = posted(ada, body, accept)
        assert (response.status_code, response.json()["data"]) == (200, None)


def test_a_bad_key_gets_401_and_a_fields_error_200(ada):
    response = posted(ada.server.agent("unknown"), {"query": "{ viewer { id } }"}, GRAPHQL_JSON)
    assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")
    response = posted(ada, {"query": "{ memories(first: -1) { totalCount } }"}, GRAPHQL_JSON)
    assert (response.status_code, response.json()["data"]) == (200, None)
