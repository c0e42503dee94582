"""Seeded random input for the parsers that the project wrote. Each gives an answer or a clear refusal."""

import json
from base64 import urlsafe_b64encode
from contextlib import suppress
from datetime import UTC, datetime

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crewmind.kit.errors import InvalidInput, LimitExceeded
from crewmind.kit.ids import new_id
from crewmind.nlp.text.dates import periods
from crewmind.transfer.files.reading import read_rows
from tests.api import public_schema
from tests.transfer.test_transfer import export

REFUSALS = {"INVALID_INPUT", "LIMIT_EXCEEDED"}


def fuzz(examples):
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )


def pieced(*pieces):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=4), max_size=12).map("".join)


DATES = pieced(
    *("in ", "last ", "next ", "ago ", "between ", "and ", "before ", "since ", "Q4 ", "week ", "years ", "days "),
    *("February ", "May ", "30 ", "31st ", "0000", "9999", "2024", "99999999999 ", "-", "/", "12", "00", " ", "٣"),
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=8)
    | st.sampled_from(["user", "memories", "2025-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "a" * 16]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                ["role", "content", "messages", "memory", "results", "created_at", "categories", "id", "text"]
            ),
            inner,
            max_size=4,
        )
    ),
    max_leaves=10,
)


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


@fuzz(1000)
@given(DATES, st.datetimes(datetime(1, 1, 2), datetime(9999, 12, 30), timezones=st.just(UTC)))  # noqa: DTZ001
def test_any_date_in_a_query_is_a_period_or_nothing(text, now):
    assert all(start.timestamp() < end.timestamp() for start, end in periods(text, now))


@fuzz(40)
@given(cursor=st.text(max_size=20) | VALUES.map(lambda value: urlsafe_b64encode(json.dumps(value).encode()).decode()))
def test_any_cursor_is_followed_or_refused(admin, cursor):
    paged = {name: field for name, field in public_schema().query_type.fields.items() if "after" in field.args}
    for name, field in paged.items():
        agent = 'agent: "admin", ' if "agent" in field.args else ""
        answer = admin.post(f"query($c: String) {{ {name}({agent}after: $c) {{ __typename }} }}", c=cursor)
        assert codes(answer) <= REFUSALS, name


@fuzz(1000)
@given(
    st.binary(max_size=40)
    | VALUES.map(lambda value: json.dumps(value).encode())
    | pieced(*',;"\n\r\t', "1/2/2025", "31.02.25", "1e999", "nan", "50%", "9" * 13, "10:00+99").map(
        lambda rows: f"content,date,importance\na,{rows}".encode()
    )
)
def test_any_file_is_read_or_refused(data):
    with suppress(InvalidInput, LimitExceeded):
        assert all(row.memory["content"].strip() for row in read_rows(data))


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
