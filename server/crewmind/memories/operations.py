"""Writing and reading memories and sessions."""

from datetime import datetime
from typing import Annotated

import strawberry
from strawberry.scalars import JSON, Base64

from crewmind.api.enums import Kind, Order, Status, Tier, Via
from crewmind.auth.view import Info
from crewmind.kit.inputs import parsed
from crewmind.kit.schema import (
    After,
    Connection,
    First,
    ForSubject,
    IdempotencyKey,
    MemoryId,
    SpaceName,
    arg,
    connection,
    doc,
    given,
    optional,
    plain,
    resolves,
)
from crewmind.memories import filters, marks
from crewmind.memories.inputs import Batch
from crewmind.memories.marks import Marker
from crewmind.memories.reading import MemoryReader
from crewmind.memories.remember import MemoryWriter
from crewmind.memories.schema import Memory, MemoryConnection, Session, deliver, deliver_one, deliver_written
from crewmind.revision import service as revision
from crewmind.revision.service import Revisions
from crewmind.sessions.service import Sessions


@strawberry.input(description="An image, audio clip or other file. The memory's content is its caption.")
class AttachmentInput:
    data: Base64 = doc("The file.")
    media_type: str = doc("Such as image/png.")
    filename: str | None = optional("Its name.")
    features: list[float] | None = optional("A vector from a model of your own, for `recallByFeatures`.")


@strawberry.input(description="Something to remember.")
class MemoryInput:
    content: str = doc("Its text.")
    kind: Kind | None = optional("WORKING inside a session, otherwise SEMANTIC. PERCEPTUAL with an attachment.")
    space: str | None = optional("The session's space inside a session, otherwise private.")
    session_id: strawberry.ID | None = optional("The session that it is the next turn of.")
    subject: str | None = optional(
        "Whom it is about: the end user, customer or project. The session's subject inside a session, otherwise the "
        "one that its sources share."
    )
    speaker: str | None = optional("Who said it, when that is not the writing agent.")
    category: str | None = optional("A class of your own, such as preference.")
    tags: list[str] | None = optional("Labels to filter by.")
    entities: list[str] | None = optional("Names that it is about, besides those found in its text.")
    metadata: JSON | None = optional("Returned as given. It changes nothing else.")
    importance: float | None = optional("From 0 to 1. 0.5 by default.")
    confidence: float | None = optional("How sure the writer is, from 0 to 1. 1 by default.")
    stability: float | None = optional("How many times slower than usual it decays. 1 by default.")
    pinned: bool | None = optional("Keep it from decay, the archiver and retention.")
    occurred_at: datetime | None = optional("When it happened. Now by default; UTC if no offset is given.")
    ttl_seconds: int | None = optional("Hide and then remove it this long after the write.")
    derived_from: list[strawberry.ID] | None = optional("The memories that it was made from.")
    sources: list[str] | None = optional("Outside origins: URLs, documents, tool calls.")
    attachment: AttachmentInput | None = optional("A file to keep with it.")
    idempotency_key: str | None = optional(
        "A repeat with the same key and input from the same agent returns the first result; other input is CONFLICT."
    )


@strawberry.input(
    description="Fields combine with AND. A missing field does not filter; an empty list matches nothing."
)
class MemoryFilter:
    kinds: list[Kind] | None = optional("Any of these kinds.")
    spaces: list[str] | None = optional("Any of these spaces, by name.")
    session_id: strawberry.ID | None = optional("In this session.")
    subject: str | None = optional("About this subject.")
    tags: list[str] | None = optional("Any of these tags.")
    categories: list[str] | None = optional("Any of these categories.")
    authors: list[str] | None = optional("Written by any of these agents, by name.")
    sources: list[str] | None = optional("Citing any of these sources.")
    statuses: list[Status] | None = optional("Any of these statuses. A list has only ACTIVE ones by default.")
    tiers: list[Tier] | None = optional("Any of these tiers.")
    occurred_after: datetime | None = optional("Happened at this time or later.")
    occurred_before: datetime | None = optional("Happened before this time.")
    stale: bool | None = optional("Whether a source of it has been revised.")
    needs_review: bool | None = optional("Whether a source of it has been erased.")


Filter = Annotated[MemoryFilter | None, arg("Which memories to consider.")]


@strawberry.type(description="An end user, customer or project that memories are about.")
class Subject:
    name: str = doc("Its identifier.")
    memory_count: int = doc("How many active memories about it the caller can read.")


def _filter(filter: MemoryFilter | None) -> filters.MemoryFilter:
    return parsed(filters.MemoryFilter, plain(filter) or {}, "filter")


@strawberry.type
class MemoryQueries:
    @resolves("Null when it does not exist or the caller may not read it: the two look the same.")
    async def memory(self, info: Info, id: MemoryId) -> Memory | None:
        view = info.context.view
        return deliver_one(view, await view.load(view.services[MemoryReader].by_ids, id), Via.FETCH)

    @resolves("The readable memories that match the filter.")
    async def memories(
        self,
        info: Info,
        filter: Filter = None,
        first: First = 50,
        after: After = None,
        order: Annotated[Order, arg("How to sort them.")] = Order.OLDEST_FIRST,
    ) -> MemoryConnection:
        view = info.context.view
        listing = await view.services[MemoryReader].listing(view.caller, _filter(filter))
        page = await listing.page(order, first, after)
        return MemoryConnection(view=view.narrowed(listing.caller), listing=listing, page=page)

    @resolves("What is known about a name or identifier: the memories that mention it, those about it first.")
    async def about_entity(
        self,
        info: Info,
        name: Annotated[str, arg("In any case, with or without accents.")],
        subject: ForSubject = None,
        filter: Filter = None,
        limit: Annotated[int, arg("The most to return.")] = 20,
    ) -> list[Memory]:
        view = info.context.view
        caller, found = await view.services[MemoryReader].about_entity(
            view.caller, name, subject, _filter(filter), limit
        )
        return deliver(view.narrowed(caller), found, Via.RECALL)

    @resolves("The subjects of the readable memories, by name.")
    async def subjects(self, info: Info, first: First = 50, after: After = None) -> Connection[Subject]:
        page = await info.context.view.services[MemoryReader].list_subjects(info.context.view.caller, first, after)
        return connection(page, [Subject(name=name, memory_count=count) for name, count in page.items])

    @resolves("A session by its id, or by the caller's own id for it. Null if there is none that the caller may read.")
    async def session(
        self,
        info: Info,
        id: Annotated[strawberry.ID | None, arg("The session's id.")] = None,
        external_id: Annotated[str | None, arg("The id that was given to `startSession`.")] = None,
        space: Annotated[str, arg("Where to look for the external id.")] = "private",
        subject: Annotated[str | None, arg("Whose it is, where several have that external id.")] = None,
    ) -> Session | None:
        view = info.context.view
        session = await view.services[Sessions].find_session(view.caller, id, external_id, space, subject)
        return Session.of(view, session) if session else None

    @resolves("The readable sessions, latest first.")
    async def sessions(
        self,
        info: Info,
        subject: Annotated[str | None, arg("Only those about this subject.")] = None,
        first: First = 50,
        after: After = None,
    ) -> Connection[Session]:
        view = info.context.view
        page = await view.services[Sessions].list_sessions(view.caller, subject, first, after)
        return connection(page, [Session.of(view, session) for session in page.items])


@strawberry.type
class MemoryMutations:
    @resolves("In a common space, it takes turns from all who can write there.")
    async def start_session(
        self,
        info: Info,
        space: SpaceName = "private",
        subject: Annotated[str | None, arg("Whom it is about.")] = None,
        external_id: Annotated[
            str | None, arg("Your own id for it. If the space and subject have that one already, it is returned.")
        ] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Session:
        view = info.context.view
        session = await view.services[Sessions].start_session(view.caller, space, subject, external_id, idempotency_key)
        return Session.of(view, session)

    @resolves("All of the batch is stored or none of it. Results are in input order.")
    async def remember(self, info: Info, memories: Annotated[list[MemoryInput], arg("What to store.")]) -> list[Memory]:
        view, batch = info.context.view, parsed(Batch, {"memories": plain(memories)})
        return deliver_written(view, await view.services[MemoryWriter].remember(view.caller, batch.memories))

    @resolves("Stores a new version that supersedes this one. CONFLICT when it is no longer the current version.")
    async def revise(
        self,
        info: Info,
        id: MemoryId,
        content: Annotated[str, arg("The new text.")],
        reason: Annotated[str | None, arg("Why it changed.")] = None,
        tags: Annotated[list[str] | None, arg("New tags. The old ones by default.")] = None,
        metadata: Annotated[JSON | None, arg("New metadata. The old by default.")] = None,
        category: Annotated[str | None, arg("A new category. The old one by default.")] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Memory:
        view, changes = info.context.view, given(content=content, tags=tags, metadata=metadata, category=category)
        request = parsed(revision.Revision, given(id=id, reason=reason, idempotency_key=idempotency_key) | changes)
        return deliver_written(view, [await view.services[Revisions].revise(view.caller, request)])[0]

    @resolves("Changes what is not part of a memory's content. What is left out stays as it is.")
    async def mark(
        self,
        info: Info,
        id: MemoryId,
        pinned: Annotated[bool | None, arg("Keep it from decay, the archiver and retention.")] = None,
        stability: Annotated[float | None, arg("How many times slower than usual it decays.")] = None,
        stale: Annotated[bool | None, arg("False says that it still holds after its source's revision.")] = None,
        needs_review: Annotated[bool | None, arg("False says that it may stay after its source's erasure.")] = None,
        ttl_seconds: Annotated[int | None, arg("Renews its TTL, which then counts from now.")] = None,
    ) -> Memory:
        view = info.context.view
        flags = given(pinned=pinned, stability=stability, stale=stale, needs_review=needs_review)
        wanted = parsed(marks.Marks, flags | given(ttl_seconds=ttl_seconds))
        return deliver_written(view, [await view.services[Marker].mark(view.caller, id, wanted)])[0]
