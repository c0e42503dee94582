"""Revision in GraphQL."""

from typing import Annotated

import strawberry
from strawberry.scalars import JSON

from crewmind.auth.view import Info
from crewmind.core.inputs import parsed
from crewmind.core.schema import (
    ChangedAt,
    IdempotencyKey,
    MemoryId,
    arg,
    given,
    resolves,
)
from crewmind.memories.schema import Memory, deliver_written
from crewmind.promotion.revision import service as revision
from crewmind.promotion.revision.service import Revisions


@strawberry.type
class RevisionMutations:
    @resolves("Stores a new version, unless nothing would differ. CONFLICT when it is no longer the current version.")
    async def revise(
        self,
        info: Info,
        id: MemoryId,
        content: Annotated[str, arg("The new text.")],
        reason: Annotated[str | None, arg("Why it changed.")] = None,
        tags: Annotated[list[str] | None, arg("New tags. The old ones by default.")] = None,
        metadata: Annotated[JSON | None, arg("New metadata. The old by default.")] = None,
        category: Annotated[str | None, arg("A new category. The old one by default.")] = None,
        sources: Annotated[list[str] | None, arg("What it cites now. The old sources by default.")] = None,
        occurred_at: ChangedAt = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Memory:
        view, changes = info.context.view, given(content=content, tags=tags, metadata=metadata, category=category)
        how = given(reason=reason, sources=sources, occurred_at=occurred_at, idempotency_key=idempotency_key)
        request = parsed(revision.Revision, given(id=id) | changes | how)
        return deliver_written(view, [await view.services[Revisions].revise(view.caller, request)])[0]
