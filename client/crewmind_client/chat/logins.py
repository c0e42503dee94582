"""Slows down the guessing of passwords."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

FREE_ATTEMPTS = 3
LONGEST_GAP = 15
LONGEST_WAIT = 30
FORGOTTEN_AFTER = 3600
MOST_NAMES = 10_000


@dataclass
class Pacer:
    """Spaces out the attempts at each name, known or not, so that the right password is delayed and seldom refused."""

    clock: Callable[[], float] = time.monotonic
    _attempts: dict[int, tuple[int, float]] = field(default_factory=dict)
    """By the name's hash: how many there have been, and when the last was due."""

    def wait_for(self, name: str) -> float | None:
        """Books an attempt, and returns the seconds until its turn. None if too many are waiting already."""
        now = self.clock()
        count, last = self._attempts.get(hash(name), (0, now))
        if now - last > FORGOTTEN_AFTER:
            count = 0
        gap = 0 if count < FREE_ATTEMPTS else min(2 ** min(count - FREE_ATTEMPTS, 10), LONGEST_GAP)
        due = max(now, last + gap)
        if due - now > LONGEST_WAIT:
            return None
        self.clear(name)  # So that it goes to the end of the line for eviction.
        self._attempts[hash(name)] = (count + 1, due)
        if len(self._attempts) > MOST_NAMES:
            del self._attempts[next(iter(self._attempts))]
        return due - now

    def clear(self, name: str) -> None:
        self._attempts.pop(hash(name), None)
