"""Whether a later statement takes the place of an earlier one, or adds to it. benchmarks/updates.py measures it."""

import re

from crewmind.nlp.text.attributes import MANY_AT_ONCE, ONE_AT_A_TIME
from crewmind.nlp.text.statements import SELF, Statement, Words
from crewmind.nlp.text.terms import words

_SINGLE, _MANY = frozenset(words(ONE_AT_A_TIME)), frozenset(words(MANY_AT_ONCE))
_ADDING_VERBS = frozenset(
    words(
        """play speak like love enjoy know own collect visit order buy read watch support learn study teach keep grow
        attend follow allergic take use eat drink hate cook write sell accept run practise practice volunteer"""
    )
)
_PLACING_VERBS = frozenset(words("use host store keep locate assign set hold deploy bank schedule power write build"))
"""What follows one of these is where or with what a thing is, and so there is one of it."""
_LIGHT = _ADDING_VERBS | frozenset(words("prefer go work live day week month year time"))
_STANDING = frozenset(words("always never ever please now going forward stop instead actually use"))
_ANSWERING = frozenset(words("answer reply respond write speak talk"))
_FORBIDS = re.compile(r"\b(?:never|not|stop)\b|n['’]t\b", re.IGNORECASE)
_MANNER = re.compile(r"\b(?:in|under|at most) ([A-Z\d]\w*)")


def may_supersede(new: Statement) -> bool:
    """Most of what is said in a chat can take the place of nothing."""
    has_a_value = new.attribute or new.measures or new.is_definite or "prefer" in new.words or new.said & _PLACING_VERBS
    return new.holds and not new.adds and bool(new.changes or new.ended or has_a_value)


def supersedes(new: Statement, old: Statement) -> bool:
    if not may_supersede(new) or (old.ended and not old.attribute):
        return False
    if not same_owner(new, old):
        return new.changes and _is_changed_by_another(new, old)
    if new.ended - _LIGHT and len((new.ended - _LIGHT) & (old.words | old.value)) * 2 > len(new.ended - _LIGHT):
        return not old.ended
    if new.attribute or old.attribute:
        is_other = bool(new.value - old.value and old.value - new.value)
        if new.attribute and old.attribute:
            return new.attribute == old.attribute and is_other and not new.ended >= new.value
        return new.changes and new.is_definite and _other_names(new, old) and old.is_definite
    if not old.holds and not new.changes:
        return False
    return _has_other_figure(new, old) or _has_other_value(new, old)


def adds_up(one: Statement, other: Statement) -> bool:
    """Both tell of something of which one may have many, such as languages, orders or hobbies."""
    if one.changes or other.changes or one.attribute or other.attribute or one.measures or other.measures:
        return one.adds or other.adds
    is_same_sort = bool((one.said & other.said & _ADDING_VERBS) - {"use", "run"}) and one.holds and other.holds
    return one.adds or other.adds or (is_same_sort and not (supersedes(one, other) or supersedes(other, one)))


def same_owner(one: Statement, other: Statement) -> bool:
    """Also "Noor" and "Noor Haddad", but not "Noor" and "Noor's sister"."""
    if one.owner == other.owner:
        return True
    short, long = sorted((one, other), key=lambda each: len(each.owner))
    if long.owner - short.owner == {SELF}:  # "The rent" and "my rent".
        return True
    is_fuller = short.owner < long.owner and not any(word[0].isdigit() for word in long.owner - short.owner)
    return is_fuller and short.is_possessed == long.is_possessed


def differing_kinds(one: Statement, other: Statement) -> set[str]:
    """The kinds of figure that both give, and give differently."""
    return {kind for kind in one.measures.keys() & other.measures.keys() if one.measures[kind] - other.measures[kind]}


def _has_other_figure(new: Statement, old: Statement) -> bool:
    is_bare = new.changes and "number" in new.measures and len(old.measures) == 1 and new.measures != old.measures
    if not (differing_kinds(new, old) or is_bare) or _other_names(new, old):
        return False
    ours, theirs = new.said | new.names, old.said | old.names
    if not new.changes:
        is_regular = "date" in differing_kinds(new, old) and not (new.is_definite or new.text.startswith("The "))
        return ours == theirs and len(differing_kinds(new, old)) == 1 and not is_regular
    is_of_a_thing = new.owner != {SELF} and not (ours and theirs)
    return is_of_a_thing or _overlap(ours - _LIGHT, theirs - _LIGHT) >= 0.5


def _has_other_value(new: Statement, old: Statement) -> bool:
    ours, theirs = new.said | new.names, old.said | old.names
    if not (ours - theirs and theirs - ours):
        return False
    if new.is_definite and old.is_definite and not new.owner & _MANY:
        return bool(new.owner & _SINGLE) or (_other_names(new, old) and new.said == old.said)
    shared = (ours & theirs) - _LIGHT
    if "prefer" in ours & theirs:
        return bool(shared) and len(ours) == len(theirs) == len(shared) + 2
    if not _other_names(new, old):
        return new.changes and bool(shared) and len(ours ^ theirs) <= 3 and not ours & theirs & _ADDING_VERBS - {"use"}
    if new.changes:
        return bool(shared) or (new.owner != {SELF} and not new.owner & _MANY and new.is_definite)
    return new.said == old.said and bool(new.said & _PLACING_VERBS) and new.said != {"use"}


def _is_changed_by_another(new: Statement, old: Statement) -> bool:
    """As "The review is on Monday" is by "We moved the review to Friday"."""
    thing = old.owner - {SELF}
    if not thing or not thing <= new.said | new.names | new.ended or not (old.is_definite or old.measures):
        return False
    return bool(differing_kinds(new, old)) or bool(old.names - new.names and new.names - old.words)


def _other_names(one: Statement, other: Statement) -> bool:
    return bool(one.names - other.words and other.names - one.words)


def _overlap(one: Words, other: Words) -> float:
    return len(one & other) / max(min(len(one), len(other)), 1)


def overrides(new: str, old: str) -> bool:
    """Of two standing instructions: the same order reversed, or to be carried out "in" another language or style."""
    ours, theirs = (set(words(each)) - _STANDING for each in (new, old))
    if bool(_FORBIDS.search(new)) != bool(_FORBIDS.search(old)):
        return bool(ours) and ours == theirs
    manners = [found[1] for each in (new, old) if (found := _MANNER.search(each))]
    if _FORBIDS.search(new) or len(set(manners)) < 2:
        return False
    ours, theirs = (own - set(words(manner)) for own, manner in zip((ours, theirs), manners, strict=True))
    return ours == theirs or ours | theirs <= _ANSWERING
