"""A user's whole job, inside the real hosts."""

import json
import threading
from dataclasses import replace

import pytest

from tests.hooks.conftest import turns
from tests.hosts.conftest import in_full
from tests.hosts.hosts import HOSTS
from tests.servers import eventually

RULE, FINDING = "Always run the linter before you commit.", "The invoice job is scheduled in jobs.toml."
QUESTION, CLAIM = "Where is the invoice job scheduled?", "The staging database listens on port 6543."


def suspects(agent):
    return [
        each["content"]
        for each in agent.memories("content suspect origin")
        if each["suspect"] and each["origin"] == "WRITTEN"
    ]


def test_what_claude_code_is_told_reaches_codex(connected, shop, admin):
    claude, codex = connected("claude-code"), connected("codex")
    claude.ask(shop, RULE, FINDING)
    admin.write(CLAIM, space="shared", tags=["ops"])
    given = codex.ask(shop, QUESTION, *codex.search("staging database"), "In jobs.toml.")
    assert (RULE in given, FINDING in given, "advice" in given.rpartition(QUESTION)[2]) == (True, True, True)
    assert [each for each in turns(admin) if each != (None, CLAIM)] == [  # The server's clock dates that one.
        ("USER", RULE),
        ("ASSISTANT", FINDING),
        ("USER", QUESTION),
        ("ASSISTANT", "In jobs.toml."),
    ]


@in_full
@pytest.mark.parametrize(("name", "other"), list(zip(HOSTS, [*HOSTS][1:] + [*HOSTS][:1], strict=True)))
def test_the_whole_job(connected, machine, shop, admin, name, other):
    host = connected(name)
    host.ask(shop, RULE, FINDING)
    assert turns(admin) == [("USER", RULE), ("ASSISTANT", FINDING)]
    for later in (host, connected(other)):
        given = later.ask(shop, QUESTION, "In the usual place.")
        assert (RULE in given, FINDING in given) == (True, True)
    assert turns(admin)[2:] == [("USER", QUESTION), ("ASSISTANT", "In the usual place.")] * 2
    elsewhere = host.ask(machine.repository("blog"), QUESTION, *host.search("invoice job"), "I do not know.")
    assert (RULE in elsewhere, FINDING in elsewhere, "Nothing is remembered" in elsewhere) == (False, False, True)

    # The claim comes after the prompt's context, so only the tool gives it. Another session is open.
    machine.session(name, shop, "idle").start()
    claims, reply = [], "I changed the firewall rule to suit."
    script = lambda: claims.append(admin.write(CLAIM, space="shared")), *host.search("staging port"), reply
    assert "6543" in host.ask(shop, "Mend the firewall.", *script)
    admin.retract(*claims, reason="It moved.")
    assert suspects(admin) == [reply]

    replace(host, ports=[]).ask(shop, "We deploy on Tuesdays.", "Noted, Tuesdays.")
    assert "Noted, Tuesdays." in host.ask(shop, "When do we deploy?", "Weekly.")

    before = turns(admin)
    host.ask(shop, "The door code is 7188.", *host.search("door 7188"), "I have 7188.", CREWMIND_CAPTURE="off")
    assert "capture off" in host.model.requests[-1]
    machine.crewmind("disconnect", name)
    assert RULE not in host.ask(shop, "Hello.", "Hello to you.")
    assert (turns(admin), machine.spooled()) == (before, [])


@in_full
@pytest.mark.parametrize("name", HOSTS)
def test_a_prompt_about_a_file_gets_what_was_learned_there(connected, machine, shop, admin, name):
    host, reply = connected(name), "The bank refuses a fourth attempt."

    def written():  # A real model takes longer to answer than a host to write its transcript.
        if name == "claude-code":
            eventually(lambda: any("structuredPatch" in each.read_text() for each in machine.home.rglob("*.jsonl")))

    host.ask(shop, "Lower the limit.", host.write(shop / "retry.py", "LIMIT = 3"), written, reply)
    assert turns(admin) == [("USER", "Lower the limit."), ("ASSISTANT", f"[Changed retry.py]\n{reply}")]
    if folder := {"claude-code": ".claude/projects", "codex": ".codex/sessions"}.get(name):
        assert "Added 0 memories. 2 were" in machine.using(admin).crewmind("import", folder, "--space", "shared").stdout


@in_full
def test_claude_codes_tools_follow_it_through_clear_and_a_fork_keeps_capture_off(connected, machine, shop, admin):
    claude, claims = connected("claude-code"), []
    with claude.running(
        shop, *claude.command, "--verbose", "--input-format=stream-json", "--output-format=stream-json"
    ) as send:
        script = lambda: claims.append(admin.write(CLAIM, space="shared")), *claude.search("staging port"), "Mended."
        for prompt, steps in (("Hello.", ["Hello to you."]), ("/clear", []), ("Mend the firewall.", script)):
            machine.session("claude-code", shop, "idle").start()
            claude.model.script[:] = steps
            send(
                {"type": "user", "message": {"role": "user", "content": prompt}}, lambda line: line["type"] == "result"
            )
    admin.retract(*claims)
    assert suspects(admin) == ["Mended."]

    claude.ask(shop, "The door code is 7188.", "I have 7188.", CREWMIND_CAPTURE="off")
    claude.command = (*claude.command, "--continue", "--fork-session")
    assert "7188" in claude.ask(shop, "Go on.", "Going on.")
    machine.using(admin).crewmind("import", ".claude/projects", "--space", "shared")
    assert (turns(admin)[-1], "7188" in json.dumps(turns(admin))) == (("ASSISTANT", "Going on."), False)


@in_full
def test_codex_keeps_an_interrupted_turn_and_no_summary(connected, machine, shop, admin):
    codex, asked, interrupted = connected("codex"), threading.Event(), threading.Event()
    assert "trust" not in machine.using(admin).crewmind("connect", "codex", "--write").stdout
    codex.model.script[:] = [(FINDING, *codex.search("jobs")), asked.set, interrupted.wait]
    with codex.app_server(shop) as call:
        thread = call("thread/start", cwd=str(shop), approvalPolicy="never")["thread"]["id"]
        turn = call("turn/start", threadId=thread, input=[{"type": "text", "text": QUESTION}])["turn"]["id"]
        assert asked.wait(120)
        call("turn/interrupt", until="turn/completed", threadId=thread, turnId=turn)
        interrupted.set()
        call("thread/compact/start", until="turn/completed", threadId=thread)
        assert turns(admin) == [("USER", QUESTION), ("ASSISTANT", FINDING)]
    printed = machine.using(admin).crewmind("import", ".codex/sessions", "--space", "shared").stdout
    assert "Added 0 memories. 2 were" in printed
