"""How one candidate's match carries over to others: along NEXT, within a session, over DERIVED_FROM and MENTIONS."""

from collections.abc import Iterable, Sequence
from math import exp, sqrt
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from crewmind.nlp.text.keyphrases import keyphrase_key
from crewmind.nlp.text.terms import TERM_WIDTH, terms
from crewmind.nlp.text.traits import Trait
from crewmind.recall.evidence import FEW_MENTIONS, Candidate, Links, Mention
from crewmind.recall.matching import Column, Match

Rows = NDArray[np.intp]
Scalar = TypeVar("Scalar", bound=np.generic)

NOWHERE = -1
"""The row of a missing candidate. It indexes the padding that `_padded` appends."""

_NEARBY_SOURCES = 24
_NEARBY_TURNS = 4
_EARLY_TERMS = 20


class Spread(NamedTuple):
    values: Column
    sources: Rows | None = None
    """The row that each value came from, if it came from one."""


class Places(NamedTuple):
    """Where the candidates stand. One with no session is a session of its own, so that it can compete with turns."""

    sessions: Rows
    positions: Rows

    @classmethod
    def of(cls, candidates: Sequence[Candidate]) -> "Places":
        first_rows: dict[str, int] = {}
        sessions = [
            first_rows.setdefault(each.session, row) if each.session else row for row, each in enumerate(candidates)
        ]
        return cls(np.array(sessions), np.array([each.position or 0 for each in candidates]))


def along_turns(places: Places, match: Match, strength: Column) -> dict[str, Spread]:
    order = np.lexsort((places.positions, places.sessions))
    left, right = order[:-1], order[1:]
    joined = (places.sessions[left] == places.sessions[right]) & (places.positions[left] + 1 == places.positions[right])
    before, after = np.full((2, len(order)), NOWHERE)
    before[right[joined]], after[left[joined]] = left[joined], right[joined]
    # Stepping twice means that a turn which a filter removed also blocks the way.
    two_before, two_after = _padded(before, NOWHERE)[before], _padded(after, NOWHERE)[after]
    squared, asking = _padded(strength**2), _padded(strength * match.has(Trait.ASKS))
    has_terms = np.concatenate((match.has_terms, np.zeros((1, len(match.shares)))))
    carried = np.maximum(has_terms[before], has_terms[two_before]) * (1 - match.has_terms)
    carriers = np.where(squared[before] >= squared[two_before], before, two_before)
    two_away = np.where(squared[two_before] >= squared[two_after], two_before, two_after)
    return {
        "previous_turn": Spread(squared[before], before),
        "next_turn": Spread(squared[after], after),
        "two_turns_away": Spread(squared[two_away], two_away),
        "reply": Spread(asking[before], before),
        "carried_terms": Spread(carried @ match.shares, carriers),
    }


def within_sessions(places: Places, match: Match, strength: Column) -> dict[str, Spread]:
    sessions, positions = places
    similarity, has_terms = np.zeros_like(strength), np.zeros_like(match.has_terms)
    np.maximum.at(similarity, sessions, match.similarity)
    holders, held = match.has_terms.nonzero()
    has_terms[sessions[holders], held] = 1

    strongest = np.argsort(-strength, kind="stable")[:_NEARBY_SOURCES]
    distances = np.abs(positions[:, None] - positions[strongest])
    reaches = (sessions[:, None] == sessions[strongest]) & (distances > 0)
    nearby = reaches * np.exp(np.minimum(distances, 100) / -_NEARBY_TURNS) * strength[strongest]
    return {
        "session_similarity": Spread(similarity[sessions]),
        "session_terms": Spread((has_terms @ match.shares)[sessions]),
        "nearby_turn": Spread(nearby.max(axis=1), strongest[nearby.argmax(axis=1)]),
    }


def over_derivations(rows: dict[str, int], links: Links, strength: Column) -> dict[str, Spread]:
    pairs = [(rows[child], rows[parent]) for child, parent in links.derivations if child in rows and parent in rows]
    offers = ((row, strength[source] ** 2, source) for pair in pairs for row, source in (pair, pair[::-1]))
    return {"derivation": best_offers(len(strength), offers)}


def telling_mentions(candidates: Sequence[Candidate], rows: dict[str, int], links: Links) -> list[Mention]:
    """A speaker's name links every turn of theirs to every other, and says nothing of what they are about."""
    speakers = {keyphrase_key(speaker) for speaker in {each.speaker for each in candidates} if speaker}
    return [
        each
        for each in links.mentions
        if each.entity not in speakers and each.memory in rows and (each.seed is None or each.seed in rows)
    ]


def by_named_entities(
    candidates: Sequence[Candidate], rows: dict[str, int], mentions: Sequence[Mention]
) -> dict[str, Spread]:
    named: dict[bool, list[tuple[int, float, int]]] = {True: [], False: []}
    for each in mentions:
        if each.seed is None:
            row = rows[each.memory]
            named[_is_topic(each, candidates[row])].append((row, 1 / sqrt(max(each.frequency, 1)), NOWHERE))
    return {"named_topic": best_offers(len(rows), named[True]), "named_entity": best_offers(len(rows), named[False])}


def over_mentions(
    candidates: Sequence[Candidate], rows: dict[str, int], mentions: Sequence[Mention], anchors: Sequence[float]
) -> dict[str, Spread]:
    shared: dict[bool, list[tuple[int, float, int, str]]] = {True: [], False: []}
    for each in mentions:
        if each.seed and (each.first or each.frequency <= FEW_MENTIONS):
            row, rarity = rows[each.memory], sqrt(2 / max(each.frequency, 2))
            shared[_is_topic(each, candidates[row])].append((row, rarity, rows[each.seed], each.entity))

    def linked(is_topic: bool) -> Spread:
        return best_offers(
            len(rows), ((row, rarity * anchors[seed], seed) for row, rarity, seed, _ in shared[is_topic])
        )

    early = (
        (row, sqrt(rarity) * anchors[seed] * _earliness(entity, candidates[seed]), seed)
        for row, rarity, seed, entity in shared[True]
    )
    return {
        "linked_topic": linked(is_topic=True),
        "linked_entity": linked(is_topic=False),
        "linked_early": best_offers(len(rows), early),
    }


def _is_topic(mention: Mention, memory: Candidate) -> bool:
    """A note or a document opens with its topic. A turn opens with anything."""
    return mention.first and not memory.session


def _earliness(entity: str, seed: Candidate) -> float:
    """What a memory mentions first matters most to it."""
    offset = seed.terms.find(" ".join(terms(entity)))
    return exp(-offset / (TERM_WIDTH + 1) / _EARLY_TERMS) if offset >= 0 else 0.0


def best_offers(size: int, offers: Iterable[tuple[int, float, int]]) -> Spread:
    """Each row takes the best of its (row, value, source) offers: many weak links do not add up to a strong one."""
    values, sources = np.zeros(size), np.full(size, NOWHERE)
    for row, value, source in offers:
        if value > values[row]:
            values[row], sources[row] = value, source
    return Spread(values, sources)


def _padded(column: NDArray[Scalar], padding: int = 0) -> NDArray[Scalar]:
    return np.concatenate((column, np.array([padding], dtype=column.dtype)))
