"""Sends every argument in the schema that names something with a stranger's value, so no new one goes unchecked."""

import json
import re

import pytest
from graphql import (
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLList,
    GraphQLObjectType,
    get_named_type,
    get_nullable_type,
    is_required_argument,
    is_required_input_field,
)

from tests.api import public_schema

SECRET = "xylophone"
IDS = ("memory", "session", "promotion", "retraction", "key", "fact")
NAMING = {
    **dict.fromkeys(("space", "spaces"), ("space",)),
    **dict.fromkeys(("agent", "authors"), ("agent",)),
    **dict.fromkeys(("subject", "externalId", "source", "sources", "tags", "categories", "idempotencyKey"), ("word",)),
    "containing": ("word",),
    "identity": ("word",),
    "name": ("agent", "space", "word"),
}
NAMING_NOTHING = {
    *("query", "content", "text", "reason", "note", "correction", "speaker", "category", "entities"),
    *("after", "hash", "root", "run", "data", "mediaType", "filename", "lines", "line"),
    *("head", "relation", "tail"),
}
PLAIN = {"String": "plain", "Int": 1, "Float": 1, "Boolean": False, "DateTime": "2020-01-01T00:00:00Z"}
ROOTS = [
    (name, field)
    for root in (public_schema().query_type, public_schema().mutation_type)
    for name, field in root.fields.items()
]


def leaves(arguments, path=()):
    for name, argument in arguments.items():
        kind = get_named_type(argument.type)
        if isinstance(kind, GraphQLInputObjectType):
            yield from leaves(kind.fields, (*path, name))
        elif kind.name == "ID":
            yield (*path, name), IDS
        elif kind.name == "String" and name not in NAMING_NOTHING:
            yield (*path, name), NAMING[name]  # A new argument must be put in one of the two lists.


def filled(arguments, path, value, own):
    """The value at the path, and something acceptable for whatever else is required."""
    given = {}
    for name, argument in arguments.items():
        on_path, kind = path[:1] == (name,), get_named_type(argument.type)
        if on_path or is_required_argument(argument) or is_required_input_field(argument):
            if isinstance(kind, GraphQLInputObjectType):
                item = filled(kind.fields, path[1:] if on_path else (), value, own)
            elif isinstance(kind, GraphQLEnumType):
                item = next(iter(kind.values))
            else:
                item = value if on_path else own.get(name, own["id"] if kind.name == "ID" else PLAIN.get(kind.name))
            given[name] = [item] if isinstance(get_nullable_type(argument.type), GraphQLList) else item
    return given


def selection(kind, depth=3):
    kind = get_named_type(kind)
    if not isinstance(kind, GraphQLObjectType):
        return ""
    parts = ["__typename"]
    for name, field in kind.fields.items():
        if not isinstance(get_named_type(field.type), GraphQLObjectType):
            parts.append(name)
        elif depth > 1 and not any(map(is_required_argument, field.args.values())):
            parts.append(f"{name} {{ {selection(field.type, depth - 1)} }}")
    return " ".join(parts)


def outcome(agent, name, field, arguments, value):
    """Its error or the size of its answer, which must not show whether the value names something."""
    kind = "query" if name in public_schema().query_type.fields else "mutation"
    declared = ", ".join(f"${each}: {field.args[each].type}" for each in arguments)
    passed, wanted = (
        ", ".join(f"{each}: ${each}" for each in arguments),
        selection(field.type, 3 if kind == "query" else 1),
    )
    answer = agent.post(f"{kind}({declared}) {{ {name}({passed}) {f'{{ {wanted} }}' if wanted else ''} }}", **arguments)
    assert SECRET not in json.dumps(answer), (name, arguments)
    errors = [(each["extensions"]["code"], each["message"].replace(value, "")) for each in answer.get("errors", ())]
    assert not {"INTERNAL", "UNAUTHENTICATED"} & dict(errors).keys(), (name, errors)
    return errors or (json.dumps(answer).count("__typename") if kind == "query" else "done")


@pytest.fixture
def scans(graph):
    """Lists the queries since the test began that Neo4j answered by going through a whole label or edge type."""
    for step in ("stop", "clear", "collect"):
        graph.run(f"CALL db.stats.{step}('QUERIES')")

    def found():
        queries = [row["data"] for row in graph.run("CALL db.stats.retrieve('QUERIES', {maxInvocations: 1})")]
        assert len(queries) > 50
        whole = re.compile(r"'operator': '\w*(Labels?|AllNodes|AllRelationships|RelationshipTypes?)Scan")
        return [each["query"] for each in queries if whole.search(str(each["queryExecutionPlan"]))]

    return found


@pytest.mark.parametrize("stranger", ["a curator of the same crew", "another crew's admin"])
def test_no_argument_reaches_what_the_caller_cannot_read_or_scans_a_label(
    admin, ada, curator, new_crew, graph, scans, stranger
):
    admin.team("hidden", ada="WRITE")
    admin.set_policy("hidden", requireReview=True)
    session, [memory] = ada.converse([f"The {SECRET} is out of tune."], externalId="Zanzibar", subject="Zanzibar")
    marked = {"tags": ["Zanzibar"], "sources": ["Zanzibar"], "category": "Zanzibar", "idempotencyKey": "Zanzibar"}
    marked["identity"] = "Zanzibar"
    theirs = {
        "memory": memory,
        "fact": ada.memory(memory, "facts { id }")["facts"][0]["id"],
        "session": session,
        "promotion": ada.promote(ada.write(f"The {SECRET} is in Zanzibar.", **marked), space="hidden")["id"],
        "retraction": ada.retract(ada.write(f"A {SECRET}."), reason=SECRET)["id"],
        "key": ada.call("viewer", "keys { id }")["keys"][0]["id"],
        "space": "hidden",
        "word": "Zanzibar",
    }
    caller = curator
    if stranger == "another crew's admin":
        caller, theirs = new_crew(), theirs | {"agent": "ada"}
        caller.add_agent("helper")
    before, tried = ada.memories(statuses=["ACTIVE", "RETRACTED"], spaces=["private"]), 0
    for name, field in ROOTS:
        for path, kinds in leaves(field.args):
            if (name, path) == ("retractSource", ("source",)) and caller is curator:
                continue  # It rightly reaches every space.
            for kind in sorted(theirs.keys() & kinds):
                outcomes = []
                for value in (theirs[kind], f"never-{kind}"):
                    own = {"space": "shared", "agent": "helper", "name": f"n{tried}{value}", "lines": "", "id": "none"}
                    if name in public_schema().mutation_type.fields and field.args.keys() & {"id", "ids"}:
                        own["id"] = caller.write("Mine.")
                    arguments = filled(field.args, path, value, own) | (
                        {"keepOld": True} if name == "rotateKey" else {}
                    )
                    outcomes.append(outcome(caller, name, field, arguments, value))
                assert outcomes[0] == outcomes[1], (name, path, kind)
                tried += 1
    assert tried > 200
    assert ada.memories(statuses=["ACTIVE", "RETRACTED"], spaces=["private"]) == before
    assert len(ada.call("promotions", "nodes { id }", statuses=["PENDING"])["nodes"]) == 1
    scan = "MATCH (c:Crew) WHERE c.name ENDS WITH '?' RETURN c.id"  # It shows that one would be noticed.
    graph.run(scan)
    # The ledger's worker visits every crew, and so does the purge of erased text.
    by_requests = [query for query in scans() if ":Bookmark" not in query and "c.removals AS count" not in query]
    assert [query.removeprefix("CYPHER 25 ") for query in by_requests] == [scan]
