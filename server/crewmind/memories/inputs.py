"""What an agent sends to be remembered."""

import json
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import Field, model_validator

from crewmind.core import limits
from crewmind.core.errors import LimitExceeded
from crewmind.core.inputs import Content, Input, LocalTime, Metadata, Name, Names, Share, Sources, at_most
from crewmind.memories.attachments import AttachmentInput
from crewmind_graph.memories import Kind
from crewmind_graph.speakers import TurnRole


class FactInput(Input):
    head: Name
    relation: Name
    tail: Name
    ended: bool = False


class MemoryInput(Input):
    content: Content
    kind: Kind | None = None
    space: Name | None = None
    session_id: str | None = None
    subject: Name | None = None
    speaker: Name | None = None
    role: TurnRole | None = None
    category: Name | None = None
    tags: Names = []
    entities: Names = []
    facts: Annotated[list[FactInput], at_most(limits.STATED_FACTS, "items")] = []
    metadata: Metadata = None
    importance: Share = 0.5
    confidence: Share = 1.0
    stability: float = Field(1.0, gt=0, le=1000)
    pinned: bool = False
    occurred_at: LocalTime | None = None
    ttl_seconds: int | None = Field(None, gt=0)
    derived_from: Annotated[list[str], at_most(limits.PARENTS, "items")] = []
    used_none: bool = False
    sources: Sources = []
    attachment: AttachmentInput | None = None
    idempotency_key: Name | None = None
    identity: Name | None = None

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
    memories: Annotated[list[MemoryInput], at_most(limits.BATCH, "items")]


def stored_metadata(metadata: object) -> str | None:
    return None if metadata is None else json.dumps(metadata, ensure_ascii=False)
