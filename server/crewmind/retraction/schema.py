"""Retraction and release in GraphQL."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Info, View
from crewmind.core import limits
from crewmind.core.inputs import parsed
from crewmind.core.schema import (
    After,
    AgentName,
    ChangedAt,
    Connection,
    DryRun,
    First,
    IdempotencyKey,
    MemoryId,
    MemoryIds,
    PageInfo,
    arg,
    connection,
    doc,
    extends,
    given,
    resolves,
)
from crewmind.crews.schema import Agent
from crewmind.memories.reading import MemoryReader
from crewmind.memories.schema import Memory, along, deliver, deliver_readable, deliver_written
from crewmind.retraction import service as retraction
from crewmind.retraction.reach import Reach
from crewmind.retraction.rechecks import Answer, Rechecks
from crewmind.retraction.release import Releases
from crewmind.retraction.service import Part, Retractions
from crewmind.store.receipts import Via
from crewmind_graph import lineage

strawberry.enum(
    Part,
    name="RetractionPart",
    description="The quarantined are RESTATED, or else DECLARED, which includes what failed a recheck. "
    "WITHIN_REACH is all else that the receipts allow, which only curators and auditors can list. "
    "HELD_BY_OTHERS is what this retraction has let go of, and another still covers. "
    "REPLACED is what it has let go of, and a correction or a later version has superseded.",
)

RetractionId = Annotated[strawberry.ID, arg("The retraction's id.")]
StillHolds = Annotated[bool, arg("Yes clears it. No quarantines it, and its readers are asked next.")]
Reason = Annotated[str, arg("Why.")]


@strawberry.type(description="An answer that the configured LLM suggests. It decides nothing.")
class Draft:
    still_holds: bool = doc("The answer.")
    reason: str = doc("Why.")
    correction: str | None = doc("With a no, the text that might replace it.")


@strawberry.type(description="A question to a memory's author: does it still hold?")
class Recheck:
    id: strawberry.ID = doc("For `answerRecheck`. It is the memory's id.")
    memory: Memory = doc("The memory in question.")

    @classmethod
    def all_of(cls, memories: Sequence[Memory]) -> list["Recheck"]:
        return [cls(id=strawberry.ID(memory.record.id), memory=memory) for memory in memories]

    @resolves("What was retracted, quarantined or revised, as far as the caller may read it.")
    async def because(self) -> list[Memory]:
        view = self.memory.view
        return deliver(view, await view.load(view.services[Rechecks].reasons, self.id) or [], Via.REVIEW)

    @resolves("Null with no LLM, until a worker has asked it, or where the caller cannot read the cause.")
    async def draft(self) -> Draft | None:
        view = self.memory.view
        found = await view.load(view.services[Rechecks].drafts, self.id)
        return Draft(**found.model_dump()) if found else None


@strawberry.type(description="An agent that has yet to answer.")
class Awaited:
    agent: Agent = doc("The agent.")
    rechecks: int = doc("How many of its memories are in question now.")
    overdue: int = doc("How many of those have been left to a curator.")


@strawberry.type(description="One page of a part of a retraction's reach.")
class ReachPage:
    nodes: list[Memory] = doc("Those that the caller can read, oldest first.")
    page_info: PageInfo = doc("Where this page ends.")


@strawberry.type(description="A retraction and its reach. Its counts and readers span all spaces.")
class Retraction:
    view: strawberry.Private[View]
    reach: strawberry.Private[Reach]
    id: strawberry.ID | None = doc("Its id. Null for a dry run.")
    created_at: datetime = doc("When it was made.")
    undone_at: datetime | None = doc("When it was undone, if it was.")
    retracted_count: int = doc("How many memories it retracts, earlier versions included.")
    quarantined_count: int = doc(
        "How many it holds in quarantine: descendants, restatements, and what failed a recheck."
    )

    @classmethod
    def of(cls, view: View, reach: Reach) -> "Retraction":
        return cls(
            view=view,
            reach=reach,
            id=None if reach.dry_run else strawberry.ID(reach.retraction.id),
            created_at=reach.retraction.created_at,
            undone_at=reach.retraction.undone_at,
            retracted_count=len(reach.retracted),
            quarantined_count=len(reach.quarantined),
        )

    @resolves("Who made it.")
    async def agent(self) -> Agent:
        return await Agent.load(self.view, self.reach.retraction.agent)

    @resolves("Null where the caller cannot read what it retracts, or that has been erased.")
    async def reason(self) -> str | None:
        return await self.view.services[Retractions].reason_of(self.view.caller, self.reach.retraction)

    @resolves("The agents that were given any memory that it covers, by any read.")
    async def exposed_agents(self) -> list[Agent]:
        ids = await self.view.services[Retractions].exposed_agents(self.reach)
        return list(await asyncio.gather(*(Agent.load(self.view, id) for id in ids)))

    @resolves(
        "False if a server process did not hand in its receipts in time, or died with some, so readers may be missing."
    )
    async def exposure_complete(self) -> bool:
        return await self.view.services[Retractions].exposure_complete(self.reach)

    @resolves("The retracted memories that the caller can read.")
    async def retracted(self, first: First = limits.PAGE) -> list[Memory]:
        return await deliver_readable(self.view, self.reach.retracted, first)

    @resolves("The quarantined memories that the caller can read, oldest first.")
    async def quarantined(self, first: First = limits.PAGE) -> list[Memory]:
        return await deliver_readable(self.view, self.reach.quarantined, first)

    @resolves("How many of the quarantined said its claim again.")
    async def restated_count(self) -> int:
        return len(await self.view.services[Retractions].restated(self.reach))

    @resolves("Those of them that the caller can read.")
    async def restated(self, first: First = limits.PAGE) -> list[Memory]:
        return await deliver_readable(self.view, await self.view.services[Retractions].restated(self.reach), first)

    @resolves("How many memories are suspect through it now.")
    async def suspect_count(self) -> int:
        return len(await self.view.services[Retractions].part_of(self.reach, Part.SUSPECT))

    @resolves("Those of them that the caller can read, oldest first.")
    async def suspects(self, first: First = limits.PAGE) -> list[Memory]:
        ids = await self.view.services[Retractions].part_of(self.reach, Part.SUSPECT)
        return await deliver_readable(self.view, ids, first, Via.REVIEW)

    @resolves("How many others may rest on it by the receipts. They are not marked, and nobody is asked yet.")
    async def within_reach_count(self) -> int:
        return len(await self.view.services[Retractions].part_of(self.reach, Part.WITHIN_REACH))

    @resolves("How many that it has released, or covered until it was undone, another retraction still covers.")
    async def held_by_others_count(self) -> int:
        return len(await self.view.services[Retractions].part_of(self.reach, Part.HELD_BY_OTHERS))

    @resolves("All of one part of its reach, by pages. For a dry run's next page, make the dry run again.")
    async def reached(
        self, part: Annotated[Part, arg("Which part.")], first: First = 50, after: After = None
    ) -> ReachPage:
        view, ids = self.view, await self.view.services[Retractions].part_of(self.reach, part)
        shown = ids if part is not Part.WITHIN_REACH or _oversees(view) else []
        page = await view.services[MemoryReader].page_of(view.caller, shown, first, after)
        via = Via.REVIEW if part in (Part.SUSPECT, Part.WITHIN_REACH) else Via.LIST
        return ReachPage(nodes=deliver(view, page.items, via), page_info=PageInfo.of(page))

    @resolves("The rechecks that it is waiting for, as far as the caller can read their memories, likeliest first.")
    async def rechecks(self, first: First = limits.PAGE) -> list[Recheck]:
        view, asked = self.view, await self.view.services[Rechecks].open_questions(self.reach.retraction)
        found = await view.services[Rechecks].readable(view.caller, [each.memory for each in asked], first)
        return Recheck.all_of(deliver(view, found, Via.REVIEW))

    @resolves("Who has yet to answer, in every space.")
    async def awaited(self) -> list[Awaited]:
        asked = await self.view.services[Rechecks].open_questions(self.reach.retraction)
        found = Counter(each.author for each in asked).most_common()
        overdue = Counter(each.author for each in asked if each.is_overdue)
        agents = await asyncio.gather(*(Agent.load(self.view, id) for id, _ in found))
        return [
            Awaited(agent=agent, rechecks=count, overdue=overdue[id])
            for agent, (id, count) in zip(agents, found, strict=True)
        ]

    @resolves("The clean version that was written with it.")
    async def correction(self) -> Memory | None:
        id = self.reach.retraction.correction
        memory = await self.view.load(self.view.services[MemoryReader].by_ids, id)
        return deliver_written(self.view, [memory])[0] if memory else None


@strawberry.type
class RetractionQueries:
    @resolves("Null unless the caller made it, can read something that it covers or once did, or is an auditor.")
    async def retraction(self, info: Info, id: RetractionId) -> Retraction | None:
        view = info.context.view
        reach = await view.services[Retractions].find_retraction(view.caller, id)
        return Retraction.of(view, reach) if reach else None

    @resolves("The retractions that the caller may see, latest first.")
    async def retractions(self, info: Info, first: First = 50, after: After = None) -> Connection[Retraction]:
        view = info.context.view
        page = await view.services[Retractions].list_retractions(view.caller, first, after)
        return connection(page, [Retraction.of(view, reach) for reach in page.items])

    @resolves("For a curator, the retractions with rechecks that their authors have not settled in time.")
    async def overdue_retractions(self, info: Info) -> list[Retraction]:
        view = info.context.view
        return [Retraction.of(view, reach) for reach in await view.services[Rechecks].overdue(view.caller)]

    @resolves(
        "What the caller is asked about its own memories, likeliest first. Answering one may bring or remove others."
    )
    async def rechecks(self, info: Info, first: First = 50) -> list[Recheck]:
        view = info.context.view
        return Recheck.all_of(deliver(view, await view.services[Rechecks].asked_of(view.caller, first), Via.REVIEW))


@strawberry.type
class RetractionMutations:
    @resolves(
        "Retracts a memory with its earlier versions, and quarantines all that derives from them, in every space."
    )
    async def retract(
        self,
        info: Info,
        id: MemoryId,
        reason: Reason,
        correction: Annotated[str | None, arg("A new version, which starts clean. It must pass the policy.")] = None,
        occurred_at: ChangedAt = None,
        dry_run: DryRun = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Retraction:
        view, how = info.context.view, given(reason=reason, dry_run=dry_run, idempotency_key=idempotency_key)
        request = parsed(
            retraction.MemoryRetraction, given(id=id, correction=correction, occurred_at=occurred_at) | how
        )
        return Retraction.of(view, await view.services[Retractions].retract(view.caller, request))

    @resolves("Curator only. Quarantines what cites a source, in every space, now and from now on.")
    async def retract_source(
        self,
        info: Info,
        source: Annotated[str, arg("The URL, document or tool call.")],
        reason: Reason,
        whole_site: Annotated[bool, arg("Any page on the source's host, or on a subdomain of it.")] = False,
        dry_run: DryRun = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Retraction:
        view, how = info.context.view, given(reason=reason, dry_run=dry_run, idempotency_key=idempotency_key)
        request = parsed(retraction.SourceRetraction, given(source=source, whole_site=whole_site) | how)
        return Retraction.of(view, await view.services[Retractions].retract_source(view.caller, request))

    @resolves("Admin only. Retracts all that one agent wrote in a period, in every space.")
    async def retract_agent(
        self,
        info: Info,
        agent: AgentName,
        since: Annotated[datetime, arg("From this time of recording on.")],
        reason: Reason,
        until: Annotated[datetime | None, arg("Up to this time. Now by default.")] = None,
        dry_run: DryRun = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Retraction:
        view, how = info.context.view, given(reason=reason, dry_run=dry_run, idempotency_key=idempotency_key)
        request = parsed(retraction.AgentRetraction, given(agent=agent, since=since, until=until) | how)
        return Retraction.of(view, await view.services[Retractions].retract_agent(view.caller, request))

    @resolves(
        "Clears one retraction's quarantine from memories that the caller may change. Their space's policy applies."
    )
    async def release(
        self, info: Info, retraction_id: RetractionId, ids: MemoryIds, idempotency_key: IdempotencyKey = None
    ) -> list[Memory]:
        view = info.context.view
        released = await view.services[Releases].release(view.caller, retraction_id, list(ids), idempotency_key)
        return deliver_written(view, released)

    @resolves("Clears all of a retraction's taint, and no other's.")
    async def undo_retraction(self, info: Info, id: RetractionId) -> Retraction:
        view = info.context.view
        return Retraction.of(view, await view.services[Releases].undo_retraction(view.caller, id))

    @resolves("For the memory's author, or a curator of its space. Returns the memory as it stands, or its correction.")
    async def answer_recheck(
        self,
        info: Info,
        id: Annotated[strawberry.ID, arg("The recheck's id.")],
        still_holds: StillHolds,
        correction: Annotated[str | None, arg("With a no: a new version, which starts clean.")] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Memory:
        view, how = info.context.view, given(correction=correction, idempotency_key=idempotency_key)
        answer = parsed(Answer, given(ids=[id], still_holds=still_holds) | how)
        return deliver(view, await view.services[Rechecks].answer(view.caller, answer), Via.REVIEW)[0]

    @resolves("Gives one answer to several rechecks, all or none.")
    async def answer_rechecks(
        self,
        info: Info,
        ids: Annotated[list[strawberry.ID], arg("The rechecks' ids.")],
        still_holds: StillHolds,
        only_open: Annotated[bool, arg("Leave as it is what has been answered meanwhile, even with a no.")] = False,
        idempotency_key: IdempotencyKey = None,
    ) -> list[Memory]:
        view, how = info.context.view, given(only_open=only_open, idempotency_key=idempotency_key)
        answer = parsed(Answer, given(ids=ids, still_holds=still_holds) | how)
        return deliver(view, await view.services[Rechecks].answer(view.caller, answer), Via.REVIEW)

    @resolves("Curator only. Makes suspects of all that is within a retraction's reach, in every space.")
    async def ask_within_reach(self, info: Info, retraction_id: RetractionId) -> Retraction:
        view = info.context.view
        return Retraction.of(view, await view.services[Rechecks].ask_within_reach(view.caller, retraction_id))

    @resolves("Curator only. Quarantines all of a retraction's suspects, in every space, without asking.")
    async def quarantine_suspects(
        self,
        info: Info,
        retraction_id: RetractionId,
        within_reach: Annotated[bool, arg("Also all that is within its reach.")] = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Retraction:
        view, rechecks = info.context.view, info.context.view.services[Rechecks]
        reach = await rechecks.quarantine_suspects(view.caller, retraction_id, within_reach, idempotency_key)
        return Retraction.of(view, reach)


@extends(Memory, "The retractions that cover it now.")
async def retractions(root: Memory) -> list[Retraction]:
    return [
        Retraction.of(root.view, each)
        for each in await root.view.services[Retractions].retractions_covering(root.record)
    ]


@extends(Memory, "It may well rest on something now tainted, and awaits a recheck. Its status stays ACTIVE.")
def suspect(root: Memory) -> bool:
    return root.record.suspect and not root.record.is_tainted


@extends(Memory, "Not suspect, but the receipts allow that it rests on something tainted. Null for a member or reader.")
def within_reach(root: Memory) -> bool | None:
    return root.record.within_reach and not root.record.is_tainted if _oversees(root.view) else None


def _oversees(view: View) -> bool:
    return view.caller.is_auditor or bool(view.caller.curated)


@extends(Memory, "What it is suspect for having been exposed to, as far as the caller may read that.")
async def exposed_to(root: Memory) -> list[Memory]:
    return await along(root, lineage.EXPOSED_TO)


@extends(Memory, "What is suspect for having been exposed to it, as far as the caller may read that.")
async def exposed(root: Memory) -> list[Memory]:
    return await along(root, lineage.EXPOSED)


@extends(Memory, "What it had been exposed to when its recheck was answered, as far as the caller may read that.")
async def rechecked_against(root: Memory) -> list[Memory]:
    return await along(root, lineage.RECHECKED_AGAINST)


@extends(Memory, "What was exposed to it and has been answered for, as far as the caller may read that.")
async def rechecked(root: Memory) -> list[Memory]:
    return await along(root, lineage.RECHECKED)
