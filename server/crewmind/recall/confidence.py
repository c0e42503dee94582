"""Says how far a recall's hits can be relied on. See docs/using/ranking.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from math import exp, log
from typing import NamedTuple

from crewmind.nlp.models.tags import Mood
from crewmind.nlp.text.focus import focus_of
from crewmind.nlp.text.terms import terms
from crewmind.recall.entity_search import NO_ENTITIES, EntityMatches, Topic
from crewmind.recall.evidence import MAX_SIZE, Candidate, EntityFit, Question, Statistics, term_weight
from crewmind.recall.matching import days_away
from crewmind.recall.ranking import Ranked
from crewmind.recall.topics import names
from crewmind.recall.weights import weights
from crewmind_graph.speakers import is_program

JUDGED = 10
"""Hits beyond these do not move confidence."""
ANSWER_FROM = 0.7
SEARCH_BELOW = 0.4
ONLY_THE_TOPIC = 0.6
"""The highest chance for hits that lack what was asked for. They may still have it in other words."""
UNKNOWN_TOPIC, FROM_THE_GRAPH = 0.3, 0.85
"""The most for a question about what no memory names, and the least where the first hit is what the graph gives."""

_LEADING = 3
_PARAPHRASE = 0.75
_NEAR_DAYS = 14
_ON_TOPIC = 0.6
_LONG_ANSWER = 400
"""An assistant's answer of this length touches on every aspect of its topic."""


class Advice(Enum):
    ANSWER = "ANSWER"
    """The hits probably hold the answer."""
    VERIFY = "VERIFY"
    """They may hold it, or they do but their writers are unsure, untrusted or in conflict."""
    SEARCH_MORE = "SEARCH_MORE"
    """They probably do not hold it."""


@dataclass(frozen=True, slots=True)
class Confidence:
    """Every number is between 0 and 1."""

    total: float
    """The chance that the hits hold the answer, lowered by doubts about their writers and by conflicts."""
    relevance: float
    coverage: float
    time: float
    reliability: float
    agreement: float
    advice: Advice


class Clues(NamedTuple):
    """Signs that the answer was found, each between 0 and 1."""

    relevance: float
    """How near in meaning the nearest hit is."""
    best_coverage: float
    """The share of the query's terms, by weight, in one of the leading hits."""
    coverage: float
    """The share in all the hits together."""
    names: float
    """The share of its names that the hits hold."""
    identifiers: float
    time: float
    """How near a hit is to the time that it names."""
    smallness: float
    """In a small scope, a fair match is unlikely to be chance."""


def confidence(
    question: Question,
    statistics: Statistics,
    hits: Sequence[tuple[Ranked, Candidate]],
    reliability: float,
    conflicted: float,
    embedder_reads: bool = True,
    entities: EntityMatches = NO_ENTITIES,
) -> Confidence:
    """`reliability` is the writers' confidence times their trust; `conflicted` is the share of hits in a conflict."""
    if not hits:
        return Confidence(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, Advice.SEARCH_MORE)
    candidates = [candidate for _, candidate in hits]
    judged = _about_the_topics(candidates)
    seen = clues(question, statistics, judged)
    if not embedder_reads:  # To a model that cannot read a script, all texts in it are alike.
        seen = seen._replace(relevance=min(seen.relevance, seen.coverage))
    fitted = weights("confidence")
    found = 1 / (1 + exp(-fitted["bias"] - sum(fitted[name] * value for name, value in seen._asdict().items())))
    if any(not topic.is_known and not any(_names(each, topic) for each in candidates) for topic in entities.topics):
        found = min(found, UNKNOWN_TOPIC)
    elif _graph_answers(candidates[0], entities):
        found = max(found, FROM_THE_GRAPH)
    elif entities.mood is not Mood.ASKS_CHANGES and not holds_focus(question, judged):
        found = min(found, ONLY_THE_TOPIC)
    total = found * reliability * (1 - conflicted / 2)  # One side of a conflict is right.
    # Searching again cannot make a writer more trustworthy, so only a poor match advises it.
    advice = Advice.SEARCH_MORE if found < SEARCH_BELOW else Advice.ANSWER if total >= ANSWER_FROM else Advice.VERIFY
    return Confidence(total, seen.relevance, seen.coverage, seen.time, reliability, 1 - conflicted, advice)


def _about_the_topics(hits: Sequence[Candidate]) -> Sequence[Candidate]:
    """A note that names none of the question's entities is about something else. A turn may say "it"."""
    is_named = any(each.entity_fit for each in hits)
    return [each for each in hits if each.entity_fit or each.session or not is_named]


def _graph_answers(first: Candidate, entities: EntityMatches) -> bool:
    """Who handles a thing, what needs it and what befell it are told in any words, so no word is looked for."""
    best = first.entity_fit or EntityFit()
    return best.listed >= 1 / 2 or (best.answer == 1 and not entities.relations.isdisjoint(("OWNS", "DEPENDS_ON")))


def _names(hit: Candidate, topic: Topic) -> bool:
    return names(hit._replace(terms=" ".join([hit.terms, *terms(hit.speaker or "")])), topic)


def clues(question: Question, statistics: Statistics, hits: Sequence[Candidate]) -> Clues:
    hits = hits[:JUDGED]
    texts = [" ".join([hit.terms, *terms(hit.speaker or "")]) for hit in hits]
    everything = " ".join(texts)
    idf = {term: term_weight(statistics.frequencies.get(term) or 1, statistics.size) for term in question.terms}

    def covered(text: str) -> float:
        return sum(weight for term, weight in idf.items() if term in text) / sum(idf.values()) if idf else 0.0

    # The capital of the query's first word says nothing.
    named = [terms(name) for name in question.names if " " in name or not question.text.lstrip().startswith(name)]
    return Clues(
        relevance=min(max(max(hit.similarity for hit in hits) / _PARAPHRASE, 0.0), 1.0),
        best_coverage=max(map(covered, texts[:_LEADING])),
        coverage=covered(everything),
        names=_share([all(term in everything for term in name if term in idf) for name in named]),
        identifiers=_share([term in everything for term in question.identifiers]),
        time=exp(-float(days_away(question, hits).min()) / _NEAR_DAYS) if question.periods else 1.0,
        smallness=1 - log(min(max(statistics.size, 1), MAX_SIZE)) / log(MAX_SIZE),
    )


def holds_focus(question: Question, hits: Sequence[Candidate]) -> bool:
    """One of the leading hits that are most about the question's topic also has what it asks for."""
    focus = focus_of(question.text)
    own = [hit for hit in hits if question.asks_listener or not is_program(hit.role) or hit.length < _LONG_ANSWER]
    leading = (own or hits)[:_LEADING]
    topic = [term for term in question.terms if term not in focus.terms]
    shared = [sum(term in hit.terms for term in topic) for hit in leading]

    def has_it(hit: Candidate) -> bool:
        held = set(hit.terms.split())
        has_a_term, has_a_trait = not focus.terms or held & focus.terms, not focus.traits or hit.traits & focus.traits
        return bool(has_a_term and has_a_trait) and len(held.difference(question.terms)) >= focus.other_terms

    return any(has_it(hit) for hit, count in zip(leading, shared, strict=True) if count >= _ON_TOPIC * max(shared))


def _share(met: Sequence[bool]) -> float:
    return sum(met) / len(met) if met else 1.0
