"""What a model passes to each tool. The descriptions are written for the model to read."""

import json
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator
from pydantic.alias_generators import to_snake


def _instant(value: object, days_after: int = 0) -> datetime:
    text = str(value).strip()
    try:
        if len(text) == len("2026-03-01"):
            return datetime.combine(date.fromisoformat(text), time()) + timedelta(days=days_after)
        return datetime.fromisoformat(text)
    except (ValueError, OverflowError) as error:
        raise ValueError("must be a date such as 2026-03-01, or a time such as 2026-03-01T09:30:00Z") from error


Start = Annotated[datetime, BeforeValidator(_instant), WithJsonSchema({"type": "string"})]
End = Annotated[datetime, BeforeValidator(lambda value: _instant(value, 1)), WithJsonSchema({"type": "string"})]
MemoryId = Annotated[str, Field(description="The memory's id, from search_memory or another tool's result.")]

QuotedFact = Annotated[
    str | None, Field(description="To leave the rest of the memory alone: the one fact that is meant, quoted from it.")
]


NOT_TO_PASS_OVER = ("subject", "user", "user_id", "agent", "space", "private", "dry_run")
"""A model that sends one of these means to limit the call, so going on without it would do more than was meant."""


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _read_as_meant(cls, given: Any) -> Any:
        """Strict function calling sends null for what is not wanted, and some hosts add fields of their own."""
        if not isinstance(given, dict):
            return given
        arguments = {}
        for spelled, value in given.items():
            name = to_snake(spelled)
            if value is None:
                continue
            if name in cls.model_fields:
                arguments[name] = _as_declared(value, cls.model_fields[name].annotation)
            elif name in NOT_TO_PASS_OVER or get_close_matches(name, cls.model_fields, cutoff=0.8):
                arguments[spelled] = value  # It is kept, to be refused by name.
        return arguments


def _as_declared(value: object, annotation: object) -> object:
    """Some hosts send every argument as a string."""
    if not isinstance(value, str):
        return value
    if get_origin(annotation) is Literal:
        return value.strip().upper()
    if get_origin(annotation) is list:
        with suppress(ValueError):
            if isinstance(items := json.loads(value), list):
                return items
        return [value] if value.strip() else []
    return value


class Relation(Arguments):
    head: str = Field(description="Whom or what it is about.")
    relation: str = Field(description="Such as OWNS, MEMBER_OF or DEPENDS_ON. SAME_AS joins two names.")
    tail: str = Field(description="The relation's other end.")
    ended: bool = Field(False, description="True if it no longer holds.")


class Add(Arguments):
    content: str = Field(description="One self-contained statement that will make sense later, on its own.")
    kind: Literal["SEMANTIC", "EPISODIC", "PROCEDURAL"] = Field(
        "SEMANTIC", description="SEMANTIC for a fact (the default), EPISODIC for an event, PROCEDURAL for a how-to."
    )
    category: str | None = Field(None, description="One lower-case word to search by, such as preference or decision.")
    facts: list[Relation] = Field([], description="The relations between named things that it states, if any.")
    sources: list[str] = Field([], description="The URLs, documents or tool calls that it came from.")
    derived_from: list[str] = Field([], description="The ids of the memories that it relies on, and no others.")
    used_none: bool = Field(False, description="True if it relies on no memory that you have been shown.")
    occurred_at: Start | None = Field(None, description="When it happened, in ISO 8601. Now by default.")
    importance: float | None = Field(None, description="From 0 to 1. 0.5 by default.")
    space: str | None = Field(None, description='"private", "shared" or a team space. Leave it out for the usual one.')


class Search(Arguments):
    query: str = Field(description="What to look for, in plain words.")
    category: str | None = Field(None, description="Only memories of this category.")
    since: Start | None = Field(None, description="Only what happened on this date or later, in ISO 8601.")
    until: End | None = Field(None, description="Only what happened on this date or earlier, in ISO 8601.")
    limit: int = Field(10, description="The most memories to return, up to 200. 10 by default.")


class Update(Arguments):
    id: MemoryId
    content: str = Field(description="The whole new text, or with `fact` the words to put in that fact's place.")
    fact: QuotedFact = None
    reason: str | None = Field(None, description="Why it changed.")
    occurred_at: Start | None = Field(None, description="When it changed, in ISO 8601. Now by default.")


class Delete(Arguments):
    id: MemoryId
    reason: str = Field(description="Why it is wrong or unwanted.")
    fact: QuotedFact = None


class Answer(Arguments):
    id: str = Field(description="The id of your note that is in question.")
    still_holds: bool = Field(description="True if the note is right even without what was withdrawn.")
    correction: str | None = Field(None, description="If it no longer holds: the whole new text, where you know it.")


class Promote(Arguments):
    id: MemoryId
    space: str = Field("shared", description='"shared" (the default) or a team space.')
    content: str | None = Field(None, description="A rewrite to publish instead, with private details left out.")


class Explain(Arguments):
    id: MemoryId


class GetContext(Arguments):
    query: str = Field(description="The task or question at hand.")
    max_tokens: int = Field(2000, description="The most tokens to return. 2000 by default.")
    with_ids: bool = Field(False, description="True to get each memory's id too, which leaves room for fewer.")


class GetProfile(Arguments):
    pass


class GetEntity(Arguments):
    name: str = Field(description="Any of its names.")
    at: Start | None = Field(None, description="To get what held at an earlier time: that time, in ISO 8601.")
    limit: int = Field(20, description="The most facts that hold, and the most that held before. 20 by default.")


class GetChanges(Arguments):
    limit: int = Field(20, description="The most changes to return. 20 by default.")


class CountTokens(Arguments):
    text: str | None = Field(None, description="The text to count. Leave it out to count the current conversation.")


class Erase(Arguments):
    ids: list[str] = Field(description="The ids of all the memories that hold what must be forgotten.")
    fact: QuotedFact = None

    @model_validator(mode="after")
    def _quotes_one_memory(self) -> Self:
        if self.fact is not None and len(self.ids) != 1:
            raise ValueError("with fact, ids takes only the memory that it is quoted from")
        return self


def json_schema(arguments: type[Arguments], strict: bool) -> dict[str, Any]:
    """Only the keywords that every provider takes. A strict schema requires every argument, and allows null instead."""
    full, properties = arguments.model_json_schema(), {}
    required = full.get("required", [])
    for name, each in full["properties"].items():
        shape = each.get("anyOf", [each])[0]
        shape = {keyword: shape[keyword] for keyword in ("type", "enum", "items") if keyword in shape}
        if "$ref" in shape.get("items", ()):
            shape["items"] = json_schema(get_args(arguments.model_fields[name].annotation)[0], strict)
        if strict and name not in required:
            shape = {"anyOf": [shape, {"type": "null"}]}
        properties[name] = shape | {"description": each["description"]}
    listed = list(properties) if strict else required
    return {"type": "object", "properties": properties, "required": listed, "additionalProperties": False}
