"""Telling whether two texts state one claim. Their figures are compared exactly, and their meaning by the judge."""

import re
import unicodedata
from collections.abc import Sequence

from crewmind.nlp.judge import Judge
from crewmind.nlp.text.quantities import large_numbers_in_digits
from crewmind.nlp.text.terms import fold
from crewmind.nlp.text.vocabulary import NUMBERS
from crewmind_graph.records import token

SURE = 0.9
"""Of the judge, for a mark or a quarantine. A false one is worse than a missed one."""
SAME = 0.8
LONGEST_JUDGED = 1_000
"""The judge would cut a longer text short, and miss a difference in the rest."""

_FIGURE = re.compile(r"(?:(?<!\w)[-−])?[$€£¥]?\w*\d(?:[.,:/-]?\w)*%?")
_CASED = re.compile(r"(?<![\w-])-[A-Za-z]\b|(?:(?<=\d)|(?<=\d ))[kKMGT]i?[bB]\b")
"""Where case changes the meaning: the flags -v and -V, or 100 Mb and 100 MB."""
_NUMBER_WORDS = {word: str(number) for word, number in NUMBERS.items()}
_NUMBER_WORDS |= {word: word for word in ("hundred", "thousand", "million", "billion")}


def normalised(text: str) -> str:
    """Without differences of case, spacing or a closing full stop. Other punctuation can carry meaning."""
    plain = " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".!。 ")
    return " ".join([plain, *_CASED.findall(text)])


def figures(text: str) -> set[str]:
    """Numbers, and identifiers with a digit in them."""
    folded = large_numbers_in_digits(fold(text))
    digits = {re.sub(r"(?<=\d),(?=\d{3}\b)", "", figure) for figure in _FIGURE.findall(folded)}
    digits.update(_CASED.findall(text))
    return digits | {_NUMBER_WORDS[word] for word in re.findall(r"[a-z]+", folded) if word in _NUMBER_WORDS}


def figures_differ(one: str, other: str) -> bool:
    """Each gives a figure that the other lacks, so one cannot be evidence for the other."""
    ours, theirs = figures(one), figures(other)
    return bool(ours - theirs and theirs - ours)


async def same_claims(judge: Judge, text: str, others: Sequence[str]) -> list[bool]:
    """Equal normalised text, or the same figures and identifiers where each asserts the other."""
    same = {other: True for other in others if normalised(other) == normalised(text)}
    unequal = (other for other in dict.fromkeys(others) if other not in same)
    doubtful = [
        each for each in unequal if max(len(text), len(each)) <= LONGEST_JUDGED and figures(each) == figures(text)
    ]
    for other in doubtful:
        same[other] = all(way.same >= SAME for way in await judge.compare_locally([(text, other), (other, text)]))
    return [same.get(other, False) for other in others]


def wording(text: str) -> str:
    """Tells one pattern of some episodes from another, without its text."""
    return token(normalised(text))
