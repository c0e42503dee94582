"""The audit log, receipts, and a memory's story."""

import asyncio
import json
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry.scalars import JSON

from crewmind.audit import service as audit
from crewmind.audit import story
from crewmind.audit.chain import ChainHead
from crewmind.audit.family import Families
from crewmind.audit.prov_json import prov_document
from crewmind.audit.records import Record
from crewmind.audit.service import AuditLog
from crewmind.audit.story import Stories
from crewmind.audit.verification import Verifier
from crewmind.auth.view import Info, View
from crewmind.core.inputs import parsed
from crewmind.core.schema import (
    After,
    AgentName,
    Connection,
    First,
    MemoryId,
    arg,
    connection,
    doc,
    extends,
    optional,
    plain,
    resolves,
    stored,
)
from crewmind.crews.agents import Crews
from crewmind.crews.schema import Agent, Space
from crewmind.memories.schema import LineageStep, Memory
from crewmind.retraction.schema import Retraction
from crewmind.retraction.service import Retractions
from crewmind.store.actions import Action
from crewmind.store.receipts import Via
from crewmind_graph import events, promotions, receipts
from crewmind_graph.memories import Kind, Status
from crewmind_graph.promotions import PromotionStatus

ShowPrivate = Annotated[bool, arg("Also show text that the caller cannot read. Each use is logged.")]
Since = Annotated[datetime | None, arg("At this time or later.")]
Until = Annotated[datetime | None, arg("Before this time.")]


@strawberry.type(description="An agent that was given a memory.")
class Reader:
    view: strawberry.Private[View]
    read: strawberry.Private[str]
    agent: Agent = doc("The agent.")
    first_at: datetime = doc("When it first was.")
    last_at: datetime = doc("When it last was.")
    times: int = doc("How often.")

    @classmethod
    async def all_of(cls, view: View, memory: str, readers: Sequence[receipts.Reader]) -> list["Reader"]:
        agents = await asyncio.gather(*(Agent.load(view, each.agent) for each in readers))
        return [
            cls(view=view, read=f"{each.agent} {memory}", agent=agent, **each.model_dump(exclude={"agent"}))
            for agent, each in zip(agents, readers, strict=True)
        ]

    @resolves("For auditors, while its receipt is kept: the digest of the first read's run, which `knownTo` takes.")
    async def first_run(self) -> str | None:
        receipt = await self.view.load(self.view.services[AuditLog].first_receipts, self.read)
        return receipt.run if receipt else None

    @resolves("Likewise, the first read's session.")
    async def first_session_id(self) -> strawberry.ID | None:
        receipt = await self.view.load(self.view.services[AuditLog].first_receipts, self.read)
        return _id(receipt.session) if receipt else None


@strawberry.type(description="A memory in a family. `depth` is negative for an ancestor, and 0 for the memory itself.")
class Relative(LineageStep):
    key: int = doc("Its number within this result. A hidden relative has no id.")
    parent_keys: list[int] = doc("The keys of its direct sources that are in this result.")


@strawberry.type(description="A memory with its ancestors and descendants, nearest first.")
class Family:
    relatives: list[Relative] = doc("A hidden descendant appears only where a readable one derives from it.")
    omitted: int = doc("How many the limit left out.")


@strawberry.type(description="A link in the crew's hash chain. It holds ids and digests, never text.")
class Event:
    view: strawberry.Private[View]
    record: strawberry.Private[events.Event]
    sequence: int = doc("Its number in the chain, from 1.")
    at: datetime = stored("When it was committed.")
    action: Action = stored("What happened.")
    memory_id: strawberry.ID | None = doc("The memory concerned.")
    target: strawberry.ID | None = stored("The agent, session, promotion, retraction or erasure concerned.")
    detail: JSON | None = doc("The numbers and settings that it changed.")
    hash: str = stored("A keyed digest of it and the event before.")

    @classmethod
    def of(cls, view: View, event: events.Event) -> "Event":
        return cls(
            view=view,
            record=event,
            sequence=event.seq,
            memory_id=_id(event.memory),
            detail=json.loads(event.detail or "null"),
        )

    @resolves("Who acted. Null for the server itself.")
    async def agent(self) -> Agent | None:
        return await Agent.load_if_any(self.view, self.record.actor)

    @resolves("The agent to which it was done, where `target` is one.")
    async def target_agent(self) -> Agent | None:
        agent = await self.view.load(self.view.services[Crews].members_by_id, self.record.target)
        return Agent.of(self.view, agent) if agent else None

    @resolves("The space concerned.")
    async def space(self) -> Space | None:
        return await Space.load(self.view, self.record.space)


@strawberry.input(description="Fields combine with AND.")
class EventFilter:
    agent: str | None = optional("Done by this agent, by name.")
    memory: strawberry.ID | None = optional("Concerning this memory.")
    actions: list[Action] | None = optional("Any of these actions.")
    since: datetime | None = optional("At this time or later.")
    until: datetime | None = optional("Before this time.")


@strawberry.type(description="One read by an agent.")
class Receipt:
    at: datetime = doc("When.")
    via: Via = doc("How.")
    memory_ids: list[strawberry.ID] = doc("What it was given.")

    @classmethod
    def of(cls, receipt: receipts.Receipt) -> "Receipt":
        return cls(at=receipt.at, via=Via(receipt.via), memory_ids=list(map(strawberry.ID, receipt.memories)))


@strawberry.type(description="The end of a chain. Keep it elsewhere, and give it to a later `verifyAudit`.")
class AuditHead:
    sequence: int = doc("The last event's number.")
    hash: str = doc("The last event's hash.")
    root: str = doc("Of the Merkle tree over all the events, against which evidence can be checked without any key.")


@strawberry.input(description="A head that an earlier `verifyAudit` returned.")
class AuditHeadInput:
    sequence: int = doc("The event's number.")
    hash: str = doc("The event's hash.")
    root: str | None = optional("Its root.")


@strawberry.type(description="The first thing found wrong.")
class AuditProblem:
    sequence: int | None = doc("The event's number.")
    memory_id: strawberry.ID | None = doc("The memory, where it is one that was changed.")
    description: str = doc("What is wrong.")


@strawberry.type(description="Whether the chain, and the memories that it vouches for, are as they were written.")
class AuditCheck:
    intact: bool = doc("Whether nothing was found wrong.")
    events: int = doc("How many events were checked.")
    receipts: int = doc("How many receipts were checked.")
    head: AuditHead | None = doc("The chain's end, if it is intact.")
    problem: AuditProblem | None = doc("The first thing found wrong.")


@strawberry.type(description="A memory as an auditor sees it.")
class AuditedMemory:
    view: strawberry.Private[View]
    record: strawberry.Private[Record]
    id: strawberry.ID = stored("Its id.")
    depth: int = stored("In a story, the fewest steps from the memory whose story it is.")
    created_at: datetime = stored("When it was recorded.")
    parent_ids: list[strawberry.ID] = doc("Its direct sources.")
    kind: Kind | None = stored("Null where it is erased or expired.")
    status: Status | None = stored("Null where it is erased or expired. In `knownTo`, as of the time asked about.")
    current_status: Status | None = stored("Its status now.")
    version: int | None = stored("Its number among its versions.")
    content: str | None = stored("Null where it is gone, or unreadable and `showPrivate` is off.")
    reason: str | None = stored("Why this version was written, where its content is shown.")
    sources: list[str] = stored("What it cites, where its content is shown.")
    suspect: bool = stored("Whether it was exposed to something tainted, and is not rechecked yet.")

    @classmethod
    def all_of(cls, view: View, records: Sequence[Record]) -> list["AuditedMemory"]:
        view.budget.spend(len(records))
        return [cls(view=view, record=each, parent_ids=list(map(strawberry.ID, each.parents))) for each in records]

    @resolves("Who wrote it.")
    async def author(self) -> Agent:
        return await Agent.load(self.view, self.record.author)

    @resolves("Who had been given it, before this request.")
    async def readers(self) -> list[Reader]:
        return await Reader.all_of(self.view, self.record.id, self.record.readers)

    @resolves("Where it lives.")
    async def space(self) -> Space | None:
        return await Space.load(self.view, self.record.space)


@strawberry.type(description="That a memory may rest on another, though its author declared no such thing.")
class Exposure:
    memory: AuditedMemory = doc("The one that is or was in question.")
    cause: AuditedMemory = doc("The tainted or exposed one that its author had been given.")
    retraction_id: strawberry.ID = doc("The retraction that raised the question.")
    still_holds: bool | None = doc("The answer to its recheck, if there has been one.")
    answered_at: datetime | None = doc("When that was given.")
    within_reach: bool = doc("The receipts allow it, but it makes no suspect, and nobody has been asked.")

    @classmethod
    def of(cls, view: View, exposure: story.Exposure) -> "Exposure":
        memory, cause = AuditedMemory.all_of(view, [exposure.memory, exposure.cause])
        return cls(
            memory=memory,
            cause=cause,
            retraction_id=strawberry.ID(exposure.link.retraction),
            still_holds=exposure.link.still_holds,
            answered_at=exposure.link.answered_at,
            within_reach=exposure.link.within_reach,
        )


@strawberry.type(description="How a promotion was decided, without its text.")
class PromotionDecision:
    id: strawberry.ID = doc("The promotion's id.")
    status: PromotionStatus = doc("Where it stands now.")
    reasons: list[str] = doc("Why it is not accepted.")
    independent_sources: int = doc("How many backed the claim.")
    space: Space | None = doc("The space that it was for.")
    proposer: Agent = doc("Who proposed it.")
    decided_by: Agent | None = doc("The curator that decided it, if one did.")
    created_at: datetime = doc("When it was proposed.")
    decided_at: datetime | None = doc("When it was decided.")

    @classmethod
    async def of(cls, view: View, promotion: promotions.Promotion) -> "PromotionDecision":
        return cls(
            id=strawberry.ID(promotion.id),
            space=await Space.load(view, promotion.space),
            proposer=await Agent.load(view, promotion.proposer),
            decided_by=await Agent.load_if_any(view, promotion.decided_by),
            **promotion.model_dump(include={"status", "reasons", "independent_sources", "created_at", "decided_at"}),
        )


@strawberry.type(description="Where a memory came from, what became of it, and who acted on it.")
class Story:
    view: strawberry.Private[View]
    record: strawberry.Private[story.Story]
    memory: AuditedMemory = doc("The memory.")
    origins: list[AuditedMemory] = doc("Its ancestors in every space, nearest first.")
    versions: list[AuditedMemory] = doc("Its versions, oldest first.")
    descendants: list[AuditedMemory] = doc("What derives from it in every space, nearest first.")
    omitted: int = doc("How many origins and descendants lie past the limit of 2,000 each.")

    @resolves("What it was exposed to, and then what was exposed to it, in every space. The first 2,000.")
    def exposures(self) -> list[Exposure]:
        return [Exposure.of(self.view, each) for each in self.record.exposures]

    @resolves("The promotions that proposed it or resulted in it.")
    async def promotions(self) -> list[PromotionDecision]:
        return [await PromotionDecision.of(self.view, each) for each in self.record.promotions]

    @resolves("The retractions that cover it now.")
    async def retractions(self) -> list[Retraction]:
        reaches = await self.view.services[Retractions].reaches(self.record.retractions)
        return [Retraction.of(self.view, reach) for reach in reaches]

    @resolves("Who has been given it.")
    async def readers(self) -> list[Reader]:
        return await Reader.all_of(self.view, self.record.memory.id, self.record.readers)

    @resolves("All of this as a W3C PROV-JSON document.")
    async def prov(self) -> JSON:
        agents = await self.view.services[Crews].members(self.view.caller)
        return JSON(prov_document(self.record, {agent.id: agent.name for agent in agents}))


def _id(id: str | None) -> strawberry.ID | None:
    return None if id is None else strawberry.ID(id)


@strawberry.type
class AuditQueries:
    @resolves("Auditor only. Checks every event and receipt, and every memory against the event that wrote it.")
    async def verify_audit(
        self,
        info: Info,
        head: Annotated[AuditHeadInput | None, arg("An earlier head, which shows whether the tail was cut.")] = None,
    ) -> AuditCheck:
        earlier = parsed(ChainHead, plain(head), "head") if head else None
        check = await info.context.view.services[Verifier].verify(info.context.view.caller, earlier)
        problem = check.problem
        return AuditCheck(
            intact=problem is None,
            events=check.events,
            receipts=check.receipts,
            head=AuditHead(**check.head.model_dump()) if check.head else None,
            problem=AuditProblem(
                sequence=problem.sequence, memory_id=_id(problem.memory), description=problem.description
            )
            if problem
            else None,
        )

    @resolves("Auditor only. The crew's events.")
    async def events(
        self,
        info: Info,
        filter: Annotated[EventFilter | None, arg("Which events.")] = None,
        newest_first: Annotated[bool, arg("Page from the end of the chain.")] = False,
        first: First = 50,
        after: After = None,
    ) -> Connection[Event]:
        view, wanted = info.context.view, parsed(audit.EventFilter, plain(filter) or {}, "filter")
        page = await view.services[AuditLog].list_events(view.caller, wanted, newest_first, first, after)
        return connection(page, [Event.of(view, event) for event in page.items])

    @resolves("Auditor only. An agent's reads, latest first, for as long as receipts are kept.")
    async def receipts(
        self, info: Info, agent: AgentName, first: First = 50, after: After = None
    ) -> Connection[Receipt]:
        page = await info.context.view.services[AuditLog].list_receipts(info.context.view.caller, agent, first, after)
        return connection(page, list(map(Receipt.of, page.items)))

    @resolves("Auditor only. The story of any memory in the crew.")
    async def story(
        self,
        info: Info,
        id: MemoryId,
        show_private: ShowPrivate = False,
    ) -> Story:
        view = info.context.view
        found = await view.services[Stories].story_of(view.caller, id, show_private)
        return Story(
            view=view,
            record=found,
            memory=AuditedMemory.all_of(view, [found.memory])[0],
            origins=AuditedMemory.all_of(view, found.origins),
            versions=AuditedMemory.all_of(view, found.versions),
            descendants=AuditedMemory.all_of(view, found.descendants),
            omitted=found.omitted,
        )


@extends(Memory, "Its ancestors and descendants, with the edges between them.")
async def family(
    root: Memory, limit: Annotated[int, arg("The most relatives to return, up to 2,000.")] = 200
) -> Family:
    steps, omitted = await root.view.services[Families].family_of(root.view.caller, root.record, limit)
    root.view.budget.spend(len(steps))
    keys = {step.relative.id: key for key, step in enumerate(steps)}
    relatives = [
        Relative(
            view=root.view,
            step=step,
            depth=step.depth,
            created_at=step.relative.created_at,
            key=keys[step.relative.id],
            parent_keys=[keys[parent] for parent in step.relative.parents if parent in keys],
        )
        for step in steps
    ]
    return Family(relatives=relatives, omitted=omitted)


@extends(Memory, "Who has been given it. Null unless the caller may change it or is an auditor.")
async def readers(root: Memory) -> list[Reader] | None:
    found = await root.view.services[Families].readers_of(root.view.caller, root.record)
    return None if found is None else await Reader.all_of(root.view, root.record.id, found)
