"""Which stored memory each section of today's documents is a version of."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence

from crewmind_client.hooks.identities import Stamp

_LIKENESSES: Sequence[Callable[[Stamp], Hashable]] = (
    lambda stamp: (stamp.place, stamp.text),
    lambda stamp: stamp.place,
    lambda stamp: stamp.text,
)
"""Unchanged, then edited, then moved or under a new heading."""


def pair(wanted: Sequence[Stamp], active: Sequence[Stamp], withdrawn: Sequence[Stamp]) -> dict[int, int]:
    """For each index in `wanted` that has a match, its index in `active` and `withdrawn` joined. Active ones first."""
    stored = [*active, *withdrawn]
    pairs: dict[int, int] = {}
    for likeness in _LIKENESSES:
        taken = set(pairs.values())
        free: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, stamp in enumerate(stored):
            if index not in taken:
                free[likeness(stamp)].append(index)
        for index, stamp in enumerate(wanted):
            if index not in pairs and (candidates := free.get(likeness(stamp))):
                pairs[index] = candidates.popleft()
    return pairs
