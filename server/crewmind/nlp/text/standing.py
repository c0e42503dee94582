"""Finds what a person says that should outlast the conversation: instructions, preferences and facts about them.

The cues are English.
"""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import NamedTuple

from crewmind.nlp.text.passages import sentences
from crewmind.nlp.text.vocabulary import base_forms, stop_words

LONGEST_LINE = 220
_HEAD, _TAIL = 10_000, 3_000
"""Of a longer message only the ends are read: what lies between is nearly always pasted."""


class Category(StrEnum):
    PREFERENCE = "preference"
    INSTRUCTION = "instruction"
    FACT = "fact"
    PROFILE = "profile"
    DECISION = "decision"


class Line(NamedTuple):
    category: Category
    text: str
    """A sentence, or the part of a long one that matters, exactly as written."""


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("'", "['’]"), re.IGNORECASE)


_LEAD_IN = r"(?:^|[,;:–—] ?| - )(?:(?:please|and|also|oh|ok|okay|so|but|just|btw|note|important)\b[,:]? ?)*"
_TO_THE_LISTENER = (
    r"\b(?:(?:you|agents?) (?:should|must|are to|need to|have to)|(?:want|like|need|ask) you to"
    r"|(?:can|could|would|will) you(?: please)?|(?:remember|make sure|be sure) (?:to|you)) "
)
_ALWAYS = _pattern(rf"(?:{_LEAD_IN}|{_TO_THE_LISTENER})(?:always|never(?:,? ever)?|(?:don't|do not) ever),? (\S+)")
_NO_ORDER = """
    mind had ever ending forgotten happy glad good great nice fun lovely sad sorry easy hard busy ready late early
    tired hungry best better worse something someone anything nothing one enough gonna wanna keen cool sure quite really
    lots plenty big much many thankful tough nervous worth proud sweet right wrong sunny cold hot rainy alone without
    pleasant excellent brilliant important different fine fond true
"""
_NO_VERB = re.compile(r".*(?:[^e]ed|[a-z]{3}ing|[^s]s|ful|ous|less|[a-z]{3}able|[^p]ly)$")
_FROM_NOW = _pattern(
    r"\b(?:from (?:now|here) on|going forward|henceforth|(?:in|for) (?:all |any )?future|from this point on)\b"
    r"|\b(?:in|for|with) (?:all|every|each)(?: of)?(?: your)? (?:answer|repl|response)"
    rf"|{_LEAD_IN}(?:stop|quit) (?:using|saying|calling|adding|giving|asking|suggesting|apologi[sz]ing)\b"
    rf"|{_LEAD_IN}keep (?:your |all )?(?:answers|replies|responses)\b"
)
_WHENEVER = _pattern(r"^(?:please )?(?:whenever|every ?time|any ?time|each time|when (?:i ask|you))\b[^,]*,? ?(\S*)")
_ABOUT_ONESELF = _pattern(r"\b(?:i|we)(?:'ll|'m|'re| will| am| are| plan| shall)\b")
_OPENS_AN_ACCOUNT = _pattern(r"(?:i|we|it|my|our|he|she|they|there|the|that|this|what|how|why|is|do)\b")
_PREFERENCE = _pattern(
    r"\b(?:i|we)(?!(?:'d| would)(?: \w+ly)? (?:like|love)\b)"
    r"(?: \w+ly| do| also| much| still| now| just| don't| do not| no longer|'d| would)* "
    r"(?:prefer\b|(?:like|love|enjoy|hate|dislike|rather|can't stand|avoid)\b(?! (?:it|that|this|your?|to know)\b))"
    r"|\b(?:my|our) (?:new )?(?:favou?rite|preferred|preference)\b|\bi(?:'m| am) (?:not )?a (?:\w+ )?fan of\b"
    r"|\b(?:i|we) (?:don't|do not|can't|cannot|no longer) (?:eat|drink|use|drive|smoke|wear)\b"
)
_HABIT = _pattern(r"\b(?:i|we) (?:always|never|usually|only) (\S+)")
_REMEMBER = _pattern(rf"{_LEAD_IN}(?:don't forget|(?:keep|bear) in mind|note) that\b|^(?:please )?remember\b(?! when)")
_ASKS_TO_REMEMBER = _pattern(r"\b(?:can|could|will|would) you (?:please )?(?:remember|note) that\b|\bremember that\b")
_PROFILE = _pattern(
    r"\bmy (?:\w+(?:'s)? ){0,2}(?:name|birthday|address|e-?mail|number|job|time ?zone|manager|wife|husband|partner"
    r"|pronouns) (?:is|are)\b|\bcall me\b"
    r"|\bi(?:'m| am)(?: now| \w+ly| no longer| not)? (?:an? (?!bit|little|lot|tad|(?:\w+ )?fan of)"
    r"|from |based in |living in |allergic|vegan|vegetarian|pescatarian|diabetic|c(?:o)?eliac|pregnant"
    r"|married|divorced|retired|\d+ years|\w+ intolerant|colou?r.?blind|deaf|blind|left-handed)"
    r"|\b(?:i|we)(?: now| \w+ly| no longer)? (?:live|work (?:at|as|for|in|from)|study|speak|own|drive an?|was born"
    r"|grew up)\b|\bi(?: have|'ve got) (?:\w+ ){1,2}(?:allergy|kids|children|sons?|daughters?|dogs?|cats?)\b"
    r"|\b(?:i|we)(?:'ve| have)?(?: just| \w+ly| now| since)? (?:(?:moved|relocated) to (?-i:[A-Z\d])|joined (?-i:[A-Z])"
    r"|started (?:working|a new job|at)\b|gone vegan|went vegan|stopped (?:eating|drinking)|quit|given up|gave up)"
)
_DECISION = _pattern(
    r"\b(?:we|i)(?:'ve| have)? (?:decided|agreed|chose|chosen)\b|\bthe (?:deadline|decision|budget) is\b"
)
_SUPPOSED = _pattern(r"\b(?:if|whether|suppose|imagine|pretend|says?|said|wrote|writes|do|did|should|can|could|how) $")

_NOT_THEIRS = re.compile(r"(```|~~~).*?(?:\1|\Z)|^[ \t]*>[^\n]*", re.DOTALL | re.MULTILINE)
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”')
_CLAUSE_START = re.compile(r"(?<=[,;–—]) ?(?=[^\W\d])| (?=(?:so|but) )")
_ASKING = _pattern(
    r"(?:(?:so|but|and) )?(?:(?:can|could|would|will|do|does|did|should|is|are) (?:you|i|we|that|it|there|this)\b"
    r"|(?:what|how|where|why|any)\b)"
)
_LIST_MARK = re.compile(r"(?:[-*•]|\d+[.)]) +")


def standing_lines(text: str) -> list[Line]:
    """In order. A sentence with several cues is given once for each. Code and quoted text are someone else's words."""
    if len(text) > _HEAD + _TAIL:
        text = _NOT_THEIRS.sub("\n", text)
        text = text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"
    return [line for sentence in sentences(_NOT_THEIRS.sub("\n", text)) for line in _lines(sentence)]


def _lines(sentence: str) -> Iterator[Line]:
    if mark := _LIST_MARK.match(sentence):
        sentence = sentence[mark.end() :]
    own = _QUOTED.sub(lambda found: "_" * len(found[0]), sentence)
    starts = [0, *(found.end() for found in _CLAUSE_START.finditer(own))]
    stated = next((start for start in starts if _ASKING.match(own, start)), None)
    if stated is None or not (own.endswith(("?", "？")) or stated):
        stated = starts[-1] if own.endswith(("?", "？")) else len(own)
    for category, find in _CUES.items():
        is_request = category in (Category.INSTRUCTION, Category.FACT)
        if (at := find(own[:stated])) is not None:
            yield Line(category, _around(sentence[:stated], starts, at))
        elif is_request and (at := _polite_request(own, category)) is not None:
            yield Line(category, _around(sentence, starts, at))


def _around(statement: str, starts: list[int], cue: int) -> str:
    """All of a short statement, and of a long one as many clauses as fit, from the one with the cue."""
    start = 0 if len(statement) <= LONGEST_LINE else max(each for each in starts if each <= cue + 2)
    start = start if cue - start < LONGEST_LINE // 2 or len(statement) <= LONGEST_LINE else cue
    ends = [end for end in (*starts, len(statement)) if cue + 2 < end <= min(start + LONGEST_LINE, len(statement))]
    return statement[start : max(ends, default=start + LONGEST_LINE)].strip(" ,;–—")


def _is_plain_verb(word: str) -> bool:
    """As an order or a habit has it: not "Never been", "Always a pleasure" or "Always loved it"."""
    word = word.lower().strip(".,!?*_")
    is_function_word = word in stop_words() and word not in ("be", "do", "have")
    return word[:1].isalpha() and not (
        is_function_word or word in _NO_ORDER.split() or word in base_forms() or _NO_VERB.match(word)
    )


def _instruction(statement: str) -> int | None:
    for order in _ALWAYS.finditer(statement):
        # In "I walk to work, never drive" the subject carries over.
        is_account = statement[order.start()] == "," and _OPENS_AN_ACCOUNT.match(statement)
        if _is_plain_verb(order[1]) and not (is_account and "please" not in order[0].lower()):
            return order.start()
    if (found := _FROM_NOW.search(statement)) and not _ABOUT_ONESELF.search(statement):
        return found.start()
    if (found := _WHENEVER.match(statement)) and not _OPENS_AN_ACCOUNT.match(found[1]):
        return 0 if found[1] or "you" in found[0] else None
    return None


def _polite_request(sentence: str, category: Category) -> int | None:
    """One in the form of a question."""
    if category is Category.FACT:
        found = _ASKS_TO_REMEMBER.search(sentence)
        return found.start() if found and not re.search(r"(?i)\b(?:do you|i|we) remember", sentence) else None
    return _instruction(sentence) if re.search(r"(?i)\b(?:can|could|would|will) you\b", sentence) else None


def _preference(statement: str) -> int | None:
    habit = _HABIT.search(statement)
    if habit and _is_plain_verb(habit[1]) and habit[1] not in ("have", "need", "want", "get", "know"):
        return _unless_supposed(habit)
    return _unless_supposed(_PREFERENCE.search(statement))


def _unless_supposed(found: re.Match[str] | None) -> int | None:
    return found.start() if found and not _SUPPOSED.search(found.string[: found.start()][-12:]) else None


_CUES: dict[Category, Callable[[str], int | None]] = {
    Category.PREFERENCE: _preference,
    Category.INSTRUCTION: _instruction,
    Category.FACT: lambda statement: _unless_supposed(_REMEMBER.search(statement)),
    Category.PROFILE: lambda statement: _unless_supposed(_PROFILE.search(statement)),
    Category.DECISION: lambda statement: _unless_supposed(_DECISION.search(statement)),
}
