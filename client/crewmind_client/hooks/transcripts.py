"""What the readers of hosts' transcripts share, and which of the things that they read are kept."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from crewmind_client.hooks.capture import public
from crewmind_client.hooks.parts import ADDED, MISSHAPEN, NOT_CAPTURED, PRIVATE, SPOKEN, kind_of

Role = Literal["USER", "ASSISTANT", "TOOL"]
Records = Callable[[], Iterable[tuple[str, dict[str, Any]]]]
"""Gives a transcript's records from the start, each with its place."""
LeaveOut = Callable[[str], None]

TAIL_BYTES = 4 * 2**20


class Said(NamedTuple):
    role: Role
    text: str
    """Empty for a prompt that the host wrote, and for a tool's call."""
    files: tuple[str, ...] = ()
    """Those that it changed."""
    place: str = ""
    session: str = ""
    time: str = ""
    origin: str = ""
    """The same in each copy of it, where a host makes copies."""
    folder: str = ""
    remote: str = ""


def why_unanswered(prompt: str, before: str, has_begun: bool) -> str:
    """Why the replies to a prompt are left out, if they are. `before` is the same for the prompt before it."""
    if not prompt:  # The host's own goes on with what the user began.
        return before if has_begun else before or ADDED
    return PRIVATE if public(prompt) != prompt else ""


def kept(
    read: Iterable[Said], leave_out: LeaveOut, is_off: Callable[[Said], bool], unanswered: str = ""
) -> Iterator[Said]:
    """Without what is private or was not to be captured. A turn's last message names all the files that it changed."""
    last, files, has_begun = None, dict[str, None](), False
    for said in read:
        if said.role == "USER":
            yield from [last._replace(files=tuple(files))] if last else ()
            last, files, unanswered = None, {}, why_unanswered(said.text, unanswered, has_begun)
            has_begun = has_begun or bool(said.text)
        files.update(dict.fromkeys(said.files))
        if not said.text:
            continue
        if is_off(said):
            unanswered = NOT_CAPTURED
            leave_out(unanswered)
        elif said.role == "USER":
            yield said
        elif unanswered:
            leave_out(unanswered)
        else:
            yield from [last] if last else ()
            last = said._replace(files=())
    yield from [last._replace(files=tuple(files))] if last else ()


def tail(transcript: Path | None) -> tuple[Records, bool]:
    """Its last records, and whether there are any before them."""
    records, start = [], 0
    if transcript and transcript.is_file():
        with transcript.open("rb") as file:
            start = file.seek(max(0, transcript.stat().st_size - TAIL_BYTES))
            for line in file:
                with suppress(ValueError):  # The first line may be cut, and the last half written.
                    records.append(json.loads(line))
    return lambda: (("", each) for each in records if isinstance(each, dict)), start > 0


def text_at(record: object, *keys: str) -> str:
    """A field within fields. Empty if it is missing, or is neither a text nor a number."""
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return str(record) if record and isinstance(record, str | int | float) else ""


def keyword(record: object, key: str) -> str:
    return text_at(record, key).strip().lower()


def texts(content: object, leave_out: LeaveOut) -> list[str]:
    """The parts of a message that were said. The others are counted as left out."""
    said = []
    for part in content if isinstance(content, list) else [content or ""]:
        if isinstance(part, str):
            said.append(part)
        elif (kind := keyword(part, "type") or "text") not in SPOKEN:
            leave_out(kind_of(kind))
        elif text := text_at(part, "text"):
            said.append(text)
        elif not (isinstance(part, dict) and "text" in part):
            leave_out(MISSHAPEN)
    return said
