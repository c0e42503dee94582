"""Removes what has outlived its TTL or its space's retention. Reads hide an expired memory without waiting for this."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core.chores import Chore, Worker
from crewmind.core.clock import Clock
from crewmind.core.services import service
from crewmind.core.settings import Settings
from crewmind.core.space_settings import SpaceSettings, settings_of
from crewmind.crews.spaces import configurable_space
from crewmind.lifecycle.erasure.removal import delete_objects, remove, with_outlived
from crewmind.sessions.summaries import Summaries
from crewmind.store.actions import Action
from crewmind.store.ledger import Ledger
from crewmind.store.objects import ObjectStore
from crewmind.store.receipt_chains import ReceiptChains
from crewmind.store.seal import seal
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lifecycle, lineage, processes, runs, spaces
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.queues import Queue
from crewmind_graph.records import NEVER
from crewmind_graph.spaces import Space


@service
class Expiry(Worker):
    settings: Settings
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring
    objects: ObjectStore
    ledger: Ledger
    receipt_chains: ReceiptChains
    summaries: Summaries

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        now = self.clock()
        queues = [lifecycle.expired(now)]
        for space in await spaces.with_retention(self.database, crew):
            queues += _past_retention(space, settings_of(space), now)
        return [Chore(lifecycle.REPRIEVED, self._lift_expiry), *(Chore(queue, self._expire) for queue in queues)]

    async def tidy_up(self) -> None:
        oldest = self.clock() - timedelta(days=self.settings.receipt_days)
        await self.receipt_chains.anchor_all_due()
        await self.receipt_chains.drop_older(oldest)
        await runs.drop_older(self.database, oldest)
        await processes.drop_harmless(self.database)
        await self.ledger.bring_up_to_date()
        await delete_objects(self.database, self.objects, self.clock())

    async def preview(self, caller: Caller, name: str, settings: SpaceSettings) -> int:
        """How many memories the next sweep would remove under these settings' retention."""
        space = await configurable_space(self.database, caller, name)
        due = [id for queue in _past_retention(space, settings, self.clock()) for id in await queue.ids(self.database)]
        return len(await with_outlived(self.database, due))

    async def _expire(self, batch: Sequence[Memory]) -> int:
        """Since the batch was read, one may have been pinned or renewed, or its space's retention changed."""
        ids = [memory.id for memory in batch]

        async def work(commit: Commit) -> tuple[int, list[str]]:
            queues = [lifecycle.expired(commit.now)]
            for space in (await spaces.by_ids(commit.tx, list({memory.space for memory in batch}))).values():
                queues += _past_retention(space, settings_of(space), commit.now)
            due = {memory.id for queue in queues for memory in await queue.still_waiting(commit.tx, ids)}
            return len(due), await remove(commit, Action.MEMORY_EXPIRED, None, await with_outlived(commit.tx, due))

        removed, changed_sessions = await self.writer.maintain(batch[0].crew, work)
        await self.summaries.refresh_soon(changed_sessions)
        return removed

    async def _lift_expiry(self, batch: Sequence[Memory]) -> int:
        async def work(commit: Commit) -> int:
            turns = await lifecycle.REPRIEVED.still_waiting(commit.tx, [memory.id for memory in batch])
            found = await lineage.relatives(commit.tx, [turn.id for turn in turns])
            await lifecycle.renew(commit.tx, list(found), NEVER)
            for turn in turns:
                digest = seal(self.keyring, turn.model_copy(update={"expires_at": NEVER}), found[turn.id].parents)
                commit.record(Action.MEMORY_MARKED, None, memory=turn.id, space=turn.space, digest=digest)
            return len(turns)

        return await self.writer.maintain(batch[0].crew, work)


def _past_retention(space: Space, settings: SpaceSettings, now: datetime) -> list[Queue[Memory]]:
    rules = settings.retention
    return [lifecycle.past_retention(space.id, rule.kind, now - timedelta(days=rule.days)) for rule in rules]
