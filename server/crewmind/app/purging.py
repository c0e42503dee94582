"""Takes what has been erased out of this process's memory, whichever process erased it."""

import asyncio
import logging

from crewmind.kit.services import service
from crewmind.kit.text_caches import clear_text_caches
from crewmind.policy.screening import Screen
from crewmind.recall.resident.cache import Residents
from crewmind.store.passage_cache import PassageCache
from crewmind_graph import residue
from crewmind_graph.database import Database
from crewmind_graph.errors import DatabaseUnavailable

log = logging.getLogger(__name__)

PURGE_SECONDS = 10.0


@service
class Purger:
    database: Database
    passage_cache: PassageCache
    residents: Residents
    screen: Screen

    async def keep_purging(self) -> None:
        purged: dict[str, int] = {}
        while True:
            await asyncio.sleep(PURGE_SECONDS)
            try:
                removals = await residue.removals(self.database)
                await self.residents.follow_all()
            except DatabaseUnavailable as error:
                log.debug("Purging waits for the database: %s", error)
                continue
            if removals != purged:
                self.passage_cache.clear()
                self.screen.clear()
                clear_text_caches()
                purged = removals
