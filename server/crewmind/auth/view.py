"""What the resolvers of one request share."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

import strawberry
from strawberry.dataloader import DataLoader
from strawberry.fastapi import BaseContext

from crewmind.auth.caller import Caller
from crewmind.kit import limits
from crewmind.kit.errors import LimitExceeded
from crewmind.kit.services import Services

Value = TypeVar("Value")

QUERY_COST = 20
"""What a field that needs a query of its own counts for, in objects."""


@dataclass
class Budget:
    """List sizes are not known until they are read, so what a request may return is counted as it goes."""

    left: int = limits.RESULT_OBJECTS

    def spend(self, objects: int = QUERY_COST) -> None:
        self.left -= objects
        if self.left < 0:
            raise LimitExceeded(
                f"The result would pass the limit of {limits.RESULT_OBJECTS:,} objects. Ask for less.",
                limit=limits.RESULT_OBJECTS,
            )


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


class Context(BaseContext):
    view: View
    is_socket = False
    operation = "invalid"
    """The schema's name for the first field asked for. Never a name that the caller chose."""


Info = strawberry.Info[Context, None]
