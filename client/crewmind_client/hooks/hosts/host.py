"""What differs between hosts. Most follow Claude Code's hooks, so those are the defaults."""

import json
import os
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from crewmind_client.errors import InvalidInput
from crewmind_client.hooks.transcripts import LeaveOut, Records, Said

HOOK_SECONDS, END_SECONDS = 10, 3
"""When the host gives up on a hook. Codex allows a session's end no more than 3."""


class Moment(Enum):
    START = auto()
    PROMPT = auto()
    REPLY = auto()
    COMPACTION = auto()
    END = auto()


class Event(NamedTuple):
    name: str
    moment: Moment
    session: str
    folder: Path
    text: str
    """What the user typed, or the reply."""
    source: str
    """Why a session starts: startup, resume, fork, clear or compact."""
    transcript: Path | None
    files: list[str]
    """Those that the turn changed, from a host that has no transcript."""


class Host:
    name: str
    next_step: str
    """What the user has to do after `connect --write`."""
    events: Mapping[str, Moment] = dict(
        zip(("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd"), Moment, strict=True)
    )
    servers_key = "mcpServers"
    relay_options: tuple[str, ...] = ()
    required_settings: Mapping[str, object] = {}
    plugin: Path | None = None
    """For a host that runs no commands as hooks. It goes in `hooks_file`, and names the MCP server too."""
    trusts_by_place = False
    """A hook that moves in its list has to be trusted again."""

    def hooks_file(self) -> Path:
        raise NotImplementedError

    def servers_file(self) -> Path:
        return self.hooks_file()

    def hook_entry(self, command: str, moment: Moment) -> dict[str, Any]:
        return {"hooks": [{"type": "command", "command": command, "timeout": self.timeout(moment)}]}

    def timeout(self, moment: Moment) -> int:
        return END_SECONDS if moment is Moment.END else HOOK_SECONDS

    def obstacle(self, hooks: list[tuple[str, Any]], settings: Any) -> str | None:
        """Why it would not run these hooks, each with its event, and the cure. `settings` are `servers_file`'s."""
        return None

    def read_event(self, data: bytes) -> Event | None:
        """None for one that is not the user's conversation."""
        try:
            given = json.loads(data)
        except ValueError as error:
            raise InvalidInput(f"Standard input is not a hook's JSON: {error}") from error
        if not isinstance(given, dict) or not (name := _text(given, "hook_event_name")):
            raise InvalidInput("The hook's JSON has no hook_event_name.")
        if name not in self.events or given.get("agent_id") or (folder := self.folder(given)) is None:
            return None
        if not (session := _text(given, "conversation_id", "session_id")):
            raise InvalidInput("The hook's JSON names no session.")
        moment, path = self.events[name], _text(given, "transcript_path")
        text = self.typed(_text(given, "prompt")) if moment is Moment.PROMPT else self.reply(given)
        transcript = Path(path) if path else None
        return Event(name, moment, session, folder, text, _text(given, "source"), transcript, given.get("files", []))

    def folder(self, given: Mapping[str, Any]) -> Path | None:
        """Cursor runs Claude Code's hooks as well as its own."""
        return None if "cursor_version" in given else Path(_text(given, "cwd") or ".")

    def typed(self, prompt: str) -> str:
        """Without what the host has added. Empty for a prompt that is all the host's."""
        return prompt

    def reply(self, given: Mapping[str, Any]) -> str:
        return _text(given, "last_assistant_message", "prompt_response", "text")

    def answer(self, event: Event, context: str, warning: str) -> dict[str, Any]:
        """Codex refuses a field that it does not know. `warning` is for the user."""
        added = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}} if context else {}
        return added | ({"systemMessage": warning} if warning else {})

    def process(self) -> int:
        """In a hook: the id of the host's process, whose child the relay is."""
        return os.getppid()

    def calling_session(self, meta: Mapping[str, Any]) -> str | None:
        """In the relay: the session that the host names for a request with this `_meta`."""
        return None

    def project_folder(self) -> Path:
        """In the relay."""
        return Path()

    def read(self, records: Records, leave_out: LeaveOut) -> Iterator[Said]:
        """Its transcript."""
        return iter(())


def _text(given: Mapping[str, Any], *names: str) -> str:
    return next((given[name].strip() for name in names if isinstance(given.get(name), str)), "")
