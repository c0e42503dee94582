"""The requests in flight in this process."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

QUIET_SHARE = 0.25
"""It is quiet while requests have been in flight for less than this share of the last second or so."""
REST_PER_SECOND = 24
"""So each kind of work has a 25th of the time while requests never cease, and a seventh if half the time is idle."""

_this_read: ContextVar[asyncio.Future[None] | None] = ContextVar("this_read", default=None)


class Traffic:
    def __init__(self) -> None:
        self.reads: dict[asyncio.Future[None], str] = {}
        """The end of each, and its crew."""
        self._waiting_reads: set[asyncio.Future[None]] = set()
        self._requests = 0
        self._busy_share, self._measured_at = 0.0, 0.0

    @contextmanager
    def request(self, crew: str, is_read: bool) -> Iterator[None]:
        done: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        if is_read:
            self.reads[done] = crew
        _this_read.set(done if is_read else None)
        self._measure()
        self._requests += 1
        try:
            yield
        finally:
            self._measure()
            self._requests -= 1
            self.reads.pop(done, None)
            self._waiting_reads.discard(done)
            done.set_result(None)

    async def reads_finished(self, crew: str, seconds: float) -> bool:
        """Waits for the crew's reads that have begun. One that asks waits neither for itself nor for others that do."""
        awaited = {read for read, its in self.reads.items() if its == crew}
        if (own := _this_read.get()) in self.reads and own:
            self._waiting_reads.add(own)
            awaited -= self._waiting_reads
        return not awaited or not (await asyncio.wait(awaited, timeout=seconds))[1]

    @property
    def is_one_request(self) -> bool:
        return self._requests == 1

    async def give_way(self, worked: float) -> None:
        """Rests after so many seconds of background work: not at all while it is quiet, and longer the busier it is."""
        began = time.monotonic()
        while (share := self._measure()) > QUIET_SHARE or self._requests:
            if time.monotonic() - began >= REST_PER_SECOND * share**2 * worked:
                return
            await asyncio.sleep(0.05)

    def _measure(self) -> float:
        now, is_busy = time.monotonic(), bool(self._requests)
        self._busy_share = is_busy + (self._busy_share - is_busy) * math.exp(self._measured_at - now)
        self._measured_at = now
        return self._busy_share
