"""The audit log, receipts, and a memory's story."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry.scalars import JSON

from crewmind.audit import story, verification
from crewmind.audit.chain import Broken, ChainHead
from crewmind.audit.family import Families, FamilySize
from crewmind.audit.prov_json import prov_document
from crewmind.audit.records import Record
from crewmind.audit.service import AuditLog, EventFilter
from crewmind.audit.story import Stories
from crewmind.audit.verification import Verifier
from crewmind.auth.view import Counted, Shown, View
from crewmind.core.arguments import After, AgentName, First, MemoryId, ShowPrivate, arg
from crewmind.core.schema import Connection, connection, doc, extends, resolves, stored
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

_ALL_EVENTS = EventFilter()


@strawberry.type(description="An agent that was given a memory.")
class Reader(Shown[receipts.Reader]):
    memory: strawberry.Private[str]
    agent: Agent = stored("The agent.", Agent.load)
    first_at: datetime = stored("When it first was.")
    last_at: datetime = stored("When it last was.")
    times: int = stored("How often.")

    @classmethod
    def of_memory(cls, view: View, memory: str, readers: Sequence[receipts.Reader]) -> list["Reader"]:
        return [cls(view, each, memory=memory) for each in readers]

    async def _first_receipt(self) -> receipts.Receipt | None:
        return await self.view.load(self.view.services[AuditLog].first_receipts, f"{self.record.agent} {self.memory}")

    @resolves("For auditors, while its receipt is kept: the digest of the first read's run, which `knownTo` takes.")
    async def first_run(self) -> str | None:
        return receipt.run if (receipt := await self._first_receipt()) else None

    @resolves("Likewise, the first read's session.", strawberry.ID | None)
    async def first_session_id(self) -> str | None:
        return receipt.session if (receipt := await self._first_receipt()) else None


@strawberry.type(description="A memory in a family. `depth` is negative for an ancestor, and 0 for the memory itself.")
class Relative(LineageStep):
    key: int = doc("Its number within this result. A hidden relative has no id.")
    parent_keys: list[int] = doc("The keys of its direct sources that are in this result.")


@strawberry.type(description="A memory with its ancestors and descendants, nearest first.")
class Family:
    relatives: list[Relative] = doc("A hidden descendant appears only where a readable one derives from it.")
    omitted: int = doc("How many the limit left out.")


@strawberry.type(description="A link in the crew's hash chain. It holds ids and digests, never text.")
class Event(Shown[events.Event]):
    sequence: int = stored("Its number in the chain, from 1.", at="seq")
    at: datetime = stored("When it was committed.")
    action: Action = stored("What happened.")
    memory_id: strawberry.ID | None = stored("The memory concerned.", at="memory")
    target: strawberry.ID | None = stored("The agent, session, promotion, retraction or erasure concerned.")
    detail: JSON | None = stored("The numbers and settings that it changed.", lambda _, text: json.loads(text))
    hash: str = stored("A keyed digest of it and the event before.")
    agent: Agent | None = stored("Who acted. Null for the server itself.", Agent.load, at="actor")
    space: Space | None = stored("The space concerned.", Space.load)

    @resolves("The agent to which it was done, where `target` is one.")
    async def target_agent(self) -> Agent | None:
        agent = await self.view.load(self.view.services[Crews].members_by_id, self.record.target)
        return Agent(self.view, agent) if agent else None


@strawberry.type(description="One read by an agent.")
class Receipt(Shown[receipts.Receipt]):
    at: datetime = stored("When.")
    via: Via = stored("How.")
    memory_ids: list[strawberry.ID] = stored("What it was given.", at="memories")


@strawberry.type(description="The end of a chain. Keep it elsewhere, and give it to a later `verifyAudit`.")
class AuditHead(Shown[ChainHead]):
    sequence: int = stored("The last event's number.")
    hash: str = stored("The last event's hash.")
    root: str = stored("Of the Merkle tree over all the events, against which evidence can be checked without any key.")


@strawberry.type(description="The first thing found wrong.")
class AuditProblem(Shown[Broken]):
    sequence: int | None = stored("The event's number.")
    memory_id: strawberry.ID | None = stored("The memory, where it is one that was changed.", at="memory")
    description: str = stored("What is wrong.")


@strawberry.type(description="Whether the chain, and the memories that it vouches for, are as they were written.")
class AuditCheck(Shown[verification.AuditCheck]):
    events: int = stored("How many events were checked.")
    receipts: int = stored("How many receipts were checked.")
    head: AuditHead | None = stored("The chain's end, if it is intact.", AuditHead)
    problem: AuditProblem | None = stored("The first thing found wrong.", AuditProblem)

    @resolves("Whether nothing was found wrong.")
    def intact(self) -> bool:
        return self.record.problem is None


@strawberry.type(description="A memory as an auditor sees it.")
class AuditedMemory(Counted[Record]):
    id: strawberry.ID = stored("Its id.")
    depth: int = stored("In a story, the fewest steps from the memory whose story it is.")
    created_at: datetime = stored("When it was recorded.")
    parent_ids: list[strawberry.ID] = stored("Its direct sources.", at="parents")
    kind: Kind | None = stored("Null where it is erased or expired.")
    status: Status | None = stored("Null where it is erased or expired. In `knownTo`, as of the time asked about.")
    current_status: Status | None = stored("Its status now.")
    version: int | None = stored("Its number among its versions.")
    content: str | None = stored("Null where it is gone, or unreadable and `showPrivate` is off.")
    reason: str | None = stored("Why this version was written, where its content is shown.")
    sources: list[str] = stored("What it cites, where its content is shown.")
    suspect: bool = stored("Whether it was exposed to something tainted, and is not rechecked yet.")
    author: Agent = stored("Who wrote it.", Agent.load)
    space: Space | None = stored("Where it lives.", Space.load)

    @resolves("Who had been given it, before this request.")
    def readers(self) -> list[Reader]:
        return Reader.of_memory(self.view, self.record.id, self.record.readers)


@strawberry.type(description="That a memory may rest on another, though its author declared no such thing.")
class Exposure(Shown[story.Exposure]):
    memory: AuditedMemory = stored("The one that is or was in question.", AuditedMemory)
    cause: AuditedMemory = stored("The tainted or exposed one that its author had been given.", AuditedMemory)
    retraction_id: strawberry.ID = stored("The retraction that raised the question.", at="link.retraction")
    still_holds: bool | None = stored("The answer to its recheck, if there has been one.", at="link.still_holds")
    answered_at: datetime | None = stored("When that was given.", at="link.answered_at")
    within_reach: bool = stored(
        "The receipts allow it, but it makes no suspect, and nobody has been asked.", at="link.within_reach"
    )


@strawberry.type(description="How a promotion was decided, without its text.")
class PromotionDecision(Shown[promotions.Promotion]):
    id: strawberry.ID = stored("The promotion's id.")
    status: PromotionStatus = stored("Where it stands now.")
    reasons: list[str] = stored("Why it is not accepted.")
    independent_sources: int = stored("How many backed the claim.")
    space: Space | None = stored("The space that it was for.", Space.load)
    proposer: Agent = stored("Who proposed it.", Agent.load)
    decided_by: Agent | None = stored("The curator that decided it, if one did.", Agent.load)
    created_at: datetime = stored("When it was proposed.")
    decided_at: datetime | None = stored("When it was decided.")


@strawberry.type(description="Where a memory came from, what became of it, and who acted on it.")
class Story(Shown[story.Story]):
    memory: AuditedMemory = stored("The memory.", AuditedMemory)
    origins: list[AuditedMemory] = stored("Its ancestors in every space, nearest first.", AuditedMemory.all_of)
    versions: list[AuditedMemory] = stored("Its versions, oldest first.", AuditedMemory.all_of)
    descendants: list[AuditedMemory] = stored(
        "What derives from it in every space, nearest first.", AuditedMemory.all_of
    )
    omitted: int = stored("How many origins and descendants lie past the limit of 2,000 each.")
    exposures: list[Exposure] = stored(
        "What it was exposed to, and then what was exposed to it, in every space. The first 2,000.", Exposure.all_of
    )
    promotions: list[PromotionDecision] = stored(
        "The promotions that proposed it or resulted in it.", PromotionDecision.all_of
    )

    @resolves("The retractions that cover it now.")
    async def retractions(self) -> list[Retraction]:
        reaches = await self.view.services[Retractions].reaches(self.record.retractions)
        return Retraction.all_of(self.view, reaches)

    @resolves("Who has been given it.")
    def readers(self) -> list[Reader]:
        return Reader.of_memory(self.view, self.record.memory.id, self.record.memory.readers)

    @resolves("All of this as a W3C PROV-JSON document.")
    async def prov(self) -> JSON:
        agents = await self.view.services[Crews].members(self.view.caller)
        return JSON(prov_document(self.record, {agent.id: agent.name for agent in agents}))


@strawberry.type
class AuditQueries:
    @resolves("Auditor only. Checks every event and receipt, and every memory against the event that wrote it.")
    async def verify_audit(
        self,
        view: View,
        head: Annotated[ChainHead | None, arg("An earlier head, which shows whether the tail was cut.")] = None,
    ) -> AuditCheck:
        return AuditCheck(view, await view.services[Verifier].verify(view.caller, head))

    @resolves("Auditor only. The crew's events.")
    async def events(
        self,
        view: View,
        filter: Annotated[EventFilter, arg("Which events.")] = _ALL_EVENTS,
        newest_first: Annotated[bool, arg("Page from the end of the chain.")] = False,
        first: First = 50,
        after: After = None,
    ) -> Connection[Event]:
        page = await view.services[AuditLog].list_events(view.caller, filter, newest_first, first, after)
        return connection(page, Event.all_of(view, page.items))

    @resolves("Auditor only. An agent's reads, latest first, for as long as receipts are kept.")
    async def receipts(
        self, view: View, agent: AgentName, first: First = 50, after: After = None
    ) -> Connection[Receipt]:
        page = await view.services[AuditLog].list_receipts(view.caller, agent, first, after)
        return connection(page, Receipt.all_of(view, page.items))

    @resolves("Auditor only. The story of any memory in the crew.")
    async def story(self, view: View, id: MemoryId, show_private: ShowPrivate = False) -> Story:
        return Story(view, await view.services[Stories].story_of(view.caller, id, show_private))


@extends(Memory, "Its ancestors and descendants, with the edges between them.")
async def family(
    root: Memory, limit: Annotated[FamilySize, arg("The most relatives to return, up to 2,000.")] = 200
) -> Family:
    steps, omitted = await root.view.services[Families].family_of(root.view.caller, root.record, limit)
    keys = {step.relative.id: key for key, step in enumerate(steps)}
    relatives = [
        Relative(
            root.view,
            step,
            key=keys[step.relative.id],
            parent_keys=[keys[parent] for parent in step.relative.parents if parent in keys],
        )
        for step in steps
    ]
    return Family(relatives=relatives, omitted=omitted)


@extends(Memory, "Who has been given it. Null unless the caller may change it or is an auditor.")
async def readers(root: Memory) -> list[Reader] | None:
    found = await root.view.services[Families].readers_of(root.view.caller, root.record)
    return None if found is None else Reader.of_memory(root.view, root.record.id, found)
