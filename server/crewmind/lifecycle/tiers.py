"""Moves text to the cold store and back."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import required
from crewmind.kit.clock import Clock
from crewmind.kit.errors import Unavailable
from crewmind.kit.ids import new_id
from crewmind.kit.inputs import Ids, checked
from crewmind.kit.services import service
from crewmind.lifecycle.decay import current_importance
from crewmind.lifecycle.target import Target, spaces_in
from crewmind.memories.attachments import UNCLAIMED_FOR, claim_objects
from crewmind.policy.space_settings import settings_of
from crewmind.store.actions import Action
from crewmind.store.objects import ObjectStore
from crewmind.store.receipts import Receipts
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import garbage, lifecycle, spaces
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory, Tier, fetch_unchecked


@service
class Tiers:
    clock: Clock
    database: Database
    writer: Writer
    receipts: Receipts
    objects: ObjectStore
    texts: Texts

    async def archive(self, caller: Caller, ids: list[str]) -> int:
        """Returns how many were still hot."""
        caller.require_writer()
        if not ids:
            return 0
        memories = await required(self.database, caller, self.clock(), checked(Ids, ids, "ids"))
        for memory in memories:
            caller.require_change(memory)
        keys = await self._write_cold(memories)

        async def work(commit: Commit, caller: Caller) -> int:
            for memory in await required(commit.tx, caller, commit.now, ids):
                caller.require_change(memory)
            return await _switch(caller.id, memories, keys, commit)

        return await self.writer.run(caller, work)

    async def archive_unused(self, target: Target) -> int:
        await self.receipts.flush()  # They say what has just been used.
        moved, now = 0, self.clock()
        for space in await spaces_in(self.database, target):
            settings, after = settings_of(space), datetime.min.replace(tzinfo=UTC)
            before = now - timedelta(days=settings.archive_after_days)
            while batch := await lifecycle.unused(self.database, space.id, after, before, target.subject):
                after = batch[-1].created_at
                if faded := [
                    each for each in batch if current_importance(each, now) <= settings.archive_below_importance
                ]:
                    moved += await self.move_to_cold(space.crew, faded)
        return moved

    async def move_to_cold(self, crew: str, memories: Sequence[Memory]) -> int:
        return await self.writer.maintain(crew, partial(_switch, None, memories, await self._write_cold(memories)))

    async def rehydrate(self, target: Target) -> int:
        await self.receipts.flush()
        moved, failure = 0, None
        used = await lifecycle.read_while_cold(self.database, *target)
        homes = await spaces.by_ids(self.database, list({space for _, space, _ in used}))
        wanted = [id for id, space, reads in used if reads >= settings_of(homes[space]).rehydrate_after_reads]
        for memory in (await fetch_unchecked(self.database, wanted)).values():
            try:
                moved += await self.writer.maintain(memory.crew, partial(_warm, memory, await self.texts.read(memory)))
            except Unavailable as error:  # One lost object must not keep the others cold.
                failure = error
        if failure:
            raise failure
        return moved

    async def _write_cold(self, memories: Sequence[Memory]) -> dict[str, str]:
        hot = [memory for memory in memories if memory.tier is Tier.HOT]
        keys = {memory.id: f"cold/{memory.id[:2]}/{memory.id}-{new_id()}" for memory in hot}
        await garbage.add(self.database, list(keys.values()), self.clock() + UNCLAIMED_FOR)
        for memory in hot:
            await self.objects.write(keys[memory.id], (memory.content or "").encode(), "Archived text")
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
