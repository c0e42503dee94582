"""Puts the hooks and the MCP server in a host's settings for this user, or takes them out. They hold no key."""

import json
import re
import shlex
import stat
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from crewmind_client.errors import InvalidInput
from crewmind_client.hooks.files import replace
from crewmind_client.hooks.hosts.host import Host

Edit = Callable[[Any], None]


def merged(host: Host, program: str) -> dict[Path, str]:
    """The new text of each file that would change. Raises if any cannot be understood."""
    if host.plugin:
        file, text = host.hooks_file(), host.plugin.read_text("utf-8").replace('"PROGRAM"', json.dumps(program))
        return {} if file.exists() and file.read_bytes() == text.encode() else {file: text}
    return _edited(host, lambda all: _add_hooks(all, host, program), lambda all: _add_server(all, host, program))


def removed(host: Host) -> dict[Path, str]:
    """Likewise. The text is empty where nothing would be left."""
    if host.plugin:
        return {host.hooks_file(): ""} if host.hooks_file().exists() else {}
    return _edited(host, lambda all: _remove_hooks(all, host), lambda all: _remove_server(all, host))


def obstacle(host: Host) -> str | None:
    """Why a host that was connected would run no hooks, and the cure."""
    missing = f"{host.hooks_file()} has lost its hooks. Run `crewmind connect {host.name} --write` again."
    if host.plugin:
        return None if host.hooks_file().exists() else missing
    try:
        hooks = _parsed(host.hooks_file()).get("hooks", {})
        ours = [(name, each) for name in host.events for each in _ours(host, hooks.get(name, []))]
        return host.obstacle(ours, _parsed(host.servers_file())) if ours else missing
    except (InvalidInput, AttributeError, TypeError) as error:
        return f"Its settings are not understood. {error}"


def write(path: Path, text: str) -> None:
    """A link stays a link, as dotfile managers need, and a file keeps its mode. One with no text goes."""
    if not text and not path.is_symlink():
        return path.unlink()
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    text = text or ("{}\n" if path.suffix == ".json" else "")
    return replace(target, text, stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600)


def _parsed(path: Path) -> Any:
    try:
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        return tomlkit.parse(text) if path.suffix == ".toml" else json.loads(text.strip() or "{}")
    except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise InvalidInput(f"{path} cannot be read, so nothing was changed: {error}") from error


def _is_ours(host: Host, handler: Mapping[str, Any]) -> bool:
    return bool(_command(host).search(handler.get("command", "")))


def _ours(host: Host, listed: Any) -> list[Any]:
    return [each for entry in listed for each in entry.get("hooks", [entry]) if _is_ours(host, each)]


def _command(host: Host) -> re.Pattern[str]:
    return re.compile(rf"""(?:'[^']*crewmind'|"[^"]*crewmind"|[^\s'"]*crewmind) hook {host.name}\b""")


def _edited(host: Host, of_hooks: Edit, of_servers: Edit) -> dict[Path, str]:
    edits = [(host.hooks_file(), of_hooks), (host.servers_file(), of_servers)]
    files = {path: _parsed(path) for path, _ in edits}
    for path, edit in edits:
        try:
            edit(files[path])
        except (AttributeError, TypeError) as error:
            message = f"{path} does not have the shape that its host reads, so nothing was changed."
            raise InvalidInput(message) from error
    return {path: _text(path, settings) for path, settings in files.items() if settings != _parsed(path)}


def _text(path: Path, settings: Any) -> str:
    if path.suffix == ".toml":
        return (text := tomlkit.dumps(settings)).strip() and text
    # Half of a surrogate pair, which JavaScript writes for a text that it has cut, goes back as it came.
    text = json.dumps(settings, indent=2, ensure_ascii=False).encode(errors="backslashreplace").decode()
    return f"{text}\n" if settings else ""


def _add_hooks(settings: Any, host: Host, program: str) -> None:
    """One that is ours already keeps its place and its options."""
    command = shlex.join([program, "hook", host.name])
    for name, value in host.required_settings.items():
        settings.setdefault(name, value)
    for name, moment in host.events.items():
        listed = settings.setdefault("hooks", {}).setdefault(name, [])
        present = _ours(host, listed)
        for handler in present:
            handler["command"] = _command(host).sub(lambda found: command, handler["command"], count=1)
        if not present:
            listed.append(host.hook_entry(command, moment))


def _remove_hooks(settings: Any, host: Host) -> None:
    hooks = settings.get("hooks", {})
    for name in filter(hooks.get, host.events):
        listed = hooks[name]
        for place, entry in reversed(list(enumerate(listed))):
            handlers = entry.get("hooks", [entry])
            if (theirs := [each for each in handlers if not _is_ours(host, each)]) != handlers:
                entry["hooks"] = theirs
                if not theirs and (place == len(listed) - 1 or not host.trusts_by_place):
                    del listed[place]
        if not listed:
            del hooks[name]
            if not hooks:
                del settings["hooks"]
    if settings == host.required_settings:
        settings.clear()


def _add_server(settings: Any, host: Host, program: str) -> None:
    empty = tomlkit.table(is_super_table=True) if isinstance(settings, tomlkit.TOMLDocument) else {}
    server = settings.setdefault(host.servers_key, empty).setdefault("crewmind", {})
    for pasted in ("type", "url", "httpUrl", "headers", "http_headers", "bearer_token_env_var", "env"):
        server.pop(pasted, None)  # They may hold a key.
    server["command"], server["args"] = program, ["relay", host.name, *host.relay_options]


def _remove_server(settings: Any, host: Host) -> None:
    servers = settings.get(host.servers_key, {})
    if "relay" in servers.get("crewmind", {}).get("args", ()):
        del servers["crewmind"]
        if not settings[host.servers_key]:
            del settings[host.servers_key]
