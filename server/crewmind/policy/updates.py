"""When one memory outdates another, and when the two are in dispute. Neither retires anything."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import combinations
from typing import NamedTuple

from crewmind.nlp.text.dates import told_periods
from crewmind.nlp.text.statements import SELF, Statement
from crewmind.nlp.text.supersession import may_supersede, supersedes
from crewmind_graph.conflicts import Link
from crewmind_graph.memories import Memory, Origin
from crewmind_graph.speakers import TurnRole, is_program

LONG_BEFORE = timedelta(days=120)
"""News travels slowly, so a change dated a little before the older statement still updates it."""
SAME_TIME = timedelta(hours=1)
_ONE_PERSON = re.compile(r"\b(?:I|[Mm]y)\b")


class Said(NamedTuple):
    memory: Memory
    statements: Sequence[Statement]
    """Those of its text that are in question."""
    trust: float
    links: Mapping[str, Link] = {}


class Clash(NamedTuple):
    newer: Said
    older: Said
    is_update: bool
    """Otherwise it is a dispute."""


def clashes(said: Sequence[Said]) -> Iterator[Clash]:
    """Among all pairs, in their order."""
    times = [each.memory.chronology for each in said]
    may_clash = [any(map(may_supersede, each.statements)) for each in said]
    for n, m in combinations(range(len(said)), 2):
        if (may_clash[n if times[n] > times[m] else m] or said[n].links or said[m].links) and (
            found := clash(said[n], said[m])
        ):
            yield found


def clash(one: Said, other: Said) -> Clash | None:
    """By the worker's link if there is one, and else by their words."""
    link = one.links.get(other.memory.id) or other.links.get(one.memory.id)
    if link is Link.CONSISTENT_WITH or one.memory.id == other.memory.id or not (link or are_comparable(one, other)):
        return None
    older, newer = sorted((one, other), key=lambda each: each.memory.chronology)
    pairs = [(new, old) for new in newer.statements for old in older.statements if supersedes(new, old)]
    pairs = [pair for pair in pairs if _is_of_the_same(newer.memory, older.memory, *pair)]
    if not (link or pairs):
        return None
    if any(_since(newer.memory, new) + LONG_BEFORE < _since(older.memory, old) for new, old in pairs):
        newer, older = older, newer  # "She joined them in 2019", told late.
    # A denial that tells of no change leaves open which of the two is right.
    is_new_state = bool(pairs) or link is Link.UPDATES or any(each.holds for each in newer.statements)
    return Clash(newer, older, is_new_state and may_update(newer, older) and not _are_rival_findings(newer, older))


def _are_rival_findings(newer: Said, older: Said) -> bool:
    """Two agents report differently at much the same time, and the later tells of no change."""
    new, old = newer.memory, older.memory
    is_close = abs(new.occurred_at - old.occurred_at) < SAME_TIME
    is_relayed = new.speaker is not None and old.speaker is not None
    tells_of_change = any(each.changes for each in newer.statements)
    return new.author != old.author and is_close and not (is_relayed or tells_of_change)


def are_comparable(one: Said, other: Said) -> bool:
    ours, theirs = one.memory, other.memory
    return (
        ours.subject == theirs.subject
        and Origin.SUMMARY not in (ours.origin, theirs.origin)
        and is_program(ours.spoken_as) == is_program(theirs.spoken_as)
    )


def may_update(newer: Said, older: Said) -> bool:
    new, old = newer.memory, older.memory
    is_as_sound = newer.trust >= older.trust and (old.suspect or not new.suspect)
    return are_comparable(newer, older) and _is_one_voice(new, old) and is_as_sound and new.chronology != old.chronology


def is_later(one: Said, other: Said) -> bool:
    return one.memory.chronology > other.memory.chronology


def _is_one_voice(one: Memory, other: Memory) -> bool:
    """A note that names no speaker may record anyone's words."""
    if one.speaker is None or other.speaker is None:
        return True
    return one.speaker.casefold() == other.speaker.casefold() or (
        bool(one.subject) and one.spoken_as is other.spoken_as is TurnRole.USER
    )


def _is_of_the_same(newer: Memory, older: Memory, new: Statement, old: Statement) -> bool:
    """Two people may each say "I live in..." and both be right."""
    if SELF not in new.owner | old.owner or not _ONE_PERSON.search(f"{new.text} {old.text}"):
        return SELF not in new.owner & old.owner or _is_one_voice(newer, older)
    if newer.speaker and older.speaker:
        return _is_one_voice(newer, older)
    return bool(newer.subject) or newer.author == older.author


def _since(memory: Memory, statement: Statement) -> datetime:
    """When an attribute came to be so: when it was said, unless it tells of an earlier time."""
    told = told_periods(statement.text, memory.occurred_at) if statement.attribute else []
    return min([memory.occurred_at, *(end for _, end in told)])
