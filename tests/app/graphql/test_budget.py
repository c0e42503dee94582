"""No field escapes a request's budget."""

import asyncio
import base64
from types import SimpleNamespace

import pytest
import strawberry

from crewmind.app.graphql import metering
from crewmind.auth.view import Budget
from crewmind.core import limits
from tests.api import public_schema, refused


def aliases(count, field):
    return " ".join(f"a{n}: {field}" for n in range(count))


@pytest.mark.parametrize(
    "query",
    [
        "{ memories { " + aliases(600, "totalCount") + " } }",
        '{ memory(id: "ID") { ' + aliases(150, "family { omitted }") + " } }",
        "{ " + aliases(10, "export { lines }") + " }",
        "{ " + aliases(10, "verifyAudit { intact }") + " }",
    ],
    ids=["counts", "families", "exports", "audits"],
)
def test_aliases_of_a_costly_field_are_counted(admin, query):
    with refused("LIMIT_EXCEEDED", "objects"):
        admin.send(query.replace("ID", admin.write("One.")))


@pytest.mark.parametrize("field", ["content", "metadata"])
def test_aliases_of_a_long_value_are_counted(ada, field):
    id = ada.write("Far" + " " * 250_000 + "apart.", metadata={"text": "m" * 250_000})
    with refused("LIMIT_EXCEEDED", "characters"):
        ada.memory(id, aliases(500, field))


def test_an_overrun_is_one_error_and_no_data(ada, monkeypatch):
    ada.remember_all(["One."] * 20, "id")
    monkeypatch.setattr(limits, "RESULT_FIELDS", 500)
    answer = ada.post("{ memories { nodes { " + aliases(100, "speaker") + " } } }")
    assert answer["data"] is None
    assert [error["extensions"] for error in answer["errors"]] == [{"code": "LIMIT_EXCEEDED", "limit": 500}]


WRITE = 'first: remember(memories: [{content: "Two."}]) { id }'
RETRACT = 'first: retract(id: "ID", reason: "No.", dryRun: DRY) { retracted(first: 5000) { id } }'


@pytest.mark.parametrize(
    ("fields", "most_objects", "stands"),
    [
        (WRITE, metering.QUERY_COST - 1, False),
        (WRITE, metering.QUERY_COST, True),
        (RETRACT.replace("DRY", "false"), 1000, True),
        (RETRACT.replace("DRY", "true"), 1000, False),
    ],
    ids=["before it runs", "in its result", "in a field of its result", "in a dry run"],
)
def test_a_limit_is_a_refusal_only_if_nothing_was_stored(ada, monkeypatch, fields, most_objects, stands):
    id = ada.write("One.")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "RESULT_OBJECTS", most_objects)
        [error] = ada.post(f"mutation {{ {fields.replace('ID', id)} }}")["errors"]
    told = [error["extensions"].get(name) for name in ("code", "done", "cause")]
    assert told == (["PARTLY_DONE", ["first"], "LIMIT_EXCEEDED"] if stands else ["LIMIT_EXCEEDED", None, None])
    assert (ada.memories("id") != [{"id": id}]) == stands


def test_a_later_mutation_keeps_its_own_code_and_names_those_that_stand(ada):
    [error] = ada.post(f'mutation {{ {WRITE} revise(id: "none", content: "Three.") {{ id }} }}')["errors"]
    assert error["extensions"] == {"code": "NOT_FOUND", "done": ["first"]}
    assert ada.memories("content") == [{"content": "Two."}]


@pytest.mark.parametrize(
    "fields",
    [aliases(70, "remember(memories: [$one]) { id }"), "remember(memories: [" + "$one " * 70 + "]) { id }"],
    ids=["in aliases", "in one batch"],
)
def test_an_attachment_counts_each_time_that_it_is_used(ada, fields):
    attachment = {"data": base64.b64encode(bytes(2**20)).decode(), "mediaType": "image/png"}
    with refused("LIMIT_EXCEEDED", "each use"):
        ada.send(f"mutation($one: MemoryInput!) {{ {fields} }}", one={"content": "A scan.", "attachment": attachment})
    assert ada.memories() == []


@pytest.mark.unit
def test_a_new_field_is_counted_without_its_author_doing_anything():
    @strawberry.type
    class Query:
        @strawberry.field
        async def novel(self) -> list[str]:
            return ["four", "three"]

    schema, budget = strawberry.Schema(Query), Budget()
    metering.meter(schema._schema)
    context = SimpleNamespace(is_socket=False, view=SimpleNamespace(budget=budget))
    assert not asyncio.run(schema.execute("{ novel }", context_value=context)).errors
    assert budget == Budget(objects=metering.QUERY_COST, fields=1, characters=9)


@pytest.mark.unit
def test_each_field_with_a_cost_of_its_own_exists():
    for owner, names in (*metering.BATCHED.items(), *metering.HEAVY.items()):
        assert set(names) <= public_schema().type_map[owner].fields.keys(), owner
