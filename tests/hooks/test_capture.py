"""What is off reaches neither the server nor the spool, by hook or by import."""

import json

import pytest

from crewmind_client.hooks.capture import public
from tests.hooks.conftest import turns
from tests.hooks.test_connect import EXISTING, parsed, put, read, run_written_hook
from tests.hooks.test_identity import observe, run, transcript
from tests.hooks.test_outages import proxy

__all__ = ["run"]

SECRET = [("USER", "The door code is zebra."), ("ASSISTANT", "I have zebra.")]
OPEN = [("USER", "Use tabs here."), ("ASSISTANT", "I will.")]


@pytest.mark.unit
@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a<private>b\nc</private>d<PRIVATE >e</Private>f", "adf"),
        ("a<private>b<private>c</private>d</private>e", "ae"),
        ("a<private>b</privat>c", "a"),
        ("a</private>b <private-key>", "a</private>b <private-key>"),
    ],
)
def test_a_span_may_nest_or_stay_open(text, kept):
    assert public(text) == kept


def test_a_private_span_and_the_reply_to_it_are_sent_nowhere(machine, shop, ada, nobody, run):
    said, sent = [("USER", "Open the door.<private> Its code is zebra.</private>"), SECRET[1], *OPEN], []
    file = transcript(machine.home / "t.jsonl", "claude-code", shop, said)
    observe(machine.using(ada, url=nobody).session("claude-code", shop, "earlier"), said[:2])
    assert (len(machine.spooled()), any("zebra" in each.read_text() for each in machine.files())) == (1, False)
    with proxy(ada, before=sent.append) as url:
        observe(session := machine.using(ada, url=url).session("claude-code", shop), said)
        session.send("SessionEnd", transcript_path=str(file))
    assert run("import", file, "--space", "shared") == {"present": 3}
    assert (turns(ada), b"zebra" in b"".join(sent)) == ([("USER", "Open the door.")] * 2 + OPEN, False)


@pytest.mark.parametrize("by", ["variable", "setting"])
def test_a_session_that_is_off_gets_its_opening_context_and_leaves_nothing(machine, shop, ada, run, by):
    ada.write("We deploy on Tuesdays.", space="shared")
    file, sent = transcript(machine.home / "all" / "a.jsonl", "claude-code", shop, SECRET), []
    machine.git(shop, "config", "crewmind.capture", str(by != "setting"))
    with proxy(ada, before=sent.append) as url:
        session = machine.using(ada, url=url, capture="off" if by == "variable" else "").session("claude-code", shop)
        assert "Tuesdays" in session.start()
        observe(session, SECRET)
        session.send("SessionEnd", transcript_path=str(file))
    assert (b"zebra" in b"".join(sent), machine.spooled()) == (False, [])

    machine.git(shop, "config", "--unset", "crewmind.capture")
    transcript(file.with_name("fork.jsonl"), "claude-code", shop, SECRET + OPEN, "fork")
    assert run("import", file.parent, "--space", "shared") == {"added": 2}
    assert turns(ada) == [*OPEN, (None, "We deploy on Tuesdays.")]


def test_an_import_leaves_out_a_repository_that_is_off_with_its_notes(machine, shop, admin, run):
    top = machine.home / "projects"
    machine.git(shop, "config", "crewmind.capture", "off")
    transcript(top / "-shop" / "a.jsonl", "claude-code", shop, SECRET, "a")
    transcript(top / "b.jsonl", "codex", shop / "deleted", SECRET, "b")
    transcript(top / "c.jsonl", "codex", machine.repository("blog"), OPEN, "c")
    put(machine, {"projects/-shop/memory/MEMORY.md": "The code is zebra."})
    assert (run("import", top), turns(admin)) == ({"added": 2}, OPEN)


def test_status_and_doctor_say_what_is_captured_who_reads_it_and_what_is_in_the_way(machine, shop, admin, ada, bob):
    admin.team("backend", ada="READ")
    assert "trust them" in machine.using(admin).crewmind("connect", "codex", "--write", "--space", "backend").stdout
    shown = machine.using(admin).crewmind("status", cwd=shop).stdout
    assert "go to the backend space, as repo:git.example/acme/shop." in shown
    assert "trust them" in shown
    [here] = json.loads(machine.using(admin).crewmind("status", "--json", cwd=shop).stdout)["captures"]
    assert ({"ada", "codex"} <= set(here["readers"]), "bob" in here["readers"]) == (True, False)
    machine.git(shop, "config", "crewmind.capture", "off")
    assert "nothing is captured here, by git's" in machine.crewmind("status", cwd=shop, status=6).stdout
    findings = json.loads(machine.crewmind("doctor", "--json", status=1).stdout)
    assert ["trust them" in each["detail"] for each in findings if each["check"] == "Host codex"] == [True]


@pytest.mark.parametrize("host", EXISTING)
def test_disconnect_leaves_the_files_as_they_were_and_stops_open_sessions(machine, shop, admin, host):
    put(machine, EXISTING[host])
    machine.using(admin).crewmind("connect", host, "--write")
    run_written_hook(machine, machine.session(host, shop), "UserPromptSubmit", prompt="Use tabs here.")
    key = json.loads((machine.home / ".crewmind-hooks" / host / "connection.json").read_text())["key"]
    assert "Disconnected" in machine.crewmind("disconnect", host).stdout
    for name, text in read(machine, host).items():
        assert parsed(name, text) == parsed(name, EXISTING[host][name])
    machine.using(admin).session(host, shop).reply("I will.")
    assert (turns(admin), any(key in each.read_text() for each in machine.files())) == (OPEN[:1], False)


def test_disconnect_removes_the_files_that_it_made_and_loses_no_waiting_turn(machine, shop, admin):
    for host in ("gemini-cli", "opencode"):
        machine.using(admin).crewmind("connect", host, "--write")
    with proxy(admin, answers=lambda body: False) as url:
        key = json.loads((machine.home / ".crewmind-hooks" / "opencode" / "connection.json").read_text())["key"]
        payload = machine.session("opencode", shop).payload("Stop", text="Done.")
        machine.crewmind("hook", "opencode", "--url", url, "--key", key, input=payload)
    assert [
        "Not yet sent: 1" in machine.crewmind("disconnect", each).stdout for each in ("gemini-cli", "opencode")
    ] == [False, True]
    assert [path for each in (".gemini", ".config") for path in (machine.home / each).rglob("*.js*")] == []
    machine.crewmind("hook", "opencode", "--deliver")
    assert turns(admin) == [("ASSISTANT", "Done.")]
