"""How each candidate bears on the entities that a question names."""

from collections.abc import Iterable, Mapping

from crewmind.nlp.models.tags import Mood
from crewmind.recall.entity_search import Leads, Topic
from crewmind.recall.evidence import Bearing, Candidate

_RECENT = 3
_AN_ASIDE = 0.3
_HOPS_REPLACED = 0.8
_A_NOTE = 150
"""Characters. A longer text may well name a thing and be about another."""


def names(candidate: Candidate, topic: Topic) -> bool:
    return any(all(term in candidate.terms for term in spelling) for spelling in topic.spellings)


def in_asked_words(candidate: Candidate, leads: Leads) -> Candidate:
    """One that names a topic otherwise gets the question's terms for it too."""
    named = (topic.spellings[0] for topic in leads.topics if names(candidate, topic))
    missing = [term for spelling in named for term in spelling if term not in candidate.terms]
    return candidate._replace(terms=" ".join([candidate.terms, *missing])) if missing else candidate


def shares_named(candidates: Iterable[Candidate], leads: Leads) -> dict[str, float]:
    """Of the topics, for the candidates that name any. A writer may have named one that the text does not."""
    keys = {key for topic in leads.topics for key in topic.keys}
    mentioning = {each.memory for each in leads.mentions if each.key in keys}
    counts = ((each.id, sum(names(each, topic) for topic in leads.topics)) for each in candidates)
    return {id: max(count, 1) / len(leads.topics) for id, count in counts if count or id in mentioning}


def bearings(
    candidates: Mapping[str, Candidate], leads: Leads, named: Mapping[str, float], aspects: Mapping[str, float]
) -> dict[str, Bearing]:
    events = leads.events if leads.mood is Mood.ASKS_ALL and not leads.answers else ()
    latest_first = sorted(named, key=lambda id: -candidates[id].occurred_at) if leads.mood is Mood.ASKS_CHANGES else []
    recency = {id: 1 / (1 + place / _RECENT) for place, id in enumerate(latest_first)}

    def bearing(id: str) -> Bearing:
        about = named.get(id, 0) * min(1, _A_NOTE / max(candidates[id].length, 1)) ** 2
        return Bearing(
            named=about * (_AN_ASIDE if id in leads.asides else 1),
            aspect=max(aspects.get(id, 0), 0),
            answer=leads.answers.get(id, 0),
            listed=about * (id in events),
            changed=about * recency.get(id, 0),
        )

    return {id: bearing(id) for id in (*named, *leads.answers.keys() & candidates.keys())}


def share_for_hops(bearings: Iterable[Bearing]) -> float:
    """Where the graph has what is asked for, a shared keyphrase adds little but noise."""
    return 1 - _HOPS_REPLACED * max((max(each.answer, each.listed, each.changed) for each in bearings), default=0)
