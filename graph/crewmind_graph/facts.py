"""One thing that a memory says. It is stored on the memory's node as a span of its text, with no copy of that."""

from enum import StrEnum

from pydantic import BaseModel, ConfigDict, NonNegativeInt, TypeAdapter
from pydantic.alias_generators import to_camel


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
    """These three are there only if its writer stated them."""

    @property
    def is_given(self) -> bool:
        """A writer stated it or someone corrected it, so no reading may replace it."""
        return bool(self.corrected_by or self.relation)

    def of(self, text: str) -> str:
        return text[self.start : self.end]


FACTS = TypeAdapter(tuple[Fact, ...])


def as_json(facts: tuple[Fact, ...]) -> str:
    return FACTS.dump_json(facts, by_alias=True, exclude_defaults=True).decode()
