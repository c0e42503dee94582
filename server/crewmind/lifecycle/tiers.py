"""Moves text to the cold store and back."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import required
from crewmind.core.chores import Chore, Worker
from crewmind.core.clock import Clock
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.core.space_settings import settings_of
from crewmind.lifecycle.decay import current_importance
from crewmind.memories.attachments import UNCLAIMED_FOR, claim_objects
from crewmind.store.actions import Action
from crewmind.store.objects import ObjectStore
from crewmind.store.receipts import Receipts
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import garbage, lifecycle, spaces
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory, Tier
from crewmind_graph.queues import Queue
from crewmind_graph.spaces import Space


@service
class Archiver(Worker):
    clock: Clock
    database: Database
    writer: Writer
    receipts: Receipts
    objects: ObjectStore

    async def archive(self, caller: Caller, ids: list[str]) -> int:
        """Returns how many were still hot."""
        caller.require_writer()
        if not ids:
            return 0
        memories = await required(self.database, caller, self.clock(), ids)
        for memory in memories:
            caller.require_change(memory)
        keys = await self._write_cold(memories)

        async def work(commit: Commit, caller: Caller) -> int:
            for memory in await required(commit.tx, caller, commit.now, ids):
                caller.require_change(memory)
            return await _switch(caller.id, memories, keys, commit)

        return await self.writer.run(caller, work)

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        await self.receipts.flush()  # They say what has just been used.
        found = await spaces.of_crew(self.database, crew)
        return [Chore(_unused(space, self.clock()), partial(self._archive_faded, space)) for space in found]

    async def _archive_faded(self, space: Space, unused: Sequence[Memory]) -> int:
        if not (keys := await self._write_cold(_faded(space, unused, self.clock()))):
            return 0

        async def work(commit: Commit) -> int:
            current = await spaces.by_id(commit.tx, space.id)
            still_unused = await _unused(current, commit.now).still_waiting(commit.tx, list(keys))
            return await _switch(None, _faded(current, still_unused, commit.now), keys, commit)

        await self.receipts.flush()
        return await self.writer.maintain(space.crew, work)

    async def move_to_cold(self, crew: str, memories: Sequence[Memory]) -> int:
        return await self.writer.maintain(crew, partial(_switch, None, memories, await self._write_cold(memories)))

    async def _write_cold(self, memories: Sequence[Memory]) -> dict[str, str]:
        hot = [memory for memory in memories if memory.tier is Tier.HOT and memory.content is not None]
        keys = {memory.id: f"cold/{memory.id[:2]}/{memory.id}-{new_id()}" for memory in hot}
        await garbage.add(self.database, list(keys.values()), self.clock() + UNCLAIMED_FOR)
        for memory in hot:
            await self.objects.write(keys[memory.id], (memory.content or "").encode(), "Archived text")
        return keys


def _unused(space: Space, now: datetime) -> Queue[Memory]:
    return lifecycle.unused(space.id, now - timedelta(days=settings_of(space).archive_after_days))


def _faded(space: Space, memories: Sequence[Memory], now: datetime) -> list[Memory]:
    threshold = settings_of(space).archive_below_importance
    return [memory for memory in memories if current_importance(memory, now) <= threshold]


async def _switch(actor: str | None, memories: Sequence[Memory], keys: Mapping[str, str], commit: Commit) -> int:
    moved = set(await lifecycle.to_cold(commit.tx, {each.id: keys[each.id] for each in memories if each.id in keys}))
    await claim_objects(commit.tx, [keys[id] for id in moved])
    await garbage.add(commit.tx, [key for id, key in keys.items() if id not in moved], commit.now)
    for memory in memories:
        if memory.id in moved:
            commit.record(Action.MEMORY_ARCHIVED, actor, memory=memory.id, space=memory.space)
    return len(moved)


@service
class Rehydrator(Worker):
    database: Database
    writer: Writer
    receipts: Receipts
    texts: Texts

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        await self.receipts.flush()
        return [Chore(lifecycle.READ_WHILE_COLD, self._rehydrate)]

    async def _rehydrate(self, used: Sequence[Memory]) -> int:
        homes, moved = await spaces.by_ids(self.database, list({memory.space for memory in used})), 0
        for memory in used:
            if (memory.cold_reads or 0) >= settings_of(homes[memory.space]).rehydrate_after_reads:
                moved += await self.writer.maintain(memory.crew, partial(_warm, memory, await self.texts.read(memory)))
        return moved


async def _warm(memory: Memory, text: str, commit: Commit) -> int:
    if not await lifecycle.to_hot(commit.tx, memory, text, commit.now):
        return 0
    await garbage.add(commit.tx, [memory.cold_key or ""], commit.now)
    commit.record(Action.MEMORY_REHYDRATED, None, memory=memory.id, space=memory.space)
    return 1
