"""A session of Claude Code, from ~/.claude/projects."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from crewmind.transfer.files.formats.shapes import ABANDONED, ADDED, EVENTS, Keyword, Part, Shape, shaped, texts
from crewmind.transfer.files.projects import hosted
from crewmind.transfer.files.rows import Row, turn
from crewmind.transfer.files.source import Source

NAME = "a Claude Code session"

_TAGS = (
    r"system-reminder|command-(?:name|message|args|contents)|local-command-\w+|bash-(?:input|stdout|stderr)|ide_\w+"
    r"|task-notification|user-prompt-submit-hook|teammate-message"
)
_ADDED = re.compile(
    rf"^[ \t]*(?:<({_TAGS})\b[^>]*>.*?(?:</\1>|\Z)[ \t]*)+"
    r"|\A\[Request interrupted by user[^\]]*\]|</?user-memory-input>",
    re.DOTALL | re.MULTILINE,
)


class Message(Shape):
    content: str | list[Part] = ""
    model: str = ""


class Attachment(Shape):
    model_config = ConfigDict(alias_generator=to_camel)

    type: str = ""
    command_mode: str = "prompt"
    is_meta: bool = False
    prompt: str | list[Part] = ""


class Entry(Shape):
    model_config = ConfigDict(alias_generator=to_camel)

    type: Keyword = ""
    uuid: str = ""
    parent_uuid: str = ""
    session_id: str | None = None
    cwd: str = ""
    timestamp: str = ""
    is_sidechain: bool = False
    is_meta: bool = False
    is_compact_summary: bool = False
    is_api_error_message: bool = False
    message: Message | str = ""
    attachment: Attachment = Attachment()

    @property
    def is_prompt(self) -> bool:
        if self.type != "user" or self.is_meta or self.is_compact_summary or isinstance(self.message, str):
            return False
        content = self.message.content
        parts = [content] if isinstance(content, str) else [part.text for part in content]
        return not self.is_sidechain and any(_ADDED.sub("", part).strip() for part in parts)


def recognises(item: dict[str, Any]) -> bool:
    return "leafUuid" in item or ("sessionId" in item and isinstance(item.get("message"), dict) and "type" in item)


def read(source: Source) -> Iterator[Row]:
    # After a rewind, a later prompt has the same parent as the one that it replaces.
    latest = {each.parent_uuid: each.timestamp for _, each in _entries(source) if each.is_prompt}
    abandoned, folder = set(), next((each.cwd for _, each in _entries(source) if each.cwd), "")
    for place, entry in _entries(source):
        folder = entry.cwd or folder
        is_replaced = entry.is_prompt and entry.timestamp < latest.get(entry.parent_uuid, "")
        if entry.parent_uuid and (is_replaced or entry.parent_uuid in abandoned):
            abandoned.add(entry.uuid)
            source.leave_out(ABANDONED)
        elif entry.is_sidechain:
            source.leave_out("subagents' messages")
        else:
            speaker = "assistant" if entry.type == "assistant" else "user"
            text = "\n\n".join(filter(None, _said(source, entry)))
            origin = entry.timestamp or None  # A resumed or compacted session repeats entries, at times under new ids.
            for each in turn(source, place, entry.session_id, text, entry.timestamp, speaker=speaker, origin=origin):
                yield hosted(source, each, folder)


def _entries(source: Source) -> Iterator[tuple[str, Entry]]:
    return ((place, shaped(Entry, place, value)) for place, value, _ in source.records())


def _said(source: Source, entry: Entry) -> list[str]:
    queued = entry.attachment  # What the user typed while the model was working.
    if queued.type == "queued_command" and queued.command_mode == "prompt" and not queued.is_meta:
        return [_typed(source, each) for each in texts(source, queued.prompt)]
    if entry.type not in ("user", "assistant") or isinstance(entry.message, str):
        source.leave_out(EVENTS)
        return []
    if entry.is_meta or entry.is_compact_summary or entry.is_api_error_message or entry.message.model == "<synthetic>":
        source.leave_out(ADDED)
        return []
    said = texts(source, entry.message.content)
    return said if entry.type == "assistant" else [_typed(source, each) for each in said]


def _typed(source: Source, text: str) -> str:
    typed, removed = _ADDED.subn("", text)
    source.leave_out(ADDED, bool(removed))
    return typed.strip()
