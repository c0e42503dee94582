"""The Merkle tree of RFC 9162, and proofs that some leaves are in it."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256

Span = tuple[int, int]
"""The leaves under a node: from the first, to before the second."""


def leaf(data: bytes) -> bytes:
    return sha256(b"\0" + data).digest()


def root(leaves: Sequence[bytes]) -> bytes:
    return _hash((0, len(leaves)), lambda span: leaves[span[0]] if span[1] - span[0] == 1 else None)


def proof(leaves: Sequence[bytes], shown: Sequence[int]) -> dict[Span, bytes]:
    """The largest subtrees that hold none of the leaves at the places `shown`."""
    return {span: root(leaves[span[0] : span[1]]) for span in _hidden((0, len(leaves)), sorted(shown))}


def root_from(size: int, shown: Mapping[int, bytes], proof: Mapping[Span, bytes]) -> bytes:
    """Of the tree's first `size` leaves, which must be all of them or end with one that is shown.

    Every shown leaf counts, whatever the proof holds. Raises KeyError if that lacks a subtree.
    """
    places = sorted(place for place in shown if 0 <= place < size)
    known = {span: proof[span] for span in _hidden((0, size), places)}
    known |= {(place, place + 1): shown[place] for place in places}
    return _hash((0, size), known.get)


def _hash(span: Span, known: Callable[[Span], bytes | None]) -> bytes:
    if (found := known(span)) is not None:
        return found
    left, right = _halves(span)
    return sha256(b"\1" + _hash(left, known) + _hash(right, known)).digest()


def _hidden(span: Span, places: Sequence[int]) -> list[Span]:
    if not places:
        return [span]
    if span[1] - span[0] == 1:
        return []
    left, right = _halves(span)
    middle = bisect_left(places, right[0])
    return _hidden(left, places[:middle]) + _hidden(right, places[middle:])


def _halves(span: Span) -> tuple[Span, Span]:
    """The left has the largest power of two that is less than the whole."""
    start, end = span
    middle = start + (1 << ((end - start - 1).bit_length() - 1))
    return (start, middle), (middle, end)
