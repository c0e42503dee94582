"""Tells a plain correction of a claim from a note that may build on it."""

import re

from crewmind.nlp.text.quantities import in_digits, quantities
from crewmind.nlp.text.terms import words

_MOST_OTHER_WORDS = 2
_NOT = re.compile(r"\b(?:not|no|never)\b|n['’]t\b", re.IGNORECASE)


def corrects(claim: str, text: str) -> bool:
    """The text is the claim, but denied, or with one word or its figures exchanged. A calculation says more."""
    ours, theirs = _wording(claim), _wording(text)
    old, new = quantities(claim), quantities(text)
    if len(ours & theirs) < 2 or len(ours - theirs) > 1 or len(theirs - ours) > _MOST_OTHER_WORDS:
        return False
    if len(_NOT.findall(text)) > len(_NOT.findall(claim)):
        return True
    if old == new:
        return len(ours - theirs) == len(theirs - ours) == 1
    return ours == theirs and len(old) == len(new)


def _wording(text: str) -> set[str]:
    return {word for word in words(in_digits(text)) if not quantities(word)}
