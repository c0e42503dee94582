"""A rollout of Codex, from ~/.codex/sessions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from crewmind.transfer.files.formats.shapes import (
    ABANDONED,
    ADDED,
    EVENTS,
    INSTRUCTIONS,
    TOOLS,
    Part,
    Shape,
    kind_of,
    shaped,
    texts,
)
from crewmind.transfer.files.projects import hosted
from crewmind.transfer.files.rows import Row, turn
from crewmind.transfer.files.source import Source

NAME = "a Codex rollout"

_ADDED = re.compile(
    r"\s*(# AGENTS\.md instructions.*</INSTRUCTIONS>|<(skill|[a-z]+[_ ][a-z_]+)\b.*</\2>|</?image\b[^>]*>)\s*",
    re.DOTALL,
)
"""Codex sends its own context as the user's, each piece whole in a tag such as environment_context."""
_EDITOR_CONTEXT = re.compile(r"\A\s*# .*?^## My request(?: for Codex)?:", re.DOTALL | re.MULTILINE)
_SPEAKERS = {"user_message": "user", "agent_message": "assistant"}


class Line(Shape):
    type: str = ""
    timestamp: str | None = None
    payload: dict[str, Any] = {}


class Git(Shape):
    repository_url: str = ""


class Meta(Shape):
    id: str
    timestamp: str | None = None
    source: Any = None
    cwd: str = ""
    git: Git = Git()


class Message(Shape):
    role: str
    content: str | list[Part] = ""


class Event(Shape):
    message: str = ""
    num_turns: int = 0


@dataclass
class _Session:
    meta: Meta | None = None
    items: list[Row] = field(default_factory=list)
    events: list[Row] = field(default_factory=list)
    """The same turns again, as they were shown. They count only where the items are missing."""

    def turns(self, source: Source) -> Iterator[Row]:
        meta = self.meta or Meta(id="")
        return (hosted(source, each, meta.cwd, meta.git.repository_url) for each in self.items or self.events)


def recognises(item: dict[str, Any]) -> bool:
    return _is_bare_meta(item) or (
        "payload" in item and item.get("type") in ("session_meta", "response_item", "event_msg")
    )


def read(source: Source) -> Iterator[Row]:
    session = _Session()
    for place, value, _ in source.records():
        line = shaped(Line, place, value)
        if "payload" not in value:  # The first versions wrote no envelope.
            line = Line(type="session_meta" if _is_bare_meta(value) else "response_item", payload=value)
        if line.type != "session_meta":
            _add(source, session, place, line)
        elif session.meta is None or session.items or session.events:  # A fork's own is followed by its parent's.
            yield from session.turns(source)
            session = _Session(shaped(Meta, place, line.payload))
    yield from session.turns(source)


def _is_bare_meta(item: dict[str, Any]) -> bool:
    return {"id", "timestamp", "instructions"} <= item.keys()


def _add(source: Source, session: _Session, place: str, line: Line) -> None:
    kind, meta = str(line.payload.get("type")), session.meta
    id, time = (meta.id, line.timestamp or meta.timestamp) if meta else (source.path.stem, line.timestamp)
    if meta and isinstance(meta.source, dict) and "subagent" in meta.source:
        source.leave_out("subagents' messages", kind == "message")
    elif (line.type, kind) == ("response_item", "message"):
        message = shaped(Message, place, line.payload)
        if message.role in _SPEAKERS.values():
            text = _said(source, message.role, texts(source, message.content))
            session.items += turn(source, place, id, text, time, speaker=message.role)
        else:
            source.leave_out(INSTRUCTIONS)
    elif line.type == "event_msg" and kind in _SPEAKERS:
        text = _EDITOR_CONTEXT.sub("", shaped(Event, place, line.payload).message)
        session.events += turn(source, place, id, text, time, speaker=_SPEAKERS[kind])
    elif kind == "thread_rolled_back":
        prompts = shaped(Event, place, line.payload).num_turns
        source.leave_out(ABANDONED, max(_roll_back(session.items, prompts), _roll_back(session.events, prompts)))
    elif line.type == "response_item":
        source.leave_out(TOOLS if "_call" in kind else kind_of(kind))
    else:
        source.leave_out(EVENTS)


def _said(source: Source, role: str, parts: list[str]) -> str:
    if role == "user":
        typed = [_EDITOR_CONTEXT.sub("", each) for each in parts if not _ADDED.fullmatch(each)]
        source.leave_out(ADDED, typed != parts)
        parts = typed
    return "\n\n".join(parts)


def _roll_back(turns: list[Row], prompts: int) -> int:
    """Drops the last prompts with their replies, and says how many turns that was."""
    before = len(turns)
    while turns and prompts > 0:
        prompts -= turns.pop().memory["speaker"] == "user"
    return before - len(turns)
