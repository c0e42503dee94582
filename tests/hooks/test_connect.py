"""`connect --write`, and then the host's files used as the host would use them."""

import asyncio
import json
import stat
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.api import ROOT, names
from tests.hooks.conftest import turns

THEIRS = {"type": "command", "command": "./lint.sh"}
EXISTING = {
    "claude-code": {
        ".claude/settings.json": json.dumps({"model": "é", "hooks": {"Stop": [{"hooks": [THEIRS]}]}}),
        ".claude.json": '{"history": "cut \\ud83d", "mcpServers": {"other": {"command": "x"}}}',
    },
    "codex": {
        ".codex/hooks.json": json.dumps({"hooks": {"Stop": [{"hooks": [THEIRS]}]}}),
        ".codex/config.toml": '# Mine\nmodel = "é"\n\n[mcp_servers.other]\ncommand = "x"  # Too\n\n[tui]\na = 1\n',
    },
    "cursor": {
        ".cursor/hooks.json": json.dumps({"version": 1, "hooks": {"afterAgentResponse": [THEIRS]}}),
        ".cursor/mcp.json": json.dumps({"mcpServers": {"other": {"command": "x"}}}),
    },
}


def parsed(name, text):
    return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)


def holds(whole, part):
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], value) for name, value in part.items())
    return whole[: len(part)] == part if isinstance(part, list) else whole == part


def put(machine, files):
    for name, text in files.items():
        (machine.home / name).parent.mkdir(parents=True, exist_ok=True)
        (machine.home / name).write_text(text)


def read(machine, host):
    return {name: (machine.home / name).read_text() for name in EXISTING[host]}


def run_written_hook(machine, session, name, **fields):
    hooks, _ = (parsed(*each) for each in read(machine, session.host).items())
    payload = session.payload(name, **fields)
    handler = hooks["hooks"][json.loads(payload)["hook_event_name"]][-1]
    return machine.run("sh", "-c", handler.get("hooks", [handler])[0]["command"], input=payload).stdout


def use_tools(machine, host, folder, *calls, **options):
    _, settings = (parsed(*each) for each in read(machine, host).items())
    server = settings.get("mcpServers", settings.get("mcp_servers"))["crewmind"]
    arguments = [each.replace("${workspaceFolder}", str(folder)) for each in server["args"]]
    where = {"cwd": machine.home if host == "cursor" else folder, "env": {"HOME": str(machine.home)}}

    async def main():
        async with Client(StdioServerParameters(command=server["command"], args=arguments, **where), **options) as mcp:
            return [json.loads((await mcp.call_tool(*call)).content[0].text) for call in calls]

    return asyncio.run(main())


@pytest.mark.parametrize("host", EXISTING)
def test_it_keeps_what_is_there_hides_the_key_from_git_and_works(machine, shop, admin, host):
    machine.git(machine.home, "init", "--quiet")
    put(machine, EXISTING[host])
    printed = machine.using(admin).crewmind("connect", host, "--write", cwd=shop).stdout
    written = read(machine, host)
    for name, text in EXISTING[host].items():
        assert holds(parsed(name, written[name]), parsed(name, text))
        assert not name.endswith(".toml") or set(text.splitlines()) <= set(written[name].splitlines())
    seen_by_git = machine.git(machine.home, "ls-files", "--others", "--exclude-standard", "--exclude=shop").split()
    assert (sorted(seen_by_git), machine.git(shop, "status", "--short")) == (sorted(written), "")
    key = json.loads((machine.home / ".crewmind-hooks" / host / "connection.json").read_text())["key"]
    assert key not in printed + "".join(written.values())
    assert admin.key not in "".join(path.read_text() for path in machine.files())

    assert "up to date" in machine.using(admin).crewmind("connect", host, "--write").stdout
    assert read(machine, host) == written

    session = machine.session(host, shop)
    run_written_hook(machine, session, "UserPromptSubmit", prompt="We deploy on Tuesdays.")
    admin.write("We deploy by hand.", space="shared", subject="repo:another")
    found, _ = use_tools(
        machine, host, shop, ("search_memory", {"query": "deploy"}), ("add_memory", {"content": "CI takes an hour."})
    )
    assert [(each["author"], each["content"]) for each in found["memories"]] == [(host, "We deploy on Tuesdays.")]
    assert "CI takes an hour." in run_written_hook(machine, machine.session(host, shop, "next"), "SessionStart")
    assert len(admin.memories(subject="repo:git.example/acme/shop")) == 2


def test_what_a_tool_reads_belongs_to_the_open_session(machine, shop, admin):
    machine.using(admin).crewmind("connect", "codex", "--write")
    session = machine.session("codex", shop)
    session.start()
    claim = admin.write("The staging database listens on port 6543.", space="shared")
    [news] = use_tools(machine, "codex", shop, ("get_changes", {}), mode="legacy")
    assert [each["change"] for each in news["memories"]] == ["added"]
    session.reply("I changed the firewall rule to suit.")
    assert admin.retract(claim, "suspectCount")["suspectCount"] == 1


def test_with_two_open_sessions_a_tools_read_belongs_to_the_one_that_codex_names(machine, shop, admin):
    machine.using(admin).crewmind("connect", "codex", "--write")
    sessions = [machine.session("codex", shop, id) for id in ("reader", "other")]
    for each in sessions:
        each.start()
    claim = admin.write("The staging database listens on port 6543.", space="shared")
    call = {"name": "search_memory", "arguments": {"query": "staging"}, "_meta": {"sessionId": "reader"}}
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    assert "6543" in machine.crewmind("relay", "codex", cwd=shop, input=line).stdout
    for each in sessions:
        each.reply(f"The {each.id} changed the firewall.")
    admin.retract(claim)
    assert [each["content"] for each in admin.memories("content suspect") if each["suspect"]] == [
        "The reader changed the firewall."
    ]
    machine.using(capture="off").session("codex", shop, "reader").prompt("Go on.")
    assert "capture off" in machine.crewmind("relay", "codex", cwd=shop, input=line).stdout


def test_a_file_that_cannot_be_read_changes_nothing(machine, admin):
    for broken in ('{"hooks": ', '{"hooks": []}'):
        put(machine, {".claude/settings.json": broken})
        assert "settings.json" in machine.using(admin).crewmind("connect", "claude-code", "--write", status=2).stderr
    assert (names(admin.call("agents", "name")), (machine.home / ".claude.json").exists()) == (["admin"], False)


def test_a_link_a_mode_and_options_are_kept_and_a_pasted_key_goes(machine, admin):
    ours = {"command": "A='b' '/old place/crewmind' hook cursor --timeout 2"}
    pasted = {"type": "http", "url": "http://old.example/mcp", "headers": {"Authorization": "Bearer old"}}
    put(machine, {"kept.json": json.dumps({"hooks": {"sessionEnd": [ours]}})})
    put(machine, {".cursor/mcp.json": json.dumps({"mcpServers": {"crewmind": pasted}})})
    (machine.home / "kept.json").chmod(0o640)
    (machine.home / ".cursor/hooks.json").symlink_to(machine.home / "kept.json")
    machine.using(admin).crewmind("connect", "editor", "--write", "--host", "cursor")
    [now] = json.loads((machine.home / "kept.json").read_text())["hooks"]["sessionEnd"]
    assert now == {"command": f"A='b' {machine.program} hook cursor --timeout 2"}
    assert stat.S_IMODE((machine.home / "kept.json").stat().st_mode) == 0o640
    assert "Bearer" not in (machine.home / ".cursor/mcp.json").read_text()


def test_what_waited_for_a_revoked_key_goes_out_under_the_next(machine, shop, admin, nobody):
    machine.using(admin).crewmind("connect", "codex", "--write")
    admin.call("revokeKeys", agent="codex")
    session = machine.using(url=nobody).session("codex", shop)  # A saved connection outranks the environment.
    session.prompt("Use tabs here.")
    machine.using(admin).crewmind("connect", "codex", "--write")
    session.reply("I will.")
    assert turns(admin) == [("USER", "Use tabs here."), ("ASSISTANT", "I will.")]


def test_the_clients_install_has_it_all_with_a_members_key(machine, shop, ada, nobody, tmp_path):
    uv, light = Path(sys.executable).with_name("uv"), tmp_path / "light"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, light], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", light / "bin" / "python", ROOT / "client"], check=True)
    machine = replace(machine, program=light / "bin" / "crewmind")
    machine.using(ada, url=nobody).session("claude-code", shop).prompt("Use tabs here.")
    assert "as the agent ada" in machine.using(ada).crewmind("connect", "claude-code", "--write").stdout
    assert "Use tabs here." in run_written_hook(machine, machine.session("claude-code", shop), "SessionStart")
    assert use_tools(machine, "claude-code", shop, ("search_memory", {"query": "tabs"}))[0]["memories"]


@pytest.mark.unit
def test_both_distributions_install_the_same_command():
    server, client = (tomllib.loads((ROOT / each / "pyproject.toml").read_text()) for each in ("", "client"))
    assert server["project"]["scripts"]["crewmind"] == client["project"]["scripts"]["crewmind"]
