"""The requests in flight in this process."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

QUIET_SECONDS = 0.25

_this_read: ContextVar[asyncio.Future[None] | None] = ContextVar("this_read", default=None)


class Traffic:
    def __init__(self) -> None:
        self._reads: set[asyncio.Future[None]] = set()
        self._waiting_reads: set[asyncio.Future[None]] = set()
        self._requests = 0
        self._last_ended = 0.0

    @contextmanager
    def request(self, is_read: bool) -> Iterator[None]:
        done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        if is_read:
            self._reads.add(done)
        _this_read.set(done if is_read else None)
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1
            self._last_ended = time.monotonic()
            self._reads.discard(done)
            self._waiting_reads.discard(done)
            done.set_result(None)

    async def reads_finished(self, seconds: float) -> bool:
        """Waits for the reads that have begun. A read that asks waits neither for itself nor for others that ask."""
        awaited = set(self._reads)
        if (own := _this_read.get()) in self._reads and own:
            self._waiting_reads.add(own)
            awaited -= self._waiting_reads
        return not awaited or not (await asyncio.wait(awaited, timeout=seconds))[1]

    async def lull(self, at_most_seconds: float = 5) -> None:
        """Lets background work wait for a pause in requests, though not for ever."""
        deadline = time.monotonic() + at_most_seconds
        while (now := time.monotonic()) < deadline:
            if not self._requests and now - self._last_ended >= QUIET_SECONDS:
                return
            await asyncio.sleep(QUIET_SECONDS / 2)
