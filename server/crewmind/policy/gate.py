"""The steps that every way of making or changing a memory ends in."""

import secrets
from collections.abc import Sequence

from crewmind.core import Core
from crewmind.store.actions import Action
from crewmind.store.seal import seal, text_digest
from crewmind.store.status import settle
from crewmind.store.writer import Commit
from crewmind_graph import insertion, lineage, retractions
from crewmind_graph.insertion import Entry
from crewmind_graph.memories import Memory, Status


async def store(core: Core, commit: Commit, entries: Sequence[Entry]) -> list[Memory]:
    """Seals and inserts the entries. One that has a taint, or cites a retracted source, starts quarantined."""
    retracted_sources = await retractions.of_sources(
        commit.tx, list({key for entry in entries for key in entry.sources})
    )
    for entry in entries:
        entry.taints = list({*entry.taints, *(id for key in entry.sources for id in retracted_sources.get(key, ()))})
        entry.memory = entry.memory.model_copy(update={"status": Status.QUARANTINED if entry.taints else Status.ACTIVE})
        record_writing(core, commit, entry, _actor(entry.memory))
    await insertion.insert(commit.tx, entries)
    core.passage_cache.note_written(entries)
    return [entry.memory for entry in entries]


def record_writing(core: Core, commit: Commit, entry: Entry, actor: str | None) -> None:
    """Salts the entry, and records the event that seals it."""
    salt = secrets.token_hex(12)
    digest = text_digest(core.keyring, salt, entry.memory.content or "")
    entry.memory = memory = entry.memory.model_copy(update={"salt": salt, "text_digest": digest})
    commit.record(
        Action.MEMORY_WRITTEN if memory.version == 1 else Action.MEMORY_REVISED,
        actor,
        memory=memory.id,
        space=memory.space,
        status=memory.status,
        digest=seal(core.keyring, memory, entry.parents),
    )


async def store_version(core: Core, commit: Commit, old: Memory, entry: Entry, independent: bool = False) -> Memory:
    entry.memory = entry.memory.model_copy(update={"version": old.version + 1})
    [new] = await store(core, commit, [entry])
    await lineage.supersede(commit.tx, [(old.id, new.id, independent)])
    await settle(commit, _actor(new), [old.id])
    return new


def _actor(memory: Memory) -> str | None:
    return None if memory.origin.is_automatic else memory.author
