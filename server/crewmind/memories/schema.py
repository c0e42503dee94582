"""Memories and sessions, and the one exit by which a memory reaches a caller."""

import json
from collections.abc import Awaitable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import strawberry
from strawberry.scalars import JSON

from crewmind.api.enums import Kind, Origin, Outcome, Status, Tier, Via
from crewmind.audit.family import Families
from crewmind.auth.view import View
from crewmind.crews.schema import Agent, Space
from crewmind.kit.clock import Clock
from crewmind.kit.paging import Page
from crewmind.kit.schema import After, First, PageInfo, arg, doc, resolves
from crewmind.lifecycle import decay
from crewmind.memories import attachments, reading
from crewmind.memories.reading import MemoryReader
from crewmind.promotion.review import Reviews
from crewmind.retraction.service import Retractions
from crewmind.sessions.service import Sessions
from crewmind.store.receipts import Receipts
from crewmind.store.texts import Texts
from crewmind_graph import lineage, receipts
from crewmind_graph import memories as records
from crewmind_graph import sessions as session_records
from crewmind_graph.records import NEVER

if TYPE_CHECKING:
    from crewmind.promotion.schema import Promotion
    from crewmind.retraction.schema import Retraction

CHARACTERS_AN_OBJECT = 2_000


def deliver(view: View, memories: Sequence[records.Memory], via: Via | None) -> list["Memory"]:
    """The only maker of `Memory` objects. `via` is None only for what the caller's own mutation just wrote."""
    view.budget.spend(sum(1 + len(memory.content or "") // CHARACTERS_AN_OBJECT for memory in memories))
    if via:
        view.services[Receipts].record(view.caller.id, [memory.id for memory in memories], via)
    return [Memory(view=view, record=memory) for memory in memories]


def deliver_one(view: View, memory: records.Memory | None, via: Via | None) -> "Memory | None":
    return deliver(view, [memory], via)[0] if memory else None


def deliver_written(view: View, memories: Sequence[records.Memory]) -> list["Memory"]:
    """A mutation's result is a read only where it hands over what another agent wrote."""
    view.services[Receipts].record(
        view.caller.id, [each.id for each in memories if each.author != view.caller.id], Via.FETCH
    )
    return deliver(view, memories, None)


@strawberry.type(description="The file that a perceptual memory holds.")
class Attachment:
    url: str = doc("Its path on this server. GET it with the same headers as a GraphQL request.")
    media_type: str = doc("Its media type, as the writer gave it.")
    filename: str | None = doc("Its name, as the writer gave it.")
    size: int = doc("Its size in bytes.")
    sha256: str = doc("Its SHA-256, in hexadecimal.")


@strawberry.type(description="An agent that was given a memory.")
class Reader:
    agent: Agent = doc("The agent.")
    first_at: datetime = doc("When it first was.")
    last_at: datetime = doc("When it last was.")
    times: int = doc("How often.")

    @classmethod
    async def of(cls, view: View, reader: receipts.Reader) -> "Reader":
        agent = await Agent.load(view, reader.agent)
        return cls(agent=agent, first_at=reader.first_at, last_at=reader.last_at, times=reader.times)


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


@strawberry.type(description="A memory in a family. `depth` is negative for an ancestor, and 0 for the memory itself.")
class Relative(LineageStep):
    key: int = doc("Its number within this result. A hidden relative has no id.")
    parent_keys: list[int] = doc("The keys of its direct sources that are in this result.")


@strawberry.type(description="A memory with its ancestors and descendants, nearest first.")
class Family:
    relatives: list[Relative] = doc("A hidden descendant appears only where a readable one derives from it.")
    omitted: int = doc("How many the limit left out.")


@strawberry.type(description="One version of something remembered. Its content never changes.")
class Memory:
    view: strawberry.Private[View]
    record: strawberry.Private[records.Memory]

    @resolves("Its id.")
    def id(self) -> strawberry.ID:
        return strawberry.ID(self.record.id)

    @resolves("Its text, whole. UNAVAILABLE if it is archived and the cold store cannot give it.", graphql_type=str)
    def content(self) -> str | Awaitable[str]:
        return self.record.content or self.view.services[Texts].read(self.record)

    @resolves("What sort of memory it is.")
    def kind(self) -> Kind:
        return self.record.kind

    @resolves("Whether it is in force.")
    def status(self) -> Status:
        return self.record.status

    @resolves("Where its text is kept.")
    def tier(self) -> Tier:
        return self.record.tier

    @resolves("How it was made.")
    def origin(self) -> Origin:
        return self.record.origin

    @resolves("Its id where it was first written, if an admin imported it. Its author and times are then the file's.")
    def imported_id(self) -> str | None:
        return self.record.imported_id

    @resolves("The LLM that wrote its text, if one did.")
    def written_by_model(self) -> str | None:
        return self.record.written_by_model

    @resolves("Where it lives.")
    def space(self) -> Space:
        return Space.of(self.view, self.view.caller.spaces[self.record.space])

    @resolves("Who wrote it. For one made automatically, the agent whose session or memories it came from.")
    async def author(self) -> Agent:
        return await Agent.load(self.view, self.record.author)

    @resolves("The session that it belongs to.")
    async def session(self) -> "Session | None":
        session = await self.view.load(self.view.services[Sessions].by_ids, self.record.session)
        return Session.of(self.view, session) if session else None

    @resolves("Whether it is kept for its session's own context only, because the space's policy would refuse it.")
    def held(self) -> bool:
        return bool(self.record.held_for)

    @resolves("Whom it is about.")
    def subject(self) -> str | None:
        return self.record.subject or None

    @resolves("Who said it, when that is not the writing agent.")
    def speaker(self) -> str | None:
        return self.record.speaker

    @resolves("The writer's one-word class for it.")
    def category(self) -> str | None:
        return self.record.category or None

    @resolves("Its tags.")
    def tags(self) -> list[str]:
        return self.record.tags

    @resolves("As the writer gave it.")
    def metadata(self) -> JSON | None:
        return None if self.record.metadata is None else JSON(json.loads(self.record.metadata))

    @resolves("The outside origins that it cites, as the writer gave them.")
    def sources(self) -> list[str]:
        return self.record.sources

    @resolves("The names and identifiers that it mentions.")
    async def entities(self) -> list[str]:
        return await self.view.load(self.view.services[MemoryReader].entity_names, self.record.id) or []

    @resolves("Its file, if it has one.")
    def attachment(self) -> Attachment | None:
        info = attachments.info_of(self.record)
        return Attachment(url=f"/attachments/{self.record.id}", **info.model_dump()) if info else None

    @resolves("When it happened.")
    def occurred_at(self) -> datetime:
        return self.record.occurred_at

    @resolves("When it was recorded.")
    def created_at(self) -> datetime:
        return self.record.created_at

    @resolves("When its TTL runs out, if it has one.")
    def expires_at(self) -> datetime | None:
        return None if self.record.expires_at == NEVER else self.record.expires_at

    @resolves("When it was last recalled, put in a context or fetched by id.")
    def last_used_at(self) -> datetime | None:
        return self.record.last_used_at

    @resolves("As the writer gave it, from 0 to 1.")
    def importance(self) -> float:
        return self.record.importance

    @resolves("Its importance after decay since its last use.")
    def current_importance(self) -> float:
        return decay.current_importance(self.record, self.view.services[Clock]())

    @resolves("How many times slower than usual it decays.")
    def stability(self) -> float:
        return self.record.stability

    @resolves("Whether it is kept from decay, the archiver and retention.")
    def pinned(self) -> bool:
        return self.record.pinned

    @resolves("How sure its writer was, from 0 to 1.")
    def confidence(self) -> float:
        return self.record.confidence

    @resolves("From 0 to 1, by the outcomes reported for it. 0.5 with none.")
    def standing(self) -> float:
        return decay.standing(self.record)

    @resolves("Whether something that it derives from has been revised.")
    def stale(self) -> bool:
        return self.record.stale

    @resolves("Whether something that it derives from has been erased.")
    def needs_review(self) -> bool:
        return self.record.needs_review

    @resolves("Whether the caller may revise, retract, archive or forget it.")
    def can_change(self) -> bool:
        return self.view.caller.may_change(self.record)

    @resolves("Its number among its versions, from 1.")
    def version(self) -> int:
        return self.record.version

    @resolves("Why this version was written.")
    def reason(self) -> str | None:
        return self.record.reason

    @resolves("All of its versions, oldest first.")
    async def versions(self) -> list["Memory"]:
        return await self._along(lineage.VERSIONS)

    @resolves("Direct sources that the caller may read.")
    async def derived_from(self) -> list["Memory"]:
        return await self._along(lineage.SOURCES)

    @resolves("What derives directly from it and the caller may read.")
    async def derivatives(self) -> list["Memory"]:
        return await self._along(lineage.CHILDREN)

    @resolves("The turns just before and after it in its session.")
    async def adjacent_turns(self) -> list["Memory"]:
        return await self._along(lineage.ADJACENT_TURNS, only_active=True)

    @resolves("Readable memories that appear to contradict this one.")
    async def conflicts(self) -> list["Memory"]:
        return await self._along(lineage.CONFLICTS, only_active=True)

    @resolves("All ancestors, nearest first.")
    async def lineage(self) -> list[LineageStep]:
        self.view.budget.spend()
        steps = await self.view.services[MemoryReader].ancestry(self.view.caller, self.record)
        self.view.budget.spend(len(steps))
        return [
            LineageStep(view=self.view, step=step, depth=step.depth, created_at=step.relative.created_at)
            for step in steps
        ]

    @resolves("Its ancestors and descendants, with the edges between them.")
    async def family(self, limit: Annotated[int, arg("The most relatives to return, up to 2,000.")] = 200) -> Family:
        self.view.budget.spend()
        steps, omitted = await self.view.services[Families].family_of(self.view.caller, self.record, limit)
        self.view.budget.spend(len(steps))
        keys = {step.relative.id: key for key, step in enumerate(steps)}
        relatives = [
            Relative(
                view=self.view,
                step=step,
                depth=step.depth,
                created_at=step.relative.created_at,
                key=keys[step.relative.id],
                parent_keys=[keys[parent] for parent in step.relative.parents if parent in keys],
            )
            for step in steps
        ]
        return Family(relatives=relatives, omitted=omitted)

    @resolves("Who has been given it. Null unless the caller may change it or is an auditor.")
    async def readers(self) -> list[Reader] | None:
        self.view.budget.spend()
        found = await self.view.services[Families].readers_of(self.view.caller, self.record)
        return None if found is None else [await Reader.of(self.view, reader) for reader in found]

    @resolves("The promotions that propose it or resulted in it, as far as the caller may follow them.")
    async def promotions(self) -> list[Annotated["Promotion", strawberry.lazy("crewmind.promotion.schema")]]:
        from crewmind.promotion.schema import Promotion

        self.view.budget.spend()
        return [
            Promotion.of(self.view, each)
            for each in await self.view.services[Reviews].concerning(self.view.caller, self.record)
        ]

    @resolves("The retractions that cover it now.")
    async def retractions(self) -> list[Annotated["Retraction", strawberry.lazy("crewmind.retraction.schema")]]:
        from crewmind.retraction.schema import Retraction

        self.view.budget.spend()
        return [
            Retraction.of(self.view, each)
            for each in await self.view.services[Retractions].retractions_covering(self.record)
        ]

    async def _along(self, pattern: str, only_active: bool = False) -> list["Memory"]:
        found = await self.view.load(self.view.services[MemoryReader].related, self.record.id, pattern) or []
        return deliver(
            self.view, [each for each in found if each.status is Status.ACTIVE or not only_active], Via.TRAVERSAL
        )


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

    @resolves("The memories on this page.")
    def nodes(self) -> list[Memory]:
        return deliver(self.view, self.page.items, Via.LIST)

    @resolves("Where this page ends.")
    def page_info(self) -> PageInfo:
        return PageInfo.of(self.page)

    @resolves("How many match, on all pages.")
    async def total_count(self) -> int:
        return sum(tally.memories for tally in await self.listing.tallies())

    @resolves("How many match, by space, kind, tier and status.")
    async def counts(self) -> list[MemoryCount]:
        spaces = self.view.caller.spaces
        return [
            MemoryCount(space=Space.of(self.view, spaces[space]), kind=kind, tier=tier, status=status, count=count)
            for space, kind, tier, status, count in await self.listing.tallies()
        ]


@strawberry.type(description="One page of a session's turns.")
class TurnConnection:
    nodes: list[Memory] = doc("The turns on this page.")
    page_info: PageInfo = doc("Where this page ends.")


@strawberry.type(description="A conversation or task: turns in order, in one space and about one subject.")
class Session:
    view: strawberry.Private[View]
    record: strawberry.Private[session_records.Session]
    id: strawberry.ID = doc("Its id.")
    external_id: str | None = doc("The caller's own id for it.")
    subject: str | None = doc("Whom it is about.")
    started_at: datetime = doc("When it began.")
    last_write_at: datetime = doc("When its last turn arrived.")
    ended_at: datetime | None = doc("When it ended. A later write reopens it.")
    outcome: Outcome | None = doc("How it went, if that was reported.")
    unfolded_tokens: int = doc("The tokens in its turns that no summary covers yet.")

    @classmethod
    def of(cls, view: View, session: session_records.Session) -> "Session":
        view.budget.spend(1)
        return cls(
            view=view.narrowed(view.caller.reading_for(session.subject or None)),
            record=session,
            id=strawberry.ID(session.id),
            external_id=session.external_id,
            subject=session.subject or None,
            started_at=session.started_at,
            last_write_at=session.last_write_at,
            ended_at=session.ended_at,
            unfolded_tokens=session.unfolded_tokens,
            outcome=Outcome(session.outcome) if session.outcome else None,
        )

    @resolves("Where its turns live.")
    def space(self) -> Space:
        return Space.of(self.view, self.view.caller.spaces[self.record.space])

    @resolves("Who began it.")
    async def agent(self) -> Agent:
        return await Agent.load(self.view, self.record.agent)

    @resolves("Its active turns, in the order that they arrived.")
    async def turns(self, first: First = 100, after: After = None) -> TurnConnection:
        self.view.budget.spend()
        page = await self.view.services[Sessions].turns_of(self.view.caller, self.record, first, after)
        return TurnConnection(nodes=deliver(self.view, page.items, Via.LIST), page_info=PageInfo.of(page))

    @resolves("The summary made when it ended.")
    async def episode(self) -> Memory | None:
        return await self._summary(Kind.EPISODIC)

    @resolves("The summary of its oldest turns, while it is live and past its token threshold.")
    async def running_summary(self) -> Memory | None:
        return await self._summary(Kind.WORKING)

    async def _summary(self, kind: Kind) -> Memory | None:
        summary = await self.view.load(self.view.services[Sessions].summaries_of, self.record.id)
        return deliver_one(self.view, summary if summary and summary.kind is kind else None, Via.TRAVERSAL)
