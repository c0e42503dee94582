"""The commands that talk to a running server."""

import json
import socket
import subprocess
import zipfile

import pytest

from crewmind_client import Client
from tests.api import contents, refused
from tests.forking import COMMAND
from tests.servers import crewmind, environment
from tests.transfer.reading import SAMPLES


@pytest.fixture
def run(server, tmp_path):
    def run(agent, *arguments, status=0, **options):
        result = crewmind(*arguments, url=server.url, key=agent.key, home=tmp_path, **options)
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return run


def test_an_admin_manages_agents_keys_and_spaces(run, admin, server):
    ada = server.agent(run(admin, "agent", "create", "ada").strip())
    run(admin, "space", "create", "pricing")
    assert "ada (write)" in run(admin, "space", "grant", "pricing", "ada", "--write")
    ada.write("A price.", space="pricing")
    run(admin, "space", "withdraw", "pricing", "ada")
    assert ada.memories() == []
    run(admin, "space", "policy", "shared", "--min-sources", "2")
    assert ada.promote(ada.write("A claim."))["status"] == "PENDING"
    run(admin, "agent", "disable", "ada")
    assert "disabled" in run(ada, "status", status=3)
    run(admin, "agent", "enable", "ada")
    rotated = server.agent(run(ada, "key", "rotate").strip())
    assert rotated.call("viewer", "name") == {"name": "ada"}
    run(admin, "key", "revoke", "ada")
    for old in (ada, rotated):
        with refused("UNAUTHENTICATED"):
            old.memories()


def test_remember_recall_and_status(run, ada, tmp_path):
    id = run(ada, "remember", "-", "--tag", "ops", input="[bold]Deploys\x1b[2J stop on Friday.\n").strip()
    table = run(ada, "recall", "When do deploys stop?")
    assert id in table
    assert "[bold]Deploys\\x1b[2J stop on Friday." in table
    assert json.loads(run(ada, "recall", "deploys", "--json"))["hits"][0]["memory"]["tags"] == ["ops"]
    assert json.loads(run(ada, "status", "--json"))["memories"][0]["count"] == 1
    assert "must not be empty" in run(ada, "remember", " ", status=2)
    assert "was not found" in run(ada, "remember", "A.", "--space", "nowhere", status=4)
    assert crewmind("status", home=tmp_path).returncode == 6


def test_audit_tells_a_story_and_verify_notices_a_cut(run, ada, bob, auditor, graph, tmp_path):
    _, copy = ada.share("The bridge is closed.")
    bob.write("Take the ferry.", derivedFrom=[bob.memory(copy)["id"]])
    story = run(auditor, "audit", copy)
    assert all(part in story for part in ("The bridge is closed.", "ada", "bob", "ACCEPTED"))
    assert "Take the ferry." not in story
    assert "Intact" in run(auditor, "verify")
    graph.run("MATCH (m:Memory {id: $id}) SET m.content = 'The bridge is open.'", id=copy)
    result = crewmind("verify", url=ada.server.url, key=auditor.key, home=tmp_path)
    assert result.returncode == 1
    assert "has been edited" in result.stdout + result.stderr


def test_a_crew_moves_through_a_file(run, admin, ada, new_crew, tmp_path):
    ada.remember_all((f"Note {n} from the café." for n in range(210)), "id")
    file, target = tmp_path / "crew.jsonl", new_crew()
    run(admin, "export", file, "--crew")
    clean = file.read_text()
    file.write_text(clean + "{broken\n")
    assert f"Line {clean.count(chr(10)) + 1} is not JSON" in run(target, "import", file, status=2)
    assert target.call("agents", "name") == [{"name": "admin"}]

    *body, end = clean.splitlines()
    file.write_text("\n".join(body))
    assert "cut short" in run(target, "import", file, status=2)

    stranger = body[-1].replace('"ada"', '"nobody"').replace('"id":"', '"id":"' + "a" * 16 + '","reason":"')
    file.write_text("\n".join([*body, stranger, end]))
    assert "All before line 201 is stored. Run the same command again" in run(target, "import", file, status=2)
    file.write_bytes(clean.replace("\n", "\r\n").encode("utf-16"))  # As PowerShell's > writes it.
    assert json.loads(run(target, "import", file, "--json"))["added"] == len(body) - 200
    assert run(target, "export", "--crew") == clean


def test_rows_are_imported_once_and_a_bad_file_not_at_all(run, ada, tmp_path):
    file = tmp_path / "notes.csv"
    file.write_text("text,session\nYes.,call\nYes.,call\nErase me.,\n,call\n")
    assert "Line 5: content must not be empty" in run(ada, "import", file, status=2)
    assert ada.memories() == []
    file.write_text("text,session\nYes.,call\nYes.,call\nErase me.,\n")
    assert run(ada, "import", file, "--subject", "dana") == "Added 3 memories.\n"
    ada.forget(ada.recall("Erase me")[0]["id"])
    file.write_text(file.read_text() + "New.,\n")
    assert json.loads(run(ada, "import", file, "--subject", "dana", "--json")) == {
        "added": 1,
        "present": 2,
        "erased": 1,
    }
    session = ada.call("session", "endedAt turns { nodes { content } }", externalId="call")
    assert contents(session["turns"]["nodes"]) == ["Yes.", "Yes."]
    assert session["endedAt"]


def test_a_zip_is_imported_once_and_the_import_says_what_it_read_and_left_out(run, ada, server, tmp_path):
    with zipfile.ZipFile(file := tmp_path / "export.zip", "w") as export:
        export.write(SAMPLES / "chatgpt-conversations.json", "conversations.json")
        export.write(SAMPLES / "slack-2025-03-10.json", "general/2025-03-10.json")
        export.writestr("user.json", '{"id": "user-1"}')
    done = crewmind("import", file, url=server.url, key=ada.key, home=tmp_path)
    assert (done.returncode, done.stdout) == (0, "Added 9 memories.\n")
    assert done.stderr.splitlines()[:3] == [
        "Read as: ChatGPT's conversations, Slack's export.",
        "Left out: messages on abandoned branches (1), instructions to the model (2), events and bookkeeping (1).",
        "Not understood: user.json.",
    ]
    thread = ada.call("session", "turns { nodes { speaker } }", externalId="slack-thread-1741597320.000200")
    assert thread["turns"]["nodes"] == [{"speaker": "Ilse Varga"}, {"speaker": "Tomo Brandt"}]
    assert "9 were there already" in run(ada, "import", file)
    (file := tmp_path / "prompt.json").write_text('[{"role": "system", "content": "Be brief."}]')
    assert "Nothing in prompt.json can be imported" in run(ada, "import", file, status=2)


@pytest.mark.parametrize("variables", [{"PYTHONIOENCODING": "cp1252"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}])
def test_a_terminal_of_any_encoding_is_given_the_rows_and_the_hits(ada, server, tmp_path, variables):
    def printed(*arguments):
        given = environment(url=server.url, key=ada.key, home=tmp_path) | variables
        return subprocess.check_output([COMMAND, *arguments], env=given)

    texts = ["Café 部署 🚀", "A control code: \x9b."]
    (file := tmp_path / "notes.csv").write_bytes("\n".join(["text", *texts]).encode())
    assert contents(map(json.loads, printed("import", file, "--dry-run").splitlines())) == texts
    ada.write(f"Lantern {texts[0]}")
    assert b"Lantern Caf" in printed("recall", "Lantern")


def test_turns_that_a_policy_holds_are_reported(run, admin, ada, tmp_path):
    admin.set_policy(requireReview=True)
    (file := tmp_path / "chat.json").write_text('{"role": "user", "content": "Hi.", "extra": {"type": "agent"}}')
    assert "1 turns fall short of the space's policy" in run(ada, "import", file, "--space", "shared")


def test_an_empty_key_is_not_the_operators_and_a_line_end_is_not_part_of_one(run, ada, server, home, tmp_path):
    (tmp_path / "admin.key").write_text((home / "admin.key").read_text())
    (tmp_path / "server.json").write_text(
        json.dumps({"url": server.url} | dict.fromkeys(("neo4j_uri", "neo4j_user", "neo4j_database"), ""))
    )
    statuses = [
        crewmind("status", home=tmp_path, **key).returncode for key in ({}, {"key": ""}, {"key": f"{ada.key}\r"})
    ]
    assert statuses == [0, 3, 0]


def test_a_key_for_this_machine_goes_to_no_proxy(run, ada, monkeypatch):
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{dead_end.getsockname()[1]}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert "as ada" in run(ada, "status")
        with Client(ada.server.url, ada.key) as client:
            assert len(client.recall("anything")) == 0
