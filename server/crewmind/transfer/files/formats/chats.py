"""Chat transcripts, as OpenAI's API takes them."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from crewmind.core.errors import InvalidInput
from crewmind.transfer.files.rows import Row, name_of, row, time_at, with_role
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.parts import INSTRUCTIONS, TOOLS, kind_of

NAME = "chat transcripts"

_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
"""By the `type` that LangChain writes in their place."""
_CONTENT = {"content", "tool_calls", "function_call", "refusal"}
_OPENING = 3


def recognises(item: dict[str, Any]) -> bool:
    has_role = "role" in item or str(item.get("type")) in _ROLES
    return isinstance(item.get("messages"), list) or (has_role and not _CONTENT.isdisjoint(item))


def read(source: Source) -> Iterator[Row]:
    chats = Chats(source)
    for (_, are_whole), records in groupby(source.records(), lambda each: (each.list_number, _is_chat(each.value))):
        if not are_whole:
            yield from chats.read(((each.place, each.value) for each in records), {})
            continue
        for place, chat, _ in records:
            about = chat if isinstance(chat, dict) else {"messages": chat}
            numbered = enumerate(about.get("messages", []), 1)
            yield from chats.read(((f"{place}, message {number}", each) for number, each in numbered), about)


def _is_chat(value: object) -> bool:
    """Otherwise it is one message. Tool calls and reasoning may stand among those, with a type and no role."""
    if isinstance(value, dict):
        return isinstance(value.get("messages"), list) or value.get("results") == []
    return isinstance(value, list)


class Chats:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._openings = Counter[str]()

    def read(self, messages: Iterable[tuple[str, Any]], about: dict[str, Any]) -> Iterator[Row]:
        """A conversation with no id is named by how it opens, so that it keeps its name as it grows."""
        names: dict[str | None, str] = {}
        waiting: dict[str | None, list[Row]] = {}
        for each in self._turns(messages, about):
            subject = each.memory.get("subject")
            if each.session or subject in names:
                yield replace(each, session=each.session or names[subject])
                continue
            waiting.setdefault(subject, []).append(each)
            if len(waiting[subject]) == _OPENING:
                names[subject] = self._name(waiting[subject])
                yield from (replace(held, session=names[subject]) for held in waiting.pop(subject))
        for turns in waiting.values():
            name = self._name(turns)
            yield from (replace(held, session=name) for held in turns)

    def _name(self, turns: list[Row]) -> str:
        opening = hashlib.sha256(json.dumps([each.said for each in turns]).encode()).hexdigest()[:16]
        self._openings[opening] += 1
        return f"chat-{opening}-{self._openings[opening]}"

    def _turns(self, messages: Iterable[tuple[str, Any]], about: dict[str, Any]) -> Iterator[Row]:
        session, subject = _first(about, "id", "conversation_id", "session_id"), _first(about, "user", "user_id")
        subjects: dict[str, str | None] = {}
        for place, message in messages:
            role = _role(place, message)
            if role is None or str(role).strip().lower() in ("system", "developer"):
                self._source.leave_out(INSTRUCTIONS if role else kind_of(str(message.get("type"))))
                continue
            # A reply often names no user. It goes on with the conversation before it.
            if (named := _first(message, "conversation_id", "session_id")) and named != session:
                session, subject = named, subjects.get(str(named), _first(about, "user", "user_id"))
            subject = _first(message, "user", "user_id") or subject
            if (text := self._text(place, message)).strip():
                subjects.setdefault(str(session), subject)
                time = time_at(
                    self._source,
                    place,
                    message.get("timestamp") or message.get("created_at") or about.get("created_at"),
                )
                speaker = message.get("name") or role
                said = row(place, session, content=text, subject=subject, speaker=speaker, occurred_at=time)
                yield with_role(said, role)

    def _text(self, place: str, message: dict[str, Any]) -> str:
        if _CONTENT.isdisjoint(message):
            raise InvalidInput(f"{place} has no content.")
        self._source.leave_out(TOOLS, bool(message.get("tool_calls") or message.get("function_call")))
        content, said = message.get("content") or "", []
        for part in content if isinstance(content, list) else [content]:
            if isinstance(content, list) and isinstance(part, dict):
                self._source.leave_out(kind_of(str(part.get("type"))), "text" not in part)
                part = part.get("text", "")
            if not isinstance(part, str):
                raise InvalidInput(f"{place}: content must be text, or a list of parts.")
            said.append(part)
        return "\n".join(filter(None, said))


def _role(place: str, message: Any) -> Any:
    if isinstance(message, dict) and "role" in message:
        return message["role"]
    if isinstance(message, dict) and "type" in message:
        role = _ROLES.get(str(message["type"]))
        if role or not isinstance(message.get("content"), str):
            return role
    raise InvalidInput(f"{place} must be an object with a role.")


def _first(fields: dict[str, Any], *names: str) -> Any:
    return next(filter(None, (name_of(fields.get(name)) for name in names)), None)
