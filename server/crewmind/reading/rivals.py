"""Finds the relations that a memory's own stand against: those that it ends, and other holders of the same place."""

from collections.abc import Mapping
from typing import NamedTuple

from crewmind.core.services import service
from crewmind.reading.names import Entity, key_at
from crewmind.reading.readings import Assertion, in_order
from crewmind.store.texts import Texts
from crewmind_graph import entities, memories
from crewmind_graph.database import Database
from crewmind_graph.facts import Fact
from crewmind_graph.memories import Memory
from crewmind_graph.relations import RELATED_TO, RELATIONS, End, role
from crewmind_graph.scope import Selection

MOST_RELATIONS = 12
MOST_OPENED = 200
"""Of the memories that give a name the same role, the latest."""
MOST_JUDGED = 3


class Rival(NamedTuple):
    earlier: Assertion
    later: Assertion
    is_certain: bool
    """Otherwise the judge is asked, since a thing can have two owners, and a person two teams."""


@service
class Rivals:
    database: Database
    texts: Texts

    async def of(self, memory: Memory, text: str, selection: Selection, known: Mapping[str, Entity]) -> list[Rival]:
        """`known` has the memory's names."""
        found = []
        for fact in [each for each in memory.relations or () if not each.joins_or_parts][:MOST_RELATIONS]:
            ends = {end: known[key_at(fact, end)].keys for end in End}
            found += await self._against(Assertion(memory, fact, fact.of(text)), selection, ends)
        return found

    async def _against(self, own: Assertion, selection: Selection, ends: Mapping[End, frozenset[str]]) -> list[Rival]:
        fact, relation = own.fact, RELATIONS.get(own.fact.edge_type)
        single = relation.one_for_each if relation else None
        shared = single or End.HEAD

        def is_alike(other: Fact) -> bool:
            is_named_alike = other.edge_type != RELATED_TO or other.relation == fact.relation
            return other.edge_type == fact.edge_type and is_named_alike and key_at(other, shared) in ends[shared]

        def is_same(other: Fact) -> bool:
            return key_at(other, shared.other) in ends[shared.other]

        def may_clash(other: Fact) -> bool:
            return other.ends != fact.ends if is_same(other) else bool(single) and not (other.ends or fact.ends)

        roles = [role(fact.edge_type, shared)]
        mentions = await entities.mentions(self.database, selection, ends[shared], roles, MOST_OPENED)
        others = [
            (each.memory, other)
            for each in mentions
            for other in each.relations
            if each.memory != own.memory.id and is_alike(other) and may_clash(other)
        ]
        found = await memories.fetch(self.database, selection.scope, [id for id, _ in others]) if others else {}
        texts = {memory.id: text for memory, text in await self.texts.without_lost(found.values())}
        rivals = []
        for other in (Assertion(found[id], each, each.of(texts[id])) for id, each in others if id in texts):
            earlier, later = in_order(own, other)
            if not (earlier.fact.ends or _asserts_too(later.memory, earlier.fact)):
                are_stated = fact.is_given and other.fact.is_given and bool(relation and relation.is_exclusive)
                rivals.append(Rival(earlier, later, is_same(other.fact) or are_stated))
        doubtful = [each for each in rivals if not each.is_certain]
        return [each for each in rivals if each.is_certain] + doubtful[:MOST_JUDGED]


def _asserts_too(memory: Memory, fact: Fact) -> bool:
    """As "Ana and Bo own it" does for "Ana owns it"."""
    held = (each for each in memory.relations or () if each.edge_type == fact.edge_type and not each.ends)
    return any(all(key_at(each, end) == key_at(fact, end) for end in End) for each in held)
