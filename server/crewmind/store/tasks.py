"""Carries out a task in steps, between which other writes have their turn.

A task first marks all that it covers, which is cheap and is what readers go by. Its mutation answers once that is done.
It then changes the search indexes and records the events, a step at a time.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar
from weakref import WeakValueDictionary

from crewmind.core.chores import Chore, Worker
from crewmind.core.services import service
from crewmind.store.writer import Commit, Writer
from crewmind_graph import tasks
from crewmind_graph.database import Database
from crewmind_graph.tasks import MARK_STEP, Task, TaskKind

Item = TypeVar("Item")

FINISHED_AT_ONCE = 5_000
"""A mutation finishes a task of up to this many memories before it answers. A worker finishes a larger one."""


async def add_task(commit: Commit, kind: TaskKind, id: str, actor: str | None, plan: str = "", **fields: Any) -> Task:
    """It has yet to mark what it covers, and takes the place of any other task with its id."""
    task = Task(id=id, crew=commit.crew, kind=kind, actor=actor, created_at=commit.now, **{"marked": False} | fields)
    await tasks.add(commit.tx, task, plan)
    return task


async def in_steps(
    writer: Writer, crew: str, items: Collection[Item], work: Callable[[Commit, list[Item]], Awaitable[object]]
) -> None:
    """As many of the items as one commit can mark, in a commit of their own."""
    remaining = list(items)
    while remaining:
        await writer.maintain(crew, lambda commit: work(commit, remaining[:MARK_STEP]), alone=True)
        del remaining[:MARK_STEP]


@service
class TaskWorker(Worker):
    kind: ClassVar[TaskKind]
    database: Database
    writer: Writer

    async def mark(self, task: Task) -> Collection[str]:
        """Returns the memories that it covers. It must be safe to repeat."""
        return ()

    async def step(self, commit: Commit, task: Task) -> int:
        """Returns how many memories it has dealt with, and 0 once none is left."""
        return 0

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        return [Chore(tasks.waiting(self.kind), self._advance, batch=5)]

    @cached_property
    def _marking(self) -> WeakValueDictionary[str, asyncio.Lock]:
        return WeakValueDictionary()

    def marking(self, id: str) -> asyncio.Lock:
        """Held by whoever is marking for the task in this process, so that the work is not done twice."""
        return self._marking.setdefault(id, asyncio.Lock())

    async def note_marked(self, task: Task, total: int) -> None:
        await self.writer.maintain(
            task.crew, lambda commit: tasks.update(commit.tx, task, marked=True, total=total, plan=None)
        )

    async def ensure_marked(self, id: str) -> None:
        async with self.marking(id):
            if (task := await tasks.find(self.database, id)) and task.kind is self.kind and not task.marked:
                await self.note_marked(task, len(await self.mark(task)))

    async def finish(self, id: str) -> None:
        await self.ensure_marked(id)
        await self.finish_if_small(id)

    async def finish_if_small(self, id: str) -> None:
        task = await tasks.find(self.database, id)
        while task and task.total <= FINISHED_AT_ONCE and await self._advance([task]):
            pass

    async def in_mark_steps(
        self, task: Task, ids: Collection[str], work: Callable[[Commit, list[str]], Awaitable[object]]
    ) -> None:
        async def one_step(commit: Commit, some: list[str]) -> None:
            if await self._current(commit, task):
                await work(commit, some)

        await in_steps(self.writer, task.crew, ids, one_step)

    async def _advance(self, batch: Sequence[Task]) -> int:
        done = 0
        for task in batch:
            await self.ensure_marked(task.id)
            done += await self.writer.maintain(task.crew, partial(self._one_step, task), alone=True)
        return done

    async def _one_step(self, task: Task, commit: Commit) -> int:
        if (current := await self._current(commit, task)) is None:
            return 0
        commit.tick()
        if done := await self.step(commit, current):
            await tasks.update(commit.tx, task, done=current.done + done)
        else:
            await tasks.remove(commit.tx, task.id)
        return done

    async def _current(self, commit: Commit, task: Task) -> Task | None:
        """None if another process has finished it, or another kind of task has taken its place."""
        current = await tasks.find(commit.tx, task.id)
        return current if current and current.kind is self.kind else None
