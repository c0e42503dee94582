"""Other programs' files, as people save them."""

import json

import pytest

from crewmind.core.errors import InvalidInput
from tests.transfer.reading import read_rows

pytestmark = pytest.mark.unit

CLEAN = 'content,subject,date,importance,tags,team\n"Café opens at 9, not 8.",dana,2025-03-14,0.8,"a,b",ops\n'
CLEAN += "Second,007,2025-02-01,,,\n"
EXPECTED = [
    {
        "content": "Café opens at 9, not 8.",
        "subject": "dana",
        "occurredAt": "2025-03-14T00:00:00Z",
        "importance": 0.8,
        "tags": ["a", "b"],
        "metadata": {"team": "ops"},
    },
    {"content": "Second", "subject": "007", "occurredAt": "2025-02-01T00:00:00Z"},
]
EUROPEAN = "Content;Subject;Date;Importance;Tags;team\r\nCafé opens at 9, not 8.;dana;14.03.2025;0,8;a,b;ops\r\n"
EUROPEAN += "Second;007;01.02.2025\r\n"


def read(data, **options):
    return [row.said for row in read_rows(data, **options)]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n").replace("0.8", "80%"),
        f"Notes from March\n\n{CLEAN},,,,,\n\n",
        CLEAN.replace("2025-03-14", "3/14/2025").replace("2025-02-01", "2/1/2025"),
        CLEAN.replace("2025-03-14", "14 March 2025").replace("2025-02-01", "1-Feb-25"),
        f"Memory\n{CLEAN}",
        CLEAN.replace('"a,b"', "\"['a', 'b']\"").replace("01,,,", "01,,NULL,"),
        CLEAN.replace("2025-03-14", "14 March 2025 01:00 GMT+1").replace("2025-02-01", "2025-01-31 19:00 UTC-0500"),
        CLEAN.replace("2025-03-14", "Fri 14/03/2025").replace("2025-02-01", "00:00 01/02/2025"),
        CLEAN.replace("2025-03-14", "Fri Mar 14 2025 01:00:00 GMT+0100 (Central European Standard Time)"),
        "| content | subject | date | importance | tags | team |\n|---|:---:|---|---|---|---|\n"
        "| Café opens at 9, not 8. | dana | 2025-03-14 | 0.8 | a,b | ops |\n| Second | 007 | 2025-02-01 | | | |\n",
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("01,,,", "01,N/A,,"),
        EUROPEAN,
        f"sep=;\n{EUROPEAN}",
        EUROPEAN.replace(";", "\t"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data):
    assert read(data) == EXPECTED


@pytest.mark.parametrize("table", ["content,date\nA,01/02/2025\n", '\n{"memory": "A", "created_at": "01/02/2025"}'])
def test_an_ambiguous_date_is_read_only_as_told(table):
    with pytest.raises(InvalidInput, match=r"Line 2: '01/02/2025'.*--day-first"):
        read(table)
    assert read(table, day_first=True)[0]["occurredAt"] == "2025-02-01T00:00:00Z"
    assert read(table, day_first=False)[0]["occurredAt"] == "2025-01-02T00:00:00Z"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('content,tags\n"Two\nlines",a\n,b\n', "Line 4: content must not be empty"),
        ("content,importance\nA,7\n", "Line 2: importance"),
        ("content,date\nA,March 2025\n", "Line 2: .* not a whole date"),
        ("content,date\nA,2025-03-14 09:00 PST\n", "Line 2: .* not a date"),
        ("content,date\nA,202503140930\n", "Line 2: .* date"),
        ("content,date\nA,25-03-14\n", "Line 2: .* year in full"),
        ('{"messages": [{"type": "note", "content": "hi"}]}', "message 1 must be an object with a role"),
        ("content,subject\nOne, two,dana\n", "Line 2 has a value outside"),
        ('content,subject\nA,b\n"Open,dana\nB,lee\n', "Line 3 cannot be read"),
        ("name,age\nDana,30\n", "content, text"),
        ('{"memory": "A"}\n{"memory": \n', "Line 3 is not JSON"),
        ('{"results": [{"memory": "A"}, {"memory": ""}]}', "Line 1, item 2: content"),
    ],
)
def test_a_bad_row_is_named(data, message):
    with pytest.raises(InvalidInput, match=message):
        read(data)


MESSAGES = [
    {"type": "reasoning", "summary": []},
    {"role": "system", "content": "Be brief."},
    {"role": "user", "name": "Dana", "content": [{"type": "text", "text": "I like tea."}, {"type": "image_url"}]},
    {"role": "assistant", "content": None, "tool_calls": []},
    {"type": "ai", "content": "Noted."},
]


@pytest.mark.parametrize(
    "data", [json.dumps(MESSAGES, indent=2), json.dumps({"messages": MESSAGES}), "\n".join(map(json.dumps, MESSAGES))]
)
def test_a_transcript_is_one_session_of_what_was_said(data):
    assert read(data) == [
        {"content": "I like tea.", "speaker": "Dana", "role": "USER"},
        {"content": "Noted.", "speaker": "assistant"},
    ]
    assert len({row.session for row in read_rows(data.encode())} - {None}) == 1


@pytest.mark.parametrize(
    "data",
    [
        '{"role": "assistant", "name": "chef", "content": "A"}',
        '{"role": "assistant", "actor_id": "chef", "memory": "A"}',
        "text,speaker,Role\nA,chef,assistant",
    ],
)
def test_a_named_speaker_keeps_its_role(data):
    assert [(each["speaker"], each["role"]) for each in read(data)] == [("chef", "ASSISTANT")]


def test_messages_that_name_their_users_are_kept_apart():
    lines = [
        {"role": "user", "content": "A", "user_id": "dana ", "conversation_id": "c1"},
        {"role": "user", "content": "B", "user_id": "lee", "conversation_id": "c2"},
        {"role": "assistant", "content": "C", "conversation_id": "c1"},
    ]
    rows = read_rows("\n".join(map(json.dumps, lines)).encode())
    placed = {row.memory["content"]: (row.session, row.memory["subject"]) for row in rows}
    assert placed == {"A": ("c1", "dana"), "B": ("c2", "lee"), "C": ("c1", "dana")}


def test_a_transcript_keeps_its_session_as_it_grows_and_its_twin_gets_another():
    turns = [{"role": "user", "content": text} for text in "ABCDE"]
    [before], [after, twin] = (
        dict.fromkeys(row.session for row in read_rows(json.dumps(file).encode())) for file in (turns[:3], [turns] * 2)
    )
    assert before == after != twin


def test_mem0s_memories_keep_their_user_time_and_metadata():
    item = {"id": "7", "memory": "Likes tea", "user_id": "dana", "role": "user", "metadata": {"mood": "calm"}}
    item |= {"hash": "f00", "created_at": "2025-03-14T01:00:00-08:00", "updated_at": None, "agent_id": "barista"}
    expected = {"content": "Likes tea", "subject": "dana", "speaker": "user", "occurredAt": "2025-03-14T09:00:00Z"}
    expected["metadata"] = {"mem0": {"id": "7", "agent_id": "barista"}, "mood": "calm"}
    assert read(json.dumps({"results": [item]})) == read(json.dumps([item])) == [expected]


def test_another_code_page_is_refused_until_it_is_named():
    data = "content\nВстреча перенесена на пятницу\n".encode("cp1251")
    with pytest.raises(InvalidInput, match="--encoding"):
        read(data)
    assert read(data, encoding="cp1251") == [{"content": "Встреча перенесена на пятницу"}]
