"""Telling whether two texts could state one claim, where similarity and NLI alone get it wrong."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations

from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.text.entities import entities
from crewmind.nlp.text.terms import fold, words
from crewmind.nlp.text.vocabulary import calendar_words
from crewmind_graph.records import token

ENTAILED = 0.8
LONGEST_JUDGED = 1_000
"""The NLI model would cut a longer text short, and miss a difference in the rest."""

_FIGURE = re.compile(r"(?:(?<!\w)[-−])?[$€£¥]?\w*\d(?:[.,:/-]?\w)*%?")
_CASED = re.compile(r"(?<![\w-])-[A-Za-z]\b|(?:(?<=\d)|(?<=\d ))[kKMGT]i?[bB]\b")
"""Where case changes the meaning: the flags -v and -V, or 100 Mb and 100 MB."""
_WORD = re.compile(r"\w+(?:[-.]\w+)*")
_NUMBER_WORDS = {
    word: str(number)
    for number, word in enumerate(
        ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
    )
} | {
    word: word
    for word in (
        *("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"),
        *("hundred", "thousand", "million", "billion"),
    )
}


def normalised(text: str) -> str:
    """Without differences of case, spacing or a closing full stop. Other punctuation can carry meaning."""
    plain = " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".!。 ")
    return " ".join([plain, *_CASED.findall(text)])


def figures(text: str) -> set[str]:
    """Numbers, and identifiers with a digit in them."""
    folded = fold(text)
    digits = {re.sub(r"(?<=\d),(?=\d{3}\b)", "", figure) for figure in _FIGURE.findall(folded)}
    digits.update(_CASED.findall(text))
    return digits | {_NUMBER_WORDS[word] for word in re.findall(r"[a-z]+", folded) if word in _NUMBER_WORDS}


def names(text: str) -> set[str]:
    """The folded words of its names and identifiers, days and months included."""
    found = {word for name in entities(text) for word in _WORD.findall(fold(name))}
    return found | {word.lower() for word in _WORD.findall(text) if word.istitle() and word.lower() in calendar_words()}


def figures_differ(one: str, other: str) -> bool:
    """Each gives a figure that the other lacks, so one cannot be evidence for the other."""
    ours, theirs = figures(one), figures(other)
    return bool(ours - theirs and theirs - ours)


def lacks_names_of(text: str, other: str) -> bool:
    present = set(words(text))
    return any(not present.issuperset(words(name)) for name in names(other))


def swaps_roles(one: str, other: str) -> bool:
    """Whether the second reads more like the first with two of its particulars exchanged."""
    ours, theirs = _WORD.findall(fold(one)), _WORD.findall(fold(other))
    moved = [(a, b) for a, b in zip(ours, theirs, strict=False) if a != b]
    if len(ours) == len(theirs) and len(moved) == 2 and moved[0] == moved[1][::-1]:
        return True
    particulars = sorted((names(one) | names(other) | figures(one)) & set(ours) & set(theirs))[:12]
    as_written = SequenceMatcher(None, ours, theirs, autojunk=False).ratio()
    return any(
        SequenceMatcher(None, [{a: b, b: a}.get(word, word) for word in ours], theirs, autojunk=False).ratio()
        > as_written
        for a, b in combinations(particulars, 2)
    )


def same_particulars(one: str, other: str) -> bool:
    return (
        max(len(one), len(other)) <= LONGEST_JUDGED
        and figures(one) == figures(other)
        and not (lacks_names_of(one, other) or lacks_names_of(other, one) or swaps_roles(one, other))
    )


async def same_claims(cross_encoders: CrossEncoders, text: str, others: Sequence[str]) -> list[bool]:
    """Equal normalised text, or entailment both ways with the same names, numbers and identifiers."""
    same = {other: True for other in others if normalised(other) == normalised(text)}
    doubtful = [other for other in dict.fromkeys(others) if other not in same and same_particulars(text, other)]
    for other, ways in zip(
        doubtful, await cross_encoders.both_ways([(text, other) for other in doubtful]), strict=True
    ):
        same[other] = all(way.entailment >= ENTAILED for way in ways)
    return [same.get(other, False) for other in others]


def wording(text: str) -> str:
    """Tells one pattern of some episodes from another, without its text."""
    return token(normalised(text))
