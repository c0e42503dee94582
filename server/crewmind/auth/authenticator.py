"""Looks up what keys open. Requests that arrive during one query share the next, so none gets an older answer."""

import asyncio
from dataclasses import dataclass, replace

from cachetools import LRUCache

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import key_hash
from crewmind.core.inputs import Name, checked
from crewmind_graph import agents
from crewmind_graph.agents import Access
from crewmind_graph.database import Database

KEYS_REMEMBERED = 10_000


@dataclass
class KeyCheck:
    """A lookup that rides on another query."""

    key_hash: str
    is_taken: bool = False
    access: Access | None = None


class Authenticator:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._asking = asyncio.Lock()
        self._next: tuple[set[str], asyncio.Task[dict[str, Access]]] | None = None
        self._last = LRUCache[str, Access](KEYS_REMEMBERED)

    async def authenticate(self, key: str, subject: str | None, run: str | None = None) -> Caller:
        """Asks the database every time, so that a change takes effect on the next request in every process."""
        return _caller(await self._access(key_hash(key)), subject, run)

    def presume(self, key: str, subject: str | None, run: str | None) -> Caller | None:
        """For a request that checks the key in its own last query. None unless the key worked when last seen."""
        access = self._last.get(key_hash(key))
        return replace(_caller(access, subject, run), is_presumed=True) if access else None

    async def refreshed(self, caller: Caller) -> Caller:
        return Caller.of(await self._access(caller.key_hash), caller.confined_to, caller.run)

    async def confirmed(self, caller: Caller, check: KeyCheck) -> Caller:
        if not check.is_taken:
            return await self.refreshed(caller)
        self._remember(check.key_hash, check.access)
        return Caller.of(check.access, caller.confined_to, caller.run)

    async def _access(self, hashed: str) -> Access | None:
        if self._next is None:
            hashes: set[str] = set()
            self._next = hashes, asyncio.create_task(self._ask(hashes))
        hashes, answer = self._next
        hashes.add(hashed)
        access = (await asyncio.shield(answer)).get(hashed)
        self._remember(hashed, access)
        return access

    async def _ask(self, hashes: set[str]) -> dict[str, Access]:
        async with self._asking:
            self._next = None
            return await agents.accesses(self._database, list(hashes))

    def _remember(self, hashed: str, access: Access | None) -> None:
        self._last.pop(hashed, None)
        if access:
            self._last[hashed] = access


def _caller(access: Access | None, subject: str | None, run: str | None) -> Caller:
    checked(Name | None, subject, "The header Crewmind-Subject")
    return Caller.of(access, subject, checked(Name | None, run, "The header Crewmind-Run"))
