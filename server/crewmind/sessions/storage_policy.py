"""Decides from its wording whether a conversation turn is worth keeping, and as what.

The cues are English. A turn in which none is found is judged by how much it says, so other languages are kept as
episodes, not lost.
"""

import re
from typing import NamedTuple

from crewmind.nlp.text.entities import entities
from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.standing import Category, standing_lines
from crewmind.nlp.text.substance import substance
from crewmind.policy.claims import figures
from crewmind_graph.memories import Kind
from crewmind_graph.speakers import TurnRole, is_program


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
_OWN = re.compile(r"(?:i|we|my|our)\b", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;–—] ?| (?:so|but) ")


def decide(text: str, keep_above: float, role: TurnRole | None = None) -> Decision:
    """What an assistant, a tool or the system says is at most an episode."""
    said = set() if is_program(role) else {line.category for line in standing_lines(text)}
    if cues := [category for category in _WORTH if category in said]:
        kind, category, score = _WORTH[cues[0]].kind, cues[0].value, max(_WORTH[cue].score for cue in cues)
        reasons = [_WORTH[cue].reason for cue in cues]
    else:
        kind, category, (score, reasons) = Kind.EPISODIC, None, _by_substance(text[:_JUDGED_CHARACTERS])
    if score < keep_above:
        return Decision(False, Kind.WORKING, score, None, [*reasons, f"It scores {score:g}, below {keep_above:g}."])
    return Decision(True, kind, score, category, reasons)


def _stated(sentence: str) -> list[str]:
    """A question may state something on its way: "I'm in Leeds, any tips?"."""
    if not sentence.endswith(("?", "？")):
        return [sentence]
    return [clause for clause in _CLAUSE_END.split(sentence)[:-1] if _OWN.match(clause)]


def _by_substance(text: str) -> tuple[float, list[str]]:
    statements = [statement for sentence in sentences(text) for statement in _stated(sentence)]
    said = len(substance(text))
    if not said:
        return 0.0, ["It is small talk."]
    score, reasons = min(0.1 * said, 0.4), [f"It has {said} word{'s' * (said > 1)} of substance."]
    if figures(text) or any(substance(name) for name in entities(text)):
        score += 0.2
        reasons.append("It has names or numbers.")
    if any(_OWN.match(each) and substance(each) for each in statements):
        score += 0.2
        reasons.append("It says something of the speaker.")
    if not statements:
        score *= 0.6
        reasons.append("It only asks.")
    return round(score, 2), reasons
