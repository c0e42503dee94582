"""What a question asks for, as opposed to what it is about: the breed, in "What breed is Noor's dog?"."""

import re
from typing import NamedTuple

from crewmind.nlp.text.dates import without_dates
from crewmind.nlp.text.keyphrases import find_keyphrases
from crewmind.nlp.text.terms import terms
from crewmind.nlp.text.traits import Trait
from crewmind.nlp.text.vocabulary import STOP_WORDS


class Focus(NamedTuple):
    """An answer holds one of the terms, if there are any, and has one of the traits, if there are any."""

    terms: frozenset[str] = frozenset()
    traits: int = 0
    other_terms: int = 0
    """How many terms it must have that the question lacks. A reason can be given in any words."""


_AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|had|will|would|should|can|could|must)"
_ASKS = re.compile(rf"\?\W*$|^\W*(?:wh\w+|how|{_AUXILIARY})\b")
_WHICH = re.compile(rf"\b(?:what|which) (?!{_AUXILIARY}\b)((?:[\w-]+,? ){{1,6}}?)(?:{_AUXILIARY}|of|\w+ed)\b")
_WHAT_IS = re.compile(r"\bwhat(?:'s| is| are| was| were) (?:the|my|our|\w+'s) ((?:[\w'-]+ ?)+)")
_COUNTED = re.compile(r"\bhow (?:many|much|old|tall|far|heavy|big)\b")
_SHORT_QUESTION = 3
_EMPTY = frozenset(
    terms(
        """kind type sort thing one get go make take like use say tell mention ever many much long happen think know
        current currently specific main usually often really called name"""
    )
)
_TIMES = frozenset(terms("time date day year month week hour"))
_MEMBERS = """
    color colour: red blue green yellow black white grey gray brown pink purple orange silver gold teal navy
    pet animal: dog cat puppy kitten rabbit hamster parrot fish horse turtle snake beagle
    instrument: piano guitar violin cello drums flute oboe clarinet trumpet saxophone ukulele harp bass
    sport: football soccer tennis basketball cricket rugby golf swimming running climbing hockey cycling
    food drink: eat allergic cook drink tea coffee meal dish vegan vegetarian
    hobby activity interest: play enjoy love like collect go
    preference favorite favourite: prefer love like enjoy favorite favourite
    price cost: cost price pay charge quote euro dollar
    profession occupation: work job
    child kid: son daughter child kid
    sibling: brother sister
    born birthday: born birthday
    allergy: allergic
"""
_STANDS_FOR = {
    kind: frozenset(terms(members))
    for kinds, members in (line.split(":") for line in _MEMBERS.strip().splitlines())
    for kind in terms(kinds)
}
_NAMED = frozenset(terms("city country town place company language book film movie song band brand tool team game"))


def focus_of(question: str) -> Focus:
    """Nothing for keywords, and for a question too long for its form to tell."""
    text = " ".join(without_dates(question[:500]).replace("’", "'").split())
    lowered = text.lower()
    if not _ASKS.search(lowered):
        return Focus()
    names = {term for name in find_keyphrases(text) for term in terms(name)}
    content = [term for term in terms(text) if term not in names | _EMPTY]
    traits = Trait.COUNTS.value if _COUNTED.search(lowered) else 0
    if found := _WHICH.search(lowered) or _WHAT_IS.search(lowered):
        heads = [term for term in _heads(found[1]) if term not in names]
        if _TIMES.intersection(heads):
            return Focus(traits=Trait.TELLS_TIME | Trait.COUNTS)
        if _NAMED.intersection(heads) or heads == terms("name"):
            return Focus(traits=Trait.NAMES.value)
        if heads := [term for term in heads if term not in _EMPTY]:
            return Focus(_with_synonyms(heads))
    if lowered.startswith("why"):
        return Focus(other_terms=3)
    return Focus(_with_synonyms(content[-1:]) if len(content) <= _SHORT_QUESTION else frozenset(), traits)


def _heads(phrase: str) -> list[str]:
    """The last noun of each part of "topics or skills", before any preposition or verb."""
    parts: list[list[str]] = [[]]
    for word in phrase.split():
        if word in ("and", "or"):
            parts.append([])
        elif word in STOP_WORDS or word in ("like", "behind") or (word.endswith("ed") and parts[-1]):
            break
        else:
            parts[-1] += terms(word)
    return [part[-1] for part in parts if part]


def _with_synonyms(heads: list[str]) -> frozenset[str]:
    return frozenset(heads).union(*(_STANDS_FOR.get(head, ()) for head in heads))
