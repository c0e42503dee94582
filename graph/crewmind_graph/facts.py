"""One thing that a memory says. It is stored on the memory's node as a span of its text, with no copy of that."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter
from pydantic.alias_generators import to_camel

from crewmind_graph.relations import DISTINCT_FROM, RELATED_TO, RELATIONS, SAME_AS, End, EntityType


class Category(StrEnum):
    INSTRUCTION = "instruction"
    PROFILE = "profile"
    FACT = "fact"
    """What was asked to be remembered."""
    PREFERENCE = "preference"
    DECISION = "decision"
    STATEMENT = "statement"
    FORGET = "forget"
    """A request that something be forgotten, or not be kept."""


IN_A_PROFILE = (Category.INSTRUCTION, Category.PROFILE, Category.FACT, Category.PREFERENCE)
"""What matters most comes first."""


class Fact(BaseModel):
    model_config = ConfigDict(
        frozen=True, alias_generator=to_camel, validate_by_name=True, extra="forbid", str_max_length=1_000
    )

    start: NonNegativeInt
    end: NonNegativeInt
    category: Category = Category.STATEMENT
    answers: bool = False
    """It means something only with the question that the turn before it asks."""
    corrected_by: str | None = None
    """An agent's name."""
    withdrawn: bool = False
    """Its memory was retracted for its sake alone."""
    head: str | None = None
    relation: str | None = None
    tail: str | None = None
    ends: bool = False
    """It says that the relation no longer holds."""
    is_read: bool = False
    """A model found the relation."""

    @property
    def is_given(self) -> bool:
        """A writer stated it or someone corrected it, so no reading may replace it."""
        return bool(self.corrected_by or (self.relation and not self.is_read))

    @property
    def edge_type(self) -> str:
        named = "_".join((self.relation or "").upper().split())
        return named if named in RELATIONS or named == DISTINCT_FROM else RELATED_TO

    @property
    def joins_or_parts(self) -> bool:
        return self.edge_type in (SAME_AS, DISTINCT_FROM)

    def usual_type(self, end: End) -> EntityType | None:
        """Of what stands at that end, where the relation allows only some."""
        relation = RELATIONS.get(self.edge_type)
        allowed = (relation.heads if end is End.HEAD else relation.tails) if relation else ()
        return allowed[0] if 0 < len(allowed) < len(EntityType) else None

    def of(self, text: str) -> str:
        return text[self.start : self.end]


FACTS = TypeAdapter(tuple[Fact, ...])


def as_json(facts: tuple[Fact, ...]) -> str:
    return FACTS.dump_json(facts, by_alias=True, exclude_defaults=True).decode()
