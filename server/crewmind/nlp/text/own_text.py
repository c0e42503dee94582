"""Parts a text into sentences with their places, leaving out what its structure shows to be someone else's."""

import re
from typing import NamedTuple

from crewmind.nlp.text.passages import sentences

HEAD, TAIL = 6_000, 2_000
"""Of a longer text only the ends are read: what lies between is nearly always pasted."""

_FENCED = r"(?P<fence>```|~~~).*?(?:(?P=fence)|\Z)"
_QUOTED = r"^[ \t]*>[^\n]*"
_TAGGED = r"<(?P<tag>[A-Za-z]++[-_][\w-]++)[^<>\n]*+>.*?(?:</(?P=tag)[^<>\n]*+>|\Z)"
"""A host's tag has a compound name, such as `system-reminder` or `pasted_content`."""
_NOT_THEIRS = re.compile(f"{_FENCED}|{_QUOTED}|(?:^|(?<=\\s)){_TAGGED}", re.DOTALL | re.MULTILINE)
_LIST_MARK = re.compile(r"(?:[-*•]|\d+[.)])\s+")
_QUESTION_END = re.compile(r"[?？؟]\W*$")


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


def sentence_spans(text: str) -> list[Span]:
    """Without the marks of a list."""
    spans, end = [], 0
    for sentence in sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        mark = _LIST_MARK.match(sentence)
        spans.append(Span(start + (mark.end() if mark else 0), end))
    return spans


def own_sentences(text: str) -> list[Span]:
    """Code blocks, quotations and a host's tags are left out, and so is the middle of a very long text."""
    own = _NOT_THEIRS.sub(lambda found: "\n" * len(found[0]), text)
    spans = sentence_spans(own)
    return list(dict.fromkeys([*_within(spans, HEAD), *reversed(_within(spans[::-1], TAIL))]))


def words_with(text: str, *names: str) -> Span:
    """The first sentence that has them all, and else all of the text."""
    having = (span for span in own_sentences(text) if all(n.casefold() in span.of(text).casefold() for n in names))
    return next(having, whole(text))


def whole(text: str) -> Span:
    return Span(len(text) - len(text.lstrip()), len(text.rstrip()))


def is_question(sentence: str) -> bool:
    return bool(_QUESTION_END.search(sentence[-20:]))


def last_question(text: str) -> str:
    """The last thing that it asks, if that is in one of its last two sentences."""
    return next((each for each in sentences(text[-500:])[:-3:-1] if is_question(each)), "")


def _within(spans: list[Span], characters: int) -> list[Span]:
    kept = []
    for span in spans:
        if characters <= 0:
            break
        kept.append(span)
        characters -= span.end - span.start
    return kept
