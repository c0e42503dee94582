"""Decides from its wording whether a conversation turn is worth keeping, and as what.

The cues are English. A turn in which none is found is judged by how much it says, so other languages are kept as
episodes, not lost.
"""

import re
from typing import NamedTuple

from crewmind.nlp.text.entities import entities
from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.substance import substance
from crewmind.policy.claims import figures
from crewmind_graph.memories import Kind


class Decision(NamedTuple):
    keep: bool
    kind: Kind
    score: float
    category: str | None
    reasons: list[str]


class _Cue(NamedTuple):
    pattern: re.Pattern[str]
    kind: Kind
    category: str
    score: float
    reason: str


def _cue(pattern: str, kind: Kind, category: str, score: float, reason: str) -> _Cue:
    return _Cue(re.compile(pattern, re.IGNORECASE), kind, category, score, reason)


_CUES = (
    _cue(
        r"\b(?:i|we)(?!(?:'d| would)(?: \w+ly)? (?:like|love)\b)"
        r"(?: \w+ly| do| also| much| still| don't| do not|'d| would)* "
        r"(?:prefer|like|love|enjoy|hate|dislike|rather|can't stand|avoid)\b(?! (?:it|that|this|you|to know)\b)"
        r"|\b(?:my|our) (?:favou?rite|preferred|preference)\b|\b(?:i|we) (?:always|never|usually)\b"
        r"|\b(?:i|we) (?:don't|do not|can't|cannot) (?:eat|drink|use|drive|smoke|wear)\b",
        *(Kind.SEMANTIC, "preference", 0.8, "It states a preference."),
    ),
    _cue(
        r"^(?:please )?(?:always|never(?! mind)|whenever|from now on|going forward|make sure)\b"
        r"|\b(?:you|agents?) (?:should|must) (?:always|never)\b",
        *(Kind.PROCEDURAL, "instruction", 0.8, "It gives a standing instruction."),
    ),
    _cue(
        r"\b(?:remember|don't forget|keep in mind|note) that\b|^(?:please )?remember\b",
        *(Kind.SEMANTIC, "fact", 0.9, "It asks to be remembered."),
    ),
    _cue(
        r"\bmy (?:\w+(?:'s)? ){0,2}(?:name|birthday|address|e-?mail|number|job|time ?zone|manager|wife|husband|partner)"
        r" is\b|\bcall me\b|\bi(?:'m| am) (?:an? (?!bit|little)|from |allergic|vegan|vegetarian|married|\d+ years)"
        r"|\bi (?:live|work|study|speak|own|was born|grew up)\b",
        *(Kind.SEMANTIC, "profile", 0.7, "It states a lasting fact about the speaker."),
    ),
    _cue(
        r"\b(?:we|i)(?:'ve| have)? (?:decided|agreed|chose|chosen)\b|\bthe (?:deadline|decision|budget) is\b",
        *(Kind.SEMANTIC, "decision", 0.7, "It records a decision."),
    ),
)
_ASKS_TO_REMEMBER = re.compile(r"\b(?:can|could|will|would) you (?:please )?((?:remember|note) that\b)", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;–—] ?| (?:so|but) ")
_OWN = re.compile(r"(?:i|we|my|our)\b", re.IGNORECASE)


def decide(text: str, keep_above: float) -> Decision:
    text = text.replace("’", "'")
    statements = [statement for sentence in sentences(text) for statement in _stated(sentence)]
    cues = [cue for cue in _CUES if any(cue.pattern.search(sentence) for sentence in statements)]
    if cues:
        kind, category, score = cues[0].kind, cues[0].category, max(cue.score for cue in cues)
        reasons = [cue.reason for cue in cues]
    else:
        kind, category, (score, reasons) = Kind.EPISODIC, None, _by_substance(text, statements)
    if score < keep_above:
        return Decision(False, Kind.WORKING, score, None, [*reasons, f"It scores {score:g}, below {keep_above:g}."])
    return Decision(True, kind, score, category, reasons)


def _stated(sentence: str) -> list[str]:
    """A question may state something on its way: "I'm vegetarian, any tips?"."""
    if not sentence.endswith(("?", "？")):
        return [sentence]
    if asked := _ASKS_TO_REMEMBER.search(sentence):
        return [sentence[asked.start(1) :]]
    return [clause for clause in _CLAUSE_END.split(sentence)[:-1] if _OWN.match(clause)]


def _by_substance(text: str, statements: list[str]) -> tuple[float, list[str]]:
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
