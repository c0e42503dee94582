"""What erasure and expiry share: finding every memory that holds a text, and removing them."""

import logging
from collections.abc import Collection, Sequence
from datetime import datetime

from crewmind.core import Core
from crewmind.core.actions import Action
from crewmind.core.objects import ObjectStore
from crewmind.core.writer import Commit
from crewmind.errors import Unavailable
from crewmind.memories import ledger
from crewmind_graph import erasure, garbage, memories, sessions
from crewmind_graph.database import Runner

log = logging.getLogger(__name__)


async def with_entangled(runner: Runner, ids: Collection[str], replacements_in: Sequence[str] = ()) -> set[str]:
    """The memories, their versions, and every version of what was made automatically from any of those."""
    found, frontier = set(ids), set(ids)
    while frontier:
        frontier = set(await erasure.entangled(runner, list(frontier), replacements_in=replacements_in)) - found
        found |= frontier
    return found


async def remove(commit: Commit, action: Action, actor: str | None, ids: Collection[str]) -> list[str]:
    """Returns the sessions that need a new summary."""
    for memory in (await memories.fetch_unchecked(commit.tx, list(ids))).values():
        commit.record(action, actor, memory=memory.id, space=memory.space, status=erasure.ERASED)
    changed = await sessions.mark_changed(commit.tx, list(ids))
    await erasure.erase(commit.tx, list(ids), commit.now, drop_empty_sessions=action is Action.MEMORY_ERASED)
    return changed


async def delete_objects(runner: Runner, objects: ObjectStore, now: datetime) -> None:
    """Deletes the objects that no memory holds any more, and notes new erasures in the ledger."""
    await ledger.bring_up_to_date(runner, objects)
    for key in await garbage.due(runner, now):
        await objects.delete(key)
        await garbage.remove(runner, [key])


async def try_deleting_objects(core: Core) -> bool:
    """False if the store cannot be reached, in which case the sweep keeps trying."""
    try:
        await delete_objects(core.database, core.objects, core.clock())
    except Unavailable as error:
        log.warning("Erased objects stay until the next sweep: %s", error)
        return False
    return True
