"""What the graph of entities has for a question: the memories that name what it names, and those that answer it."""

import asyncio
import re
from collections.abc import Callable, Collection, Coroutine, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from crewmind.core.errors import Unavailable
from crewmind.core.services import service
from crewmind.core.telemetry import Telemetry
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models import tagger
from crewmind.nlp.models.onnx import can_read_soon
from crewmind.nlp.models.tagger import Asked, Wanted
from crewmind.nlp.models.tags import Mood
from crewmind.nlp.text.terms import terms
from crewmind.reading.directory import Directory
from crewmind.reading.names import Entity, key_at, name_key
from crewmind.reading.tagging import Tagging
from crewmind_graph import entities
from crewmind_graph.database import Database
from crewmind_graph.entities import Mention
from crewmind_graph.relations import EVENT, RELATIONS, ROLES, SAME_AS, End, role
from crewmind_graph.scope import Selection
from crewmind_graph.search import Query

CAUGHT_UP = 20
MOST_NAMES = 4
IN_EACH_ROLE = 30
FURTHER = 0.7
"""What a relation counts at the second step."""
UPDATED = 0.6
"""And where its memory has been updated, which then takes its place."""


class Topic(NamedTuple):
    """An entity that the question names."""

    asked_as: str
    spellings: Sequence[Sequence[str]]
    """The terms of each of its names, with the question's first."""
    keys: frozenset[str]
    is_known: bool


@dataclass(frozen=True)
class EntityMatches:
    mood: Mood = Mood.NEITHER
    topics: Sequence[Topic] = ()
    mentions: Sequence[Mention] = ()
    """Of the topics, and of what is one step from them in the direction that is asked."""
    answers: Mapping[str, float] = field(default_factory=dict)
    """By memory, how directly it states a relation that is asked for."""
    relations: frozenset[str] = frozenset()
    """Those that are asked for."""
    asides: frozenset[str] = frozenset()
    """The memories that only say what else a topic is called, or have the relation the other way round."""
    aspect: Query | None = None
    """The vector of the question without the topics' names."""

    @property
    def events(self) -> set[str]:
        return {each.memory for each in self.mentions if each.role == EVENT}

    def but_for(self, speakers: Set[str]) -> "EntityMatches":
        """A speaker's name is on every turn of theirs, and says nothing of what they are about."""
        topics = [each for each in self.topics if each.is_known and each.keys.isdisjoint(speakers)]
        kept = [m for m in self.mentions if m.memory in self.answers or any(m.key in each.keys for each in topics)]
        return replace(self, topics=topics, mentions=kept)


NO_ENTITIES = EntityMatches()


class LazyEntitySearch:
    """Reads one question once, and not at all if it names only those who speak in a long conversation."""

    def __init__(
        self, look: Callable[[], Coroutine[None, None, EntityMatches]] | None = None, waits_for: Sequence[str] = ()
    ) -> None:
        """`waits_for` are the question's names, if they are common enough to be speakers'."""
        self._look, self._names = look, set(map(name_key, waits_for))
        self._task = asyncio.create_task(look()) if look and not waits_for else None
        self.found = NO_ENTITIES

    async def find(self, speakers: Collection[str]) -> EntityMatches:
        keys = {form for each in map(name_key, speakers) for form in (each, each.partition(" ")[0])}
        if self._look and not (self._task or self._names <= keys):
            self._task = asyncio.create_task(self._look())
        if self._task:
            self.found = await self._task
        return self.found.but_for(keys)


@service
class EntitySearch:
    database: Database
    telemetry: Telemetry
    analyser: Analyser
    directory: Directory
    tagging: Tagging

    async def find(self, selection: Selection, text: str) -> EntityMatches:
        """None while the tagger cannot be run. The worker reports that."""
        with suppress(Unavailable), self.telemetry.stage("entities"):
            if can_read_soon():
                asked = await self.analyser.for_query(lambda _: tagger.read_question(text))
                return await self._matches(selection, text, asked)
        return NO_ENTITIES

    async def _matches(self, selection: Selection, text: str, asked: Asked) -> EntityMatches:
        names = {name_key(name): name for name in asked.names[:MOST_NAMES] if terms(name)}
        if not names:
            return EntityMatches(asked.mood)
        has_read, known = await asyncio.gather(
            self.tagging.catch_up(selection.scope, CAUGHT_UP, leaves_a_flood=True),
            self.directory.resolve(selection, names),
        )
        known = await self.directory.resolve(selection, names) if has_read else known
        topics = [_topic(name, known[key]) for key, name in names.items()]
        if not any(topic.is_known for topic in topics):
            return EntityMatches(asked.mood, topics)
        keys = {key for entity in known.values() for key in entity.keys}
        mentions, [aspect] = await asyncio.gather(
            entities.mentions(self.database, selection, keys, ROLES, IN_EACH_ROLE),
            self.analyser.for_query(lambda embedder: embedder.encode([_without_names(text, topics)], query=True)),
        )
        answers: dict[str, float] = {}
        for wanted in asked.wanted:
            if entity := known.get(name_key(wanted.name)):
                for mention, worth in await self._answers(selection, wanted, entity, mentions):
                    mentions.append(mention)
                    answers[mention.memory] = max(answers.get(mention.memory, 0), worth)
        aside = {role(SAME_AS, end) for end in End} | {role(each.relation, each.end.other) for each in asked.wanted}
        asides = {each.memory for each in mentions} - {each.memory for each in mentions if each.role not in aside}
        relations = frozenset(each.relation for each in asked.wanted)
        return EntityMatches(asked.mood, topics, mentions, answers, relations, frozenset(asides), aspect)

    async def _answers(
        self, selection: Selection, wanted: Wanted, entity: Entity, mentions: Sequence[Mention]
    ) -> list[tuple[Mention, float]]:
        roles = _roles(wanted)
        first = [each for each in mentions if each.key in entity.keys and each.role in roles]
        answers = [(each, 1.0) for each in first]
        if RELATIONS[wanted.relation].is_transitive:
            reached = {
                key_at(fact, end.other)
                for each in first
                for fact in each.relations
                for end in End
                if role(fact.edge_type, end) in roles and key_at(fact, end) in entity.keys
                if not (fact.ends or each.is_updated)
            }
            further = (await self.directory.resolve(selection, reached)).values()
            keys = {key for each in further for key in each.keys} - entity.keys
            second = await entities.mentions(self.database, selection, keys, roles, IN_EACH_ROLE)
            answers += [(each, FURTHER) for each in second]
        return [(each, worth * (UPDATED if each.is_updated else 1)) for each, worth in answers]


def _roles(wanted: Wanted) -> list[str]:
    """One depends on one's suppliers."""
    own = role(wanted.relation, wanted.end)
    converse = {"DEPENDS_ON": "SUPPLIES", "SUPPLIES": "DEPENDS_ON"}.get(wanted.relation)
    return [own, role(converse, wanted.end.other)] if converse else [own]


def _topic(name: str, entity: Entity) -> Topic:
    spellings = filter(None, (tuple(terms(each)) for each in (name, *entity.names)))
    return Topic(name, list(dict.fromkeys(spellings)), entity.keys, bool(entity.names))


def _without_names(text: str, topics: Sequence[Topic]) -> str:
    """An embedder gives a name so much weight that all notes on one thing are alike to it."""
    for topic in (each for each in topics if each.is_known):
        text = re.sub(rf"{re.escape(topic.asked_as)}(['’]s)?", lambda it: "its" if it[1] else "it", text)
    return text
