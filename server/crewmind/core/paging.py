"""Pages, and the cursors that lead from one to the next."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Generic, TypeVar

from pydantic import Field, TypeAdapter
from pydantic_core import to_json

from crewmind.core.errors import InvalidInput
from crewmind.core.inputs import Instant
from crewmind_graph.records import NEVER

Item = TypeVar("Item")
Position = TypeVar("Position")

Ordinal = Annotated[int, Field(ge=0, lt=2**62)]

_INSTANT = TypeAdapter[datetime](Instant)


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: Sequence[Item]
    has_next: bool
    end_cursor: str | None


def cut(found: Sequence[Item], first: int, position: Callable[[Item], object]) -> Page[Item]:
    """A page from a query that asked for one item more than `first`."""
    items = found[:first]
    return Page(items, len(found) > first, write_cursor(position(items[-1])) if items else None)


def write_cursor(position: object) -> str:
    return urlsafe_b64encode(to_json(position)).decode()


def read_cursor(cursor: str, shape: TypeAdapter[Position]) -> Position:
    try:
        return shape.validate_json(urlsafe_b64decode(cursor))
    except ValueError as error:
        raise InvalidInput("after is not a cursor that this list gave out.") from error


def time_cursor(cursor: str | None) -> datetime:
    """Where a list that runs from the latest backwards goes on."""
    return NEVER if cursor is None else read_cursor(cursor, _INSTANT)
