"""What a feature tells the worker loop: which queues it serves, and what to do with their items."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from crewmind_graph.queues import Item, Queue


@dataclass(frozen=True)
class Chore(Generic[Item]):
    queue: Queue[Item]
    work: Callable[[Sequence[Item]], Awaitable[int]]
    """Takes items of one crew, and returns how many things it changed. It must be safe to repeat."""
    batch: int = 200
    gives_way: bool = False
    """It runs models, so requests come first."""


class Worker:
    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        """Those that concern the crew, or any crew."""
        raise NotImplementedError

    async def tidy_up(self) -> None:
        """Work that belongs to no crew. It follows each round of chores."""


class Team(Worker):
    """Several workers under one lease."""

    def __init__(self, *workers: Worker) -> None:
        self._workers = workers

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        return [chore for worker in self._workers for chore in await worker.chores(crew)]
