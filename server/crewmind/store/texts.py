"""The one reader of a memory's text, which may be in the cold store."""

from crewmind.auth.keyring import Keyring
from crewmind.kit.errors import Unavailable
from crewmind.kit.services import service
from crewmind.store.objects import ObjectStore
from crewmind.store.seal import text_digest
from crewmind_graph import memories
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory


@service
class Texts:
    database: Database
    objects: ObjectStore
    keyring: Keyring

    async def read(self, memory: Memory) -> str:
        if memory.content is not None:
            return memory.content
        what = f"The archived text of memory {memory.id}"
        data = await self.objects.read_if_present(memory.cold_key or "", what)
        if data is None:
            latest = (await memories.fetch_unchecked(self.database, [memory.id])).get(memory.id)
            if latest and latest.cold_key != memory.cold_key:  # It turned hot again while we were reading.
                return await self.read(latest)
            raise Unavailable(f"{what} is missing from the object store.")
        text = data.decode(errors="replace")
        if text_digest(self.keyring, memory.salt, text) != memory.text_digest:
            raise Unavailable(f"{what} is damaged in the object store.")
        return text
