"""Seeded random input for the parsers that the project wrote. Each gives an answer or a clear refusal."""

import json
from base64 import urlsafe_b64encode

from graphql import get_named_type, is_required_argument
from hypothesis import given
from hypothesis import strategies as st

from crewmind.core.ids import new_id
from tests.api import public_schema
from tests.exports import export
from tests.fuzzing import DATES, VALUES, fuzz, pieced

REFUSALS = {"INVALID_INPUT", "LIMIT_EXCEEDED"}


def codes(answer):
    return {error["extensions"]["code"] for error in answer.get("errors", ())}


@fuzz(150)
@given(query=DATES | pieced(*'+-&|!(){}[]^"~*?:\\/', " AND ", " TO ", "title:", "机器", "\u200d", "🚀", "a.b"))
def test_any_query_is_answered(ada, query):
    if not ada.memories():
        ada.write("The ferry leaves on 3 May 2024.")
    answer = ada.post("query($query: String!) { recall(query: $query) { hits { score } } }", query=query)
    if query.strip() and "\0" not in query:
        assert len(answer["data"]["recall"]["hits"]) == 1
    else:
        assert codes(answer) == {"INVALID_INPUT"}


PAGED = {name: field for name, field in public_schema().query_type.fields.items() if "after" in field.args}
CONNECTIONS = [name for name, field in PAGED.items() if "pageInfo" in get_named_type(field.type).fields]
REQUIRED = {"agent": "admin", "at": "9000-01-01T00:00:00Z", "source": "mail:1", "subject": "dana", "text": "belief"}


def turn_page(admin, name, cursor, selection="__typename"):
    required = (each for each, argument in PAGED[name].args.items() if is_required_argument(argument))
    given = "".join(f'{each}: "{REQUIRED[each]}", ' for each in required)
    return admin.post(f"query($c: String) {{ {name}({given}first: 1, after: $c) {{ {selection} }} }}", c=cursor)


@fuzz(40)
@given(cursor=st.text(max_size=20) | VALUES.map(lambda value: urlsafe_b64encode(json.dumps(value).encode()).decode()))
def test_any_cursor_is_followed_or_refused(admin, cursor):
    for name in PAGED:
        assert codes(turn_page(admin, name, cursor)) <= REFUSALS, name


def test_each_list_follows_its_own_cursor_and_refuses_a_made_up_one(admin):
    for subject in ("dana", "lee"):
        _, [turn] = admin.converse([{"content": "A turn.", "usedNone": True}], subject=subject)
        admin.retract(admin.promote(turn)["memory"]["id"])
        admin.memory(turn)
        admin.memory(admin.write(f"A belief of {subject}'s.", space="shared", subject="dana", sources=["mail:1"]))
    for name in CONNECTIONS:
        cursor, selection = None, "pageInfo { endCursor }"
        for _ in ("first page", "second page"):
            answer = turn_page(admin, name, cursor, selection)
            assert codes(answer) == set(), name
            previous, cursor = cursor, answer["data"][name]["pageInfo"]["endCursor"]
            assert cursor not in (None, previous), name
        assert codes(turn_page(admin, name, "made up")) == {"INVALID_INPUT"}, name


def test_any_edit_of_an_export_is_stored_whole_or_refused(admin, ada, graph):
    _, [turn] = ada.converse(["A turn."], subject="dana")
    ada.retract(ada.revise(ada.promote(turn)["memory"]["id"], "A version.")["id"])
    exported, outcomes = "\n".join(export(ada, subject="dana")), []
    crew = admin.call("viewer", "crew { id }")["crew"]["id"]

    def stored():
        """Wherever an edit may have put them."""
        return graph.run("MATCH (m:Memory {crew: $crew}) RETURN count(m) AS count", crew=crew)[0]["count"]

    @fuzz(100)
    @given(data=st.data())
    def edit_and_import(data):
        lines = with_new_ids(exported.replace('"dana"', '"lee"'))
        line = lines[data.draw(st.integers(0, len(lines) - 1))]
        other_id = st.integers(0, len(lines) - 1).map(lambda n: lines[n].get("id"))
        line[data.draw(st.sampled_from(sorted(line)))] = data.draw(VALUES | other_id)

        before, query = stored(), "mutation($lines: [String!]!) { importRecords(lines: $lines) { added present } }"
        answer = admin.post(query, lines=list(map(json.dumps, lines)))
        if refusals := codes(answer):
            assert refusals <= {*REFUSALS, "CONFLICT"}
            assert stored() == before
        else:
            counts = answer["data"]["importRecords"]
            assert counts["added"] + counts["present"] == sum(each["type"] == "memory" for each in lines)
            assert stored() == before + counts["added"]
        outcomes.append("refused" if refusals else "stored")

    edit_and_import()
    assert set(outcomes) == {"refused", "stored"}


def with_new_ids(exported):
    """So that the lines are not passed over as already present."""
    for id in [line["id"] for line in map(json.loads, exported.splitlines()) if "id" in line]:
        exported = exported.replace(id, new_id())
    return list(map(json.loads, exported.splitlines()))
