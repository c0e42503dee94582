"""An item's value as a memory's text, and back again once that text has been revised outside the store."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def as_lines(value: Mapping[str, Any]) -> list[str]:
    """Plain lines embed better than JSON, and are what other agents read when they recall the item."""
    return [
        f"{name}: {each if isinstance(each, str) else json.dumps(each, ensure_ascii=False, default=repr)}"
        for name, each in value.items()
    ]


def digest(text: str) -> str:
    return hashlib.sha256(text.strip().encode(errors="replace")).hexdigest()[:32]


def current_value(stored: Mapping[str, Any], text: str) -> dict[str, Any]:
    """A revision or a correction changes a memory's text, and inherits the metadata that holds the old value."""
    value: dict[str, Any] = stored["value"]
    # Forgetting a fact takes it out of both, and leaves the digest behind.
    agrees = digest(text) in map(digest, ["\n".join(as_lines(value)), *as_lines(value), *map(str, value.values())])
    if agrees or stored.get("digest") in (None, digest(text)):
        return value
    for name, old in value.items():
        if isinstance(old, str) and stored["digest"] in (digest(old), digest(f"{name}: {old}")):
            return value | {name: text.removeprefix(f"{name}: ")}
    return {"content": text}
