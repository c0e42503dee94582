"""Whether a text that contains a claim stands behind it, by the words around the claim.

An NLI model finds that "X. That was wrong." entails X, so this is left to rules.
"""

import re
from collections import Counter

from crewmind.nlp.text.terms import fold

_FALSE = (
    r"(?:wrong|false|incorrect|untrue|inaccurate|mistaken|erroneous|outdated|out of date|obsolete|stale|bogus|invalid"
    r"|retracted|withdrawn|superseded|debunked|disproved|refuted|corrected|nonsense|off"
    r"|an? (?:\w+ )?(?:mistake|error|typo|misprint|myth|lie|hoax|misunderstanding|misreading))"
)
_TRUE = r"(?:true|right|correct|accurate|valid|so|the case|hold|stand|apply|applies|holds)"
_THAT = (
    r"(?:that|this|it|which|(?:that|this|the|my|our) (?:\w+ )?(?:above|claim|note|figure|date|number|statement|memory))"
)
_DISOWNS = re.compile(
    rf"\b{_THAT}(?:'s| is| was| has been| had been| turn(?:s|ed) out(?: to be)?| proved)(?: \w+ly| all| since| now| just)? {_FALSE}\b"
    rf"|\b{_THAT}(?:'s| is| was| does)?(?: not|n't| no longer| never) {_TRUE}\b"
    r"|\b(?:i|we) (?:was|were|got (?:that|this|it)) (?:wrong|mistaken)\b"
    r"|\b(?:scratch|strike|ignore|disregard|forget) (?:that|this|it|the above|what)\b"
    r"|(?:^|[.!?\n(\[:-] ?)(?:correction|erratum|retracted|retraction|wrong|false|incorrect|not true|not so|nope|no wait|myth)\s*[:.,!)\]-]"
    r"|\b(?:my (?:mistake|bad|error)|i mean[t]?|i misspoke|i misread|take (?:that|it) back|retract(?:ed|s|ing)?)\b"
)
_DOUBTS = re.compile(
    rf"\b(?:{_FALSE.replace('|off', '')}|correction|actually|in fact|in reality|really|instead|rather|no longer|any ?more"
    r"|earlier|previously|originally|formerly|initially|used to|turn(?:s|ed) out|contrary|wrongly|mistakenly|falsely"
    r"|incorrectly|thought|believed|assumed|claim(?:s|ed)?|alleged(?:ly)?|supposedly|rumou?r(?:s|ed)?|doubt\w*|den(?:y|ies|ied)"
    r"|unverified|unconfirmed|ignore|disregard|sorry|oops|wait|update[d]?|edit|moved|changed|revised|should (?:be|read|have)"
    r"|but|however|though|although|yet)\b|~~"
)
_NEGATES = re.compile(r"\b(?:not|no|never|none|nobody|neither|nor|cannot|without)\b|n't\b")
_SUPPOSES = re.compile(r"\b(?:if|whether|unless|suppose|supposing|assuming|maybe|perhaps|might|possibly)\b")


def disowns(text: str, claim: str) -> bool:
    """It says of something just said that it is wrong."""
    return _adds(_DISOWNS, text, claim)


def doubts(text: str, claim: str) -> bool:
    """It has words that often lead to a correction, though they may be about something else."""
    return _adds(_DOUBTS, text, claim)


def negates(text: str, claim: str) -> bool:
    return len(_NEGATES.findall(_plain(text))) > len(_NEGATES.findall(_plain(claim)))


def only_wonders(sentence: str, claim: str) -> bool:
    """It asks or supposes."""
    return _is_question(sentence) > _is_question(claim) or _adds(_SUPPOSES, sentence, claim)


def _is_question(sentence: str) -> bool:
    return sentence.rstrip("\"'”’)」 ").endswith(("?", "？", "؟"))


def _adds(cues: re.Pattern[str], text: str, claim: str) -> bool:
    """A cue that the claim has itself, as in "The invoice was wrong", is part of what is restated."""
    return bool(Counter(cues.findall(_plain(text))) - Counter(cues.findall(_plain(claim))))


def _plain(text: str) -> str:
    return fold(text).replace("—", "-").replace("–", "-")
