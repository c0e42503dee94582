"""The schema's promises, and what happens to requests that are malformed or too large."""

import pytest
from graphql import (
    GraphQLInputObjectType,
    GraphQLObjectType,
    build_client_schema,
    get_introspection_query,
    lexicographic_sort_schema,
    print_schema,
)

from crewmind.core import limits
from tests.api import public_schema, refused


def test_the_served_schema_is_the_committed_one(ada):
    served = build_client_schema(ada.send(get_introspection_query(specified_by_url=True, input_value_deprecation=True)))
    assert print_schema(lexicographic_sort_schema(served)) == print_schema(lexicographic_sort_schema(public_schema()))


def test_every_type_field_and_argument_is_described():
    bare = []
    for name, kind in public_schema().type_map.items():
        if isinstance(kind, GraphQLObjectType | GraphQLInputObjectType) and not name.startswith("__"):
            parts = {name: kind} | {f"{name}.{each}": field for each, field in kind.fields.items()}
            parts |= {
                f"{at}({each})": arg for at, field in parts.items() for each, arg in getattr(field, "args", {}).items()
            }
            bare += [at for at, part in parts.items() if not part.description]
    assert bare == []


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"{", b"[]", b"\xff\xfe\xfd", b'{"query": 1}', b'{"query": ""}', b'{"query": "{ viewer { id }"}'),
        b'{"query": "{ nothing }"}',
        b'{"query": "{ viewer { id } }", "variables": []}',
        b'{"query": "query A { viewer { id } }", "operationName": "B"}',
        b'{"query": "subscription { changes { cursor } }"}',
        b'{"query": "{ ...a } fragment a on Query { ...a }"}',
        b'{"query": "{ memory(id: \\"\\ud800\\") { id } }"}',
        b'{"query": "{ memories(after: \\"nonsense\\") { totalCount } }"}',
        b'{"query": "{ memories(first: -1) { totalCount } }"}',
        b'{"query": "query($t: DateTime) { events(filter: {since: $t}) { __typename } }", "variables": {"t": 5}}',
    ],
)
def test_a_malformed_request_is_invalid_input(ada, body):
    answer = ada.server.http.post(f"{ada.server.url}/graphql", content=body, headers=ada.headers).json()
    assert answer["errors"][0]["extensions"]["code"] == "INVALID_INPUT"


DOUBLING = "{ ...f0 } " + " ".join(f"fragment f{n} on Query {{ ...f{n + 1} ...f{n + 1} }}" for n in range(60))


@pytest.mark.parametrize(
    "query",
    [
        DOUBLING + " fragment f60 on Query { __typename }",
        '{ memory(id: "a") ' + "{ derivedFrom " * 30 + "{ id }" + "}" * 31,
        "{ a " * 3000 + "}" * 3000,
        "{ " + " ".join(f'r{n}: recall(query: "a") {{ hits {{ score }} }}' for n in range(101)) + " }",
        "{ viewer { " + "id " * 1500 + "} }",
        "{ " + "a " * 30_000 + "}",
    ],
    ids=["doubling fragments", "deep", "deeper than the parser", "aliases", "repeats", "tokens"],
)
def test_a_costly_query_is_refused(ada, query):
    with refused("LIMIT_EXCEEDED"):
        ada.send(query)


def test_a_query_that_multiplies_its_lists_is_stopped(ada):
    root = ada.write("Root.")
    ada.remember_all(({"content": "Child.", "derivedFrom": [root]} for _ in range(300)), "id")
    with refused("LIMIT_EXCEEDED"):
        ada.memory(root, "derivatives { derivedFrom { derivatives { derivedFrom { derivatives { id } } } } }")


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    "attempt",
    [
        lambda agent: agent.write("a" * (limits.CONTENT_CHARACTERS + 1)),
        lambda agent: agent.call("remember", "id", memories=[{"content": "a"}] * (limits.BATCH + 1)),
        lambda agent: agent.write("a", tags=["t"] * (limits.LIST_ITEMS + 1)),
        lambda agent: agent.write("a", subject="s" * (limits.NAME_CHARACTERS + 1)),
        lambda agent: agent.write("a", metadata=nested(limits.METADATA_DEPTH + 1)),
        lambda agent: agent.write("a", metadata=nested(200)),
        lambda agent: agent.write("a", metadata="m" * limits.METADATA_BYTES),
        lambda agent: agent.write("a" * limits.BODY_BYTES),
        lambda agent: agent.write("a", tags=["t"] * (limits.IDS + 1)),
        lambda agent: agent.write("a", metadata=[0] * limits.JSON_VALUES),
        lambda agent: agent.write("a", metadata=[[]] * limits.JSON_SEPARATORS),
        lambda agent: agent.recall("a", limit=limits.HITS + 1),
        lambda agent: agent.call("memories", "totalCount", first=limits.PAGE + 1),
    ],
)
def test_input_past_a_limit_is_refused(ada, attempt):
    with refused("LIMIT_EXCEEDED"):
        attempt(ada)
    assert ada.memories() == []
