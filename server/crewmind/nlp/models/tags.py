"""How the tagger's output becomes names and relations. Training uses the same layout."""

from collections.abc import Iterator, Mapping, Sequence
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
_NAMED_BY_CONTEXT = 0.94
"""For a plain word, such as "ledger"."""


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
    runs: list[list[list[int]]] = [[]]
    for first, last in pairwise([*starts, len(places)]):
        word = places[first:last]
        is_named = 1 - softmax(output[word, TYPE].mean(axis=0))[0] >= _NAMED
        follows_a_space = text[spans[word[0]].start - 1].isspace()
        if runs[-1] and (not is_named or output[word[0], STARTS] > (0 if follows_a_space else 2)):
            runs.append([])
        if is_named:
            runs[-1].append(word)
    for run in filter(None, runs):
        name = _name(spans, run, output)
        first_words, _, last_word = name.span.of(text).rpartition(" ")
        opens = window[name.places[0]].opens_sentence
        if name.type is EntityType.THING and first_words and _is_plain(last_word) and not _is_plain(first_words):
            name = _name(spans, run[:-1], output)  # "Tessaly gateway" is Tessaly's gateway.
        if not _is_plain(name.span.of(text), opens) or sum(name.chances.values()) >= _NAMED_BY_CONTEXT:
            yield name


def _name(spans: Mapping[int, Span], words: Sequence[Sequence[int]], output: Vectors) -> Name:
    places = [at for word in words for at in word]
    chances = dict(zip(EntityType, softmax(output[places, TYPE].mean(axis=0))[1:].tolist(), strict=True))
    return Name(Span(spans[places[0]].start, spans[places[-1]].end), places, chances)


def _is_plain(words: str, opens_sentence: bool = False) -> bool:
    """They have no capital of their own, digit or mark."""
    return words.replace(" ", "").isalpha() and words[opens_sentence:].islower()


def pair_chances(output: Vectors, weights: Vectors, earlier: Sequence[int], later: Sequence[int]) -> list[float]:
    """For each of `PAIR_LABELS`. In a question, the window's first token stands for what is asked."""
    left, right = output[earlier, LEFT].mean(axis=0), output[later, RIGHT].mean(axis=0)
    chances: list[float] = softmax(weights @ np.concatenate([np.maximum(left + right, 0), left * right])).tolist()
    return chances


def softmax(logits: Vectors) -> Vectors:
    odds: Vectors = np.exp(logits - logits.max())
    return odds / np.float32(odds.sum())
