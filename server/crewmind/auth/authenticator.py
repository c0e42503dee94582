"""Looks up what keys open. Requests that arrive during one query share the next, so none gets an older answer."""

import asyncio

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import key_hash
from crewmind.kit.inputs import Name, checked
from crewmind_graph import agents
from crewmind_graph.agents import Access
from crewmind_graph.database import Database


class Authenticator:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._asking = asyncio.Lock()
        self._next: tuple[set[str], asyncio.Task[dict[str, Access]]] | None = None

    async def authenticate(self, key: str, subject: str | None, run: str | None = None) -> Caller:
        """Asks the database every time, so that a change takes effect on the next request in every process."""
        access = await self._access(key_hash(key))
        checked(Name | None, subject, "The header Crewmind-Subject")
        return Caller.of(access, subject, checked(Name | None, run, "The header Crewmind-Run"))

    async def refreshed(self, caller: Caller) -> Caller:
        return Caller.of(await self._access(caller.key_hash), caller.confined_to, caller.run)

    async def _access(self, hashed: str) -> Access | None:
        if self._next is None:
            hashes: set[str] = set()
            self._next = hashes, asyncio.create_task(self._ask(hashes))
        hashes, answer = self._next
        hashes.add(hashed)
        return (await asyncio.shield(answer)).get(hashed)

    async def _ask(self, hashes: set[str]) -> dict[str, Access]:
        async with self._asking:
            self._next = None
            return await agents.accesses(self._database, list(hashes))
