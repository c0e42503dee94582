"""Looks up what keys open. Requests that arrive during one query share the next, so none gets an older answer."""

import asyncio

from cachetools import LRUCache

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import key_hash
from crewmind.core.crew_cache import CrewCaches
from crewmind.core.inputs import Name, checked
from crewmind_graph import agents
from crewmind_graph.agents import Access
from crewmind_graph.database import Database

KEYS_REMEMBERED = 10_000


class Authenticator:
    """A change takes effect on the next request in every process: only the holder of a crew's lease keeps answers."""

    def __init__(self, database: Database, caches: CrewCaches) -> None:
        self._database = database
        self._caches = caches
        self._asking = asyncio.Lock()
        self._next: tuple[set[str], asyncio.Task[dict[str, Access]]] | None = None
        self._crews = LRUCache[str, str](KEYS_REMEMBERED)

    async def authenticate(self, key: str, subject: str | None, run: str | None = None) -> Caller:
        access = await self._access(key_hash(key))
        checked(Name | None, subject, "The header Crewmind-Subject")
        return Caller.of(access, subject, checked(Name | None, run, "The header Crewmind-Run"))

    async def refreshed(self, caller: Caller) -> Caller:
        return Caller.of(await self._access(caller.key_hash), caller.confined_to, caller.run)

    async def _access(self, hashed: str) -> Access | None:
        if (cache := self._caches.of(self._crews.get(hashed, ""))) and (known := cache.get(hashed)):
            return _up_to(cache.seq, known)
        version = self._caches.version
        if access := await self._look_up(hashed):
            self._crews[hashed] = access.agent.crew
            if cache := self._caches.of(access.agent.crew):
                cache.put(hashed, access, version)
        return access

    async def _look_up(self, hashed: str) -> Access | None:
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


def _up_to(seq: int, access: Access) -> Access:
    """With the events that this process has recorded since."""
    if seq <= access.position.seq:
        return access
    return access.model_copy(update={"position": access.position.model_copy(update={"seq": seq})})
