"""What the resolvers of one request share."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar, cast

import strawberry
from strawberry.dataloader import DataLoader
from strawberry.fastapi import BaseContext

from crewmind.auth.caller import Caller
from crewmind.core import limits
from crewmind.core.errors import LimitExceeded
from crewmind.core.services import Services

Value = TypeVar("Value")
Record = TypeVar("Record")

QUERIES_AT_ONCE = 8
"""So that one request neither takes every connection nor reads much past its budget before that is noticed."""


@dataclass
class Budget:
    """List sizes are not known until they are read, so what a request may return is counted as it goes.

    graphql/metering.py charges for every field. A resolver adds only the objects that it has read.
    """

    objects: int = 0
    fields: int = 0
    characters: int = 0
    overrun: LimitExceeded | None = None
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(QUERIES_AT_ONCE), compare=False)

    def spend(self, objects: int = 0, fields: int = 0, characters: int = 0) -> None:
        self.objects += objects
        self.fields += fields
        self.characters += characters
        if self.objects > limits.RESULT_OBJECTS:
            self._refuse(limits.RESULT_OBJECTS, "objects")
        if self.fields > limits.RESULT_FIELDS:
            self._refuse(limits.RESULT_FIELDS, "fields")
        if self.characters > limits.RESULT_CHARACTERS:
            self._refuse(limits.RESULT_CHARACTERS, "characters")

    def _refuse(self, limit: int, what: str) -> None:
        self.overrun = LimitExceeded(f"The result would pass the limit of {limit:,} {what}. Ask for less.", limit=limit)
        raise self.overrun


@dataclass
class View:
    """The graph as one caller sees it. Every object carries the view that found it, for the fields below it."""

    services: Services
    caller: Caller
    budget: Budget = field(default_factory=Budget)
    _loaders: dict[object, DataLoader[str, Any]] = field(default_factory=dict)

    def narrowed(self, caller: Caller) -> "View":
        return self if caller is self.caller else View(self.services, caller, self.budget)

    async def load(
        self, fetch: Callable[..., Awaitable[Mapping[str, Value]]], id: str | None, *arguments: object
    ) -> Value | None:
        """Ids that are asked for together share one call of `fetch(caller, ids, *arguments)`.

        Nothing is cached, since one request can change what it has already read.
        """

        async def in_order(ids: Sequence[str]) -> list[Value | None]:
            found = await fetch(self.caller, list(set(ids)), *arguments)
            return [found.get(id) for id in ids]

        if not id:
            return None
        if (key := (fetch, arguments)) not in self._loaders:
            self._loaders[key] = DataLoader(in_order, cache=False)
        return cast("Value | None", await self._loaders[key].load(id))


@dataclass
class Shown(Generic[Record]):
    """An object of the schema that shows a record. Its `stored` fields are read from that when they are asked for."""

    view: strawberry.Private[View]
    record: strawberry.Private[Record]

    @classmethod
    def all_of(cls, view: View, records: Iterable[Record]) -> list[Self]:
        return [cls(view, each) for each in records]


@dataclass
class Counted(Shown[Record]):
    """One that is charged to the request's budget."""

    def __post_init__(self) -> None:
        self.view.budget.spend(1)


class Context(BaseContext):
    view: View
    is_socket = False
    operation = "invalid"
    """The schema's name for the first field asked for. Never a name that the caller chose."""
    done: tuple[str, ...] = ()
    """The mutations that have been carried out, by their names in the answer."""
