"""How the tagger's output becomes names and relations. Training uses the same layout."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from crewmind.nlp.models.embedder import Vectors
from crewmind.nlp.models.segments import Token, is_within_a_word
from crewmind.nlp.text.own_text import Span
from crewmind_graph.relations import RELATIONS, EntityType


class Mood(StrEnum):
    STATE = "S"
    EVENT = "E"
    """It happened once, and nothing later can make it untrue."""
    NEITHER = "N"
    ASKS_ONE = "Q"
    ASKS_ALL = "A"
    ASKS_CHANGES = "C"


class PairLabel(NamedTuple):
    relation: str
    is_reversed: bool
    """The later of the two names is its head."""
    ends: bool


TYPES = (None, *EntityType)
PAIR_LABELS = (
    None,
    *(
        PairLabel(name, is_reversed, ends)
        for name in RELATIONS
        for is_reversed in (False, True)
        for ends in (False, True)
    ),
)
PAIR_WIDTH = 96

# The columns of the output for a token. A pair is scored from the earlier name's LEFT and the later one's RIGHT.
TYPE = slice(0, len(TYPES))
STARTS = TYPE.stop
MOOD = slice(STARTS + 1, STARTS + 1 + len(Mood))
LEFT = slice(MOOD.stop, MOOD.stop + PAIR_WIDTH)
RIGHT = slice(LEFT.stop, LEFT.stop + PAIR_WIDTH)

_NAMED = 0.5
_NAMED_BY_CONTEXT = 0.9
"""For a name with no capital of its own, digit or mark, as "ledger" is."""


class Name(NamedTuple):
    span: Span
    places: list[int]
    """Of its tokens, in their window."""
    chances: dict[EntityType, float]

    @property
    def type(self) -> EntityType:
        return max(self.chances, key=self.chances.__getitem__)


def names(text: str, window: Sequence[Token], output: Vectors) -> Iterator[Name]:
    """A name is a run of whole words."""
    spans = {at: token.span for at, token in enumerate(window) if token.span}
    places = list(spans)
    starts = [n for n, at in enumerate(places) if not n or not is_within_a_word(text, spans[at].start)]
    runs: list[list[int]] = [[]]
    for first, last in pairwise([*starts, len(places)]):
        word = places[first:last]
        is_named = 1 - softmax(output[word, TYPE].mean(axis=0))[0] >= _NAMED
        follows_a_space = text[spans[word[0]].start - 1].isspace()
        if runs[-1] and (not is_named or output[word[0], STARTS] > (0 if follows_a_space else 2)):
            runs.append([])
        if is_named:
            runs[-1] += word
    for run in filter(None, runs):
        span, chances = Span(spans[run[0]].start, spans[run[-1]].end), softmax(output[run, TYPE].mean(axis=0))
        words = span.of(text)
        is_plain = (
            words.replace(" ", "").isalpha() and (words[1:] if window[run[0]].opens_sentence else words).islower()
        )
        if not is_plain or 1 - chances[0] >= _NAMED_BY_CONTEXT:
            yield Name(span, run, dict(zip(EntityType, chances[1:].tolist(), strict=True)))


def pair_chances(output: Vectors, weights: Vectors, earlier: Sequence[int], later: Sequence[int]) -> list[float]:
    """For each of `PAIR_LABELS`. In a question, the window's first token stands for what is asked."""
    left, right = output[earlier, LEFT].mean(axis=0), output[later, RIGHT].mean(axis=0)
    chances: list[float] = softmax(weights @ np.concatenate([np.maximum(left + right, 0), left * right])).tolist()
    return chances


def softmax(logits: Vectors) -> Vectors:
    odds: Vectors = np.exp(logits - logits.max())
    return odds / np.float32(odds.sum())
