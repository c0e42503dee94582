"""The types of entities, and the relations that the local reader knows. A writer or an LLM may name others."""

from enum import StrEnum
from typing import NamedTuple


class EntityType(StrEnum):
    PERSON = "PERSON"
    ORG = "ORG"
    PLACE = "PLACE"
    THING = "THING"


class End(StrEnum):
    HEAD = "head"
    TAIL = "tail"

    @property
    def other(self) -> "End":
        return End.TAIL if self is End.HEAD else End.HEAD


class Relation(NamedTuple):
    heads: tuple[EntityType, ...]
    tails: tuple[EntityType, ...]
    one_for_each: End | None = None
    """The end that usually has one such relation at a time: a thing has one owner, and a person one employer."""
    is_exclusive: bool = False
    """That is so nearly always that a stated one ends the one before."""
    is_symmetric: bool = False
    is_transitive: bool = False


_PERSON, _ORG, _PLACE, _THING = _ANY = tuple(EntityType)

SAME_AS, DISTINCT_FROM = "SAME_AS", "DISTINCT_FROM"
"""They join two names as one entity, and part them."""

RELATIONS = {
    "OWNS": Relation((_PERSON, _ORG), (_THING, _ORG, _PLACE), End.TAIL, is_exclusive=True),
    "MEMBER_OF": Relation((_PERSON, _ORG), (_ORG, _THING, _PLACE), End.HEAD),
    "REPORTS_TO": Relation((_PERSON, _ORG), (_PERSON, _ORG), End.HEAD, is_exclusive=True),
    "DEPENDS_ON": Relation((_THING, _ORG, _PLACE), (_THING, _ORG, _PLACE), is_transitive=True),
    "PART_OF": Relation((_THING, _ORG, _PLACE), (_THING, _ORG, _PLACE), End.HEAD),
    "LOCATED_IN": Relation(_ANY, (_PLACE,), End.HEAD, is_exclusive=True),
    "SUPPLIES": Relation((_ORG, _PERSON, _THING), _ANY),
    "REPLACES": Relation(_ANY, _ANY),
    SAME_AS: Relation(_ANY, _ANY, is_symmetric=True),
}

RELATED_TO = "RELATED_TO"
"""The edge for any other. Neo4j never forgets the name of a type, so no writer's word may become one."""

STATE, EVENT, UPDATED = "STATE", "EVENT", "UPDATED"
"""The roles of a name in a memory that relates it to nothing, and the one that it gains when the memory is updated."""


def role(edge_type: str, end: End) -> str:
    """The role of a name in a memory that relates it to another."""
    return f"{edge_type}:{end}"


JOINING_ROLES = [role(each, end) for each in (SAME_AS, DISTINCT_FROM) for end in End]
ROLES = [role(each, end) for each in (*RELATIONS, DISTINCT_FROM, RELATED_TO) for end in End] + [STATE, EVENT]
