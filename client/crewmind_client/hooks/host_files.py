"""Merges the hooks and the MCP server into a host's settings for this user. What is merged holds no key."""

import json
import os
import re
import shlex
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from crewmind_client.errors import InvalidInput
from crewmind_client.hooks.files import replace
from crewmind_client.hooks.hosts import EVENTS, Moment

HOOK_SECONDS, END_SECONDS = 10, 3
"""When the host gives up on a hook. Codex allows a session's end no more than 3."""


def merged(host: str, program: str) -> dict[Path, str]:
    """The new text of each file that would change. Raises if any cannot be understood."""
    hooks_file, servers_file = _files(host)
    texts = {
        hooks_file: _edited(hooks_file, lambda settings: _add_hooks(settings, host, program)),
        servers_file: _edited(servers_file, lambda settings: _add_server(settings, host, program)),
    }
    return {path: text for path, text in texts.items() if text is not None}


def write(path: Path, text: str) -> None:
    """A link stays a link, as dotfile managers need, and a file keeps its mode."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    replace(target, text, stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600)


def _files(host: str) -> tuple[Path, Path]:
    home = Path.home()
    if host == "claude-code":
        if moved := os.environ.get("CLAUDE_CONFIG_DIR"):
            return Path(moved, "settings.json"), Path(moved, ".claude.json")
        return home / ".claude" / "settings.json", home / ".claude.json"
    if host == "codex":
        folder = Path(os.environ.get("CODEX_HOME") or home / ".codex")
        return folder / "hooks.json", folder / "config.toml"
    return home / ".cursor" / "hooks.json", home / ".cursor" / "mcp.json"


def _edited(path: Path, edit: Callable[[Any], None]) -> str | None:
    is_toml = path.suffix == ".toml"
    try:
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        before, after = (tomlkit.parse(text) if is_toml else json.loads(text.strip() or "{}") for _ in range(2))
    except ValueError as error:
        raise InvalidInput(f"{path} cannot be read, so nothing was changed: {error}") from error
    try:
        edit(after)
    except (AttributeError, TypeError) as error:
        raise InvalidInput(f"{path} does not have the shape that its host reads, so nothing was changed.") from error
    if after == before:
        return None
    if is_toml:
        return tomlkit.dumps(after)
    # Half of a surrogate pair, which JavaScript writes for a text that it has cut, goes back as it came.
    return json.dumps(after, indent=2, ensure_ascii=False).encode(errors="backslashreplace").decode() + "\n"


def _add_hooks(settings: Any, host: str, program: str) -> None:
    """One that is ours already keeps its place, by which Codex remembers trust, and its options."""
    command = shlex.join([program, "hook", host])
    ours = re.compile(rf"""(?:'[^']*crewmind'|"[^"]*crewmind"|[^\s'"]*crewmind) hook {host}\b""")
    if host == "cursor":
        settings.setdefault("version", 1)
    for name, moment in EVENTS[host].items():
        listed = settings.setdefault("hooks", {}).setdefault(name, [])
        handlers = listed if host == "cursor" else [each for group in listed for each in group.get("hooks", ())]
        present = [each for each in handlers if ours.search(each.get("command", ""))]
        for handler in present:
            handler["command"] = ours.sub(lambda found: command, handler["command"], count=1)
        if not present:
            new = {"command": command, "timeout": END_SECONDS if moment is Moment.END else HOOK_SECONDS}
            listed.append(new if host == "cursor" else {"hooks": [{"type": "command", **new}]})


def _add_server(settings: Any, host: str, program: str) -> None:
    if host == "codex":
        servers = settings.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
    else:
        servers = settings.setdefault("mcpServers", {})
    server = servers.setdefault("crewmind", {})
    for pasted in ("type", "url", "headers", "http_headers", "bearer_token_env_var", "env"):  # They may hold a key.
        server.pop(pasted, None)
    # Cursor does not start a user's servers in the workspace.
    server["command"] = program
    server["args"] = ["relay", host, *(["--folder", "${workspaceFolder}"] if host == "cursor" else [])]
