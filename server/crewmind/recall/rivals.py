"""Finds hits that give rival answers. That is too unsure to mark one as outdated, but the later is read first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations

from crewmind.nlp.text.statements import measures_in
from crewmind.nlp.text.supersession import same_owner
from crewmind.nlp.text.terms import words
from crewmind.policy.updates import Said, is_later, may_update
from crewmind.recall.hits import Hit
from crewmind_graph.conflicts import Link

SHORT = 160
"""A text of this many characters is about one thing."""
_LEAST_SCORE = 0.85
_AS_NEAR = 0.9
"""Shares of the higher hit's score and similarity."""

_HAS_NO_ONE_ANSWER = re.compile(r"\b(?:between|across|compare)\b|^\W*(?:have|has|had|do|does|is|are|can)\b")
_KINDS_ASKED = (
    (re.compile(r"\bwhat time\b"), {"time"}),
    (re.compile(r"^\W*when\b|\b(?:deadline|date|day)\b"), {"date", "time"}),
    (re.compile(r"\bhow long\b"), set(words("seconds minutes hours days weeks months years"))),
    (re.compile(r"\b(?:budget|cost|price|fee|salary|rent)\b"), {"money", "number"}),
)


class _Answer:
    """What one hit says about the question."""

    def __init__(self, hit: Hit, said: Said, asked: set[str]) -> None:
        self.hit, self.said = hit, said
        self._text = "; ".join(each.text for each in said.statements)
        self.words = asked.intersection(words(self._text))
        self.owners = asked.intersection(word for each in said.statements for word in each.owner)
        self.changes = any(each.changes for each in said.statements)

    @cached_property
    def figures(self) -> Mapping[str, frozenset[str]]:
        return measures_in(self._text)

    def rivals(self, older: "_Answer", kinds: set[str] | None) -> bool:
        missing, shared = len(older.words - self.words), len(older.words & self.words)
        if shared < 3 and not self.changes:
            return False
        both = self.figures.keys() & older.figures.keys()
        if any(self.figures[kind] - older.figures[kind] for kind in (both & kinds if kinds else both - {"date"})):
            if self.changes:
                return shared >= 2 and missing <= 2.5 * shared
            # The question may name the older one's owner, as "staging" against "production".
            return shared >= 3 and missing <= 1 and older.owners <= self.words
        is_as_near = self.hit.candidate.similarity >= _AS_NEAR * older.hit.candidate.similarity
        return self.changes and is_as_near and missing <= 1 and (shared >= 3 or self._changes_the_same(older))

    def _changes_the_same(self, older: "_Answer") -> bool:
        changed = (each for each in self.said.statements if each.changes and each.holds and not each.adds)
        is_short = max(len(self.hit.text or ""), len(older.hit.text or "")) <= SHORT // 2
        return is_short and any(same_owner(new, old) for new in changed for old in older.said.statements)


def likely_updates(
    question: str, asked: set[str], hits: Sequence[Hit], said: Sequence[Said]
) -> Iterator[tuple[str, str]]:
    """Each is a later hit, and a higher one that it should precede."""
    if _HAS_NO_ONE_ANSWER.search(question := question.lower()):
        return
    kinds = _kinds_asked(question)
    answers = [_Answer(hit, own, asked) for hit, own in zip(hits, said, strict=False) if own.statements]
    for high, low in combinations(answers, 2):
        if low.hit.ranked.score < _LEAST_SCORE * high.hit.ranked.score:
            continue
        both_stand = high.said.links.get(low.hit.memory.id) is Link.CONSISTENT_WITH
        may_follow = is_later(low.said, high.said) and may_update(low.said, high.said)
        if may_follow and not both_stand and low.rivals(high, kinds):
            yield low.hit.memory.id, high.hit.memory.id


def _kinds_asked(question: str) -> set[str] | None:
    """The kinds of figure that would answer it, if its form says. A count's kind is its unit."""
    if "how many" in question:
        return {"number", *words(question)}
    return next((kinds for pattern, kinds in _KINDS_ASKED if pattern.search(question)), None)
