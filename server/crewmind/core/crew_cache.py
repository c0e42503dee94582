"""What this process has read of the crews whose lease it holds. store/leasing.py takes and renews the leases.

No other process changes a leased crew, so what was read stays true until one of this process's own commits changes it.
"""

import time
from collections.abc import Awaitable, Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from crewmind.core.ids import new_id

Value = TypeVar("Value")

LEASE_SECONDS = 1.0
"""How long a lease is good for, from before the database last confirmed it."""
ENTRY_BYTES = 4_000
MOST_CHANGES = 100_000


class Moment(NamedTuple):
    """By two clocks: one stands still while the machine sleeps, and the other can be set back."""

    monotonic: float
    wall: float

    @classmethod
    def now(cls) -> "Moment":
        return cls(time.monotonic(), time.time())

    @property
    def seconds_ago(self) -> float:
        return max(time.monotonic() - self.monotonic, time.time() - self.wall)


class _Entry(NamedTuple):
    value: Any
    read_at: int
    memory: str | None


@dataclass(eq=False)
class CrewCache:
    token: str
    """What the crew's node names as its holder."""
    confirmed: Moment
    cleared_at: int
    changed_at: int
    """These two, like each `read_at`, are values of `CrewCaches.version`."""
    seq: int = 0
    """The last event that this process has recorded under the lease."""
    bytes: int = 0
    misses: int = 0
    _entries: dict[Hashable, _Entry] = field(default_factory=dict)
    _changed: dict[str, int] = field(default_factory=dict)

    def get(self, key: Hashable) -> Any:
        entry = self._entries.get(key)
        return entry.value if entry and entry.read_at >= self._changed.get(entry.memory or "", 0) else None

    def put(self, key: Hashable, value: object, read_at: int, memory: str | None = None, characters: int = 0) -> None:
        """`read_at` is the version from before the query was sent. A change to `memory` outdates the value."""
        if read_at >= self.cleared_at:
            self.bytes += (ENTRY_BYTES + characters) * (key not in self._entries)
            self._entries[key] = _Entry(value, read_at, memory)

    def note_change(self, version: int, memories: Collection[str] | None) -> None:
        self.changed_at = version
        if memories is None or len(self._changed) > MOST_CHANGES:
            self.clear(version)
        else:
            self._changed |= dict.fromkeys(memories, version)

    def clear(self, version: int) -> None:
        self.cleared_at, self.bytes, self.misses = version, 0, 0
        self._entries, self._changed = {}, {}


class CrewCaches:
    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.holder = new_id()
        """Each of its tokens begins with this."""
        self.version = 0
        """It counts this process's commits and leases, so that a read which one overtook is not kept."""
        self.held: dict[str, CrewCache] = {}
        self.asked_at: dict[str, float] = {}
        """The crews that have lately been asked about."""
        self.last_used: dict[str, datetime] = {}
        """By memory. Receipts change this one field, and outside any commit."""

    def of(self, crew: str) -> CrewCache | None:
        """None unless the lease is good now."""
        if not (crew and self.budget):
            return None
        self.asked_at[crew] = time.monotonic()
        cache = self.held.get(crew)
        return cache if cache and cache.confirmed.seconds_ago < LEASE_SECONDS else None

    async def read_through(
        self, crew: str, ids: Collection[str], read: Callable[[list[str]], Awaitable[Mapping[str, Value]]]
    ) -> dict[str, Value]:
        """Records that no commit with a list of its changes touches, such as agents. `read` is asked for the rest."""
        cache, version = self.of(crew), self.version
        known = {id: value for id in ids if cache and (value := cache.get(("record", id)))}
        fresh = await read(missing) if (missing := [id for id in ids if id not in known]) else {}
        if cache:
            for id, value in fresh.items():
                cache.put(("record", id), value, version)
        return {**known, **fresh}

    def open(self, crew: str, token: str, confirmed: Moment) -> None:
        self.version += 1
        self.held[crew] = CrewCache(token, confirmed, self.version, self.version)

    def note_commit(self, crew: str, seq: int, memories: Collection[str] | None) -> None:
        """`memories` are all that it changed, or None if it may have changed anything."""
        self.version += 1
        if cache := self.held.get(crew):
            cache.seq = seq
            cache.note_change(self.version, memories)

    def note_uses(self, last_used: Mapping[str, datetime]) -> None:
        self.last_used = self.last_used if self.held else {}
        self.last_used.update(last_used)

    def keep_to_budget(self) -> None:
        if sum(each.bytes for each in self.held.values()) > self.budget or len(self.last_used) > MOST_CHANGES:
            self.version += 1
            self.last_used = {}
            for cache in self.held.values():
                cache.clear(self.version)
