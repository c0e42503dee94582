"""The checks that callers' input passes, and the errors that name the field which failed one."""

import json
from collections.abc import Sized
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from typing import Annotated, Any, TypeVar, cast

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails, PydanticCustomError

from crewmind.core import limits
from crewmind.core.errors import CrewmindError, InvalidInput, Item, LimitExceeded

Value = TypeVar("Value")


class Input(BaseModel):
    """Its fields and their descriptions are also the schema's, as a resolver's arguments or as an input object.

    An input object is described by its docstring, and named by its title if it has one.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def over_limit(problem: str, limit: int) -> PydanticCustomError:
    return PydanticCustomError("limit", "{problem}", {"problem": problem, "limit": limit})


def at_most(limit: int, unit: str) -> BeforeValidator:
    def check(value: object) -> object:
        if isinstance(value, Sized) and len(value) > limit:
            raise over_limit(f"has {len(value):,} {unit}, and the limit is {limit:,}", limit)
        return value

    return BeforeValidator(check)


def up_to(limit: int) -> AfterValidator:
    def check(value: int) -> int:
        if value > limit:
            raise over_limit(f"is {value:,}, and the limit is {limit:,}", limit)
        return value

    return AfterValidator(check)


def _text(value: str) -> str:
    if not value or value.isspace():
        raise ValueError("must not be empty")
    if "\0" in value:
        raise ValueError("must not contain a NUL character")
    return value


def _instant(value: datetime) -> datetime:
    try:
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError("is outside the years 1 to 9999") from error


def _local_time(value: datetime) -> datetime:
    instant, offset = _instant(value), value.utcoffset()
    # RFC 3339 cannot write an offset that has seconds.
    return instant.astimezone(timezone(offset)) if offset and not offset % timedelta(minutes=1) else instant


def depth_exceeds(value: object, limit: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return limit == 0 or any(depth_exceeds(item, limit - 1) for item in items)


def _metadata(value: object) -> object:
    if depth_exceeds(value, limits.METADATA_DEPTH):
        raise over_limit(f"is nested more than {limits.METADATA_DEPTH} deep", limits.METADATA_DEPTH)
    size = len(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
    if size > limits.METADATA_BYTES:
        raise over_limit(
            f"has {size:,} bytes of JSON, and the limit is {limits.METADATA_BYTES:,}", limits.METADATA_BYTES
        )
    return value


Text = Annotated[str, AfterValidator(_text)]
Content = Annotated[Text, at_most(limits.CONTENT_CHARACTERS, "characters")]
Name = Annotated[Text, at_most(limits.NAME_CHARACTERS, "characters")]
NewName = Annotated[Name, AfterValidator(str.strip)]
"""Of a crew, agent or space. With spaces around it, it would pass for another on every screen."""
Source = Annotated[Text, at_most(limits.SOURCE_CHARACTERS, "characters")]
Reason = Annotated[Text, at_most(limits.REASON_CHARACTERS, "characters")]
SearchText = Annotated[Text, at_most(limits.SEARCH_CHARACTERS, "characters")]
Names = Annotated[list[Name], at_most(limits.LIST_ITEMS, "items")]
Sources = Annotated[list[Source], at_most(limits.LIST_ITEMS, "items")]
IS_ID = "ID"
Id = Annotated[str, IS_ID]
Ids = Annotated[list[Id], Field(min_length=1), at_most(limits.IDS, "items")]
Share = Annotated[float, Field(ge=0, le=1)]
Instant = Annotated[datetime, AfterValidator(_instant)]
LocalTime = Annotated[datetime, AfterValidator(_local_time)]
"""It keeps its writer's offset, which says what day it was."""
Metadata = Annotated[Any, AfterValidator(_metadata)]
PageSize = Annotated[int, Field(ge=0), up_to(limits.PAGE)]
HitCount = Annotated[int, Field(ge=1), up_to(limits.HITS)]


def checked(kind: object, value: Value, field: str) -> Value:
    """One argument, validated and normalised."""
    return cast("Value", _validated(kind, value, field))


def parsed(kind: type[Value], value: object, field: str = "") -> Value:
    """Plain data as an input model."""
    return cast("Value", _validated(kind, value, field))


def _validated(kind: object, value: object, field: str) -> object:
    try:
        return _adapter(kind).validate_python(value)
    except ValidationError as error:
        raise _explained(error.errors(include_input=False)[0], field) from error


def _explained(failure: ErrorDetails, argument: str) -> CrewmindError:
    path = [to_camel(part) if isinstance(part, str) else part for part in failure["loc"]]
    if argument:
        path.insert(0, argument)
    item = None
    if len(path) > 1 and isinstance(path[1], int):
        item, path = Item(str(path[0]), path[1]), path[2:]
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    message = failure["msg"].removeprefix("Value error, ").removeprefix("Input ")
    problem = f"{message[0].lower()}{message[1:]}."
    if failure["type"] == "limit":
        return LimitExceeded(problem, field=field, item=item, limit=failure["ctx"]["limit"])
    return InvalidInput(problem, field=field, item=item)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
