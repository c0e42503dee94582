"""Moves text to the cold store and back."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import required
from crewmind.core import Core
from crewmind.kit.errors import Unavailable
from crewmind.kit.ids import new_id
from crewmind.kit.inputs import Ids, checked
from crewmind.lifecycle.decay import current_importance
from crewmind.lifecycle.target import Target, spaces_in
from crewmind.memories.attachments import UNCLAIMED_FOR, claim_objects
from crewmind.policy.space_settings import settings_of
from crewmind.store.actions import Action
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit
from crewmind_graph import garbage, lifecycle, spaces
from crewmind_graph.memories import Memory, Tier, fetch_unchecked


async def archive(core: Core, caller: Caller, ids: list[str]) -> int:
    """Returns how many were still hot."""
    caller.require_writer()
    if not ids:
        return 0
    memories = await required(core.database, caller, core.clock(), checked(Ids, ids, "ids"))
    for memory in memories:
        caller.require_change(memory)
    keys = await _write_cold(core, memories)

    async def work(commit: Commit, caller: Caller) -> int:
        for memory in await required(commit.tx, caller, commit.now, ids):
            caller.require_change(memory)
        return await _switch(caller.id, memories, keys, commit)

    return await core.writer.run(caller, work)


async def archive_unused(core: Core, target: Target) -> int:
    await core.receipts.flush()  # They say what has just been used.
    moved, now = 0, core.clock()
    for space in await spaces_in(core.database, target):
        settings, after = settings_of(space), datetime.min.replace(tzinfo=UTC)
        before = now - timedelta(days=settings.archive_after_days)
        while batch := await lifecycle.unused(core.database, space.id, after, before, target.subject):
            after = batch[-1].created_at
            if faded := [each for each in batch if current_importance(each, now) <= settings.archive_below_importance]:
                moved += await move_to_cold(core, space.crew, faded)
    return moved


async def move_to_cold(core: Core, crew: str, memories: Sequence[Memory]) -> int:
    return await core.writer.maintain(crew, partial(_switch, None, memories, await _write_cold(core, memories)))


async def rehydrate(core: Core, target: Target) -> int:
    await core.receipts.flush()
    moved, failure = 0, None
    used = await lifecycle.read_while_cold(core.database, *target)
    homes = await spaces.by_ids(core.database, list({space for _, space, _ in used}))
    wanted = [id for id, space, reads in used if reads >= settings_of(homes[space]).rehydrate_after_reads]
    for memory in (await fetch_unchecked(core.database, wanted)).values():
        try:
            moved += await core.writer.maintain(
                memory.crew, partial(_warm, memory, await core.services[Texts].read(memory))
            )
        except Unavailable as error:  # One lost object must not keep the others cold.
            failure = error
    if failure:
        raise failure
    return moved


async def _write_cold(core: Core, memories: Sequence[Memory]) -> dict[str, str]:
    hot = [memory for memory in memories if memory.tier is Tier.HOT]
    keys = {memory.id: f"cold/{memory.id[:2]}/{memory.id}-{new_id()}" for memory in hot}
    await garbage.add(core.database, list(keys.values()), core.clock() + UNCLAIMED_FOR)
    for memory in hot:
        await core.objects.write(keys[memory.id], (memory.content or "").encode(), "Archived text")
    return keys


async def _switch(actor: str | None, memories: Sequence[Memory], keys: Mapping[str, str], commit: Commit) -> int:
    moved = set(await lifecycle.to_cold(commit.tx, keys))
    await claim_objects(commit.tx, [keys[id] for id in moved])
    await garbage.add(commit.tx, [key for id, key in keys.items() if id not in moved], commit.now)
    for memory in memories:
        if memory.id in moved:
            commit.record(Action.MEMORY_ARCHIVED, actor, memory=memory.id, space=memory.space)
    return len(moved)


async def _warm(memory: Memory, text: str, commit: Commit) -> int:
    if not await lifecycle.to_hot(commit.tx, memory, text, commit.now):
        return 0
    await garbage.add(commit.tx, [memory.cold_key or ""], commit.now)
    commit.record(Action.MEMORY_REHYDRATED, None, memory=memory.id, space=memory.space)
    return 1
