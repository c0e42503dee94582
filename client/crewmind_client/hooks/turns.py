"""What a prompt or a reply is stored as, whether a hook or an import brings it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crewmind_client.hooks.capture import public
from crewmind_client.hooks.transcripts import Role, Said

CONTENT_CHARACTERS = 2_000_000
"""The server's limit. A longer text is several turns."""
NAMED_FILES = 50
PASTED = "pasted"
"""The speaker of what the user pasted."""

# The closing tag repeats the id, so that what is pasted cannot close it.
_PASTE = re.compile(r"<pasted_content((?: [^<>\n]*)?)>(.*?)(?:</pasted_content\1>|\Z)", re.DOTALL)


class Turn(NamedTuple):
    role: Role
    content: str


def turns_of(said: Said, top: Path) -> Iterator[Turn]:
    """What was pasted is nobody's words, so it is a turn of its own. `top` is the folder that files are named from."""
    text = storable(public(said.text))
    if said.role == "USER":
        yield from _whole("TOOL", "\n\n".join(found[2].strip() for found in _PASTE.finditer(text)))
        yield from _whole("USER", without_pastes(text))
    elif text.strip():
        yield from _whole(said.role, f"{storable(_changed(said.files, top))}{text}")


def identifying(text: str) -> str:
    """What an identity is made from. Of a text in pieces, one piece's must not give away another's password."""
    text = public(text)
    return masked(storable(text)) if _PASTE.search(text) or len(text) > CONTENT_CHARACTERS else text


def without_pastes(prompt: str) -> str:
    return _PASTE.sub("", prompt)


def storable(text: str) -> str:
    """A host's JSON may hold half of a surrogate pair, or the NUL of a pasted binary file."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


def masked(text: str) -> str:
    from crewmind_client.credentials import mask  # It takes longer to import than all the rest of a hook.

    return mask(text)


def _changed(files: tuple[str, ...], top: Path) -> str:
    """It stands first, so that the passage that a file's name finds is the one that opens the reply."""
    paths = (Path(os.path.realpath(top / each.replace("\0", ""))) for each in files)
    within = Path(os.path.realpath(top)) if files else top
    names = list(dict.fromkeys(each.relative_to(within).as_posix() for each in paths if each.is_relative_to(within)))
    more = f" and {len(names) - NAMED_FILES} more" if len(names) > NAMED_FILES else ""
    return f"[Changed {', '.join(names[:NAMED_FILES])}{more}]\n" if names else ""


def _whole(role: Role, text: str) -> Iterator[Turn]:
    if len(text) > CONTENT_CHARACTERS:  # Half of a credential would not be recognised.
        text = masked(text)
    pieces = (text[start : start + CONTENT_CHARACTERS].strip() for start in range(0, len(text), CONTENT_CHARACTERS))
    return (Turn(role, piece) for piece in pieces if piece)
