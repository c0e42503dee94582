"""Codex."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from crewmind_client.hooks.hosts.host import Host
from crewmind_client.hooks.parts import ABANDONED, ADDED, EVENTS, INSTRUCTIONS, SUBAGENTS, TOOLS, kind_of
from crewmind_client.hooks.transcripts import LeaveOut, Records, Role, Said, keyword, text_at, texts

_ADDED = r"(?s)\s*(# AGENTS\.md instructions.*</INSTRUCTIONS>|<(skill|[a-z]+[_ ][a-z_]+)\b.*</\2>|</?image\b[^>]*>)\s*"
"""It sends its own context as the user's, each piece whole in a tag such as environment_context."""
_EDITOR_CONTEXT = r"(?sm)\A\s*# .*?^## My request(?: for Codex)?:"
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "user_message", "UserMessage"), "USER"),
    **dict.fromkeys(("assistant", "agent_message", "AgentMessage"), "ASSISTANT"),
}


class Codex(Host):
    name = "codex"
    next_step = "Start a new Codex session."
    servers_key = "mcp_servers"
    trusts_by_place = True

    def hooks_file(self) -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "hooks.json")

    def servers_file(self) -> Path:
        return self.hooks_file().with_name("config.toml")

    def obstacle(self, hooks: list[tuple[str, Any]], settings: Any) -> str | None:
        states = settings.get("hooks", {}).get("state", {}).values()
        trusted = {each.get("trusted_hash") for each in states if each.get("enabled", True)}
        if all(_trust_hash(*each) in trusted for each in hooks):
            return None
        return (
            "Codex skips the hooks until you trust them, and `codex exec` does not say so. "
            "Start `codex`, and trust them under /hooks."
        )

    def typed(self, prompt: str) -> str:
        return "" if re.fullmatch(_ADDED, prompt) else re.sub(_EDITOR_CONTEXT, "", prompt).strip()

    def calling_session(self, meta: Mapping[str, Any]) -> str | None:
        return text_at(meta, "sessionId") or None

    def read(self, records: Records, leave_out: LeaveOut) -> Iterator[Said]:
        rollout = _Rollout({}, leave_out)
        for place, line in records():
            payload = line.get("payload", line)  # The first versions wrote no envelope.
            if line.get("type") != "session_meta" and not is_bare_meta(line):
                rollout.add(place, line if "payload" in line else {"type": "response_item", "payload": line})
            elif not rollout.meta or rollout.said:  # A fork's own is followed by its parent's.
                yield from rollout.said
                rollout = _Rollout(payload if isinstance(payload, dict) else {}, leave_out)
        yield from rollout.said


def is_bare_meta(line: Mapping[str, Any]) -> bool:
    return {"id", "timestamp", "instructions"} <= line.keys()


class _Rollout:
    """It may hold a message twice, side by side: as the item that the model got, and as the event that was shown."""

    def __init__(self, meta: Mapping[str, Any], leave_out: LeaveOut) -> None:
        self.meta, self._leave_out = meta, leave_out
        self.said: list[Said] = []
        self._unpaired: str | None = None
        """The type of the last message's line, until its twin has come."""

    def add(self, place: str, line: Mapping[str, Any]) -> None:
        source = self.meta.get("source")
        if isinstance(source, dict) and "subagent" in source:
            return self._leave_out(SUBAGENTS) if text_at(line, "payload", "type") == "message" else None
        match line.get("type"), line["payload"]:
            case "response_item", {"type": "message", "role": _} as item if keyword(item, "role") in _ROLES:
                if text_at(line, "metadata", "compaction_output"):
                    return self._leave_out(ADDED)
                return self._message(place, line, keyword(item, "role"), item.get("content"))
            case "response_item", {"type": "message"}:
                return self._leave_out(INSTRUCTIONS)
            case "response_item", {"type": str(kind)}:
                return self._leave_out(TOOLS if "_call" in kind else kind_of(kind))
            case "event_msg", (
                {"type": str(kind), "message": content} | {"item": {"type": str(kind), "content": content}}
            ) if kind in _ROLES and line["payload"].get("type") != "item_started":
                return self._message(place, line, kind, content)
            case "event_msg", {"item": {"type": "FileChange", "status": "completed", "changes": dict(changes)}}:
                return self.said.append(self._placed(place, line, Said("ASSISTANT", "", files=tuple(changes))))
            case "event_msg", {"type": "thread_rolled_back", "num_turns": int(prompts)}:
                return self._roll_back(prompts)
            case "compacted", {"message": str(summary)} if self._is_summary(summary):
                self.said.pop()
                self._unpaired = None
        return self._leave_out(EVENTS)

    def _message(self, place: str, line: Mapping[str, Any], speaker: str, content: object) -> None:
        parts, role = texts(content, self._leave_out), _ROLES[speaker]
        typed = list(map(HOST.typed, parts)) if role == "USER" else [each.strip() for each in parts]
        if typed != [each.strip() for each in parts]:
            self._leave_out(ADDED)
        if not (text := "\n\n".join(filter(None, typed))):
            return
        said, last = self._placed(place, line, Said(role, text)), self.said[-1] if self.said else None
        is_alike = last and last.role == role and (role == "USER" or last.text.split() == text.split())
        if not is_alike or self._unpaired in (None, line["type"]):
            self.said.append(said)
            self._unpaired = line["type"]
        else:
            self.said[-1] = said if line["type"] == "response_item" else self.said[-1]
            self._unpaired = None

    def _placed(self, place: str, line: Mapping[str, Any], said: Said) -> Said:
        meta, time = self.meta, text_at(line, "timestamp") or text_at(self.meta, "timestamp")
        folder, remote = text_at(meta, "cwd"), text_at(meta, "git", "repository_url")
        return said._replace(place=place, session=text_at(meta, "id"), time=time, folder=folder, remote=remote)

    def _is_summary(self, summary: str) -> bool:
        """Earlier versions do not mark the item that holds it, which is never shown."""
        return (
            self._unpaired == "response_item"
            and self.said[-1].role == "ASSISTANT"
            and bool(self.said[-1].text)
            and summary.rstrip().endswith(self.said[-1].text)
        )

    def _roll_back(self, prompts: int) -> None:
        """Drops the last prompts with their replies."""
        self._unpaired = None
        while self.said and prompts > 0:
            prompts -= self.said.pop().role == "USER"
            self._leave_out(ABANDONED)


def _trust_hash(event: str, handler: Mapping[str, Any]) -> str:
    """As Codex records it for a hook that the user has trusted."""
    name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
    hook = {"event_name": name, "hooks": [{"async": False, "timeout": 600, **handler}]}
    text = json.dumps(hook, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


HOST = Codex()
