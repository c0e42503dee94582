"""Whether a text that contains a claim stands behind it, by the words around the claim.

An NLI model finds that "X. That was wrong." entails X, so this is left to rules. They are English, but for the
commonest words for "not" and "wrong" in some other languages.
"""

import re
from itertools import takewhile

from crewmind.nlp.text.terms import fold, words

_FALSE = (
    r"(?:wrong|false|incorrect|untrue|inaccurate|mistaken|erroneous|outdated|out of date|obsolete|bogus|invalid"
    r"|unfounded|baseless|retracted|withdrawn|superseded|debunked|disprove[dn]|refuted|ruled out|corrected|nonsense"
    r"|an? (?:\w+ )?(?:mistake|error|typo|misprint|myth|lie|hoax|misunderstanding|misreading))"
)
_FALSE_ABROAD = r"(?:falsch|korrektur|faux|fausse|fals[oa]|errado|sbagliato|onjuist|correccion|неверно|ошибка)"
_TRUE = r"(?:true|right|correct|accurate|valid|so|the case|holds?|stands?|apply|applies)"
_TELLING = r"(?:above|claim|note|figure|date|number|statement|memory|report|entry|information)s?"
_THAT = rf"(?:that|this|it|which|(?:that|this|the|my|our) (?:\w+ )?{_TELLING})"
_IS = r"(?:'s| is| are| was| were| has been| had been| turn(?:s|ed) out(?: to be)?| proved)(?: \w+ly| all| since| now)?"
_ONCE_HELD = (
    r"(?:earlier|previously|originally|initially|(?:i|we) (?:\w+ )?(?:said|wrote|told|thought|believed|assumed))"
)

_DISOWNS = re.compile(
    "|".join(
        (
            rf"(?:\b{_THAT}|[\"”']|\b{_TELLING} that [^\n]{{1,300}}?){_IS} {_FALSE}\b",
            rf"\b{_THAT}(?:'s| is| was| does)?(?: not|n't| no longer| never) {_TRUE}\b",
            rf"\bnone of (?:that|this|it) is {_TRUE}\b",
            r"\b(?:i|we) (?:was|were|got (?:that|this|it)) (?:wrong|mistaken)\b",
            r"(?<!not )(?<!n't )\b(?:scratch|strike|ignore|disregard) (?:that|this|it|the above|what)\b",
            r"\b(?:do not|don't) (?:believe|trust|rely on)\b",
            rf"(?:^|[.!?(\[:-] ?)(?:{_FALSE}|correction|erratum|retraction|not true|nope|(?:no|oh),? wait)"
            r" ?[:.,!)\]-]",
            r"\b(?:my (?:mistake|bad|error)|i meant|i misspoke|i misread|take (?:that|it) back|retracted|make that)\b",
            rf"(?<!as )\b{_ONCE_HELD}\b.{{1,300}}?\b(?:but|however|actually|in fact|turn(?:s|ed) out)\b",
            rf"\b{_FALSE_ABROAD}\b|错误|間違|~~",
        )
    ),
    re.MULTILINE,
)
_DOUBTS = re.compile(
    rf"\b(?:{_FALSE}|correction|mistake|actually|in (?:fact|reality|practice)|real|true|instead|rather|no longer"
    r"|any ?more|earlier|previously|originally|formerly|initially|used to|old|turn(?:s|ed) out|contrary|wrongly"
    r"|mistakenly|falsely|incorrectly|thought|believed|assumed|claim(?:s|ed)?|alleged(?:ly)?|supposedly|rumou?r(?:s|ed)?"
    r"|doubt\w*|den(?:y|ies|ied)|dispute[sd]?|unverified|unconfirmed|ignore|disregard|sorry|oops|wait|updated?|edit"
    r"|moved|changed|revised|cancell?ed|postponed|should (?:be|read|have)|but|however|though|although)\b|[?？؟]"
)
_NEGATES = re.compile(
    r"\b(?:not|no|never|none|nobody|nothing|nowhere|neither|nor|cannot|without|nicht|kein\w*|pas|non|nao|niet|не)\b"
    r"|n't\b|[不没]|ない|ません"
)
_REPORTS = re.compile(r"\b(?:says?|said|told|wrote|according to|stated?|states|listed|reported)\b|[\"“]")
_WONDERS = re.compile(r"\b(?:if|whether|unless|suppose|supposing|assuming|maybe|perhaps|might|possibly)\b|[?？؟]")
_POINTS_BACK = re.compile(r"\b(?:that|this|these|those|which|it|its|he|she|they|above|i|me|my)\b|^\(")
_LEADS_IN = frozenset(words("since although also note remember reminder please fyi yes well still now today confirmed"))


def disowns(text: str, claim: str) -> bool:
    """It says of something just said that it is wrong."""
    return _adds(_DISOWNS, text, claim)


def doubts(text: str, claim: str) -> bool:
    """It has words that often come with a correction, though they may be about something else."""
    return _adds(_DOUBTS, text, claim)


def negates(text: str, claim: str) -> bool:
    return _adds(_NEGATES, text, claim)


def reports(text: str, claim: str) -> bool:
    """It gives the claim as someone's words."""
    return _adds(_REPORTS, text, claim)


def wonders(text: str, claim: str) -> bool:
    """It asks or supposes."""
    return _adds(_WONDERS, text, claim)


def comments(sentence: str) -> bool:
    """It may be about what was just said, or about its speaker's belief in that."""
    return len(sentence.split()) <= 2 or bool(_POINTS_BACK.search(fold(sentence)))


def embeds(clause: str, claim: str) -> bool:
    """Other words lead up to the claim, as "It is a fiction that" does. No list could hold all such words."""
    wanted, said = set(words(claim)), words(clause)
    lead_in = takewhile(lambda word: word not in wanted, said)
    is_reworded = len(wanted.difference(said)) > 1 and " that " not in clause
    return not (is_reworded or _LEADS_IN.issuperset(lead_in))


def _adds(cues: re.Pattern[str], text: str, claim: str) -> bool:
    """A cue that the claim has itself, as in "The invoice was wrong", is part of what is restated."""
    return len(cues.findall(_plain(text))) > len(cues.findall(_plain(claim)))


def _plain(text: str) -> str:
    return fold(text).replace("—", "-").replace("–", "-")
