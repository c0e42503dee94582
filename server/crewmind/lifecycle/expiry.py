"""Removes what has outlived its TTL or its space's retention. Reads hide an expired memory without waiting for this."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from crewmind.core import Core
from crewmind.crews import revocations
from crewmind.erasure.removal import delete_objects, remove, with_outlived
from crewmind.lifecycle.target import Target
from crewmind.policy.space_settings import settings_of
from crewmind.sessions.consolidation import in_each_crew
from crewmind.sessions.summaries import Summaries
from crewmind.store.actions import Action
from crewmind.store.writer import Commit
from crewmind_graph import lifecycle, memories, receipts, spaces
from crewmind_graph.memories import Memory

RECEIPTS_AT_ONCE = 10_000


async def sweep(core: Core, target: Target) -> int:
    now, removed, changed = core.clock(), 0, set[str]()
    while batch := await lifecycle.expired(core.database, now, *target):
        removed += await in_each_crew(core, batch, partial(_expire, changed))
    for space in await spaces.with_retention(core.database, target.spaces):
        for rule in settings_of(space).retention:
            before = now - timedelta(days=rule.days)
            while batch := await lifecycle.past_retention(core.database, space.id, rule.kind, before, target.subject):
                removed += await in_each_crew(core, batch, partial(_expire, changed))
    await core.services[Summaries].refresh_soon(list(changed))
    if target.subject is None:
        oldest = now - timedelta(days=core.settings.receipt_days)
        while await receipts.drop_older(core.database, oldest, RECEIPTS_AT_ONCE) == RECEIPTS_AT_ONCE:
            pass
    await delete_objects(core.database, core.objects, core.clock())
    await revocations.bring_up_to_date(core.database, core.objects)
    return removed


async def _expire(changed: set[str], batch: Sequence[Memory], commit: Commit) -> int:
    present = await memories.fetch_unchecked(commit.tx, [memory.id for memory in batch])
    gone = await with_outlived(commit.tx, present)
    changed.update(await remove(commit, Action.MEMORY_EXPIRED, None, gone))
    return len(present)
