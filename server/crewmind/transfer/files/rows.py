"""What every reader makes of a file."""

import json
from dataclasses import dataclass
from typing import Any

from pydantic.alias_generators import to_camel

from crewmind.kit.errors import InvalidInput, located
from crewmind.kit.inputs import Name, checked, parsed
from crewmind.memories.inputs import MemoryInput


@dataclass(frozen=True)
class Row:
    place: str
    """Where it is in the file, for messages."""
    memory: dict[str, Any]
    """A `MemoryInput`, as GraphQL takes it."""
    session: str | None = None
    """The file's own id for its conversation."""


def row(place: str, session: str | None = None, **fields: object) -> Row:
    """Checked as the server will check it, so that a bad row is found before anything is stored."""
    given = {name: value for name, value in fields.items() if value not in (None, "", [], {}) or name == "content"}
    try:
        with located(place):
            memory = parsed(MemoryInput, given).model_dump(mode="json", exclude_unset=True)
            checked(Name | None, session, "session")
        json.dumps([given, session], ensure_ascii=False, default=str).encode()
    except UnicodeError:
        raise InvalidInput(f"{place}: it holds half of a character, as a text that was cut short does.") from None
    return Row(place, {to_camel(name): value for name, value in memory.items()}, session)
