"""JSON and JSON Lines: chat transcripts as OpenAI's API takes them, and what mem0's `get_all` returns."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from crewmind.kit.errors import InvalidInput
from crewmind.transfer.files.rows import Row, row
from crewmind.transfer.files.times import read_time

_SPACE = re.compile(r"[\s\ufeff]*")
_INSTRUCTIONS = ("system", "developer")
_ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool"}
"""By the `type` that LangChain writes in their place."""
_OPENING = 3
_MEM0_KEPT = ("agent_id", "run_id", "app_id", "updated_at", "expiration_date")


def read_documents(text: str) -> list[Row]:
    values, openings = list(_values(text)), Counter[str]()
    if _are_messages([value for _, value in values]):
        return list(_conversations(values, {}, openings))
    return [each for place, value in values for each in _rows(place, value, openings)]


def _are_messages(values: Sequence[object]) -> bool:
    """Tool calls and reasoning may stand among them, with a type and no role."""
    whole = any(_has(each, key) for each in values for key in ("memory", "messages", "results"))
    return not whole and any(_has(each, "role") or _has(each, "type") for each in values)


def _values(text: str) -> Iterator[tuple[str, Any]]:
    decoder, at, line = json.JSONDecoder(), 0, 1
    while (start := at + len(_SPACE.match(text, at)[0])) < len(text):  # type: ignore[index]
        line += text.count("\n", at, start)
        try:
            value, at = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InvalidInput(f"Line {error.lineno} is not JSON: {error.msg} at column {error.colno}.") from error
        except (RecursionError, ValueError) as error:
            raise InvalidInput(f"Line {line} is nested too deeply, or has too long a number.") from error
        yield f"Line {line}", value
        line += text.count("\n", start, at)


def _rows(place: str, value: Any, openings: Counter[str], depth: int = 0) -> Iterator[Row]:
    if _has(value, "memory"):
        yield _mem0(place, value)
    elif _has(value, "messages") and isinstance(value["messages"], list):
        yield from _conversations(_items(f"{place}, message", value["messages"]), value, openings)
    elif _has(value, "results") and depth == 0:
        yield from _rows(place, value["results"], openings, 1)
    elif isinstance(value, list) and _are_messages(value):
        yield from _conversations(_items(f"{place}, message", value), {}, openings)
    elif isinstance(value, list) and depth < 2:
        for own, item in _items(f"{place}, item", value):
            yield from _rows(own, item, openings, depth + 1)
    else:
        raise InvalidInput(f"{place} is neither a chat with `messages` nor one of mem0's memories, with `memory`.")


def _mem0(place: str, item: dict[str, Any]) -> Row:
    categories, metadata = item.get("categories") or [], item.get("metadata") or {}
    if not (isinstance(categories, list) and isinstance(metadata, dict)):
        raise InvalidInput(f"{place}: categories must be a list, and metadata an object.")
    origin = {name: item[name] for name in ("id", *_MEM0_KEPT) if item.get(name)}
    return row(
        place,
        content=item["memory"],
        subject=_name(item.get("user_id")),
        speaker=item.get("actor_id") or item.get("role"),
        category=categories[0] if categories else None,
        tags=categories,
        occurred_at=_time(place, item.get("created_at")),
        metadata=({"mem0": origin} if origin else {}) | metadata,
    )


def _conversations(messages: Sequence[tuple[str, Any]], about: dict[str, Any], openings: Counter[str]) -> Iterator[Row]:
    """Instructions to the model are not memories, and a tool call has no text."""
    said: dict[tuple[str | None, str | None], list[Row]] = {}
    session, subject = _first(about, "id", "conversation_id", "session_id"), _first(about, "user", "user_id")
    for place, message in messages:
        if (role := _role(place, message)) is None or role in _INSTRUCTIONS:
            continue
        # A reply often names no user. It goes on with the conversation before it.
        if (named := _first(message, "conversation_id", "session_id")) and named != session:
            session = named
            subject = next((own for id, own in said if id == named), _first(about, "user", "user_id"))
        subject = _first(message, "user", "user_id") or subject
        if (text := _text(place, message)).strip():
            time = _time(place, message.get("timestamp") or message.get("created_at") or about.get("created_at"))
            turn = row(
                place, session, content=text, subject=subject, speaker=message.get("name") or role, occurred_at=time
            )
            said.setdefault((session, subject), []).append(turn)
    for (session, _), turns in said.items():
        if session is None:  # Named by how it opens, so that it keeps its name as it grows.
            opening = hashlib.sha256(json.dumps([each.memory for each in turns[:_OPENING]]).encode()).hexdigest()
            openings[opening] += 1
            session = f"chat-{opening[:16]}-{openings[opening]}"
        yield from (replace(each, session=session) for each in turns)


def _role(place: str, message: Any) -> Any:
    if _has(message, "role"):
        return message["role"]
    if _has(message, "type") and (role := _ROLES.get(str(message["type"]))):
        return role
    if not _has(message, "type") or isinstance(message.get("content"), str):
        raise InvalidInput(f"{place} must be an object with a role.")
    return None


def _first(fields: dict[str, Any], *names: str) -> Any:
    return next(filter(None, (_name(fields.get(name)) for name in names)), None)


def _text(place: str, message: dict[str, Any]) -> str:
    if not message.keys() & {"content", "tool_calls", "function_call", "refusal"}:
        raise InvalidInput(f"{place} has no content.")
    content = message.get("content") or ""
    parts = (
        [each.get("text", "") if isinstance(each, dict) else each for each in content]
        if isinstance(content, list)
        else [content]
    )
    if not all(isinstance(part, str) for part in parts):
        raise InvalidInput(f"{place}: content must be text, or a list of parts.")
    return "\n".join(filter(None, parts))


def _time(place: str, value: object) -> datetime | None:
    try:
        return read_time(value)
    except ValueError as error:
        raise InvalidInput(f"{place}: {error}.") from error


def _name(value: Any) -> Any:
    return str(value).strip() if isinstance(value, int | str) else value


def _items(prefix: str, values: Sequence[Any]) -> list[tuple[str, Any]]:
    return [(f"{prefix} {number}", value) for number, value in enumerate(values, 1)]


def _has(value: object, key: str) -> bool:
    return isinstance(value, dict) and key in value
