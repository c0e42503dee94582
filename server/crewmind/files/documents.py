"""JSON and JSON Lines: chat transcripts as OpenAI's API takes them, and what mem0's `get_all` returns."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from crewmind.errors import InvalidInput
from crewmind.files.rows import Row, row
from crewmind.files.times import read_time

_SPACE = re.compile(r"[\s\ufeff]*")
_INSTRUCTIONS = ("system", "developer")
_MEM0_KEPT = ("agent_id", "run_id", "app_id", "updated_at", "expiration_date")


def read_documents(text: str) -> list[Row]:
    values = list(_values(text))
    if all(_has(value, "role") and not _has(value, "memory") for _, value in values):
        return list(_conversation(values, {}))
    return [each for place, value in values for each in _rows(place, value)]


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


def _rows(place: str, value: Any, depth: int = 0) -> Iterator[Row]:
    if _has(value, "memory"):
        yield _mem0(place, value)
    elif _has(value, "messages") and isinstance(value["messages"], list):
        yield from _conversation(_items(f"{place}, message", value["messages"]), value)
    elif _has(value, "results") and depth == 0:
        yield from _rows(place, value["results"], 1)
    elif isinstance(value, list) and value and _has(value[0], "role") and not _has(value[0], "memory"):
        yield from _conversation(_items(f"{place}, message", value), {})
    elif isinstance(value, list) and depth < 2:
        for own, item in _items(f"{place}, item", value):
            yield from _rows(own, item, depth + 1)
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


def _conversation(messages: Sequence[tuple[str, Any]], about: dict[str, Any]) -> Iterator[Row]:
    """Instructions to the model are not memories, and a tool call has no text."""
    said = []
    for place, message in messages:
        if not (_has(message, "role") or _has(message, "type")):
            raise InvalidInput(f"{place} must be an object with a role.")
        if _has(message, "role") and message["role"] not in _INSTRUCTIONS and (text := _text(place, message)).strip():
            said.append((place, message, text))
    digest = hashlib.sha256(json.dumps([text for _, _, text in said]).encode()).hexdigest()
    session = _name(about.get("id") or about.get("conversation_id")) or f"chat-{digest[:16]}"
    for place, message, text in said:
        yield row(
            place,
            session,
            content=text,
            subject=_name(about.get("user") or about.get("user_id")),
            speaker=message.get("name") or message["role"],
            occurred_at=_time(place, message.get("timestamp") or message.get("created_at") or about.get("created_at")),
        )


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
    return str(value) if isinstance(value, int) else value


def _items(prefix: str, values: Sequence[Any]) -> list[tuple[str, Any]]:
    return [(f"{prefix} {number}", value) for number, value in enumerate(values, 1)]


def _has(value: object, key: str) -> bool:
    return isinstance(value, dict) and key in value
