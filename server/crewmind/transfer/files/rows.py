"""What every reader makes of a file."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter
from pydantic.alias_generators import to_camel

from crewmind.core import limits
from crewmind.core.errors import InvalidInput, located
from crewmind.core.inputs import Instant, Name, checked, parsed
from crewmind.memories.inputs import MemoryInput
from crewmind.transfer.files.source import Source
from crewmind.transfer.files.times import read_time
from crewmind_graph.speakers import role_of

_SESSION = Name | None
_INSTANT = TypeAdapter[datetime](Instant)


@dataclass(frozen=True)
class Row:
    place: str
    """Where it is in the file, for messages."""
    memory: dict[str, Any]
    """A `MemoryInput`, as GraphQL takes it."""
    session: str | None = None
    """The file's own id for its conversation."""
    origin: str | None = None
    """The format's own id for it, where an export can hold it twice."""
    inferred: dict[str, Any] = field(default_factory=dict)
    """More of the memory's fields, for where it has none. They do not identify it."""
    pieces: list[dict[str, Any]] = field(default_factory=list)
    """For a turn of a coding agent's session: the fields of each memory that a hook makes of it."""
    host: str = ""
    hook_places: range = range(0)
    """Which of its session's turns the host's hooks may have counted it as."""

    @property
    def is_hosted(self) -> bool:
        return bool(self.pieces)

    @property
    def said(self) -> dict[str, Any]:
        """What identifies it: the memory, with its time in UTC."""
        if not (time := self.memory.get("occurredAt")):
            return self.memory
        return self.memory | {"occurredAt": _INSTANT.dump_python(_INSTANT.validate_python(time), mode="json")}


def row(place: str, session: str | None = None, origin: str | None = None, **fields: object) -> Row:
    """Checked as the server will check it, so that a bad row is found before anything is stored."""
    given = {name: value for name, value in fields.items() if value not in (None, "", [], {}) or name == "content"}
    with located(place):
        memory = parsed(MemoryInput, given).model_dump(mode="json", exclude_unset=True)
        checked(_SESSION, session, "session")
    return Row(place, {to_camel(name): value for name, value in memory.items()}, session, origin)


def turn(source: Source, place: str, session: str | None, text: str, time: object, **fields: Any) -> Iterator[Row]:
    """A turn of a product's export, if it can be stored. Nobody edits those, so one odd turn does not stop the rest."""
    content = text.replace("\0", "").strip()
    if len(content) > limits.CONTENT_CHARACTERS:
        source.leave_out(f"turns of over {limits.CONTENT_CHARACTERS:,} characters")
    elif content:
        yield row(place, session, content=content, occurred_at=time_at(source, place, time), **fields)


def with_role(said: Row, given: object) -> Row:
    """A speaker's name may imply no role, or another."""
    role = role_of(None, given) if isinstance(given, str) else None
    return (
        replace(said, inferred=said.inferred | {"role": role})
        if role and role != role_of(None, said.memory.get("speaker"))
        else said
    )


def time_at(source: Source, place: str, value: object) -> datetime | None:
    try:
        return read_time(value, source.shared.day_first)
    except ValueError as error:
        raise InvalidInput(f"{place}: {error}.") from error


def name_of(value: Any) -> Any:
    """An id may be written as a number, or with a stray space."""
    return str(value).strip() if isinstance(value, int | str) else value
