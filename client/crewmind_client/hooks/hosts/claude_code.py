"""Claude Code."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from crewmind_client.hooks.hosts.host import Host
from crewmind_client.hooks.parts import ABANDONED, ADDED, EVENTS, SUBAGENTS
from crewmind_client.hooks.transcripts import LeaveOut, Records, Said, keyword, text_at, texts
from crewmind_client.hooks.turns import without_pastes

_HOSTS_OWN = re.compile(
    r"\A(?:\[SYSTEM NOTIFICATION\b|\[Request interrupted by user[^\]]*\]\Z|Warmup\Z)"
    r"|^(?:\[[^\]\n]{1,80}\])?[ \t]*<(?:task-notification|(?:cross-session|agent|teammate)-message|wake|relay)[\s>]",
    re.MULTILINE,
)
"""It submits these as prompts, at times with words of its own around them."""
_ADDED = (
    r"(?sm)^[ \t]*(?:<(system-(?:reminder|note)|command-(?:name|message|args|contents)|local-command-\w+"
    r"|bash-(?:input|stdout|stderr)|ide_\w+|user-prompt-submit-hook)\b[^>]*>.*?(?:</\1>|\Z)[ \t]*)+"
    r"|\A\[Request interrupted by user[^\]]*\]|</?user-memory-input>"
)
_NOT_SAID = ("isMeta", "isCompactSummary", "isApiErrorMessage")


class ClaudeCode(Host):
    name = "claude-code"
    next_step = "Start a new Claude Code session."

    def hooks_file(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")

    def servers_file(self) -> Path:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")

    def typed(self, prompt: str) -> str:
        return "" if _HOSTS_OWN.search(without_pastes(prompt).strip()) else re.sub(_ADDED, "", prompt).strip()

    def process(self) -> int:
        """A shell stands between it and a hook."""
        return int(os.environ.get("CLAUDE_PID") or super().process())

    def calling_session(self, meta: Mapping[str, Any]) -> str | None:
        """The one that it started the relay in, which `/clear` ends."""
        return os.environ.get("CLAUDE_CODE_SESSION_ID")

    def project_folder(self) -> Path:
        return Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".")

    def read(self, records: Records, leave_out: LeaveOut) -> Iterator[Said]:
        # After a rewind, a later prompt has the same parent as the one that it replaces.
        prompts = (entry for _, entry in records() if self._is_prompt(entry))
        latest = {text_at(entry, "parentUuid"): text_at(entry, "timestamp") for entry in prompts}
        abandoned, folder = set(), next(filter(None, (text_at(entry, "cwd") for _, entry in records())), "")
        for place, entry in records():
            parent, time, folder = (
                text_at(entry, "parentUuid"),
                text_at(entry, "timestamp"),
                text_at(entry, "cwd") or folder,
            )
            if parent and (parent in abandoned or (time < latest.get(parent, "") and self._is_prompt(entry))):
                abandoned.add(text_at(entry, "uuid"))
                leave_out(ABANDONED)
            elif entry.get("isSidechain"):
                leave_out(SUBAGENTS)
            elif said := self._said(entry, leave_out):
                # A resumed or compacted session repeats entries, at times under new ids.
                where = {"place": place, "session": text_at(entry, "sessionId"), "folder": folder}
                yield said._replace(**where, time=time, origin=time)  # type: ignore[arg-type]

    def _is_prompt(self, entry: Mapping[str, Any]) -> bool:
        is_users = keyword(entry, "type") == "user" and not entry.get("isSidechain")
        said = self._said(entry, lambda what: None) if is_users else None
        return bool(said and said.text)

    def _said(self, entry: Mapping[str, Any], leave_out: LeaveOut) -> Said | None:
        kind, message, queued = keyword(entry, "type"), entry.get("message"), entry.get("attachment") or {}
        # What the user typed while the model was working.
        if text_at(queued, "type") == "queued_command" and text_at(queued, "commandMode") in ("", "prompt"):
            return None if queued.get("isMeta") else self._prompt(texts(queued.get("prompt"), leave_out), leave_out)
        if kind not in ("user", "assistant") or not isinstance(message, dict):
            leave_out(EVENTS)
            return None
        if any(map(entry.get, _NOT_SAID)) or message.get("model") == "<synthetic>":
            leave_out(ADDED)
            return None
        parts = texts(message.get("content"), leave_out)
        if kind == "assistant":
            return Said("ASSISTANT", "\n\n".join(filter(None, parts)))
        match entry.get("toolUseResult"):
            case {"filePath": str(file), "structuredPatch": _} | {"notebook_path": str(file), "edit_mode": _}:
                return Said("ASSISTANT", "", files=(file,))
        return self._prompt(parts, leave_out)

    def _prompt(self, parts: list[str], leave_out: LeaveOut) -> Said | None:
        typed = list(map(self.typed, parts))
        if typed != [each.strip() for each in parts]:
            leave_out(ADDED)
        return Said("USER", "\n\n".join(filter(None, typed))) if parts else None


HOST = ClaudeCode()
