"""Which run a call belongs to. A run is what one prompt can remember: a task, a thread or a conversation."""

import threading
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar, Token
from dataclasses import dataclass, field
from functools import lru_cache
from types import MappingProxyType
from typing import Generic, TypeVar

from crewmind_client.errors import InvalidInput
from crewmind_client.run_header import HEADER as HEADER

Bound = TypeVar("Bound")

HOUSEKEEPING = "crewmind:housekeeping"
"""For reads that no model is shown. Nothing is written in it."""
REMEMBERED_TRAILS = 1000

_blocks = ContextVar[Mapping[str, str]]("crewmind_runs", default=MappingProxyType({}))
"""The run of the innermost `with client.run()`, for each agent's key."""


def checked(name: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InvalidInput("A run's name must be a text, and not empty.")
    return name


def current(key: str) -> str | None:
    if name := _blocks.get().get(key):
        return name
    return trail.name if (trail := current_trail()) else None


class Block(Generic[Bound]):
    """Puts one agent's calls in a run, in this thread or task. It gives a client that stays in the run anywhere."""

    def __init__(self, key: str, name: str, client: Bound) -> None:
        self._key, self._name, self._client = key, name, client
        self._entered: list[Token[Mapping[str, str]]] = []

    def __enter__(self) -> Bound:
        self._entered.append(_blocks.set({**_blocks.get(), self._key: self._name}))
        return self._client

    def __exit__(self, *error: object) -> None:
        _blocks.reset(self._entered.pop())

    async def __aenter__(self) -> Bound:
        return self.__enter__()

    async def __aexit__(self, *error: object) -> None:
        self.__exit__()


@dataclass(eq=False)
class Trail:
    """The memories that have passed through a framework's task or thread.

    The framework hands one agent's words to the next, which the server cannot see. So before an agent writes, it
    fetches what the others had in view, and that leaves a receipt in its own run.
    """

    name: str | None
    earlier: list["Trail"] = field(default_factory=list)
    """The tasks whose results this one was handed."""
    results: list[str] = field(default_factory=list)
    """The memories that hold its own result. They stand for all that it was given."""
    _seen: dict[str, dict[str, bool]] = field(default_factory=dict, repr=False)

    def seen_by(self, key: str) -> dict[str, bool]:
        """The ids that an agent has been given or has asked for here, and whether it could read each."""
        return self._seen.setdefault(key, {})

    def note(self, key: str, ids: Iterable[str]) -> None:
        if given := dict.fromkeys(ids, True):
            self.seen_by(key).update(given)
            self.results = []

    def seen_by_any(self) -> list[str]:
        return [id for seen in list(self._seen.values()) for id in list(seen)]  # Other threads add to both.


FRAMEWORKS: list[Callable[[], Trail | None]] = []
"""Each adapter adds the way to find its framework's current task or thread. The first that has one counts."""

_trails, _trails_lock = lru_cache(REMEMBERED_TRAILS)(Trail), threading.Lock()


def trail_named(name: str) -> Trail:
    with _trails_lock:
        return _trails(name)


def current_trail() -> Trail | None:
    return next(filter(None, (find() for find in FRAMEWORKS)), None)
