"""A session that is being written."""

from collections.abc import AsyncGenerator, Iterable
from typing import Unpack

from crewmind_client.api.memories import Memories
from crewmind_client.api.recall import Recalling
from crewmind_client.api.sessions import Sessions
from crewmind_client.enums import Effort, Outcome
from crewmind_client.inputs import MemoryFilter, SectionLimits, TurnFields
from crewmind_client.messages import Message
from crewmind_client.models import Context, Memory, Observation, Recall, Session


class SessionClient(Memories, Recalling, Sessions):
    """The part of a client that a session uses."""


class AsyncOpenSession:
    """Writes are its turns, and reads are made for its subject."""

    def __init__(self, client: SessionClient, started: Session) -> None:
        self._client = client
        self.id = started.id
        self.subject = started.subject

    async def remember(self, content: str, **fields: Unpack[TurnFields]) -> Memory:
        """Stores the next turn."""
        return await self._client.remember(content, session_id=self.id, **fields)

    async def observe(self, turns: Iterable[Message]) -> list[Observation]:
        """Stores raw turns, and lets the space's storage policy decide which to keep long term."""
        return await self._client.observe(turns, session_id=self.id)

    async def recall(
        self, query: str, *, limit: int = 10, filter: MemoryFilter | None = None, effort: Effort = "NORMAL"
    ) -> Recall:
        """Searches all readable memories, not only this session's."""
        return await self._client.recall(query, limit=limit, subject=self.subject, filter=filter, effort=effort)

    async def context(
        self,
        query: str,
        *,
        max_tokens: int = 2000,
        filter: MemoryFilter | None = None,
        limits: SectionLimits | None = None,
        with_handles: bool = False,
    ) -> Context:
        """What the next prompt needs, with this session's latest turns."""
        return await self._client.context(
            query, session_id=self.id, max_tokens=max_tokens, filter=filter, limits=limits, with_handles=with_handles
        )

    def turns(self) -> AsyncGenerator[Memory, None]:
        """Its active turns, in order."""
        return self._client.turns(self.id)

    async def report_outcome(self, outcome: Outcome) -> Session:
        """Says how it went."""
        return await self._client.report_session_outcome(self.id, outcome)
