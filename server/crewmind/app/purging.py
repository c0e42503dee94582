"""Takes what has been erased out of this process's memory, whichever process erased it."""

import asyncio

from crewmind.core.loops import keep_doing
from crewmind.core.services import service
from crewmind.core.text_caches import clear_text_caches
from crewmind.policy.screening import Screen
from crewmind.recall.resident.cache import Residents
from crewmind.store.passage_cache import PassageCache
from crewmind_graph import residue
from crewmind_graph.database import Database

PURGE_SECONDS = 10.0


@service
class Purger:
    database: Database
    passage_cache: PassageCache
    residents: Residents
    screen: Screen

    async def keep_purging(self) -> None:
        purged: dict[str, int] = {}

        async def clear_caches() -> None:
            nonlocal purged
            if (removals := await residue.removals(self.database)) != purged:
                self.passage_cache.clear()
                self.screen.clear()
                clear_text_caches()
                purged = removals

        await asyncio.gather(
            keep_doing("Purging the caches", clear_caches, lambda: PURGE_SECONDS),
            keep_doing("Purging the resident indexes", self.residents.follow_all, lambda: PURGE_SECONDS),
        )
