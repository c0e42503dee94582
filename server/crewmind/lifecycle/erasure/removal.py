"""What erasure and expiry share: finding every memory that holds a text, and removing them."""

import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import datetime
from functools import partial

from crewmind.auth.keyring import Keyring
from crewmind.core.clock import Clock
from crewmind.core.errors import Unavailable
from crewmind.core.services import service
from crewmind.nlp.claims import wording
from crewmind.store.actions import Action
from crewmind.store.ledger import subject_digest
from crewmind.store.objects import ObjectStore
from crewmind.store.writer import Commit
from crewmind_graph import erasure, garbage, lifecycle, memories, migrations, sessions
from crewmind_graph.database import Database, Runner
from crewmind_graph.memories import Origin

log = logging.getLogger(__name__)


async def with_entangled(runner: Runner, ids: Collection[str], replacements_in: Sequence[str] = ()) -> set[str]:
    """The memories, their versions, and every version of what was made automatically from any of those."""
    return await _closure(ids, partial(erasure.entangled, runner, replacements_in=replacements_in))


async def with_outlived(runner: Runner, ids: Collection[str]) -> set[str]:
    """Expiry takes less than erasure does: a replacement, or a fact drawn from them, has a lifetime of its own."""
    return await _closure(ids, partial(erasure.outlived, runner))


async def _closure(ids: Collection[str], step: Callable[[list[str]], Awaitable[list[str]]]) -> set[str]:
    found, frontier = set(ids), set(ids)
    while frontier:
        frontier = set(await step(list(frontier))) - found
        found |= frontier
    return found


def erased_detail(keyring: Keyring, crew: str, subject: str) -> dict[str, object]:
    """By this, a subject's export finds the events of its own erased memories. They do not name the subject."""
    return {"about": subject_digest(keyring, crew, subject)[:16]}


async def remove(commit: Commit, action: Action, actor: str | None, ids: Collection[str]) -> list[str]:
    """Returns the sessions that need a new summary."""
    found = (await memories.fetch_unchecked(commit.tx, list(ids), with_erased=True)).values()
    for memory in found:
        detail = erased_detail(commit.keyring, commit.crew, memory.subject) if action is Action.MEMORY_ERASED else None
        commit.record(
            action,
            actor,
            memory=memory.id,
            space=memory.space,
            target=memory.imported_id,
            status=erasure.ERASED,
            detail=detail,
        )
    changed = await sessions.mark_changed(commit.tx, list(ids))
    patterns = {each.id: wording(each.content or "") for each in found if each.origin is Origin.PATTERN}
    await lifecycle.unmake_patterns(commit.tx, patterns, list(ids))
    await erasure.erase(commit.tx, list(ids), commit.now, expired=action is Action.MEMORY_EXPIRED)
    return changed


async def delete_objects(runner: Runner, objects: ObjectStore, now: datetime) -> None:
    """Deletes the objects that no memory holds any more."""
    failure, due = None, await garbage.due(runner, now)
    if due and (format := await migrations.read_format(runner)) and format.object_store != await objects.owner():
        raise Unavailable("The object store is no longer this database's, so nothing is deleted from it.")
    for key in due:
        try:
            await objects.delete(key)
        except Unavailable as error:  # It stays listed, and holds up no other.
            failure = error
        else:
            await garbage.remove(runner, [key])
    if failure:
        raise failure


@service
class Remover:
    clock: Clock
    database: Database
    objects: ObjectStore

    async def try_deleting_objects(self) -> bool:
        """False if the store cannot be reached, in which case the sweep keeps trying."""
        try:
            await delete_objects(self.database, self.objects, self.clock())
        except Unavailable as error:
            log.warning("Erased objects stay until the next sweep: %s", error)
            return False
        return True
