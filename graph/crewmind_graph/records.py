"""How a node becomes a typed record, and back."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from functools import cache
from hashlib import blake2b
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic.alias_generators import to_camel

NEVER = datetime(9999, 12, 31, tzinfo=UTC)
"""Stands for "no such time" where an index must compare it."""


# For properties that nodes of an earlier format lack.
LaterFlag = Annotated[bool, BeforeValidator(bool)]
LaterText = Annotated[str, BeforeValidator(lambda value: value or "")]


class Record(BaseModel):
    """A field is the node's property of the same name, in camel case."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel, validate_by_name=True)

    @classmethod
    def is_present(cls, row: Mapping[str, Any]) -> bool:
        """A read takes no lock, so it may get a node that is being deleted, with its properties already gone."""
        return any(value is not None for value in row.values())

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        return cls.model_validate(row)

    def properties(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_none=True)


@cache
def project(record: type[Record], node: str, **computed: str) -> str:
    """A Cypher map of the record's fields. A whole node would carry its vector.

    Plain properties are read in one pass over the node. Times travel as text, which parses many times faster than
    the driver builds its own type.
    """
    plain, entries = [], [".*"]
    for name, field in record.model_fields.items():
        value = computed.get(name, f"read.{field.alias}")
        if name not in computed:
            plain.append(f".{field.alias}")
        if field.annotation in (datetime, datetime | None):
            entries.append(f"{field.alias}: toStringOrNull({value})")
        elif name in computed:
            entries.append(f"{field.alias}: {value}")
    own = f"{node} {{{', '.join(plain)}}}"
    return own if len(entries) == 1 else f"[read IN [{own}] | read {{{', '.join(entries)}}}][0]"


def with_times(map: str, names: Iterable[str]) -> str:
    """A Cypher map whose named entries came as text. The driver takes a tenth of a millisecond to pack a time."""
    return f"[own IN [{map}] | own {{.*, {', '.join(f'{name}: datetime(own.{name})' for name in names)}}}][0]"


def times_as_text(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in properties.items()}


def token(*parts: str) -> str:
    """A short opaque key for any text: safe in a Lucene query and under a constraint's size limit."""
    return blake2b("\0".join(parts).encode(), digest_size=12).hexdigest()
