"""The signals that ranking weighs, and their values for a pool of candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crewmind.nlp.text.traits import Trait
from crewmind.recall.bridges import Edges, by_openings, over_bridges
from crewmind.recall.evidence import Candidate, EntityFit, Links, Question, Statistics
from crewmind.recall.matching import Column, Match, days_away, relative
from crewmind.recall.spreading import (
    Places,
    Rows,
    Spread,
    along_turns,
    by_named_entities,
    over_derivations,
    over_mentions,
    telling_mentions,
    within_sessions,
)
from crewmind_graph.speakers import TurnRole, is_program


class Signal(NamedTuple):
    name: str
    part: str
    """The part of a score that it is reported under."""
    edge: str | None = None
    """What it travels over, if it comes from another memory."""


EVIDENCE = (
    Signal("similarity", "meaning"),
    Signal("bm25", "keywords"),
    Signal("phrases", "keywords"),
    Signal("topic", "keywords"),
    Signal("previous_turn", "neighbours", "NEXT"),
    Signal("next_turn", "neighbours", "NEXT"),
    Signal("two_turns_away", "neighbours", "NEXT"),
    Signal("reply", "neighbours", "NEXT"),
    Signal("carried_terms", "neighbours", "NEXT"),
    Signal("long_reply", "neighbours", "NEXT"),
    Signal("derivation", "derivation", "DERIVED_FROM"),
    Signal("named_topic", "entities"),
    Signal("named_entity", "entities"),
    Signal("about_entity", "entities"),
    Signal("entity_aspect", "entities"),
    Signal("relation", "relations"),
    Signal("listed_event", "entities"),
    Signal("recent_change", "date"),
    Signal("linked_topic", "entities", "MENTIONS"),
    Signal("linked_entity", "entities", "MENTIONS"),
    Signal("linked_early", "entities", "MENTIONS"),
    Signal("bridge", "entities", "MENTIONS"),
    Signal("second_bridge", "entities", "MENTIONS"),
    Signal("opens_with_name", "entities", "MENTIONS"),
)
"""Reasons to think that a memory bears on the question. They add up."""

BOOSTS = (
    Signal("identifiers", "keywords"),
    Signal("every_term", "keywords"),
    Signal("session_similarity", "session"),
    Signal("session_terms", "session"),
    Signal("nearby_turn", "session", "IN_SESSION"),
    Signal("standalone", "form"),
    Signal("speaker", "speaker"),
    Signal("first_speaker", "speaker"),
    Signal("own_words", "speaker"),
    Signal("same_days", "date"),
    Signal("same_weeks", "date"),
    Signal("statement", "form"),
    Signal("tells_time", "form"),
    Signal("names", "form"),
    Signal("answer_type", "form"),
)
"""Reasons to prefer one such memory to another. They multiply the evidence, so they cannot stand in for it."""

SIGNALS = EVIDENCE + BOOSTS

# "Sardinia" means nothing without the turn before it, but a long message speaks for itself. So beyond this many
# characters, what a memory takes from its context fades.
_BRIEF = 400
# A user puts a whole request to an assistant, so only the briefest turns lean on what was said before.
_BRIEF_FOR_A_USER = 40
_FROM_BEFORE = ("previous_turn", "two_turns_away", "reply", "carried_terms")
_FROM_CONTEXT = (*(signal.name for signal in SIGNALS if signal.edge in ("NEXT", "IN_SESSION")), "linked_entity")
_OVER_KEYPHRASES = (*(signal.name for signal in SIGNALS if signal.edge == "MENTIONS"), "named_topic", "topic")
_LEAST_BEST_ASPECT = 0.3

_ONLY_A_TIME = 4
"""How many times more the date counts for a question that names nothing else."""


class Readings(NamedTuple):
    values: Column
    """Signals by candidates, in the order of `SIGNALS`. None is negative."""
    sources: dict[str, Rows]
    """For a signal with an edge, the candidate that each value came from."""


def measure(
    question: Question, candidates: Sequence[Candidate], statistics: Statistics, links: Links | None
) -> Readings:
    match = Match(question, candidates, statistics)
    nothing = np.zeros(len(candidates))
    speakers = match.speakers() or [nothing]
    days = days_away(question, candidates)
    by_user = np.array([candidate.role is TurnRole.USER for candidate in candidates])
    by_program = np.array([is_program(candidate.role) for candidate in candidates])
    lengths = np.array([candidate.length for candidate in candidates])
    columns = {
        "similarity": match.similarity,
        "bm25": match.keywords**2,
        "phrases": match.phrases(),
        "topic": match.topic(),
        "identifiers": match.identifiers,
        "every_term": (match.has_terms @ match.shares) ** 4 * len(match.shares) / max(len(question.terms), 1),
        "speaker": np.maximum.reduce(speakers),
        "first_speaker": speakers[0],
        "same_days": np.exp(-days / 2) * (_ONLY_A_TIME if question.is_about_a_time else 1),
        "same_weeks": np.exp(-days / 14),
        "own_words": ~by_program * float(by_program.any() and not question.asks_listener),
        # A user who tells an assistant of themselves nearly always ends by asking.
        "statement": np.maximum(
            1 - match.has(Trait.ENDS_ASKING), by_user * match.has(Trait.PERSONAL) * (lengths > 100)
        ),
        "tells_time": match.has(Trait.TELLS_TIME),
        "names": match.has(Trait.NAMES),
        "answer_type": match.answer_type(),
    }
    sources = {}
    if links is not None:
        strength = relative((match.similarity**2 + 0.8 * match.keywords) * (1 + match.identifiers), 0.5)
        spreads: dict[str, Spread] = {}
        if links.derivations or links.mentions:
            rows = {candidate.id: row for row, candidate in enumerate(candidates)}
            spreads |= over_derivations(rows, links, strength)
            mentions = telling_mentions(candidates, rows, links)
            spreads |= by_named_entities(candidates, rows, mentions)
            anchors = relative(strength + spreads["named_topic"].values + columns["topic"])
            spreads |= over_mentions(candidates, rows, mentions, anchors.tolist())
            to_notes = [each for each in mentions if each.seed and not candidates[rows[each.memory]].session]
            if edges := [(rows[each.seed or ""], rows[each.memory], each.frequency) for each in to_notes]:
                spreads |= over_bridges(Edges(*np.array(edges).T), match, anchors)
            if not all(candidate.session for candidate in candidates):
                spreads["opens_with_name"] = by_openings(question, candidates, anchors)
        if any(candidate.session for candidate in candidates):
            places = Places.of(candidates)
            spreads |= along_turns(places, match, strength) | within_sessions(places, match, strength)
            # Turns lift each other, and a note has no neighbour to lift it.
            columns["standalone"] = np.array([not candidate.session for candidate in candidates]) * strength
        columns |= {name: spread.values for name, spread in spreads.items()}
        if any(each.entity_fit for each in candidates):
            columns |= _by_entity_fits(candidates)
            for name in columns.keys() & _OVER_KEYPHRASES:
                columns[name] = columns[name] * links.hops
        brevity = _BRIEF / np.maximum(lengths, _BRIEF)
        leaning = np.where(by_user, _BRIEF_FOR_A_USER / np.maximum(lengths, _BRIEF_FOR_A_USER), brevity)
        for name in columns.keys() & _FROM_CONTEXT:
            columns[name] = columns[name] * (leaning if name in _FROM_BEFORE else brevity)
        if before := spreads.get("previous_turn"):
            spreads["long_reply"], columns["long_reply"] = before, before.values * by_program * (1 - brevity)
        sources = {name: spread.sources for name, spread in spreads.items() if spread.sources is not None}
    return Readings(np.array([columns.get(signal.name, nothing) for signal in SIGNALS]), sources)


def _by_entity_fits(candidates: Sequence[Candidate]) -> dict[str, Column]:
    named, aspect, answer, listed, changed = np.array([each.entity_fit or EntityFit() for each in candidates]).T
    aspect = relative(aspect, _LEAST_BEST_ASPECT)
    return {
        "about_entity": named,
        "entity_aspect": named * aspect,
        "relation": answer,
        "listed_event": listed * (1 + aspect) / 2,
        "recent_change": changed * aspect,
    }
