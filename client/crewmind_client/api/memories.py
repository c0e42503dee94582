"""Writing, changing and listing memories."""

from collections.abc import AsyncGenerator, Iterable, Sequence
from datetime import datetime
from typing import Any, Unpack

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.connection import PAGE_SIZE, new_key
from crewmind_client.enums import MemoryOrder, Outcome
from crewmind_client.errors import NotFound
from crewmind_client.inputs import MemoryFields, MemoryFilter, NewMemory
from crewmind_client.models import Counts, FactDetails, Memory, Subject
from crewmind_client.references import Reference, References, id_of, ids_of, listed


class Memories(Api):
    async def remember(self, content: str, **fields: Unpack[MemoryFields]) -> Memory:
        """Stores one memory, privately unless `space` says otherwise.

        `derived_from` takes the hits, memories or ids that it used, and `used_none=True` says that there were none.
        An empty `derived_from` says nothing, since a search may have come back empty.
        """
        return (await self.remember_all([{"content": content, **fields}]))[0]

    async def remember_all(self, memories: Iterable[str | NewMemory]) -> list[Memory]:
        """Stores up to 500 memories: all of them or none."""
        inputs = []
        for each in listed(memories, "memories"):
            given: NewMemory = {"content": each} if isinstance(each, str) else each
            parents = ids_of(given.get("derived_from") or [])
            inputs.append({**given, "derived_from": parents, "idempotency_key": new_key(given.get("idempotency_key"))})
        return await self._connection.call(operations.REMEMBER, memories=inputs)

    async def revise(
        self,
        memory: Reference,
        content: str,
        *,
        reason: str | None = None,
        tags: Sequence[str] | None = None,
        metadata: Any = None,
        category: str | None = None,
        sources: Sequence[str] | None = None,
        occurred_at: datetime | None = None,
        ttl_seconds: int | None = None,
        idempotency_key: str | None = None,
    ) -> Memory:
        """Stores a new version, which has a new id. Raises Conflict if this one is no longer current."""
        changes = {"content": content, "reason": reason, "tags": tags, "metadata": metadata, "category": category}
        return await self._connection.call(
            operations.REVISE,
            id=id_of(memory),
            sources=sources,
            occurred_at=occurred_at,
            ttl_seconds=ttl_seconds,
            idempotency_key=idempotency_key,
            **changes,
        )

    async def mark(
        self,
        memory: Reference,
        *,
        pinned: bool | None = None,
        stability: float | None = None,
        stale: bool | None = None,
        needs_review: bool | None = None,
        ttl_seconds: int | None = None,
    ) -> Memory:
        """Changes what is not part of a memory's content."""
        marks = {"pinned": pinned, "stability": stability, "stale": stale, "needs_review": needs_review}
        return await self._connection.call(operations.MARK, id=id_of(memory), ttl_seconds=ttl_seconds, **marks)

    async def report_outcome(
        self, memory: Reference, outcome: Outcome, *, idempotency_key: str | None = None
    ) -> Memory:
        """Says how acting on a memory went, which moves its standing."""
        return await self._connection.call(
            operations.REPORT_OUTCOME, id=id_of(memory), outcome=outcome, idempotency_key=idempotency_key
        )

    async def archive(self, memories: References) -> int:
        """Moves memories' text to the cold store, and returns how many were still hot."""
        return await self._connection.call(operations.ARCHIVE, ids=ids_of(memories))

    async def memory(self, memory: Reference) -> Memory | None:
        """The memory as it stands now. None if it does not exist or this agent may not read it."""
        return await self._connection.call(operations.MEMORY, id=id_of(memory))

    async def facts(self, memory: Reference) -> list[FactDetails]:
        """What a memory says, one thing at a time, each with the later fact that outdates it."""
        return await self._connection.call(operations.FACTS, id=id_of(memory))

    def memories(
        self, filter: MemoryFilter | None = None, *, order: MemoryOrder = "OLDEST_FIRST", page_size: int = PAGE_SIZE
    ) -> AsyncGenerator[Memory, None]:
        """Every readable memory that matches, fetched a page at a time."""
        return self._connection.pages(operations.MEMORIES, filter=filter, order=order, first=page_size)

    async def count(self, filter: MemoryFilter | None = None) -> Counts:
        """How many memories match, in all and by space, kind, tier and status."""
        return await self._connection.call(operations.COUNT, filter=filter)

    def subjects(
        self, containing: str | None = None, *, whole_crew: bool = False, page_size: int = PAGE_SIZE
    ) -> AsyncGenerator[Subject, None]:
        """The subjects of the readable memories, or for an auditor of the whole crew's."""
        return self._connection.pages(
            operations.SUBJECTS, containing=containing, whole_crew=whole_crew, first=page_size
        )

    async def download(self, memory: Memory) -> bytes:
        """The file that a memory holds."""
        if memory.attachment is None:
            raise NotFound("The memory has no attachment.")
        return await self._connection.download(memory.attachment.url)
