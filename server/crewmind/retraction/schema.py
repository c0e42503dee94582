"""Retraction, release and erasure."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.api.enums import Via
from crewmind.auth.view import Info, View
from crewmind.crews.schema import Agent
from crewmind.erasure import service as erasure
from crewmind.erasure.service import Erasures
from crewmind.kit import limits
from crewmind.kit.inputs import parsed
from crewmind.kit.schema import (
    After,
    AgentName,
    Connection,
    DryRun,
    First,
    IdempotencyKey,
    MemoryId,
    MemoryIds,
    arg,
    connection,
    doc,
    given,
    resolves,
)
from crewmind.memories.reading import MemoryReader
from crewmind.memories.schema import Memory, deliver, deliver_written
from crewmind.retraction import service as retraction
from crewmind.retraction.release import Releases
from crewmind.retraction.service import Retractions

RetractionId = Annotated[strawberry.ID, arg("The retraction's id.")]
Reason = Annotated[str, arg("Why.")]
WithDerived = Annotated[bool, arg("Admin only: also erase what agents wrote from it.")]


async def _readable(view: View, ids: Sequence[str], first: int) -> list[Memory]:
    view.budget.spend()
    return deliver(view, await view.services[MemoryReader].first_readable(view.caller, ids, first), Via.LIST)


@strawberry.type(description="A retraction and its reach. Its counts and readers span all spaces.")
class Retraction:
    view: strawberry.Private[View]
    reach: strawberry.Private[retraction.Reach]
    id: strawberry.ID | None = doc("Its id. Null for a dry run.")
    created_at: datetime = doc("When it was made.")
    undone_at: datetime | None = doc("When it was undone, if it was.")
    retracted_count: int = doc("How many memories it retracts, earlier versions included.")
    quarantined_count: int = doc("How many of their descendants it holds in quarantine.")

    @classmethod
    def of(cls, view: View, reach: retraction.Reach) -> "Retraction":
        view.budget.spend()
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
        return await self.view.services[Retractions].reason_of(self.view.caller, self.reach)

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
        return await _readable(self.view, self.reach.retracted, first)

    @resolves("The quarantined memories that the caller can read, oldest first.")
    async def quarantined(self, first: First = limits.PAGE) -> list[Memory]:
        return await _readable(self.view, self.reach.quarantined, first)

    @resolves("The clean version that was written with it.")
    async def correction(self) -> Memory | None:
        id = self.reach.retraction.correction
        memory = await self.view.load(self.view.services[MemoryReader].by_ids, id)
        return deliver_written(self.view, [memory])[0] if memory else None


@strawberry.type(description="The receipt for an erasure. An admin's counts span all spaces; others', what they read.")
class Erasure:
    view: strawberry.Private[View]
    receipt: strawberry.Private[erasure.Erasure]
    id: strawberry.ID | None = doc("The `target` of its event in the audit log. Null for a dry run.")
    at: datetime = doc("When it was made.")
    erased_count: int = doc("How many memories went, with versions, copies and summaries.")
    erased_ids: list[strawberry.ID] = doc("Those of them that the caller could read.")
    review_count: int = doc("How many that agents wrote from them stay, marked `needsReview`.")
    objects_pending: bool = doc("Whether the object store was out of reach, so its part waits for the next sweep.")

    @classmethod
    def of(cls, view: View, receipt: erasure.Erasure) -> "Erasure":
        return cls(
            view=view,
            receipt=receipt,
            id=None if receipt.dry_run else strawberry.ID(receipt.id),
            at=receipt.at,
            erased_count=receipt.erased_count,
            erased_ids=list(map(strawberry.ID, receipt.erased)),
            review_count=receipt.review_count,
            objects_pending=receipt.objects_pending,
        )

    @resolves("Where the text can still be found by someone who reads files, and what removes it.")
    def still_on_disk(self) -> list[str]:
        return self.view.services[Erasures].still_on_disk(self.receipt)

    @resolves("What stays for review and the caller can read.")
    async def for_review(self, first: First = limits.PAGE) -> list[Memory]:
        return await _readable(self.view, self.receipt.for_review, first)


@strawberry.type
class RetractionQueries:
    @resolves("Null unless the caller made it, can read something that it covers, or is an auditor.")
    async def retraction(self, info: Info, id: RetractionId) -> Retraction | None:
        view = info.context.view
        reach = await view.services[Retractions].find_retraction(view.caller, id)
        return Retraction.of(view, reach) if reach else None

    @resolves("The retractions that the caller may see, latest first.")
    async def retractions(self, info: Info, first: First = 50, after: After = None) -> Connection[Retraction]:
        view = info.context.view
        page = await view.services[Retractions].list_retractions(view.caller, first, after)
        return connection(page, [Retraction.of(view, reach) for reach in page.items])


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
        dry_run: DryRun = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Retraction:
        view, how = info.context.view, given(reason=reason, dry_run=dry_run, idempotency_key=idempotency_key)
        request = parsed(retraction.MemoryRetraction, given(id=id, correction=correction) | how)
        return Retraction.of(view, await view.services[Retractions].retract(view.caller, request))

    @resolves("Curator only. Quarantines what cites a source, in every space, now and from now on.")
    async def retract_source(
        self,
        info: Info,
        source: Annotated[str, arg("The URL, document or tool call.")],
        reason: Reason,
        dry_run: DryRun = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Retraction:
        view, how = info.context.view, given(reason=reason, dry_run=dry_run, idempotency_key=idempotency_key)
        request = parsed(retraction.SourceRetraction, given(source=source) | how)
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
    async def release(self, info: Info, retraction_id: RetractionId, ids: MemoryIds) -> list[Memory]:
        view = info.context.view
        return deliver_written(view, await view.services[Releases].release(view.caller, retraction_id, list(ids)))

    @resolves("Clears all of a retraction's taint, and no other's.")
    async def undo_retraction(self, info: Info, id: RetractionId) -> Retraction:
        view = info.context.view
        return Retraction.of(view, await view.services[Releases].undo_retraction(view.caller, id))

    @resolves(
        "Erases memories for good, with their versions, promoted copies and whatever was made of them automatically."
    )
    async def forget(
        self, info: Info, ids: MemoryIds, with_derived: WithDerived = False, dry_run: DryRun = False
    ) -> Erasure:
        view = info.context.view
        return Erasure.of(view, await view.services[Erasures].forget(view.caller, list(ids), with_derived, dry_run))

    @resolves("Admin only. Erases a subject's memories and sessions in every space, and its identifier.")
    async def erase_subject(
        self,
        info: Info,
        subject: Annotated[str, arg("The subject.")],
        with_derived: WithDerived = False,
        dry_run: DryRun = False,
    ) -> Erasure:
        view = info.context.view
        return Erasure.of(
            view, await view.services[Erasures].erase_subject(view.caller, subject, with_derived, dry_run)
        )
