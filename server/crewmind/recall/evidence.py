"""What the ranker is told: the question, and what the database found for it in the caller's readable scope."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from itertools import pairwise
from math import log
from typing import NamedTuple

from crewmind.nlp.models.function_words import without_function_words
from crewmind.nlp.text.dates import periods, without_dates
from crewmind.nlp.text.keyphrases import find_keyphrases, keyphrase_key
from crewmind.nlp.text.terms import identifier_terms, terms
from crewmind.nlp.text.traits import asks_listener, wanted_traits
from crewmind_graph.speakers import TurnRole

MAX_TERMS = 32
MAX_SIZE = 2_000
"""Counting a scope's passages stops here."""
MAX_FREQUENCY = 200
"""Counting the passages that hold a term stops here."""
MAX_MENTIONS = 50
"""An entity that more memories mention than this links none of them."""
FEW_MENTIONS = 5
"""Past this many, it links only the memories whose first entity it is."""

_COMMON_SHARE = 0.2
_FEWEST_COMMON = 5
_ANY_EVENT = frozenset(terms("happen occur go take place event news anything tell get back plan come around"))


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    terms: tuple[str, ...]
    """Distinct index terms, in the order of the text."""
    names: tuple[str, ...]
    """The entities that it names, as written."""
    entities: tuple[str, ...]
    """Their keys."""
    phrases: tuple[str, ...]
    """Pairs of adjacent terms, joined as in `Candidate.terms`."""
    periods: tuple[tuple[float, float], ...]
    """The times that it names, in epoch seconds, with UTC's days."""
    asked_at: datetime
    identifiers: tuple[str, ...]
    """The terms that must match exactly, since `ORD-4822` is no answer about `ORD-4821`."""
    wants: int
    """The traits that an answer is likely to have."""
    asks_listener: bool
    """It asks what "you", or the assistant or a tool, said or did."""
    is_about_a_time: bool
    """It names nothing but its periods, as "What happened in July?" does."""

    def periods_at(self, utc_offset: int) -> tuple[tuple[float, float], ...]:
        """The same, with the days of a writer whose clock is so many seconds ahead."""
        if not utc_offset:
            return self.periods
        return _spans(self.text, self.asked_at.astimezone(timezone(timedelta(seconds=utc_offset))))


class EntityFit(NamedTuple):
    """What the graph of entities says of one candidate. Each is between 0 and 1."""

    named: float = 0
    """The share of the question's entities that it names."""
    aspect: float = 0
    """If it names any, its similarity to the question without their names."""
    answer: float = 0
    """It states the relation that is asked for."""
    listed: float = 0
    """It is one of their events, and all are asked for."""
    changed: float = 0
    """It is recent among what names them, and what changed is asked for."""


class Candidate(NamedTuple):
    """One memory that might be a hit."""

    id: str
    similarity: float
    """The calibrated cosine of the query to its best passage: about 0 if unrelated, 1 if identical."""
    terms: str
    """The terms of its retrieved passages, joined by spaces."""
    length: int
    """Characters in the whole memory."""
    traits: int
    speaker: str | None
    session: str | None
    position: int | None
    """Its index in the session."""
    occurred_at: float
    """Epoch seconds."""
    role: TurnRole | None = None
    tells_of: Sequence[float] = ()
    """The start and end of each period that it tells of, in turn."""
    passage: int = 0
    """The index of its nearest passage."""
    is_summary: bool = False
    subject: str = ""
    utc_offset: int = 0
    """Its writer's, in seconds."""
    entity_fit: EntityFit | None = None


class Statistics(NamedTuple):
    """Counts of passages that the caller can read, capped at `MAX_SIZE` and `MAX_FREQUENCY`."""

    size: int
    frequencies: Mapping[str, int]


class Mention(NamedTuple):
    """A memory mentions an entity that the query names (`seed` is None), or that a seed mentions too."""

    entity: str
    memory: str
    first: bool
    """It is the memory's first entity, so probably what the memory is about."""
    frequency: int
    seed: str | None


class Links(NamedTuple):
    derivations: Sequence[tuple[str, str]]
    """DERIVED_FROM edges that touch a seed, as (child, parent)."""
    mentions: Sequence[Mention]
    hops: float = 1
    """How far a shared keyphrase counts. The graph may have shown that the question is not one of several hops."""


def read_question(text: str, now: datetime) -> Question:
    sequence = terms(without_function_words(text))
    names = find_keyphrases(text)
    kept = _most_telling(text, sequence, names)
    phrases = dict.fromkeys(f"{left} {right}" for left, right in pairwise(sequence) if left in kept and right in kept)
    return Question(
        text=text,
        terms=tuple(term for term in dict.fromkeys(sequence) if term in kept),
        names=tuple(names),
        entities=tuple(map(keyphrase_key, names)),
        phrases=tuple(phrases)[:MAX_TERMS],
        periods=_spans(text, now),
        asked_at=now,
        identifiers=tuple(term for term in identifier_terms(without_dates(text)) if term in kept),
        wants=wanted_traits(text),
        asks_listener=asks_listener(text),
        is_about_a_time=set(terms(without_dates(text))) <= _ANY_EVENT,
    )


def _spans(text: str, now: datetime) -> tuple[tuple[float, float], ...]:
    return tuple((start.timestamp(), end.timestamp()) for start, end in periods(text, now))


def focus(question: Question, statistics: Statistics) -> str:
    """The text to embed for the vector arm: the query, with "I" for each name that is all over the scope.

    An embedder gives a name great weight, so "What does Dana paint?" lies nearest to "Thanks, Dana!", while Dana's own
    turns say "I". Keywords and the speaker still see the name. A query with no `names` needs no statistics.
    """
    text = question.text
    for name in question.names:
        if are_all_over([name], statistics):
            text = re.sub(rf"(?<![\w-]){re.escape(name)}(['’]s)?(?![\w-])", lambda it: "my" if it[1] else "I", text)
    return text if terms(text) else question.text


def are_all_over(names: Sequence[str], statistics: Statistics) -> bool:
    """As those of the speakers in a long conversation are."""
    common = max(_FEWEST_COMMON, min(_COMMON_SHARE * statistics.size, MAX_FREQUENCY))
    return all(statistics.frequencies.get(term, 0) >= common for name in names for term in terms(name) or [""])


def term_weight(frequency: int, size: int) -> float:
    """BM25's inverse document frequency."""
    return log(1 + (max(size - frequency, 0) + 0.5) / (frequency + 0.5))


def _most_telling(text: str, sequence: list[str], names: list[str]) -> set[str]:
    """With no counts to go by yet, names tell most, and long words tend to be the rare ones."""
    if len(distinct := set(sequence)) <= MAX_TERMS:
        return distinct
    longest_first = sorted(dict.fromkeys(text.split()), key=len, reverse=True)[: 4 * MAX_TERMS]
    named = list(dict.fromkeys(terms(" ".join(names))))[: MAX_TERMS // 2]
    return set(list(dict.fromkeys([*named, *terms(" ".join(longest_first)), *sequence]))[:MAX_TERMS])
