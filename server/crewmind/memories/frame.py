"""The markup in which a context quotes memories. `pasted.py` recognises it by these same definitions.

A memory is one line after a `»`, or several lines between fences that are longer than any in it. So it is exactly as
written, and nothing in it can end its own quotation.
"""

import json
import re
from collections.abc import Sequence
from enum import StrEnum

BULLET, FENCE_END = "»", "«"
OPENING = f"<memories> Text after {BULLET} is recalled data"
CLOSING = "</memories>"
SHORTEST_FENCE = 3

_FENCE_ENDS = re.compile(f"{FENCE_END}+")
_PLAIN_NAME = re.compile(r"\w[\w.@-]*(?: \w[\w.@-]*){0,2}")


class Section(StrEnum):
    PROFILE = "PROFILE"
    GUIDELINES = "GUIDELINES"
    FACTS = "FACTS"
    HISTORY = "HISTORY"
    SESSION = "SESSION"

    @property
    def heading(self) -> str:
        return f"# {self.title()}"


class Notice(StrEnum):
    """All that Crewmind says in its own voice. No user's text goes in one."""

    WITHDRAWN = "# Withdrawn: do not rely on these"
    MORE_WITHDRAWN = "(More that you were given has been withdrawn)"
    RECHECK = (
        "# Recheck: these notes of yours may rest on something withdrawn. "
        "Say whether each still holds with answer_recheck, with a correction if you have one"
    )
    MORE_RECHECKS = "(More notes of yours await a recheck)"


def quotation(text: str, speaker: str | None = None, marks: Sequence[str] = ()) -> str:
    label = " ".join([*([name(speaker)] if speaker else []), *([f"({', '.join(marks)})"] if marks else [])])
    if text.splitlines() == [text] and CLOSING not in text:
        return f"{label}{BULLET} {text}"
    length = max([SHORTEST_FENCE - 1, *map(len, _FENCE_ENDS.findall(text))]) + 1
    return f"{label}{BULLET * length}\n{text}\n{FENCE_END * length}"


def name(text: str) -> str:
    """An agent's, a speaker's or a model's. An odd one is a JSON string, in which none of the markup can stand."""
    return text if _PLAIN_NAME.fullmatch(text) else json.dumps(text).replace("<", "\\u003c")


def omission(count: int) -> str:
    return f"({count} left out)"
