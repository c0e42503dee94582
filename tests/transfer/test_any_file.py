"""Seeded random files. A sound one is read exactly, and any other is read or clearly refused."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crewmind.core.errors import InvalidInput, LimitExceeded
from tests.fuzzing import VALUES, fuzz, pieced
from tests.transfer.reading import read_rows

pytestmark = pytest.mark.unit

TEXTS = st.lists(st.sampled_from([*",;\"'\n\t|{[\\ ", "é", "机器", "🚀", "1/2/2025", "null", "word"]), max_size=6).map(
    lambda pieces: f"A{''.join(pieces)}z"
)


def as_table(texts, delimiter):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("content", "subject"), *((text, "dana") for text in texts)])
    return table.getvalue()


WRITERS = [
    *(lambda texts, delimiter=delimiter: as_table(texts, delimiter) for delimiter in ",;\t"),
    lambda texts: json.dumps({"results": [{"memory": text} for text in texts]}, ensure_ascii=False),
    lambda texts: "\n".join(json.dumps({"role": "user", "content": text}) for text in texts),
]


@fuzz(200)
@given(st.lists(TEXTS, min_size=1, max_size=4), st.sampled_from(WRITERS), st.sampled_from(["utf-8", "utf-16"]))
def test_any_text_in_a_sound_file_comes_back_exactly(texts, write, encoding):
    assert [row.memory["content"] for row in read_rows(write(texts).encode(encoding))] == texts


def test_any_file_is_read_or_refused():
    outcomes = []

    @fuzz(1000)
    @given(
        st.binary(max_size=40)
        | VALUES.map(lambda value: json.dumps(value).encode())
        | pieced(*',;"\n\r\t', "1/2/2025", "31.02.25", "1e999", "nan", "50%", "9" * 13, "10:00+99").map(
            lambda rows: f"content,date,importance\na,{rows}".encode()
        )
    )
    def read(data):
        try:
            contents = [row.memory["content"] for row in read_rows(data)]
        except (InvalidInput, LimitExceeded):
            outcomes.append("refused")
        else:
            outcomes.append("read" if contents else "empty")
            assert all(map(str.strip, contents))
            assert contents[:1] == ["a"] or not data.startswith(b"content,date,importance\na,")

    read()
    assert min(outcomes.count("read"), outcomes.count("refused")) >= 10
