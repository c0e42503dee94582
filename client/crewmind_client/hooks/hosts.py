"""Each host's names for its events, and the JSON that its hooks are given and may print."""

import json
from collections.abc import Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from crewmind_client.errors import InvalidInput


class Moment(Enum):
    START = auto()
    PROMPT = auto()
    REPLY = auto()
    COMPACTION = auto()
    END = auto()


_CLAUDE_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
_CURSOR_EVENTS = ("sessionStart", "beforeSubmitPrompt", "afterAgentResponse", "preCompact", "sessionEnd")
EVENTS = {
    "claude-code": dict(zip(_CLAUDE_EVENTS, Moment, strict=True)),
    "codex": dict(zip(_CLAUDE_EVENTS, Moment, strict=True)),
    "cursor": dict(zip(_CURSOR_EVENTS, Moment, strict=True)),
}
HOSTS = tuple(EVENTS)


class Event(NamedTuple):
    name: str
    moment: Moment
    session: str
    folder: Path
    text: str
    """The prompt or the reply."""
    source: str
    """Why a session starts: startup, resume, fork, clear or compact."""
    transcript: Path | None


def read_event(host: str, data: bytes) -> Event | None:
    """None for one that is not the user's conversation."""
    try:
        given = json.loads(data)
    except ValueError as error:
        raise InvalidInput(f"Standard input is not a hook's JSON: {error}") from error
    if not isinstance(given, dict) or not (name := _text(given, "hook_event_name")):
        raise InvalidInput("The hook's JSON has no hook_event_name.")
    # A subagent's prompt is not the user's. Cursor runs Claude Code's hooks as well as its own.
    if name not in EVENTS[host] or given.get("agent_id") or (host != "cursor" and "cursor_version" in given):
        return None
    if not (session := _text(given, "conversation_id", "session_id")):
        raise InvalidInput("The hook's JSON names no session.")
    moment, transcript = EVENTS[host][name], _text(given, "transcript_path")
    text = _text(given, "prompt") if moment is Moment.PROMPT else _text(given, "last_assistant_message", "text")
    if (folder := _folder(host, given)) is None:
        return None
    return Event(name, moment, session, folder, text, _text(given, "source"), Path(transcript) if transcript else None)


def answer(host: str, event: Event, context: str, warning: str) -> dict[str, Any]:
    """Codex refuses a field that it does not know. `warning` is for the user, and Cursor has no place for it."""
    if host == "cursor":
        goes_on = {"continue": True} if event.moment is Moment.PROMPT else {}
        return goes_on | ({"additional_context": context} if context else {})
    added = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}} if context else {}
    return added | ({"systemMessage": warning} if warning else {})


def _folder(host: str, given: Mapping[str, Any]) -> Path | None:
    """Cursor runs a user's hooks in ~/.cursor, and a window with no folder has no repository."""
    if host == "cursor":
        roots = given.get("workspace_roots")
        return Path(roots[0]) if roots else None
    return Path(_text(given, "cwd") or ".")


def _text(given: Mapping[str, Any], *names: str) -> str:
    return next((given[name].strip() for name in names if isinstance(given.get(name), str)), "")
