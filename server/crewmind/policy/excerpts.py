"""Finds the few places in a text, however long, that may say what a claim says."""

import heapq
from dataclasses import dataclass

from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.terms import terms
from crewmind.policy.claims import LONGEST_JUDGED

MOST_EXCERPTS = 2
"""In how many places of a text a statement is looked for."""
FOLLOWING = 2
"""How many sentences after a statement may correct it."""


@dataclass(frozen=True)
class Excerpt:
    statement: str
    """One sentence of the claim."""
    text: str
    before: tuple[str, ...]
    after: tuple[str, ...]


class Sentences:
    """A text's sentences, each short enough for the NLI model, with their terms."""

    def __init__(self, text: str) -> None:
        self.texts = [piece for sentence in sentences(text) for piece in _overlapping_pieces(sentence)]
        self.terms = [frozenset(terms(sentence)) for sentence in self.texts]

    def nearest(self, statement: str) -> list[Excerpt]:
        wanted = frozenset(terms(statement))
        shared = [len(wanted & own) for own in self.terms]
        best = heapq.nlargest(MOST_EXCERPTS, range(len(shared)), key=shared.__getitem__)
        spans = [(at, at + 1) for at in best if 2 * shared[at] >= shared[best[0]]]
        for at in best[:1]:  # What one sentence said may now take two.
            lacking = wanted - self.terms[at]
            beside = (other for other in (at + 1, at - 1) if 0 <= other < len(shared) and lacking & self.terms[other])
            if (other := next(beside, None)) is not None:
                spans.append((min(at, other), max(at, other) + 1))
        return [self._excerpt(statement, *span) for span in spans]

    def _excerpt(self, statement: str, start: int, end: int) -> Excerpt:
        before, after = self.texts[max(0, start - 1) : start], self.texts[end : end + FOLLOWING]
        return Excerpt(statement, " ".join(self.texts[start:end]), tuple(before), tuple(after))


def _overlapping_pieces(sentence: str) -> list[str]:
    if len(sentence) <= LONGEST_JUDGED:
        return [sentence]
    step = LONGEST_JUDGED // 4
    return [sentence[start : start + 2 * step] for start in range(0, len(sentence) - step, step)]
