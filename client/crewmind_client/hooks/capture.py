"""What people have said is not to be kept: a span, a session, or all that is said in a repository."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from crewmind_client.hooks.files import digest, keep, state_folder
from crewmind_client.hooks.repository import git

VARIABLE, SETTING = "CREWMIND_CAPTURE", "crewmind.capture"
_ON = ("", "on", "true", "yes", "1")
"""Any other value is off, so that a slip of the pen keeps nothing."""
_TAG = re.compile(r"<(/?)private\s*>", re.IGNORECASE)


def public(text: str) -> str:
    """A span that is never closed lasts to the end, and spans may nest."""
    pieces, depth, start = [], 0, 0
    for tag in _TAG.finditer(text):
        if not tag[1]:
            pieces += [] if depth else [text[start : tag.start()]]
            depth += 1
        elif depth:
            depth, start = depth - 1, tag.end()
    return "".join(pieces if depth else [*pieces, text[start:]])


def turned_off(folder: Path) -> str | None:
    """By what, for a session that runs there now."""
    if os.environ.get(VARIABLE, "").strip().lower() not in _ON:
        return f"the variable {VARIABLE}"
    return f"git's setting {SETTING}" if is_off_in(folder) else None


def is_off_in(folder: Path) -> bool:
    return git(folder, "config", SETTING).strip().lower() not in _ON


def mark_off(session: str, origins: Iterable[str] = ()) -> None:
    """For good, since its transcript outlasts the variable. A fork's copies of its prompts are known by `origins`."""
    keep(_mark(session), sorted({*_origins(_mark(session)), *filter(None, origins)}))


def is_marked_off(session: str) -> bool:
    return _mark(session).exists()


def origins_marked_off() -> set[str]:
    return {origin for mark in (state_folder() / "off").glob("*.json") for origin in _origins(mark)}


def _mark(session: str) -> Path:
    return state_folder() / "off" / f"{digest(session)}.json"


def _origins(mark: Path) -> list[str]:
    return list(json.loads(mark.read_bytes())) if mark.exists() else []
