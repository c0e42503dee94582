"""Finds and masks well-known credentials. RE2 runs the rules, so the time is linear whatever the text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import re2

from crewmind_client.credentials import assignments
from crewmind_client.credentials.rules import RULES

Value = TypeVar("Value")

_SHORTEST = len("://:p@")
_MASK = re.compile(r"\[masked:([a-z-]{1,30})]")
_ASSIGNED = "secret"
_KINDS = {_ASSIGNED, *(rule.kind for rule in RULES)}


class _Found(NamedTuple):
    start: int
    end: int
    kind: str


def _compiled(pattern: str, captures: bool = True) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # type: ignore[attr-defined]
    options.never_capture, options.max_mem, options.log_errors = not captures, 32 * 2**20, False
    return re2.compile(pattern.encode(), options)


_EACH = [(rule, _compiled(rule.pattern)) for rule in RULES]
_ANY = _compiled("|".join(f"(?:{rule.pattern})" for rule in RULES), captures=False)
_NAME = _compiled(rf"{assignments.NAME}\b", captures=False)


def mask(text: str) -> str:
    """With `[masked:KIND]` for each credential. Masking it again changes nothing."""
    found = _find(text)
    return _masked(text, 0, len(text), found) if found else text


def mask_all(value: Value) -> Value:
    """Every string in JSON-like data. Keys that masking makes equal are told apart by their place."""
    if isinstance(value, str):
        return cast("Value", mask(value))
    if isinstance(value, list | tuple):
        return cast("Value", [mask_all(item) for item in value])
    if not isinstance(value, dict):
        return value
    items = {}
    for place, (key, item) in enumerate(value.items()):
        name = mask_all(key)
        items[f"{name} {place}" if name != key and (name in items or name in value) else name] = _mask_value(key, item)
    return cast("Value", items)


def _mask_value(key: object, item: object) -> object:
    masked = mask_all(item)
    if isinstance(key, str) and isinstance(masked, str) and masked == item:
        is_named = len(key) in _name_ends(key.encode("ascii", "replace"))
        return f"[masked:{_ASSIGNED}]" if is_named and assignments.is_secret(key, masked) else masked
    return masked


def mask_pieces(text: str, pieces: Sequence[str]) -> list[str]:
    """The text's consecutive stretches, masked also where a credential was cut between two."""
    if not (found := _find(text)):
        return list(pieces)
    masked, end, first = [], 0, 0
    for piece in pieces:
        start = text.index(piece, end)
        end = start + len(piece)
        while first < len(found) and found[first].end <= start:
            first += 1
        last = first
        while last < len(found) and found[last].start < end:
            last += 1
        masked.append(_masked(text, start, end, found[first:last]))
    return masked


def masks_in(*texts: str | None) -> list[str]:
    """The kinds of the masks that they hold."""
    return sorted(_KINDS.intersection(kind for text in texts if text for kind in _MASK.findall(text)))


def _find(text: str) -> list[_Found]:
    """In order, with those that overlap joined."""
    if len(text) < _SHORTEST:
        return []
    data = text.encode("ascii", "replace")  # A byte for each character, so that offsets carry over. No rule needs more.
    joined: list[_Found] = []
    known = _matches(data) if _ANY.search(data) else ()
    named = (_Found(*span, _ASSIGNED) for span in assignments.assigned(text, _name_ends(data)))
    for found in sorted([*known, *named], key=lambda each: each.start):
        if joined and found.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(found.end, joined[-1].end))
        else:
            joined.append(found)
    return joined


def _name_ends(data: bytes) -> Iterator[int]:
    return (match.end() for match in _NAME.finditer(data))


def _matches(data: bytes) -> Iterator[_Found]:
    for rule, pattern in _EACH:
        for match in pattern.finditer(data):
            start, end = match.span(1 if match.start(1) >= 0 else 0)
            secret = data[start:end].decode().rstrip(".")  # A sentence's full stop is no part of it.
            if rule.confirms(secret):
                yield _Found(start, start + len(secret), rule.kind)


def _masked(text: str, start: int, end: int, found: Sequence[_Found]) -> str:
    parts = []
    for each in found:
        parts += [text[start : each.start], f"[masked:{each.kind}]"]
        start = each.end
    return "".join([*parts, text[start:end]])
