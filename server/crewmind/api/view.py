"""What the resolvers of one request share."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TypeVar

import strawberry
from strawberry.dataloader import DataLoader
from strawberry.fastapi import BaseContext

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import sessions_by_id
from crewmind.core import Core
from crewmind.crews.agents import Crews
from crewmind.crews.spaces import Spaces
from crewmind.kit import limits
from crewmind.kit.errors import LimitExceeded
from crewmind.memories.reading import MemoryReader
from crewmind.sessions.service import Sessions
from crewmind_graph.agents import Agent
from crewmind_graph.memories import Memory
from crewmind_graph.sessions import Session
from crewmind_graph.spaces import Space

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

    core: Core
    caller: Caller
    budget: Budget = field(default_factory=Budget)
    _related: dict[str, DataLoader[str, list[Memory] | None]] = field(default_factory=dict)

    def narrowed(self, caller: Caller) -> "View":
        return self if caller is self.caller else View(self.core, caller, self.budget)

    @cached_property
    def agents(self) -> DataLoader[str, Agent | None]:
        return _loader(partial(self.core.services[Crews].members_by_id, self.caller))

    @cached_property
    def spaces(self) -> DataLoader[str, Space | None]:
        return _loader(partial(self.core.services[Spaces].spaces_by_id, self.caller))

    @cached_property
    def memories(self) -> DataLoader[str, Memory | None]:
        return _loader(partial(self.core.services[MemoryReader].by_ids, self.caller))

    @cached_property
    def sessions(self) -> DataLoader[str, Session | None]:
        return _loader(partial(sessions_by_id, self.core.database, self.caller))

    @cached_property
    def summaries(self) -> DataLoader[str, Memory | None]:
        return _loader(partial(self.core.services[Sessions].summaries_of, self.caller))

    @cached_property
    def entities(self) -> DataLoader[str, list[str] | None]:
        return _loader(partial(self.core.services[MemoryReader].entity_names))

    async def related(self, id: str, pattern: str) -> list[Memory]:
        if pattern not in self._related:
            self._related[pattern] = _loader(
                partial(self.core.services[MemoryReader].related, self.caller, pattern=pattern)
            )
        return await self._related[pattern].load(id) or []


def _loader(load: Callable[[Sequence[str]], Awaitable[Mapping[str, Value]]]) -> DataLoader[str, Value | None]:
    """Batches without caching: one request can change what it has already read."""

    async def in_order(ids: list[str]) -> list[Value | None]:
        found = await load(list(set(ids)))
        return [found.get(id) for id in ids]

    return DataLoader(in_order, cache=False)


class Context(BaseContext):
    view: View
    is_socket = False
    operation = "invalid"
    """The schema's name for the first field asked for. Never a name that the caller chose."""

    @property
    def core(self) -> Core:
        return self.view.core

    @property
    def caller(self) -> Caller:
        return self.view.caller


Info = strawberry.Info[Context, None]
