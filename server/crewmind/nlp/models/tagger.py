"""The local tagger: finds the names in a text and the relations between them, or what a question asks for."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from crewmind.nlp.models import tags
from crewmind.nlp.models.embedder import Vectors
from crewmind.nlp.models.onnx import adapted, graph_file
from crewmind.nlp.models.segments import Token, windows
from crewmind.nlp.models.tags import PAIR_LABELS, Mood, Name, PairLabel
from crewmind.nlp.text.own_text import Span, own_sentences
from crewmind_graph.facts import Fact
from crewmind_graph.relations import RELATIONS, End, EntityType

NAME = "crewmind-tagger-1"

SURE = 0.85
LIKELY_EVENT = 0.3
ASKED = 0.5
FARTHEST = 60
"""Tokens between two related names."""
LONGEST_NAME = 120
LONGEST_QUESTION = 400

_Chances = dict[PairLabel, float]


class Tags(NamedTuple):
    names: dict[str, EntityType]
    relations: tuple[Fact, ...] = ()
    is_event: bool = False
    model: str = NAME


class Wanted(NamedTuple):
    """A relation that a question asks for."""

    name: str
    relation: str
    end: End
    """Where the name stands in it."""


class Asked(NamedTuple):
    names: Sequence[str] = ()
    wanted: Sequence[Wanted] = ()
    mood: Mood = Mood.NEITHER


def tag(text: str) -> Tags:
    types, relations, moods = dict[str, EntityType](), list[Fact](), []
    sentences = own_sentences(text)
    for window, output, names in _read(text):
        types = {name.span.of(text): name.type for name in names} | types
        moods.append(_moods(window, output))
        for earlier, later in combinations(names, 2):
            if later.places[0] - earlier.places[-1] <= FARTHEST:
                chances = _chances(output, earlier.places, later.places)
                relations += _relation(text, sentences, earlier, later, chances)
    is_event = bool(moods) and all(each[Mood.EVENT] >= LIKELY_EVENT for each in moods)
    in_order = dict(sorted(types.items(), key=lambda each: text.index(each[0])))
    return Tags(in_order, tuple(dict.fromkeys(relations)), is_event)


def read_question(text: str) -> Asked:
    """Of a long prompt only the end, which is where people ask."""
    text = text[-LONGEST_QUESTION:]
    for window, output, names in _read(text):
        wanted = [
            Wanted(name.span.of(text), label.relation, End.HEAD if label.is_reversed else End.TAIL)
            for name in names
            for label, chance in _chances(output, [0], name.places).items()
            if chance >= ASKED
        ]
        moods = _moods(window, output)
        return Asked([name.span.of(text) for name in names], wanted, max(moods, key=moods.__getitem__))
    return Asked()


def _read(text: str) -> Iterator[tuple[list[Token], Vectors, list[Name]]]:
    model = adapted("tagger")
    for window in windows(model.tokenizer, text):
        output = model.run_ids([token.id for token in window])
        yield window, output, [name for name in tags.names(text, window, output) if _can_be_a_name(name.span.of(text))]


def _can_be_a_name(words: str) -> bool:
    return 1 < len(words.encode()) <= LONGEST_NAME and any(map(str.isalpha, words)) and "\n" not in words


def _moods(window: Sequence[Token], output: Vectors) -> dict[Mood, float]:
    own = [at for at, token in enumerate(window) if token.span]
    return dict(zip(Mood, tags.softmax(output[own or [0], tags.MOOD].mean(axis=0)).tolist(), strict=True))


def _chances(output: Vectors, earlier: Sequence[int], later: Sequence[int]) -> _Chances:
    chances = tags.pair_chances(output, _pair_weights(), earlier, later)
    return {label: chance for label, chance in zip(PAIR_LABELS, chances, strict=True) if label}


def _relation(text: str, sentences: list[Span], earlier: Name, later: Name, chances: _Chances) -> list[Fact]:
    """Its words are the sentences from one name to the other."""
    label = max(chances, key=chances.__getitem__)
    head, tail = (later, earlier) if label.is_reversed else (earlier, later)
    relation, chance = RELATIONS[label.relation], chances[label]
    if relation.is_symmetric:
        chance += chances[label._replace(is_reversed=not label.is_reversed)]
    fits = head.type in relation.heads and tail.type in relation.tails
    if chance < SURE or not fits or head.span.of(text).casefold() == tail.span.of(text).casefold():
        return []
    said = [span for span in sentences if span.overlaps(Span(earlier.span.start, later.span.end))]
    names = {"head": head.span.of(text), "tail": tail.span.of(text)}
    return [
        Fact(start=said[0].start, end=said[-1].end, relation=label.relation, ends=label.ends, is_read=True, **names)
    ]


@cache
def _pair_weights() -> Vectors:
    with np.load(graph_file("tagger").with_suffix(".npz")) as trained:
        weights: Vectors = trained["pairs"]
    return weights
