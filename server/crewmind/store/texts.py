"""The one reader of a memory's text, which may be in the cold store, and may have been lost there."""

import logging
from collections.abc import Iterable
from contextlib import suppress

from crewmind.auth.keyring import Keyring
from crewmind.core.errors import Damaged, Unavailable
from crewmind.core.services import service
from crewmind.core.telemetry import Telemetry
from crewmind.store.objects import ObjectStore
from crewmind.store.seal import text_digest
from crewmind_graph import memories
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory

log = logging.getLogger(__name__)

STAND_IN = "[This memory's text is unavailable.]"


@service
class Texts:
    database: Database
    objects: ObjectStore
    keyring: Keyring
    telemetry: Telemetry

    async def read(self, memory: Memory) -> str:
        """For work that is about this one memory, and cannot do without its text."""
        if memory.content is not None:
            return memory.content
        try:
            return await self._read_cold(memory)
        except Unavailable as error:
            if isinstance(error, Damaged) and (moved := await self._if_moved(memory)):
                return await self.read(moved)
            log.warning("%s", error)
            self.telemetry.unreadable.labels("text").inc()
            raise

    async def if_available(self, memory: Memory) -> str | None:
        """For an answer, which goes on whatever keeps the text away."""
        with suppress(Unavailable):
            return await self.read(memory)
        return None

    async def shown(self, memory: Memory) -> str:
        return await self.if_available(memory) or STAND_IN

    async def unless_lost(self, memory: Memory) -> str | None:
        """For work with a lasting result, which goes on without a lost text but waits out an outage."""
        with suppress(Damaged):
            return await self.read(memory)
        return None

    async def without_lost(self, found: Iterable[Memory]) -> list[tuple[Memory, str]]:
        return [(memory, text) for memory in found if (text := await self.unless_lost(memory)) is not None]

    async def _read_cold(self, memory: Memory) -> str:
        if memory.cold_key is None:
            raise Damaged(f"The record of memory {memory.id} is damaged in the database.")
        what = f"The archived text of memory {memory.id}"
        data = await self.objects.read_if_present(memory.cold_key, what)
        if data is None:
            raise Damaged(f"{what} is missing from the object store.")
        text = data.decode(errors="replace")
        if text_digest(self.keyring, memory.salt, text) != memory.text_digest:
            raise Damaged(f"{what} is damaged in the object store.")
        return text

    async def _if_moved(self, memory: Memory) -> Memory | None:
        """A read takes no lock, so what looks like damage may be a change of tier or a removal that it ran into."""
        latest = (await memories.fetch_unchecked(self.database, [memory.id])).get(memory.id)
        if latest is None:
            raise Damaged(f"Memory {memory.id} was removed while it was being read.")
        return latest if latest.content is not None or latest.cold_key != memory.cold_key else None
