"""Keeps memories' status and marks in step with their edges."""

from collections.abc import Collection, Sequence

from crewmind.core.services import service
from crewmind.store.actions import Action
from crewmind.store.tasks import TaskWorker, add_task
from crewmind.store.writer import Commit
from crewmind_graph import lineage, memories, retractions, sessions, tasks
from crewmind_graph.memories import Memory, Status
from crewmind_graph.tasks import MARK_STEP, Task, TaskKind

_ACTIONS = {
    Status.ACTIVE: Action.MEMORY_RELEASED,
    Status.SUPERSEDED: Action.MEMORY_SUPERSEDED,
    Status.RETRACTED: Action.MEMORY_RETRACTED,
    Status.QUARANTINED: Action.MEMORY_QUARANTINED,
}


async def sync_status(
    commit: Commit, actor: str | None, ids: Sequence[str], retraction: str | None = None
) -> list[str]:
    """Call after changing the memories' taint or successors. Returns the sessions that need a new summary."""
    changes = await retractions.sync_status(commit.tx, ids, commit.now)
    for change in changes:
        action = _ACTIONS[Status(change.status)]
        commit.record(action, actor, memory=change.id, space=change.space, status=change.status, target=retraction)
    return await sessions.mark_changed(commit.tx, [change.id for change in changes])


async def mark_descendants_stale(commit: Commit, old: Memory, new: Memory) -> None:
    family = await lineage.descendant_ids(commit.tx, [old.id], enough=MARK_STEP)
    await lineage.flag(commit.tx, list(family - {old.id, new.id}), commit.within, stale=True)
    if len(family) > MARK_STEP:
        await add_task(commit, TaskKind.REVISION, old.id, new.author, plan=new.id, within=commit.within)


@service
class StaleMarker(TaskWorker):
    """Marks the rest, where a revised memory has more descendants than one commit takes."""

    kind = TaskKind.REVISION

    async def mark(self, task: Task) -> Collection[str]:
        new_version = await tasks.plan_of(self.database, task.id)
        stale = await lineage.descendant_ids(self.database, [task.id]) - {task.id, new_version}
        await self.in_mark_steps(task, stale, lambda commit, ids: lineage.flag(commit.tx, ids, task.within, stale=True))
        return stale


async def all_active(commit: Commit, sources: Sequence[Memory]) -> bool:
    found = await memories.fetch_unchecked(commit.tx, [source.id for source in sources])
    return sum(each.status is Status.ACTIVE and each.expires_at > commit.now for each in found.values()) == len(sources)
