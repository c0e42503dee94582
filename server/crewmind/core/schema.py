"""Short ways to describe the schema, and to turn its arguments into plain data."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Generic, TypeVar, cast

import strawberry
from strawberry.annotation import StrawberryAnnotation
from strawberry.types import get_object_definition
from strawberry.types.field import StrawberryField

from crewmind.core.paging import Page

Node = TypeVar("Node")
Resolver = TypeVar("Resolver", bound=Callable[..., object])


def doc(description: str) -> Any:
    return strawberry.field(description=description)


def stored(description: str) -> Any:
    """A field that shows the attribute of the same name of its object's `record`."""
    return strawberry.field(description=description, default=strawberry.UNSET)


def read_field(owner: Any, name: str) -> Any:
    """The schema's resolver for fields that have none. A record has "" where GraphQL has null."""
    if (value := getattr(owner, name)) is not strawberry.UNSET:
        return value
    value = getattr(owner.record, name)
    return None if value == "" else value


class _Resolved(StrawberryField):
    """A resolver that takes only its object is called directly: with no `Info`, arguments or chain of extensions."""

    @cached_property
    def _direct(self) -> Callable[[object], object] | None:
        function: Any = self.base_resolver and self.base_resolver.wrapped_func
        return function if list(inspect.signature(function).parameters) in (["self"], ["root"]) else None

    @property
    def is_basic_field(self) -> bool:
        return self._direct is not None

    def get_result(self, source: Any, info: strawberry.Info | None, args: list[Any], kwargs: Any) -> Any:
        return self._direct(source) if self._direct else super().get_result(source, info, args, kwargs)


def resolves(description: str, graphql_type: type | None = None) -> Callable[[Resolver], Resolver]:
    field = _Resolved(description=description, type_annotation=StrawberryAnnotation.from_annotation(graphql_type))
    return cast("Callable[[Resolver], Resolver]", field)


def extends(owner: type, description: str) -> Callable[[Callable[..., object]], None]:
    """GraphQL's `extend type`: a feature adds a field to another's type, which then need not import it."""

    def add(resolver: Callable[..., object]) -> None:
        field = _Resolved(description=description)(resolver)
        field.origin = owner
        get_object_definition(owner, strict=True).fields.append(field)

    return add


def optional(description: str) -> Any:
    """An input field that may be left out. Null means the same."""
    return strawberry.field(description=description, default=strawberry.UNSET)


def arg(description: str) -> Any:
    return strawberry.argument(description=description)


def given(**arguments: object) -> dict[str, Any]:
    """The arguments that have a value, with input objects as dictionaries."""
    present = {name: value for name, value in arguments.items() if value is not None and value is not strawberry.UNSET}
    return {name: plain(value) for name, value in present.items()}


def plain(value: object) -> Any:
    if isinstance(value, list) and value and is_dataclass(value[0]):
        return [plain(item) for item in value]
    return given(**vars(value)) if is_dataclass(value) else value


First = Annotated[int, arg("How many to return.")]
After = Annotated[str | None, arg("The `endCursor` of the page before.")]
AgentName = Annotated[str, arg("The agent's name.")]
SpaceName = Annotated[str, arg('"private", "shared" or the name of a team space.')]
MemoryId = Annotated[strawberry.ID, arg("The memory's id.")]
MemoryIds = Annotated[list[strawberry.ID], arg("The memories' ids.")]
SessionId = Annotated[strawberry.ID, arg("The session's id.")]
ForSubject = Annotated[str | None, arg("Read that subject's memories and those with none, on every hop.")]
ChangedAt = Annotated[
    datetime | None,
    arg("When the new text came to hold. Now by default, but a turn, episode or percept keeps its time."),
]
DryRun = Annotated[bool, arg("Report what would happen, and change nothing.")]
IdempotencyKey = Annotated[
    str | None, arg("A repeat with the same key and input returns the first result; other input is CONFLICT.")
]


@strawberry.type(description="Where a page ends.")
class PageInfo:
    has_next_page: bool = doc("Whether more follow.")
    end_cursor: str | None = doc("Pass it as `after` for the next page.")

    @classmethod
    def of(cls, page: Page[Any]) -> "PageInfo":
        return cls(has_next_page=page.has_next, end_cursor=page.end_cursor)


@strawberry.type(description="One page of a list.")
class Connection(Generic[Node]):
    nodes: list[Node] = doc("The items on this page.")
    page_info: PageInfo = doc("Where this page ends.")


def connection(page: Page[Any], nodes: list[Node]) -> Connection[Node]:
    return Connection(nodes=nodes, page_info=PageInfo.of(page))
