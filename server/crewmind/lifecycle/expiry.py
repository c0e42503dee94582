"""Removes what has outlived its TTL or its space's retention. Reads hide an expired memory without waiting for this."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from crewmind.crews import revocations
from crewmind.erasure.removal import delete_objects, remove, with_outlived
from crewmind.kit.clock import Clock
from crewmind.kit.services import service
from crewmind.lifecycle.target import Target
from crewmind.policy.space_settings import settings_of
from crewmind.runtime.settings import Settings
from crewmind.sessions.consolidation import in_each_crew
from crewmind.sessions.summaries import Summaries
from crewmind.store.actions import Action
from crewmind.store.objects import ObjectStore
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lifecycle, memories, receipts, spaces
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory

RECEIPTS_AT_ONCE = 10_000


@service
class Expiry:
    settings: Settings
    clock: Clock
    database: Database
    writer: Writer
    objects: ObjectStore
    summaries: Summaries

    async def sweep(self, target: Target) -> int:
        now, removed, changed = self.clock(), 0, set[str]()
        while batch := await lifecycle.expired(self.database, now, *target):
            removed += await in_each_crew(self.writer, batch, partial(_expire, changed))
        for space in await spaces.with_retention(self.database, target.spaces):
            for rule in settings_of(space).retention:
                before = now - timedelta(days=rule.days)
                while batch := await lifecycle.past_retention(
                    self.database, space.id, rule.kind, before, target.subject
                ):
                    removed += await in_each_crew(self.writer, batch, partial(_expire, changed))
        await self.summaries.refresh_soon(list(changed))
        if target.subject is None:
            oldest = now - timedelta(days=self.settings.receipt_days)
            while await receipts.drop_older(self.database, oldest, RECEIPTS_AT_ONCE) == RECEIPTS_AT_ONCE:
                pass
        await delete_objects(self.database, self.objects, self.clock())
        await revocations.bring_up_to_date(self.database, self.objects)
        return removed


async def _expire(changed: set[str], batch: Sequence[Memory], commit: Commit) -> int:
    present = await memories.fetch_unchecked(commit.tx, [memory.id for memory in batch])
    gone = await with_outlived(commit.tx, present)
    changed.update(await remove(commit, Action.MEMORY_EXPIRED, None, gone))
    return len(present)
