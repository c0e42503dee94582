"""Seeded random input for the parsers that the project wrote. Each gives an answer or a clear refusal."""

import json
from base64 import urlsafe_b64encode

from hypothesis import given
from hypothesis import strategies as st

from crewmind.kit.ids import new_id
from tests.api import public_schema
from tests.fuzzing import DATES, VALUES, fuzz, pieced
from tests.transfer.test_transfer import export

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


@fuzz(40)
@given(cursor=st.text(max_size=20) | VALUES.map(lambda value: urlsafe_b64encode(json.dumps(value).encode()).decode()))
def test_any_cursor_is_followed_or_refused(admin, cursor):
    paged = {name: field for name, field in public_schema().query_type.fields.items() if "after" in field.args}
    for name, field in paged.items():
        agent = 'agent: "admin", ' if "agent" in field.args else ""
        answer = admin.post(f"query($c: String) {{ {name}({agent}after: $c) {{ __typename }} }}", c=cursor)
        assert codes(answer) <= REFUSALS, name


@fuzz(100)
@given(data=st.data())
def test_any_edit_of_an_export_is_stored_whole_or_refused(admin, ada, data):
    if not ada.memories():
        _, [turn] = ada.converse(["A turn."], subject="dana")
        ada.retract(ada.revise(ada.promote(turn)["memory"]["id"], "A version.")["id"])
    # New ids, so that the lines are not passed over as already present.
    fields = [json.loads(line) for line in export(ada, subject="dana")]
    text = json.dumps(fields)
    for id in [each["id"] for each in fields if "id" in each]:
        text = text.replace(id, new_id())
    fields = json.loads(text.replace('"dana"', '"lee"'))
    line = fields[data.draw(st.integers(0, len(fields) - 1))]
    other_id = st.integers(0, len(fields) - 1).map(lambda n: fields[n].get("id"))
    line[data.draw(st.sampled_from(sorted(line)))] = data.draw(VALUES | other_id)
    query = "mutation($lines: [String!]!) { importRecords(lines: $lines) { added } }"
    assert codes(admin.post(query, lines=list(map(json.dumps, fields)))) <= {*REFUSALS, "CONFLICT"}
