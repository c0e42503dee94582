"""Gives each key its turn, so that a busy one waits in a line of its own and takes bounded memory."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from prometheus_client import Gauge

from crewmind.core import limits
from crewmind.core.errors import LimitExceeded


@dataclass
class _Line:
    running: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(limits.RUNNING_PER_KEY))
    large: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(limits.LARGE_RUNNING_PER_KEY))
    requests: int = 0
    subscriptions: int = 0


class Throttle:
    def __init__(self, rate_limit: float | None, waiting: Gauge) -> None:
        self._rate = rate_limit
        self._waiting = waiting
        self._lines: WeakValueDictionary[str, _Line] = WeakValueDictionary()
        self._busy_until: dict[str, float] = {}

    @asynccontextmanager
    async def turn(self, key_hash: str, is_large: bool) -> AsyncIterator[None]:
        line = self._lines.setdefault(key_hash, _Line())
        if line.requests >= limits.RUNNING_PER_KEY + limits.QUEUED_PER_KEY:
            raise LimitExceeded(
                f"This key already has {limits.QUEUED_PER_KEY:,} requests waiting.", limit=limits.QUEUED_PER_KEY
            )
        line.requests += 1
        try:
            async with AsyncExitStack() as stack:
                with self._waiting.track_inprogress():
                    for gate in (line.large, line.running) if is_large else (line.running,):
                        await stack.enter_async_context(gate)
                yield
        finally:
            line.requests -= 1

    @contextmanager
    def subscription(self, key_hash: str) -> Iterator[None]:
        line = self._lines.setdefault(key_hash, _Line())
        if line.subscriptions >= limits.SUBSCRIPTIONS_PER_KEY:
            raise LimitExceeded(
                f"This key already has {limits.SUBSCRIPTIONS_PER_KEY} subscriptions open.",
                limit=limits.SUBSCRIPTIONS_PER_KEY,
            )
        line.subscriptions += 1
        try:
            yield
        finally:
            line.subscriptions -= 1

    def charge(self, agent: str) -> None:
        """Applies the rate limit, if there is one. A second's worth of requests may come at once."""
        if self._rate is None:
            return
        now = time.monotonic()
        until = max(self._busy_until.get(agent, now), now) + 1 / self._rate
        if (early := until - now - max(1, 1 / self._rate)) > 1e-6:
            raise LimitExceeded(
                f"This agent may send {self._rate:g} requests a second. Try again in {early:.2f} s.", limit=self._rate
            )
        self._busy_until[agent] = until
