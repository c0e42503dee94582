"""Holds the leases of the crews that are in use, for as long as this is the only process that serves.

A crew's node names its holder, and every commit reads that under the crew's lock. A process that finds another's name
there revokes the lease and waits until it has run out, so it makes no difference whether the holder is paused or dead.
"""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass, field

from crewmind.core.crew_cache import LEASE_SECONDS, CrewCaches, Moment
from crewmind.core.ids import new_id
from crewmind.core.loops import keep_doing
from crewmind.store.writer import Commit, Writer
from crewmind_graph import leases
from crewmind_graph.database import Database
from crewmind_graph.errors import GraphError

RENEW_SECONDS = 0.3 * LEASE_SECONDS
IDLE_SECONDS = 60
STAND_BACK_SECONDS = 5
"""After a lease was revoked. Taken again at once, it would keep out a process that has yet to announce itself."""
MOST_LEASES = 200


@dataclass
class LeaseKeeper:
    database: Database
    writer: Writer
    caches: CrewCaches
    process: str
    _tokens: dict[str, str] = field(default_factory=dict)
    """The crew of each token that a node may name."""
    _revoked_at: float = -math.inf
    _tidying: asyncio.Task[None] | None = None

    async def keep_renewing(self) -> None:
        try:
            await keep_doing("Renewing leases", self._renew, lambda: RENEW_SECONDS)
        finally:
            if self._tidying:
                await asyncio.wait([self._tidying])
            self.caches.held.clear()
            with suppress(GraphError):  # The next process to write then revokes them.
                await self._give_back()

    async def _renew(self) -> None:
        caches, lately = self.caches, time.monotonic() - IDLE_SECONDS
        caches.asked_at = {crew: at for crew, at in caches.asked_at.items() if at > lately}
        caches.keep_to_budget()
        if not (caches.asked_at or self._tokens):
            return
        before, held = Moment.now(), dict(caches.held)
        holders, is_alone = await leases.holders(self.database, list(held), self.process)
        if any(holders.get(crew) != cache.token for crew, cache in held.items()):
            self._revoked_at = time.monotonic()
        if not is_alone or time.monotonic() < self._revoked_at + STAND_BACK_SECONDS:
            caches.asked_at.clear()
        for crew, cache in held.items():
            if crew in caches.asked_at and holders.get(crew) == cache.token:
                cache.confirmed = before
            else:
                caches.held.pop(crew, None)
        if not self._tidying or self._tidying.done():  # It waits for crews' locks, and renewal must not.
            self._tidying = asyncio.create_task(self._tidy())

    async def _tidy(self) -> None:
        with suppress(GraphError):  # The next round tries again.
            await self._give_back()
            wanted = [crew for crew in self.caches.asked_at if crew not in self.caches.held]
            for crew in wanted[: MOST_LEASES - len(self.caches.held)]:
                await self._take(crew)

    async def _take(self, crew: str) -> None:
        async def name_holder(commit: Commit) -> None:
            await leases.name_holder(commit.tx, crew, token)

        before, token = Moment.now(), f"{self.caches.holder} {new_id()}"
        self._tokens[token] = crew
        await self.writer.maintain(crew, name_holder)
        self.caches.open(crew, token, before)

    async def _give_back(self) -> None:
        in_use = {cache.token for cache in self.caches.held.values()}
        for token in self._tokens.keys() - in_use:
            await leases.give_back(self.database, self._tokens[token], token)
            del self._tokens[token]
