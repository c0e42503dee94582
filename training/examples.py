"""Reads the files of examples, and those of the exam. README.md has their formats."""

import re
from pathlib import Path
from typing import NamedTuple

from crewmind.nlp.models.tags import Mood
from crewmind.nlp.text.own_text import Span
from crewmind_graph.relations import SAME_AS, EntityType

EXAMPLES, EXAM = (Path(__file__).with_name(name) for name in ("examples", "exam"))

TAGS = {
    "S": "statement",
    "I": "instruction",
    "P": "preference",
    "F": "profile",
    "R": "fact",
    "D": "decision",
    "X": "forget",
}
_TAGGED = re.compile(rf"<([{''.join(TAGS)}])>(.*?)</\1>", re.DOTALL)
_NAME = re.compile(r"\[([^\[\]|]+)\|([POLT])\]")
_TYPES = dict(zip("POLT", EntityType, strict=True))
ASKED = -1
"""In place of a name's number, for the unknown end of a relation that a question asks for."""


class Turn(NamedTuple):
    before: str
    text: str
    labels: dict[Span, str]


class Note(NamedTuple):
    text: str
    states: dict[str, str]


class Tagged(NamedTuple):
    text: str
    names: list[tuple[Span, EntityType]]
    relations: list[tuple[int, str, int, bool]]
    """Its head and tail, counted from 0, and whether it ends."""
    mood: Mood | None


def rows(folder, pattern):
    for file in sorted(folder.glob(pattern)):
        for line in filter(str.strip, file.read_text().split("\n")):
            yield [cell.replace("\\n", "\n") for cell in line.split("\t")]


def turns(folder):
    return [parsed(before, tagged) for before, tagged in rows(folder, "turns-*.tsv")]


def parsed(before, tagged):
    text, labels, end = "", {}, 0
    for found in _TAGGED.finditer(tagged):
        text += tagged[end : found.start()]
        labels[Span(len(text), len(text) + len(found[2]))] = TAGS[found[1]]
        text, end = text + found[2], found.end()
    return Turn(before, text + tagged[end:], labels)


def tagged(folder, pattern):
    for marked, relations, *mood in rows(folder, pattern):
        text, names, end = "", [], 0
        for found in _NAME.finditer(marked):
            text += marked[end : found.start()]
            names.append((Span(len(text), len(text + found[1])), _TYPES[found[2]]))
            text, end = text + found[1], found.end()
        mood = Mood(mood[0]) if mood else None
        triples = [each.split() for each in relations.split(";") if each.strip()]
        yield Tagged(text + marked[end:], names, [each for own in triples for each in _relations(*own, mood)], mood)


def _relations(head, name, tail, mood):
    """A question that names both ends asks about each."""
    ends, name = name.startswith("!"), name.lstrip("!").replace("ALIAS", SAME_AS)
    head, tail = (ASKED if each == "?" else int(each) - 1 for each in (head, tail))
    if mood in (Mood.ASKS_ONE, Mood.ASKS_ALL, Mood.ASKS_CHANGES) and ASKED not in (head, tail):
        return [(ASKED, name, tail, False), (head, name, ASKED, False)]
    return [(head, name, tail, ends)]


def streams(folder, pattern="streams-*.tsv"):
    found = []
    for first, *rest in rows(folder, pattern):
        if rest:
            states = (each.strip().partition("=") for each in first.split(";") if "=" in each)
            found[-1].append(Note(rest[0], {key: value for key, _, value in states}))
        else:
            found.append([])
    return found


def outdates(later, earlier):
    return any(later.states.get(key, value) != value for key, value in earlier.states.items())
