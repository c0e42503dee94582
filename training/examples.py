"""Reads the files of examples, and those of the exam. README.md has their formats."""

import re
from pathlib import Path
from typing import NamedTuple

from crewmind.nlp.text.own_text import Span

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


class Turn(NamedTuple):
    before: str
    text: str
    labels: dict[Span, str]


class Note(NamedTuple):
    text: str
    states: dict[str, str]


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
