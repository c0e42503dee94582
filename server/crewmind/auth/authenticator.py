"""Looks up what keys open. Requests that arrive during one query share the next, so none gets an older answer."""

import asyncio

from crewmind_graph import agents
from crewmind_graph.agents import Access
from crewmind_graph.database import Database


class Authenticator:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._asking = asyncio.Lock()
        self._next: tuple[set[str], asyncio.Task[dict[str, Access]]] | None = None

    async def access(self, key_hash: str) -> Access | None:
        if self._next is None:
            hashes: set[str] = set()
            self._next = hashes, asyncio.create_task(self._ask(hashes))
        hashes, answer = self._next
        hashes.add(key_hash)
        return (await asyncio.shield(answer)).get(key_hash)

    async def _ask(self, hashes: set[str]) -> dict[str, Access]:
        async with self._asking:
            self._next = None
            return await agents.accesses(self._database, list(hashes))
