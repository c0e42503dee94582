"""Other products' exports: a sample of each, and what real ones hold besides."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from crewmind.core.errors import InvalidInput
from tests.transfer.reading import SAMPLES, read_rows, rows_at

pytestmark = pytest.mark.unit

EXCHANGE = ["user", "assistant"]


def sample(name):
    return rows_at(SAMPLES / name)


def column(rows, field="content"):
    return [row.memory.get(field) for row in rows]


def said(*records):
    return column(read_rows("\n".join(map(json.dumps, records))))


@pytest.mark.parametrize(
    ("name", "speakers", "sessions", "last_words", "last_time"),
    [
        ("chatgpt-conversations.json", EXCHANGE * 3, 2, "About every third week", "2025-02-01T12:00:04.500000Z"),
        ("claude-ai-conversations.json", EXCHANGE * 3, 2, "Hum a five-note scale", "2025-05-20T19:30:06Z"),
        ("claude-code-session.jsonl", EXCHANGE * 2, 1, "Agreed: jobs.toml", "2025-11-03T10:00:40Z"),
        ("codex-rollout.jsonl", EXCHANGE * 2, 1, "Understood. The port", "2025-12-08T14:20:42Z"),
        ("sharegpt.json", EXCHANGE * 3, 2, "Stand it in water", None),
        ("letta-agent.af", [None, None, *EXCHANGE], 1, "It is held at the counter", "2025-10-14T08:30:30Z"),
        ("letta-agent-old.af", [None, None, *EXCHANGE], 1, "Try the novella", "2025-04-02T13:00:20Z"),
        ("openai-transcript.json", ["user", "tool", "assistant"], 1, "The second box", "2025-06-02T11:00:00Z"),
    ],
)
def test_a_conversation_is_what_was_said_in_it(name, speakers, sessions, last_words, last_time):
    rows = sample(name)
    assert column(rows, "speaker") == speakers
    assert len({row.session for row in rows} - {None}) == sessions
    assert rows[-1].memory["content"].startswith(last_words)
    assert rows[-1].memory.get("occurredAt") == last_time


def test_mem0_from_typescript_in_pages_and_with_replaced_memories(capsys):
    rows = sample("mem0-typescript.json")
    assert column(rows, "subject") == ["ilse", "ilse", "tomo", "tomo"]
    assert rows[1].memory["occurredAt"] == "2025-03-06T18:40:00Z"
    assert rows[1].memory["metadata"]["mem0"].items() >= {"agent_id": "concierge", "run_id": "run-12"}.items()
    assert column(sample("mem0-replaced.json")) == ["Cycles to the office", "Grows chillies on the balcony"]
    assert "More pages" not in capsys.readouterr().err
    assert len(sample("mem0-page.json")) == 3
    assert "3 of 7 memories. More pages exist" in capsys.readouterr().err


def test_a_memory_of_mem0s_expires_when_it_would_have_there(capsys):
    soon = (datetime.now(UTC) + timedelta(days=10, hours=12)).isoformat()
    items = [{"memory": "Old", "expiration_date": "2020-01-01"}, {"memory": "New", "expiration_date": soon}]
    [row] = read_rows(json.dumps(items))
    assert (row.memory["content"], timedelta(seconds=row.memory["ttlSeconds"]).days) == ("New", 10)
    assert "memories that have expired (1)" in capsys.readouterr().err


def test_the_mcp_servers_observations_and_relations_name_their_entities():
    rows = sample("mcp-memory.jsonl")
    assert len(rows) == 7
    assert column(rows)[::6] == [
        "Ilse Varga: Prefers written updates to calls",
        "Quayside Books is a customer of Lantern",
    ]
    assert column(rows, "entities")[::6] == [["Ilse Varga"], ["Quayside Books", "Lantern"]]
    graph = {"entities": [{"name": "till_db", "entityType": "database", "observations": []}], "relations": []}
    assert said(graph) == ["till_db: database"]


def test_slacks_markup_is_made_legible_and_a_thread_is_a_session():
    rows = sample("slack-2025-03-10.json")
    assert column(rows, "speaker") == ["Ilse Varga", "Tomo Brandt", "Ilse Varga"]
    assert column(rows)[1:] == [
        "@Ilse Varga I will bring the scanners & spare batteries.",
        "The checklist is at the wiki (https://wiki.example/count).",
    ]
    assert rows[0].session == rows[1].session != rows[2].session
    blocks = [{"type": "section", "text": {"type": "mrkdwn", "text": "Build <b> passed"}}]
    assert said({"type": "message", "ts": "1741597320.1", "bot_id": "B1", "blocks": blocks}) == ["Build <b> passed"]


def test_valid_utf8_is_never_taken_for_a_code_page():
    name, day = "Feë Rögä-Guçmögä", (SAMPLES / "slack-2025-03-10.json").read_text()
    assert column(read_rows(day.replace("The stock count moves to Thursday.", name, 1)))[0] == name


def test_a_note_is_whole_and_starts_with_its_headings():
    assert [len(sample(name)) for name in ("MEMORY.md", "sample-CLAUDE.md", "sample-AGENTS.md")] == [5, 4, 3]
    notes = (
        "---\nname: till\n---\n[A link](x) first.\n<!-- A comment -->\n\n# Till\n---\n"
        "Never:\n- floats\n- local\n  time\n  - even in logs\n\n## Tests\nRun\n```sh\n# all\nmake\n```\n## Empty\n"
    )
    assert column(read_rows(notes, "notes.md")) == [
        "[A link](x) first.",
        "Till: Never: floats",
        "Till: Never: local time\n- even in logs",
        "Till > Tests: Run\n\n```sh\n# all\nmake\n```",
        "Till > Empty",
    ]
    assert column(read_rows((SAMPLES / "MEMORY.md").read_text())) == column(sample("MEMORY.md"))
    assert column(read_rows("# Mine\n\n| text | user_id |\n|---|---|\n| Tea | dana |\n", "a.md"), "subject") == ["dana"]


def test_chatgpt_leaves_out_tools_thoughts_and_citation_marks():
    def message(role, *parts, kind="text", **fields):
        return {"author": {"role": role}, "content": {"content_type": kind, "parts": parts}, **fields}

    town = {"matched_text": '\ue200entity\ue202["city","Ghent"]\ue201', "alt": "Ghent"}
    messages = [
        message("user", {"asset_pointer": "x"}, {"text": "Where is this?"}, kind="multimodal_text"),
        message("assistant", kind="thoughts"),
        message("assistant", "search(canal)", recipient="web"),
        message("tool", "Ten results"),
        message(
            "assistant",
            f"In {town['matched_text']}. \ue200cite\ue202turn0\ue201",
            metadata={"content_references": [town]},
        ),
    ]
    mapping = {str(n): {"message": each, "parent": str(n - 1)} for n, each in enumerate(messages)}
    assert said([{"id": "c", "current_node": None, "mapping": mapping}]) == ["Where is this?", "In Ghent."]


def test_claude_ai_keeps_the_last_branch_and_its_memory():
    def message(uuid, parent, text):
        return {"uuid": uuid, "parent_message_uuid": parent, "sender": "human", "text": text, "content": []}

    messages = [message("a", "root", "One"), message("b", "a", "Edited away"), message("c", "a", "Two")]
    assert said([{"uuid": "c1", "chat_messages": messages}]) == ["One", "Two"]
    assert said([{"conversations_memory": "Sings alto.", "project_memories": {"p": "Plans a yard."}}]) == [
        "Sings alto.",
        "Plans a yard.",
    ]


def test_claude_code_keeps_only_what_was_typed_and_not_rewound():
    def entry(second, parent, content, type="user", **fields):
        ids = {"sessionId": "s", "uuid": f"u{second}", "parentUuid": f"u{parent}"}
        return (
            ids | {"type": type, "timestamp": f"2025-01-01T00:00:0{second}Z", "message": {"content": content}} | fields
        )

    assert said(
        {"type": "queue-operation", "sessionId": "s", "content": "Start"},
        entry(1, 0, "<system-reminder>Be good.</system-reminder>\nWhat is <bash-input> for?"),
        entry(2, 1, "Rewound"),
        entry(3, 2, "Its reply", "assistant"),
        entry(4, 1, "Again"),
        entry(4, 1, "Again", uuid="replayed"),
        entry(5, 4, "<command-name>/clear</command-name>\n  <command-args></command-args>"),
        entry(6, 5, "A subagent's task", isSidechain=True),
        entry(7, 5, "So far", isCompactSummary=True),
        entry(8, 7, "", "attachment", attachment={"type": "queued_command", "prompt": "And the docs"}),
        entry(9, 8, [{"type": "text", "text": "[Request interrupted by user]"}]),
    ) == ["What is <bash-input> for?", "Again", "And the docs"]


def test_codex_keeps_only_what_was_typed_and_not_rolled_back():
    def item(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    items = [
        item("developer", "Sandbox rules"),
        item("user", "# AGENTS.md instructions for /src\n\n<INSTRUCTIONS>Be brief.</INSTRUCTIONS>"),
        item("user", "# Context from my IDE setup:\n\n## Open tabs:\n\n## My request for Codex:\nFix it"),
        item("user", "<div>Mine</div>"),
        item("assistant", "Done"),
    ]
    lines = [{"type": "response_item", "payload": each} for each in items]
    assert said(*lines, {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}) == ["Fix it"]
    assert said({"id": "old", "timestamp": "2025-05-01T00:00:00Z", "instructions": None}, *items) == [
        "Fix it",
        "<div>Mine</div>",
        "Done",
    ]


def test_a_summary_of_codexs_is_no_reply():
    def item(text, **fields):
        return {"type": "response_item", "payload": {"type": "message", "role": "assistant", "content": text}, **fields}

    compacted = {"type": "compacted", "payload": {"message": "Here is the summary:\nSo far"}}
    assert said(item("Done"), item("So far"), compacted, item("Then", metadata={"compaction_output": True})) == ["Done"]


def test_letta_unpacks_json_in_strings():
    packed = json.dumps({"type": "user_message", "message": "Hello", "time": "now"})
    agent = {"core_memory": [], "messages": [{"role": "user", "content": packed}]}
    assert said(agent) == said(json.dumps(agent, indent=2)) == ["Hello"]
    assert column(sample("letta-agent.af"), "category")[:2] == ["human", "persona"]


def test_half_of_a_character_is_replaced_and_its_neighbours_are_kept(capsys):
    assert said({"memory": "Cut \ud83d! \udc00 🚀 \\ud83d"}) == ["Cut \ufffd! \ufffd 🚀 \\ud83d"]
    assert "halves of characters (2)" in capsys.readouterr().err
    assert said({"memory": "🚀" * 20_000}) == ["🚀" * 20_000]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('{"type": "order", "total": 3}', "holds nothing in a known format"),
        ("[]", "holds nothing in a known format"),
        ("Some words", "neither JSON, Markdown nor a table"),
        ("# Notes\n", "Nothing in file can be imported"),
        ('{"type": "summary", "leafUuid": "a"}', "Nothing in file .* Read as: a Claude Code session. Left out: events"),
        ('[{"uuid": "a", "chat_messages": [{"text": "Hi"}]}]', "Line 1, item 1: chat_messages.0.sender"),
        ('[{"memory": "A"},\n{"memory": "B"', "Line 2 is not JSON"),
    ],
)
def test_a_file_that_gives_nothing_or_is_damaged_is_refused(data, message):
    with pytest.raises(InvalidInput, match=message):
        read_rows(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "The file is empty"),
        ("\ufeff \r\n", "The file is empty"),
        ('// Each memory, text only\n[{"memory": "A"}]', "Line 1 is not JSON: it has a comment"),
        ('[ /* Mine */\n{"memory": "A"}]', "Line 1 is not JSON: it has a comment"),
        ('[{"memory": "A"},\n// Mine\n{"memory": "B"}]', "Line 2 is not JSON: it has a comment"),
        ('[{"memory": "A"},\n\n]', "Line 3 is not JSON: a comma stands before"),
        ('{"memory": "A",}', "Line 1 is not JSON: a comma stands before"),
        ('{"memory": "A", "score": NaN}', "Line 1 is not JSON: it has NaN"),
        ("Error: rate limit", "Line 1 is not JSON"),
    ],
)
def test_what_is_wrong_with_a_json_file_is_named(data, message):
    with pytest.raises(InvalidInput, match=message):
        read_rows(data, "saved.json")
