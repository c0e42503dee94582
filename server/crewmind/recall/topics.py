"""How each candidate bears on the entities that a question names."""

from collections.abc import Iterable, Mapping

from crewmind.nlp.models.tags import Mood
from crewmind.recall.entity_search import EntityMatches, Topic
from crewmind.recall.evidence import Candidate, EntityFit

_RECENT = 3
_AN_ASIDE = 0.3
_HOPS_REPLACED = 0.8
_A_NOTE = 150
"""Characters. A longer text may well name a thing and be about another."""


def names(candidate: Candidate, topic: Topic) -> bool:
    return any(all(term in candidate.terms for term in spelling) for spelling in topic.spellings)


def in_asked_words(candidate: Candidate, entities: EntityMatches) -> Candidate:
    """One that names a topic otherwise gets the question's terms for it too."""
    named = (topic.spellings[0] for topic in entities.topics if names(candidate, topic))
    missing = [term for spelling in named for term in spelling if term not in candidate.terms]
    return candidate._replace(terms=" ".join([candidate.terms, *missing])) if missing else candidate


def shares_named(candidates: Iterable[Candidate], entities: EntityMatches) -> dict[str, float]:
    """Of the topics, for the candidates that name any. A writer may have named one that the text does not."""
    keys = {key for topic in entities.topics for key in topic.keys}
    mentioning = {each.memory for each in entities.mentions if each.key in keys}
    counts = ((each.id, sum(names(each, topic) for topic in entities.topics)) for each in candidates)
    return {id: max(count, 1) / len(entities.topics) for id, count in counts if count or id in mentioning}


def entity_fits(
    candidates: Mapping[str, Candidate],
    entities: EntityMatches,
    named: Mapping[str, float],
    aspects: Mapping[str, float],
) -> dict[str, EntityFit]:
    events = entities.events if entities.mood is Mood.ASKS_ALL and not entities.answers else ()
    latest_first = (
        sorted(named, key=lambda id: -candidates[id].occurred_at) if entities.mood is Mood.ASKS_CHANGES else []
    )
    recency = {id: 1 / (1 + place / _RECENT) for place, id in enumerate(latest_first)}

    def entity_fit(id: str) -> EntityFit:
        about = named.get(id, 0) * min(1, _A_NOTE / max(candidates[id].length, 1)) ** 2
        return EntityFit(
            named=about * (_AN_ASIDE if id in entities.asides else 1),
            aspect=max(aspects.get(id, 0), 0),
            answer=entities.answers.get(id, 0),
            listed=about * (id in events),
            changed=about * recency.get(id, 0),
        )

    return {id: entity_fit(id) for id in (*named, *entities.answers.keys() & candidates.keys())}


def share_for_hops(entity_fits: Iterable[EntityFit]) -> float:
    """Where the graph has what is asked for, a shared keyphrase adds little but noise."""
    return 1 - _HOPS_REPLACED * max((max(each.answer, each.listed, each.changed) for each in entity_fits), default=0)
