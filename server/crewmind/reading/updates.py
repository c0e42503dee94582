"""What the judge's link between two memories comes to: an update, a dispute, or only an order. None is a removal."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from enum import Enum, auto
from typing import NamedTuple

from crewmind.nlp.claims import SURE
from crewmind.nlp.facts import span_of, spans_in
from crewmind.nlp.text.dates import told_periods
from crewmind.nlp.text.own_text import Span
from crewmind.reading.names import key_at
from crewmind_graph.conflicts import Link, LinkType
from crewmind_graph.facts import Fact
from crewmind_graph.memories import Memory
from crewmind_graph.relations import SAME_AS, End
from crewmind_graph.speakers import TurnRole, is_program, role_of

LIKELY = 0.4
RIVALS_ODDS, UNRELATED_ODDS, ALIAS_ODDS = 15, 0.3, 0.03
"""What the graph makes of the judge's odds. Rivals give one place two holders."""
LONG_BEFORE = timedelta(days=120)
"""News travels slowly, so a change dated a little before the older statement still updates it."""
SAME_TIME = timedelta(hours=1)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


class Said(NamedTuple):
    memory: Memory
    trust: float
    links: Mapping[str, Link]
    repeats: Sequence[Memory] = ()

    @property
    def latest(self) -> Memory:
        """Saying a thing again makes it current again. A suspect does not speak for the others that say it."""
        return max((self.memory, *self.repeats), key=lambda each: (not each.suspect, each.chronology))


class Outcome(Enum):
    UPDATE = auto()
    DISPUTE = auto()
    LIKELY_UPDATE = auto()


class Clash(NamedTuple):
    newer: Said
    older: Said
    outcome: Outcome
    newer_facts: Sequence[Span]
    older_facts: Sequence[Span]
    """With none, it is about all of the memory."""


def among_neighbours(chances: Iterable[float]) -> Iterator[float]:
    """The judge's chances for a fact's neighbours, nearest first. Each nearer one that still holds lowers the odds."""
    passed = 0
    for chance in chances:
        yield (lowered := with_odds(chance, 1 / (1 + passed)))
        passed += lowered < SURE


def with_odds(chance: float, odds: float) -> float:
    return odds * chance / (odds * chance + 1 - chance)


def odds_by_relations(earlier: Memory, span: Span, later: Memory) -> float:
    """A relation is seldom ended by a note with none of its sort, and a nickname hardly ever."""
    ours = {fact.edge_type for fact in earlier.relations or () if span.overlaps(span_of(fact)) and not fact.ends}
    if not ours or later.relations is None or ours & {fact.edge_type for fact in later.relations}:
        return 1
    return ALIAS_ODDS if ours == {SAME_AS} else UNRELATED_ODDS


def clashes(said: Sequence[Said]) -> Iterator[Clash]:
    """Each once, in the order of the first of its two."""
    by_id = {memory.id: each for each in said for memory in (*each.repeats, each.memory)}
    seen: set[frozenset[str]] = set()
    for one in said:
        for id, link in sorted(one.links.items(), key=lambda each: each[1].type is LinkType.MAY_UPDATE):
            other = by_id.get(id, one)
            if other is not one and (pair := frozenset((one.memory.id, other.memory.id))) not in seen:
                seen.add(pair)
                sides = sorted([(one, link.own), (other, link.theirs)], key=lambda side: side[0].latest.chronology)
                (older, older_facts), (newer, newer_facts) = sides
                if outcome := _outcome(newer, older, link.type):
                    yield Clash(newer, older, outcome, spans_in(newer_facts), spans_in(older_facts))


def first_update(memory: Memory, fact: Fact, updates: Iterable[Clash]) -> Clash | None:
    """The earliest of the memory's updates that ends this fact of it."""
    span = span_of(fact)
    beside = [each for each in memory.relations or () if span.overlaps(span_of(each))]

    def ends_it(update: Clash) -> bool:
        """Of the relations in one sentence, those that the newer memory has most to do with."""
        later = update.newer.memory.relations or ()
        is_nearest = not fact.relation or all(_bearing(later, fact) >= _bearing(later, each) for each in beside)
        return is_nearest and any(map(span.overlaps, update.older_facts))

    return min(filter(ends_it, updates), key=lambda each: each.newer.memory.chronology, default=None)


def _bearing(later: Sequence[Fact], fact: Fact) -> int:
    """How far the later relations speak against it. It is negative if they assert it again."""
    alike = [
        (sum(key_at(each, end) == key_at(fact, end) for end in End), each.ends)
        for each in later
        if each.edge_type == fact.edge_type
    ]
    return -1 if (2, False) in alike else max((1 + shared for shared, _ in alike), default=0)


def _outcome(newer: Said, older: Said, link: LinkType) -> Outcome | None:
    """Trust can change, so it is weighed when a link is read."""
    new, old = newer.latest, older.latest
    is_comparable = new.subject == old.subject and (is_program(old.spoken_as) or not is_program(new.spoken_as))
    may_update = is_comparable and newer.trust >= older.trust and (old.suspect or not new.suspect)
    match link:
        case LinkType.UPDATES:
            return Outcome.UPDATE if may_update else Outcome.DISPUTE
        case LinkType.CONTRADICTS:
            return Outcome.UPDATE if may_update and not _are_rival_findings(new, old) else Outcome.DISPUTE
        case LinkType.MAY_UPDATE if may_update:
            return Outcome.LIKELY_UPDATE
    return None


def _are_rival_findings(new: Memory, old: Memory) -> bool:
    """Of two that differ with no word of a change: two speakers', or two agents' at much the same time."""
    if new.speaker and old.speaker:
        return are_two_voices(new, old)
    return new.author != old.author and abs(new.occurred_at - old.occurred_at) < SAME_TIME


def are_two_voices(one: Memory, other: Memory) -> bool:
    """Whether "I" is someone else in each."""
    ours, theirs = _voice(one), _voice(other)
    return bool(ours and theirs and ours != theirs)


def in_voices(earlier: str, later: str, are_two: bool) -> tuple[str, str]:
    """As the judge was trained to read them."""
    return (f"A: {earlier}", f"B: {later}") if are_two else (earlier, later)


def is_old_news(earlier: Memory, earlier_text: str, later: Memory, later_text: str) -> bool:
    """The later tells only of a time long before the earlier was said, as "She joined them in 2011" does."""
    if not _YEAR.search(later_text) or told_periods(earlier_text, earlier.occurred_at):
        return False
    told = told_periods(later_text, later.occurred_at)
    return bool(told) and all(end + LONG_BEFORE < earlier.occurred_at for _, end in told)


def _voice(memory: Memory) -> str:
    """Nobody's in particular for "user", and for a subject's note that names no speaker: it may be anyone's words."""
    if memory.speaker and role_of(None, memory.speaker) is not TurnRole.USER:
        return memory.speaker.casefold()
    return "" if memory.subject or memory.speaker else memory.author
