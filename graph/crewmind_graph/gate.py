"""Holds up the writes of every process on this machine, while the managed store is swapped for a fresh one.

It is made of file locks, which the operating system drops with a process, so a kill never leaves it closed.
"""

import asyncio
import fcntl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from crewmind_graph.errors import DatabaseUnavailable

WAIT_SECONDS = 300
DRAIN_SECONDS = 10


@dataclass(frozen=True)
class Gate:
    """Two locks, since with one a steady stream of writes would never let it close."""

    folder: Path

    @asynccontextmanager
    async def entered(self) -> AsyncIterator[None]:
        await self.wait_until_open()
        async with self._locked("writing.lock", fcntl.LOCK_SH, WAIT_SECONDS):
            yield

    async def wait_until_open(self) -> None:
        async with self._locked("gate.lock", fcntl.LOCK_SH, WAIT_SECONDS):
            pass

    @asynccontextmanager
    async def closed(self) -> AsyncIterator[None]:
        """Begins once the writes that had entered are done."""
        async with (
            self._locked("gate.lock", fcntl.LOCK_EX, DRAIN_SECONDS),
            self._locked("writing.lock", fcntl.LOCK_EX, DRAIN_SECONDS),
        ):
            yield

    @asynccontextmanager
    async def _locked(self, name: str, mode: int, patience: float) -> AsyncIterator[None]:
        deadline = asyncio.get_running_loop().time() + patience
        with (self.folder / name).open("ab", buffering=0) as file:
            while True:
                try:
                    fcntl.flock(file, mode | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if asyncio.get_running_loop().time() > deadline:
                        raise DatabaseUnavailable(f"The store was still busy after {patience} seconds.") from None
                    await asyncio.sleep(0.05)
            yield
