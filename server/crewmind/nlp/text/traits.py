"""What a text is like whatever it is about, and what a question's answer is likely to be like."""

import re
from enum import IntFlag


class Trait(IntFlag):
    """The values are stored with each memory, so they never change meaning."""

    ASKS = 1
    ENDS_ASKING = 2
    TELLS_TIME = 4
    PERSONAL = 8
    """It says "I" or "you", so a name in it may be a greeting rather than its topic."""
    NAMES = 16
    COUNTS = 32
    RECOUNTS = 64
    """The speaker tells what they did."""


_PAST = (
    r"\w+ed|had|went|got|took|made|met|saw|won|lost|found|bought|wrote|gave|began|ran|came|did|been|sent|built|left"
    r"|read|told|chose|paid|sold|spent|put|set"
)
_SHOWN_BY = (
    (Trait.ASKS, re.compile(r"\?(?!\w)|[？؟]")),
    # A bracketed note on an attachment may follow the question.
    (Trait.ENDS_ASKING, re.compile(r"[?？؟]\s*+(?:\[[^\[\]]*+\]\s*+)?$")),
    (
        Trait.TELLS_TIME,
        re.compile(
            r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
            r"|(?:last|next|this|past) (?:night|morning|summer|winter|spring|fall|autumn|mon|tues?|fri|sat)"
            r"|(?:week|weekend|month|year)s?|the other day|(?:19|20)\d\d|\d\d?:\d\d|\d\d? ?[ap]m"
            r"|january|february|march|april|june|july|august|september|october|november|december)\b"
        ),
    ),
    (Trait.PERSONAL, re.compile(r"\b(?:i|me|my|we|our|your?|thanks|hey|hi|hello)\b|!")),
    (Trait.COUNTS, re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|first|second|third)\b")),
    (Trait.RECOUNTS, re.compile(rf"\b(?:i|we)(?:['’]ve)? (?:\w++ )?(?:{_PAST})\b")),
)
_NAME = re.compile(r"""\b[a-z]++ [A-Z][A-Za-z]|["“][A-Z]""")
_WANTED_BY = (
    (Trait.TELLS_TIME, re.compile(r"^\W*+when\b|\bhow long\b|\b(?:what|which) (?:year|month|week|day|date|time)\b")),
    (Trait.NAMES, re.compile(r"\b(?:where|who|which|names?|called)\b")),
    (Trait.COUNTS, re.compile(r"\bhow (?:many|much|long|old|often)\b")),
    (Trait.RECOUNTS, re.compile(r"\b(?:did|has|have)\b")),
)

_TO_THE_LISTENER = re.compile(
    rf"\b(?:did|have|had) you\b|\byou(?:['’]ve)? (?:\w++ )?(?:{_PAST}|said)\b|\byour\b|\b(?:assistant|the tool)\b"
    r"|\b(?:was|were) (?:i |we )?(?:recommended|suggested|advised|told)\b"
)


def traits(text: str) -> int:
    """The text's `Trait` flags, computed once when it is written."""
    lowered = text.lower()
    found = sum(trait.value for trait, pattern in _SHOWN_BY if pattern.search(lowered))
    return found | (Trait.NAMES.value if _NAME.search(text) else 0)


def wanted_traits(query: str) -> int:
    """The flags that an answer tends to have: one to "When?" tells a time."""
    lowered = query.lower()
    return sum(trait.value for trait, pattern in _WANTED_BY if pattern.search(lowered))


def asks_listener(query: str) -> bool:
    return bool(_TO_THE_LISTENER.search(query.lower()))
