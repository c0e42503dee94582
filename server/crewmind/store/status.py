"""Keeps memories' status and marks in step with their edges."""

from collections.abc import Sequence

from crewmind.store.actions import Action
from crewmind.store.writer import Commit
from crewmind_graph import lineage, memories, retractions, sessions
from crewmind_graph.memories import Memory, Status

_ACTIONS = {
    Status.ACTIVE: Action.MEMORY_RELEASED,
    Status.SUPERSEDED: Action.MEMORY_SUPERSEDED,
    Status.RETRACTED: Action.MEMORY_RETRACTED,
    Status.QUARANTINED: Action.MEMORY_QUARANTINED,
}


async def settle(commit: Commit, actor: str | None, ids: Sequence[str], retraction: str | None = None) -> list[str]:
    """Call after changing the memories' taint or successors. Returns the sessions that need a new summary."""
    changes = await retractions.settle(commit.tx, ids, commit.now)
    for change in changes:
        action = _ACTIONS[Status(change.status)]
        commit.record(action, actor, memory=change.id, space=change.space, status=change.status, target=retraction)
    return await sessions.mark_changed(commit.tx, [change.id for change in changes])


async def mark_descendants_stale(commit: Commit, old: Memory, new: Memory) -> None:
    stale = (await lineage.descendants(commit.tx, [old.id])).keys() - {old.id, new.id}
    await lineage.flag(commit.tx, list(stale), stale=True)


async def all_active(commit: Commit, sources: Sequence[Memory]) -> bool:
    found = await memories.fetch_unchecked(commit.tx, [source.id for source in sources])
    return sum(each.status is Status.ACTIVE and each.expires_at > commit.now for each in found.values()) == len(sources)
