"""Memories in GraphQL, and the one exit by which a memory reaches a caller."""

import asyncio
import json
from collections.abc import Awaitable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Annotated

import strawberry
from strawberry.scalars import JSON, Base64

from crewmind.auth.view import Info, View
from crewmind.core.inputs import parsed
from crewmind.core.paging import Page
from crewmind.core.schema import (
    After,
    Connection,
    First,
    MemoryId,
    PageInfo,
    arg,
    connection,
    doc,
    given,
    optional,
    plain,
    resolves,
    stored,
)
from crewmind.crews.schema import Agent, Space
from crewmind.memories import attachments, filters, marks, reading
from crewmind.memories.inputs import Batch
from crewmind.memories.marks import Marker
from crewmind.memories.reading import MemoryReader
from crewmind.memories.remember import MemoryWriter
from crewmind.policy.masking import masks_of
from crewmind.store.actions import Action
from crewmind.store.receipts import USES, Receipts, Via
from crewmind.store.texts import STAND_IN, Texts
from crewmind_graph import lineage
from crewmind_graph import memories as records
from crewmind_graph.memories import Kind, Order, Origin, Status, Tier
from crewmind_graph.promotions import PromotionStatus
from crewmind_graph.records import NEVER
from crewmind_graph.speakers import TurnRole

strawberry.enum(Action, description="What an event records.")
strawberry.enum(Via, name="ReadKind", description="How a memory was given to an agent.")
strawberry.enum(PromotionStatus, description="Where a promotion stands.")
strawberry.enum(Order, name="MemoryOrder", description="By when it happened, or by when it was recorded.")
strawberry.enum(
    Origin,
    description="How it was made: by an agent (WRITTEN, PROMOTED), or by the server from a session's turns (SUMMARY), "
    "from a fact that recurs (PATTERN) or with an LLM (EXTRACTED).",
)
strawberry.enum(Status, description="Only an ACTIVE memory is recalled. The others can still be read by id.")
strawberry.enum(TurnRole, description="Whose words a turn holds. Only a user's become instructions or preferences.")
strawberry.enum(Tier, description="Where a memory's text is kept.")

CHARACTERS_AN_OBJECT = 2_000


def deliver(view: View, memories: Sequence[records.Memory], via: Via | None) -> list["Memory"]:
    """The only maker of `Memory` objects. `via` is None only for what the caller's own mutation just wrote."""
    view.budget.spend(sum(1 + len(memory.content or "") // CHARACTERS_AN_OBJECT for memory in memories))
    if via:
        doubtful = [memory.id for memory in memories if _puts_in_doubt(memory, via)]
        view.services[Receipts].record(view.caller, [memory.id for memory in memories], via, doubtful)
    return [Memory(view=view, record=memory) for memory in memories]


def _puts_in_doubt(memory: records.Memory, via: Via) -> bool:
    """Whoever reviews a suspect, or lists what is tainted, sees it as that."""
    return via in USES if memory.is_tainted else memory.is_exposed and via is not Via.REVIEW


def deliver_one(view: View, memory: records.Memory | None, via: Via | None) -> "Memory | None":
    return deliver(view, [memory], via)[0] if memory else None


def deliver_written(view: View, memories: Sequence[records.Memory]) -> list["Memory"]:
    """A mutation's result is a read only where it hands over what another agent wrote."""
    view.services[Receipts].record(
        view.caller, [each.id for each in memories if each.author != view.caller.id], Via.FETCH
    )
    return deliver(view, memories, None)


@strawberry.type(description="The file that a perceptual memory holds.")
class Attachment:
    url: str = doc("Its path on this server. GET it with the same headers as a GraphQL request.")
    media_type: str = doc("Its media type, as the writer gave it.")
    filename: str | None = doc("Its name, as the writer gave it.")
    size: int = doc("Its size in bytes.")
    sha256: str = doc("Its SHA-256, in hexadecimal.")


@strawberry.type(
    description="An ancestor. `memory` is null where the caller may not read it: only who and when are shown."
)
class LineageStep:
    view: strawberry.Private[View]
    step: strawberry.Private[reading.Step]
    depth: int = doc("The fewest steps from the memory.")
    created_at: datetime = doc("When it was recorded.")

    @resolves("Who wrote it.")
    async def author(self) -> Agent:
        return await Agent.load(self.view, self.step.relative.author)

    @resolves("Null where it is unreadable, erased or expired.")
    def memory(self) -> "Memory | None":
        return deliver_one(self.view, self.step.memory, Via.TRAVERSAL)


@strawberry.type(description="One version of something remembered. Its content never changes.")
class Memory:
    view: strawberry.Private[View]
    record: strawberry.Private[records.Memory]
    id: strawberry.ID = stored("Its id.")
    kind: Kind = stored("What sort of memory it is.")
    status: Status = stored("Whether it is in force.")
    tier: Tier = stored("Where its text is kept.")
    origin: Origin = stored("How it was made.")
    imported_id: str | None = stored(
        "Its id where it was first written, if an admin imported it. Its author and times are then the file's."
    )
    written_by_model: str | None = stored("The LLM that wrote its text, if one did.")
    subject: str | None = stored("Whom it is about.")
    speaker: str | None = stored("Who said it, when that is not the writing agent.")
    category: str | None = stored("The writer's one-word class for it.")
    tags: list[str] = stored("Its tags.")
    sources: list[str] = stored("The outside origins that it cites, as the writer gave them.")
    occurred_at: datetime = stored("When it happened, with the offset that its writer gave.")
    created_at: datetime = stored("When it was recorded.")
    last_used_at: datetime | None = stored("When it was last recalled, put in a context or fetched by id.")
    importance: float = stored("As the writer gave it, from 0 to 1.")
    stability: float = stored("How many times slower than usual it decays.")
    pinned: bool = stored("Whether it is kept from decay, the archiver and retention.")
    confidence: float = stored("How sure its writer was, from 0 to 1.")
    stale: bool = stored("Whether something that it derives from has been revised.")
    needs_review: bool = stored("Whether something that it derives from has been erased.")
    version: int = stored("Its number among its versions, from 1.")
    reason: str | None = stored("Why this version was written.")

    @resolves("Its text, whole. While `contentAvailable` is false, a notice that says so.", graphql_type=str)
    def content(self) -> str | Awaitable[str]:
        async def cold() -> str:
            return await self._cold_text or STAND_IN

        return self.record.content or cold()

    @resolves("False if its text is lost or damaged, or the cold store cannot give it now.", graphql_type=bool)
    def content_available(self) -> bool | Awaitable[bool]:
        async def cold() -> bool:
            return await self._cold_text is not None

        return self.record.content is not None or cold()

    @cached_property
    def _cold_text(self) -> Awaitable[str | None]:
        return asyncio.ensure_future(self.view.services[Texts].if_available(self.record))

    @resolves("As given, or as `speaker` implies. Null for a named speaker, whose words count as a user's.")
    def role(self) -> TurnRole | None:
        return self.record.spoken_as

    @resolves("Where it lives.")
    def space(self) -> Space:
        return Space.of(self.view, self.view.caller.spaces[self.record.space])

    @resolves("Who wrote it. For one made automatically, the agent whose session or memories it came from.")
    async def author(self) -> Agent:
        return await Agent.load(self.view, self.record.author)

    @resolves("Whether it is kept for its session's own context only, because the space's policy would refuse it.")
    def held(self) -> bool:
        return bool(self.record.held_for)

    @resolves("The kinds of credential that are masked in it, such as github-token. An archived text is not searched.")
    def masked(self) -> list[str]:
        return masks_of(self.record)

    @resolves("As the writer gave it, but for masked credentials.")
    def metadata(self) -> JSON | None:
        return None if self.record.metadata is None else JSON(json.loads(self.record.metadata))

    @resolves("Its file, if it has one.")
    def attachment(self) -> Attachment | None:
        info = attachments.info_of(self.record)
        return Attachment(url=f"/attachments/{self.record.id}", **info.model_dump()) if info else None

    @resolves("When its TTL runs out, if it has one.")
    def expires_at(self) -> datetime | None:
        return None if self.record.expires_at == NEVER else self.record.expires_at

    @resolves("Whether the caller may revise, retract, archive or forget it.")
    def can_change(self) -> bool:
        return self.view.caller.may_change(self.record)

    @resolves("All of its versions, oldest first.")
    async def versions(self) -> list["Memory"]:
        return await along(self, lineage.VERSIONS)

    @resolves("Direct sources that the caller may read.")
    async def derived_from(self) -> list["Memory"]:
        return await along(self, lineage.SOURCES)

    @resolves("What derives directly from it and the caller may read.")
    async def derivatives(self) -> list["Memory"]:
        return await along(self, lineage.CHILDREN)

    @resolves("All ancestors, nearest first.")
    async def lineage(self) -> list[LineageStep]:
        steps = await self.view.services[MemoryReader].ancestry(self.view.caller, self.record)
        self.view.budget.spend(len(steps))
        return [
            LineageStep(view=self.view, step=step, depth=step.depth, created_at=step.relative.created_at)
            for step in steps
        ]


@strawberry.type(description="How many memories share a space, kind, tier and status.")
class MemoryCount:
    space: Space = doc("The space.")
    kind: Kind = doc("The kind.")
    tier: Tier = doc("The tier.")
    status: Status = doc("The status.")
    count: int = doc("How many.")


@strawberry.type(description="One page of memories.")
class MemoryConnection:
    view: strawberry.Private[View]
    listing: strawberry.Private[reading.Listing]
    page: strawberry.Private[Page[records.Memory]]

    @cached_property
    def _tallies(self) -> Awaitable[list[reading.Tally]]:
        return asyncio.ensure_future(self.listing.tallies())

    @resolves("The memories on this page.")
    def nodes(self) -> list[Memory]:
        return deliver(self.view, self.page.items, Via.LIST)

    @resolves("Where this page ends.")
    def page_info(self) -> PageInfo:
        return PageInfo.of(self.page)

    @resolves("How many match, on all pages.")
    async def total_count(self) -> int:
        return sum(tally.memories for tally in await self._tallies)

    @resolves("How many of them still wait to be checked for conflicts.")
    async def unchecked_count(self) -> int:
        return sum(tally.unchecked for tally in await self._tallies)

    @resolves("How many match, by space, kind, tier and status.")
    async def counts(self) -> list[MemoryCount]:
        spaces = self.view.caller.spaces
        return [
            MemoryCount(space=Space.of(self.view, spaces[space]), kind=kind, tier=tier, status=status, count=count)
            for space, kind, tier, status, count, _ in await self._tallies
        ]


async def along(memory: Memory, pattern: str, only_active: bool = False) -> list[Memory]:
    found = await memory.view.load(memory.view.services[MemoryReader].related, memory.record.id, pattern) or []
    return deliver(
        memory.view, [each for each in found if each.status is Status.ACTIVE or not only_active], Via.TRAVERSAL
    )


async def deliver_readable(view: View, ids: Sequence[str], first: int, via: Via = Via.LIST) -> list[Memory]:
    return deliver(view, (await view.services[MemoryReader].page_of(view.caller, ids, first)).items, via)


@strawberry.input(description="An image, audio clip or other file. The memory's content is its caption.")
class AttachmentInput:
    data: Base64 = doc("The file.")
    media_type: str = doc("Such as image/png.")
    filename: str | None = optional("Its name.")
    features: list[float] | None = optional("A vector from a model of your own, for `recallByFeatures`.")


@strawberry.input(description="A relation that a memory's text states.")
class FactInput:
    head: str = doc("Whom or what it is about.")
    relation: str = doc("Such as OWNS, MEMBER_OF or DEPENDS_ON. SAME_AS joins two names, and DISTINCT_FROM parts them.")
    tail: str = doc("The relation's other end.")
    ended: bool | None = optional("True to say that it no longer holds.")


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
    role: TurnRole | None = optional("Whose words they are. By default, what `speaker` implies.")
    category: str | None = optional("A class of your own, such as preference.")
    tags: list[str] | None = optional("Labels to filter by.")
    entities: list[str] | None = optional("Names that it is about, besides those found in its text.")
    facts: list[FactInput] | None = optional("What it states, taken as given. A user's turn is then not read for more.")
    metadata: JSON | None = optional("Returned as given. It changes nothing else.")
    importance: float | None = optional("From 0 to 1. 0.5 by default.")
    confidence: float | None = optional("How sure the writer is, from 0 to 1. 1 by default.")
    stability: float | None = optional("How many times slower than usual it decays. 1 by default.")
    pinned: bool | None = optional("Keep it from decay, the archiver and retention.")
    occurred_at: datetime | None = optional("When it happened. Now by default. Its offset is kept; with none, UTC.")
    ttl_seconds: int | None = optional("Hide and then remove it this long after the write.")
    derived_from: list[strawberry.ID] | None = optional(
        "The memories that it was made from. An empty list says nothing."
    )
    used_none: bool | None = optional("It drew on no memory, so its run does not expose it, if its writer is trusted.")
    sources: list[str] | None = optional("Outside origins: URLs, documents, tool calls.")
    attachment: AttachmentInput | None = optional("A file to keep with it.")
    idempotency_key: str | None = optional(
        "A repeat with the same key and input from the same agent returns the first result; other input is CONFLICT."
    )
    identity: str | None = optional(
        "Names one thing said, whoever brings it. If the space and subject have had this identity, nothing is stored: "
        "the first memory is returned, or NOT_FOUND if it has been erased."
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


def filter_of(filter: MemoryFilter | None) -> filters.MemoryFilter:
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
        listing = await view.services[MemoryReader].listing(view.caller, filter_of(filter))
        page = await listing.page(order, first, after)
        return MemoryConnection(view=view.narrowed(listing.caller), listing=listing, page=page)

    @resolves("The subjects of the readable memories, by name.")
    async def subjects(
        self,
        info: Info,
        containing: Annotated[str | None, arg("Only those with this in their name, in any case.")] = None,
        whole_crew: Annotated[bool, arg("Auditor only: of every space, counting memories of every status.")] = False,
        first: First = 50,
        after: After = None,
    ) -> Connection[Subject]:
        view = info.context.view
        page = await view.services[MemoryReader].list_subjects(view.caller, containing, whole_crew, first, after)
        return connection(page, [Subject(name=name, memory_count=count) for name, count in page.items])


@strawberry.type
class MemoryMutations:
    @resolves("All of the batch is stored or none of it. Results are in input order.")
    async def remember(self, info: Info, memories: Annotated[list[MemoryInput], arg("What to store.")]) -> list[Memory]:
        view, batch = info.context.view, parsed(Batch, given(memories=memories))
        stored = await view.services[MemoryWriter].remember(view.caller, batch.memories)
        return deliver_written(view, stored)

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
