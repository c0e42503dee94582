"""Decides whether a conversation turn is worth keeping, and as what: by its facts, or else by how much it says."""

from collections.abc import Sequence
from typing import NamedTuple

from crewmind.nlp.claims import figures
from crewmind.nlp.text.keyphrases import find_keyphrases
from crewmind.nlp.text.own_text import is_question
from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.substance import substance
from crewmind_graph.facts import Category, Fact
from crewmind_graph.memories import Kind


class Decision(NamedTuple):
    keep: bool
    kind: Kind
    score: float
    category: str | None
    reasons: list[str]


class _Worth(NamedTuple):
    kind: Kind
    score: float
    reason: str


_WORTH = {
    Category.PREFERENCE: _Worth(Kind.SEMANTIC, 0.8, "It states a preference."),
    Category.INSTRUCTION: _Worth(Kind.PROCEDURAL, 0.8, "It gives a standing instruction."),
    Category.FACT: _Worth(Kind.SEMANTIC, 0.9, "It asks to be remembered."),
    Category.PROFILE: _Worth(Kind.SEMANTIC, 0.7, "It states a lasting fact about the speaker."),
    Category.DECISION: _Worth(Kind.SEMANTIC, 0.7, "It records a decision."),
}
_JUDGED_CHARACTERS = 10_000


def decide(text: str, facts: Sequence[Fact], keep_above: float) -> Decision:
    """What an assistant, a tool or the system says has no facts of these sorts, so it is at most an episode."""
    said = {fact.category for fact in facts}
    if cues := [category for category in _WORTH if category in said]:
        kind, category, score = _WORTH[cues[0]].kind, cues[0].value, max(_WORTH[cue].score for cue in cues)
        reasons = [_WORTH[cue].reason for cue in cues]
    else:
        kind, category, (score, reasons) = Kind.EPISODIC, None, _by_substance(text[:_JUDGED_CHARACTERS], facts)
    if Category.FORGET in said:
        reasons.append("It asks that something be forgotten, or not be kept. Nothing has been erased.")
    if score < keep_above:
        return Decision(False, Kind.WORKING, score, None, [*reasons, f"It scores {score:g}, below {keep_above:g}."])
    return Decision(True, kind, score, category, reasons)


def _by_substance(text: str, facts: Sequence[Fact]) -> tuple[float, list[str]]:
    said = len(substance(text))
    if not said:
        return 0.0, ["It is small talk."]
    score, reasons = min(0.1 * said, 0.4), [f"It has {said} word{'s' * (said > 1)} of substance."]
    if figures(text) or any(substance(name) for name in find_keyphrases(text)):
        score += 0.2
        reasons.append("It has names or numbers.")
    if all(map(is_question, (*sentences(text), *(fact.of(text) for fact in facts)))):
        score *= 0.6
        reasons.append("It only asks.")
    return round(score, 2), reasons
