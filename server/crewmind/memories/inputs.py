"""What an agent sends to be remembered."""

import json
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import Field, model_validator

from crewmind.core import limits
from crewmind.core.errors import LimitExceeded
from crewmind.core.inputs import Content, Id, Input, LocalTime, Metadata, Name, Names, Share, Sources, at_most
from crewmind.memories.attachments import AttachmentInput
from crewmind_graph.memories import Kind
from crewmind_graph.speakers import TurnRole


class FactInput(Input):
    """A relation that a memory's text states."""

    head: Name = Field(description="Whom or what it is about.")
    relation: Name = Field(
        description="Such as OWNS, MEMBER_OF or DEPENDS_ON. SAME_AS joins two names, and DISTINCT_FROM parts them."
    )
    tail: Name = Field(description="The relation's other end.")
    ended: bool = Field(False, description="True to say that it no longer holds.")


class MemoryInput(Input):
    """Something to remember."""

    content: Content = Field(description="Its text.")
    kind: Kind | None = Field(
        None, description="WORKING inside a session, otherwise SEMANTIC. PERCEPTUAL with an attachment."
    )
    space: Name | None = Field(None, description="The session's space inside a session, otherwise private.")
    session_id: Id | None = Field(None, description="The session that it is the next turn of.")
    subject: Name | None = Field(
        None,
        description="Whom it is about: the end user, customer or project. The session's subject inside a session, "
        "otherwise the one that its sources share.",
    )
    speaker: Name | None = Field(None, description="Who said it, when that is not the writing agent.")
    role: TurnRole | None = Field(None, description="Whose words they are. By default, what `speaker` implies.")
    category: Name | None = Field(None, description="A class of your own, such as preference.")
    tags: Names = Field([], description="Labels to filter by.")
    entities: Names = Field([], description="Names that it is about, besides those found in its text.")
    facts: Annotated[list[FactInput], at_most(limits.STATED_FACTS, "items")] = Field(
        [], description="What it states, taken as given. A user's turn is then not read for more."
    )
    metadata: Metadata = Field(None, description="Returned as given. It changes nothing else.")
    importance: Share = Field(0.5, description="From 0 to 1. 0.5 by default.")
    confidence: Share = Field(1.0, description="How sure the writer is, from 0 to 1. 1 by default.")
    stability: float = Field(
        1.0, gt=0, le=1000, description="How many times slower than usual it decays. 1 by default."
    )
    pinned: bool = Field(False, description="Keep it from decay, the archiver and retention.")
    occurred_at: LocalTime | None = Field(
        None, description="When it happened. Now by default. Its offset is kept; with none, UTC."
    )
    ttl_seconds: int | None = Field(None, gt=0, description="Hide and then remove it this long after the write.")
    derived_from: Annotated[list[Id], at_most(limits.PARENTS, "items")] = Field(
        [], description="The memories that it was made from. An empty list says nothing."
    )
    used_none: bool = Field(
        False, description="It drew on no memory, so its run does not expose it, if its writer is trusted."
    )
    sources: Sources = Field([], description="Outside origins: URLs, documents, tool calls.")
    attachment: AttachmentInput | None = Field(None, description="A file to keep with it.")
    idempotency_key: Name | None = Field(
        None,
        description="A repeat with the same key and input from the same agent returns the first result; other input "
        "is CONFLICT.",
    )
    identity: Name | None = Field(
        None,
        description="Names one thing said, whoever brings it. If the space and subject have had this identity, "
        "nothing is stored: the first memory is returned, or NOT_FOUND if it has been erased.",
    )

    @property
    def names(self) -> list[str]:
        return [*self.entities, *(name for fact in self.facts for name in (fact.head, fact.tail))]

    @model_validator(mode="after")
    def _attachments_are_perceptual(self) -> Self:
        if self.attachment and self.kind not in (None, Kind.PERCEPTUAL):
            raise ValueError("has an attachment, so its kind must be PERCEPTUAL")
        if self.used_none and self.derived_from:
            raise ValueError("has derivedFrom, so it cannot have usedNone")
        return self


def require_batch_size(texts: Iterable[str], field: str) -> None:
    if (size := sum(map(len, texts))) > limits.BATCH_CHARACTERS:
        raise LimitExceeded(
            f"{field} have {size:,} characters in all, and the limit is {limits.BATCH_CHARACTERS:,}.",
            limit=limits.BATCH_CHARACTERS,
        )


class Batch(Input):
    memories: Annotated[list[MemoryInput], at_most(limits.BATCH, "items")] = Field(description="What to store.")


def stored_metadata(metadata: object) -> str | None:
    return None if metadata is None else json.dumps(metadata, ensure_ascii=False)
