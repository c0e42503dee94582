"""Memories in GraphQL, and the one exit by which a memory reaches a caller."""

import asyncio
import json
from collections.abc import Awaitable, Sequence
from datetime import datetime
from functools import cached_property, partial
from typing import Annotated

import strawberry
from strawberry.scalars import JSON

from crewmind.auth.view import Counted, Shown, View
from crewmind.core.arguments import After, First, MemoryId, arg
from crewmind.core.inputs import Name
from crewmind.core.paging import Page
from crewmind.core.schema import Connection, PageInfo, connection, doc, resolves, stored
from crewmind.crews.schema import Agent, Space
from crewmind.memories import attachments, reading
from crewmind.memories.filters import NO_FILTER, FilterArgument
from crewmind.memories.inputs import Batch
from crewmind.memories.marks import Marker, Marks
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
    return Memory.all_of(view, memories)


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


def deliver_own(view: View, memory: records.Memory) -> "Memory":
    return deliver_written(view, [memory])[0]


async def deliver_readable(view: View, ids: Sequence[str], first: int, via: Via = Via.LIST) -> list["Memory"]:
    return deliver(view, (await view.services[MemoryReader].page_of(view.caller, ids, first)).items, via)


async def load_related(view: View, id: str) -> "Memory | None":
    return deliver_one(view, await view.load(view.services[MemoryReader].by_ids, id), Via.TRAVERSAL)


async def load_own(view: View, id: str) -> "Memory | None":
    memory = await view.load(view.services[MemoryReader].by_ids, id)
    return deliver_own(view, memory) if memory else None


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
class LineageStep(Counted[reading.Step]):
    depth: int = stored("The fewest steps from the memory.")
    created_at: datetime = stored("When it was recorded.", at="relative.created_at")
    author: Agent = stored("Who wrote it.", Agent.load, at="relative.author")
    memory: "Memory | None" = stored(
        "Null where it is unreadable, erased or expired.", partial(deliver_one, via=Via.TRAVERSAL)
    )


@strawberry.type(description="One version of something remembered. Its content never changes.")
class Memory(Shown[records.Memory]):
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
    role: TurnRole | None = stored(
        "As given, or as `speaker` implies. Null for a named speaker, whose words count as a user's.", at="spoken_as"
    )
    space: Space = stored("Where it lives.", Space.readable)
    author: Agent = stored(
        "Who wrote it. For one made automatically, the agent whose session or memories it came from.", Agent.load
    )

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
        return LineageStep.all_of(self.view, steps)


async def along(memory: Memory, pattern: str, only_active: bool = False) -> list[Memory]:
    view = memory.view
    found = await view.load(view.services[MemoryReader].related, memory.record.id, pattern) or []
    return deliver(view, [each for each in found if each.status is Status.ACTIVE or not only_active], Via.TRAVERSAL)


@strawberry.type(description="How many memories share a space, kind, tier and status.")
class MemoryCount(Shown[reading.Tally]):
    space: Space = stored("The space.", Space.readable)
    kind: Kind = stored("The kind.")
    tier: Tier = stored("The tier.")
    status: Status = stored("The status.")
    count: int = stored("How many.", at="memories")


@strawberry.type(description="One page of memories.")
class MemoryConnection(Shown[Page[records.Memory]]):
    listing: strawberry.Private[reading.Listing]
    nodes: list[Memory] = stored("The memories on this page.", partial(deliver, via=Via.LIST), at="items")

    @cached_property
    def _tallies(self) -> Awaitable[list[reading.Tally]]:
        return asyncio.ensure_future(self.listing.tallies())

    @resolves("Where this page ends.")
    def page_info(self) -> PageInfo:
        return PageInfo.of(self.record)

    @resolves("How many match, on all pages.")
    async def total_count(self) -> int:
        return sum(tally.memories for tally in await self._tallies)

    @resolves("How many of them still wait to be checked for conflicts.")
    async def unchecked_count(self) -> int:
        return sum(tally.unchecked for tally in await self._tallies)

    @resolves("How many match, by space, kind, tier and status.")
    async def counts(self) -> list[MemoryCount]:
        return MemoryCount.all_of(self.view, await self._tallies)


@strawberry.type(description="An end user, customer or project that memories are about.")
class Subject:
    name: str = doc("Its identifier.")
    memory_count: int = doc("How many active memories about it the caller can read.")


@strawberry.type
class MemoryQueries:
    @resolves("Null when it does not exist or the caller may not read it: the two look the same.")
    async def memory(self, view: View, id: MemoryId) -> Memory | None:
        return deliver_one(view, await view.load(view.services[MemoryReader].by_ids, id), Via.FETCH)

    @resolves("The readable memories that match the filter.")
    async def memories(
        self,
        view: View,
        filter: FilterArgument = NO_FILTER,
        first: First = 50,
        after: After = None,
        order: Annotated[Order, arg("How to sort them.")] = Order.OLDEST_FIRST,
    ) -> MemoryConnection:
        listing = await view.services[MemoryReader].listing(view.caller, filter)
        page = await listing.page(order, first, after)
        return MemoryConnection(view.narrowed(listing.caller), page, listing=listing)

    @resolves("The subjects of the readable memories, by name.")
    async def subjects(
        self,
        view: View,
        containing: Annotated[Name | None, arg("Only those with this in their name, in any case.")] = None,
        whole_crew: Annotated[bool, arg("Auditor only: of every space, counting memories of every status.")] = False,
        first: First = 50,
        after: After = None,
    ) -> Connection[Subject]:
        page = await view.services[MemoryReader].list_subjects(view.caller, containing, whole_crew, first, after)
        return connection(page, [Subject(name=name, memory_count=count) for name, count in page.items])


@strawberry.type
class MemoryMutations:
    @resolves("All of the batch is stored or none of it. Results are in input order.")
    async def remember(self, view: View, batch: Batch) -> list[Memory]:
        return deliver_written(view, await view.services[MemoryWriter].remember(view.caller, batch.memories))

    @resolves("Changes what is not part of a memory's content. What is left out stays as it is.")
    async def mark(self, view: View, id: MemoryId, marks: Marks) -> Memory:
        return deliver_own(view, await view.services[Marker].mark(view.caller, id, marks))
