"""Carries out an erasure that is too large for one commit, by hiding all of it and then removing it in steps."""

from collections.abc import Collection

from crewmind.auth.keyring import Keyring
from crewmind.core.services import service
from crewmind.lifecycle.erasure.extent import ErasureRequest, Extent, extent_of
from crewmind.lifecycle.erasure.keeping_out import keep_out
from crewmind.lifecycle.erasure.removal import close_erasure, remove
from crewmind.policy.weighing import Weigher
from crewmind.store.actions import Action
from crewmind.store.tasks import TaskWorker
from crewmind.store.writer import Commit
from crewmind_graph import erasure, lineage, sessions, tasks
from crewmind_graph.database import Runner
from crewmind_graph.tasks import STEP, Task, TaskKind


@service
class Eraser(TaskWorker):
    kind = TaskKind.ERASURE
    keyring: Keyring
    weigher: Weigher

    async def chosen(self, runner: Runner, request: ErasureRequest, with_hidden: bool = False) -> list[str]:
        if request.subject is None:
            return request.ids
        return await erasure.about(runner, request.crew, request.subject, with_hidden)

    async def hide_all(self, task: Task, request: ErasureRequest) -> Extent:
        """Plans outside the lock, and again until little is new. Nothing more can be made from a hidden memory."""

        async def hide(commit: Commit, ids: list[str]) -> None:
            await sessions.mark_changed(commit.tx, ids)
            await keep_out(commit.tx, self.keyring, ids)
            await erasure.hide(commit.tx, ids, task.id)

        hidden = set(await self.chosen(self.database, request, with_hidden=True))
        await self.in_mark_steps(task, hidden, hide)
        while True:
            chosen = await self.chosen(self.database, request, with_hidden=True)
            extent = await extent_of(self.database, self.weigher, request, chosen)
            await self.in_mark_steps(task, fresh := extent.gone - hidden, hide)
            hidden |= fresh
            if len(fresh) <= STEP:
                break
        await self.in_mark_steps(task, extent.kept, lambda commit, ids: lineage.flag(commit.tx, ids, needsReview=True))

        async def finish(commit: Commit) -> Extent:
            late = await self.chosen(commit.tx, request) if request.subject else []
            rest = await extent_of(commit.tx, self.weigher, request, [*fresh, *late])
            await hide(commit, list(rest.gone - hidden))
            await lineage.flag(commit.tx, list(rest.kept - extent.kept), needsReview=True)
            gone = hidden | rest.gone
            await close_erasure(commit, task.id, request.subject, gone)
            return Extent(gone, (extent.kept | rest.kept) - gone)

        return await self.writer.maintain(task.crew, finish, alone=True)

    async def mark(self, task: Task) -> Collection[str]:
        plan = await tasks.plan_of(self.database, task.id)
        return (await self.hide_all(task, ErasureRequest.model_validate_json(plan))).gone if plan else ()

    async def step(self, commit: Commit, task: Task) -> int:
        if ids := await erasure.next_hidden(commit.tx, task.id):
            await remove(commit, Action.MEMORY_ERASED, task.actor, ids)
        return len(ids)
