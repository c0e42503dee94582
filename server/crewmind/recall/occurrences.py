"""Finds a query's terms in all the candidates at once. A term is eight bytes, so it is compared as one integer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from crewmind.nlp.text.terms import TERM_WIDTH

Counts = NDArray[np.intp]


class Occurrences:
    def __init__(self, terms: Sequence[str], texts: Sequence[str]) -> None:
        packed = [text.replace(" ", "") for text in texts]
        self.lengths: Counts = np.array(list(map(len, packed))) // TERM_WIDTH
        """How many terms each text has."""
        self._terms = {term: index for index, term in enumerate(terms)}
        self._starts = self.lengths.cumsum() - self.lengths
        # Each occurrence has a place among all the texts' terms, an index in `terms`, and the row of its text.
        found = np.flatnonzero(_integers(terms)[:, None] == (every := _integers(packed)))
        indexes, places = np.divmod(found, max(len(every), 1))
        order = places.argsort()
        self._places, self._indexes = places[order], indexes[order]
        self._rows = self._starts.searchsorted(self._places, side="right") - 1

    def counts(self) -> Counts:
        """Texts by terms."""
        shape = len(self.lengths), len(self._terms)
        return np.bincount(self._rows * shape[1] + self._indexes, minlength=shape[0] * shape[1]).reshape(shape)

    def pairs_held(self, pairs: Sequence[Sequence[str]]) -> Counts:
        """How many of these pairs of terms stand side by side in each text."""
        numbers = np.full((len(self._terms), len(self._terms)), len(pairs))
        for number, (left, right) in enumerate(pairs):
            if left in self._terms and right in self._terms:
                numbers[self._terms[left], self._terms[right]] = number
        rows, places, indexes = self._rows, self._places, self._indexes
        adjacent = (places[1:] - places[:-1] == 1) & (rows[1:] == rows[:-1])
        held = np.zeros((len(self.lengths), len(pairs) + 1), dtype=np.intp)
        held[rows[1:][adjacent], numbers[indexes[:-1][adjacent], indexes[1:][adjacent]]] = 1
        totals: Counts = held[:, :-1].sum(axis=1)
        return totals

    def openings(self) -> Counts:
        """For each text, one bit for each of the terms that it opens with, before any other term."""
        earlier_in_text = np.arange(len(self._rows)) - self._rows.searchsorted(self._rows)
        opens = self._places - self._starts[self._rows] == earlier_in_text
        bits = np.zeros(len(self.lengths), dtype=np.intp)
        np.bitwise_or.at(bits, self._rows[opens], 1 << self._indexes[opens])
        return bits


def _integers(packed: Sequence[str]) -> NDArray[np.uint64]:
    return np.frombuffer("".join(packed).encode(), dtype=np.uint64)
