"""Finding every memory that holds a text, and removing them, whether they are erased or have expired."""

import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from datetime import datetime
from functools import partial

from crewmind.auth.keyring import Keyring
from crewmind.core.clock import Clock
from crewmind.core.errors import Unavailable
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.lifecycle.erasure.keeping_out import keep_out
from crewmind.nlp.claims import wording
from crewmind.store.actions import Action
from crewmind.store.ledger import subject_digest
from crewmind.store.objects import ObjectStore
from crewmind.store.writer import Commit
from crewmind_graph import erasure, erasure_records, garbage, lifecycle, lineage, memories, migrations, sessions
from crewmind_graph.database import Database, Runner
from crewmind_graph.erasure_records import ErasureRecord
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


def erased_detail(keyring: Keyring, memory: str, subject: str) -> dict[str, object]:
    """By this, a subject's export finds its own erased memories. No two are alike, so it tells an auditor nothing."""
    return {"about": subject_digest(keyring, memory, subject)[:16]}


async def remove(commit: Commit, action: Action, actor: str | None, ids: Collection[str]) -> list[str]:
    """Returns the sessions that need a new summary."""
    found = (await memories.fetch_unchecked(commit.tx, list(ids), with_erased=True)).values()
    for memory in found:
        detail = erased_detail(commit.keyring, memory.id, memory.subject) if action is Action.MEMORY_ERASED else None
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


async def erase_now(
    commit: Commit, id: str, actor: str | None, gone: Collection[str], kept: Collection[str], subject: str | None = None
) -> list[str]:
    """What is `kept` was built on what is `gone`, and stays for review. Returns the sessions that need a summary."""
    commit.record(Action.ERASURE_MADE, actor, target=id, detail={"memories": len(gone)})
    await lineage.flag(commit.tx, list(kept), needsReview=True)
    await keep_out(commit.tx, commit.keyring, gone)
    changed_sessions = await remove(commit, Action.MEMORY_ERASED, actor, gone)
    await close_erasure(commit, id, subject, gone)
    return changed_sessions


async def erase_again(commit: Commit, actor: str | None, gone: Collection[str], kept: Collection[str]) -> None:
    """For what a restore or an import says has been erased. Here that is an erasure of its own."""
    commit.tick()
    await erase_now(commit, new_id(), actor, gone, kept)


async def close_erasure(commit: Commit, id: str, subject: str | None, gone: Collection[str]) -> None:
    if subject is not None:
        await erasure.erase_subject(commit.tx, commit.crew, subject)
    digest = subject and subject_digest(commit.keyring, id, subject)
    record = ErasureRecord(id=id, crew=commit.crew, at=commit.now, memories=list(gone), subject=digest)
    await erasure_records.add(commit.tx, record)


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
