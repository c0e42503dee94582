"""The client for asyncio programs. `Client` runs these same coroutines without an event loop."""

import copy
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, Self

import httpx

from crewmind_client import runs
from crewmind_client.api.access import Access
from crewmind_client.api.audit import Audit
from crewmind_client.api.changes import Changes
from crewmind_client.api.inquiry import Inquiry
from crewmind_client.api.promotions import Promotions
from crewmind_client.api.rechecks import Rechecks
from crewmind_client.api.retractions import Retractions
from crewmind_client.api.transfer import Transfer
from crewmind_client.connection import RETRIES, TIMEOUT_SECONDS, Connection, new_key, server_url
from crewmind_client.errors import Forbidden, NotFound
from crewmind_client.keys import agent_key
from crewmind_client.session import AsyncOpenSession, SessionClient
from crewmind_client.transport import Awaiting, Transport, http_client


class AsyncClient(SessionClient, Promotions, Retractions, Rechecks, Audit, Inquiry, Access, Changes, Transfer):
    """One agent's connection. `url` and `key` default to CREWMIND_URL and CREWMIND_KEY."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        http: httpx.AsyncClient | Transport | None = None,
    ) -> None:
        url, key = server_url(url), agent_key(key)
        http = http or http_client(url, httpx.AsyncClient, httpx.AsyncHTTPTransport)
        transport = Awaiting(http) if isinstance(http, httpx.AsyncClient) else http
        self._connection = Connection(transport, url, key, None, timeout, retries)

    @property
    def subject(self) -> str | None:
        """The subject that this client is confined to."""
        return self._connection.subject

    def for_subject(self, subject: str) -> Self:
        """The same agent, confined by the server to one subject in all that it does. It shares these connections."""
        if self.subject not in (None, subject):
            raise Forbidden("This client is already confined to another subject.")
        return self._with(replace(self._connection, subject=subject or ""))

    def as_agent(self, key: str) -> Self:
        """Another agent on the same server. It shares these connections."""
        return self._with(replace(self._connection, key=agent_key(key or "")))

    def run(self, name: str | None = None) -> runs.Block[Self]:
        """A `with` block in which this agent's calls belong to one run: a task, a thread or a conversation.

        What is written in a run is suspect if something that the run was given is retracted. With no name it is new.
        """
        name = new_key() if name is None else name
        return runs.Block(self._connection.key, name, self.in_run(name))

    def in_run(self, name: str) -> Self:
        """The same agent, in one run wherever it is called from. It shares these connections."""
        return self._with(replace(self._connection, run=runs.checked(name)))

    @asynccontextmanager
    async def session(
        self, *, space: str = "private", subject: str | None = None, external_id: str | None = None
    ) -> AsyncIterator[AsyncOpenSession]:
        """Starts or resumes a session, and ends it when the block is left, however that happens."""
        started = await self.start_session(space=space, subject=subject, external_id=external_id)
        try:
            yield AsyncOpenSession(self, started)
        finally:
            with suppress(NotFound):  # Erasing all of a session's turns removes it, which leaves nothing to end.
                await self.end_session(started)

    async def graphql(self, document: str, variables: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """Sends a document of your own, and returns its `data`. It is tried again only if it never left."""
        return dict(await self._connection.execute(document, variables or {}, repeatable=False))

    async def close(self) -> None:
        await self._connection.transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    def _aside(self) -> Self:
        """For reads that no model is shown, which must not make suspects of what the run writes."""
        return self.in_run(runs.HOUSEKEEPING) if self._connection.current_run else self

    async def _note_reads(self, ids: Iterable[str]) -> None:
        """For the part of what was read aside that is shown after all."""
        if self._connection.current_run:
            await self._connection.note_reads(ids)
        elif trail := runs.current_trail():
            trail.note(self._connection.key, ids)

    def _with(self, connection: Connection) -> Self:
        other = copy.copy(self)
        other._connection = connection
        return other
