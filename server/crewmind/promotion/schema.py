"""Promotion and review in GraphQL."""

import asyncio
from collections.abc import Awaitable
from datetime import datetime
from functools import cached_property
from typing import Annotated

import strawberry

from crewmind.auth.view import Counted, Shown, View
from crewmind.core.arguments import After, First, IdempotencyKey, arg
from crewmind.core.inputs import Id, Reason
from crewmind.core.schema import Connection, connection, extends, resolves, stored
from crewmind.crews.schema import Agent, Space
from crewmind.memories.schema import Memory, deliver, load_own, load_related
from crewmind.promotion import review
from crewmind.promotion.decisions import Part
from crewmind.promotion.review import Reviews, is_checked_for_conflicts
from crewmind.promotion.service import Promotions, Proposal
from crewmind.store.receipts import Receipts, Via
from crewmind_client.credentials import masks_in
from crewmind_graph import promotions as records
from crewmind_graph.memories import Kind
from crewmind_graph.promotions import PromotionStatus

strawberry.enum(Part, name="PublishedPart", description="What a promotion publishes only when asked to.")

PromotionId = Annotated[Id, arg("The promotion's id.")]
Note = Annotated[Reason | None, arg("A word to the proposer.")]


@strawberry.type(description="A memory that a proposed claim rests on.")
class Witness(Shown[review.Witness]):
    author: Agent = stored("Who wrote it.", Agent.load)
    created_at: datetime = stored("When it was recorded.")
    content: str | None = stored("Null where it is neither the proposer's own nor readable.")
    sources: list[str] = stored("What it cites, where its content is shown.")
    suspect: bool = stored("Whether it waits for a recheck, and so does not count.")


@strawberry.type(description="A proposal to put a memory into a space. Its proposer and the space's curators see it.")
class Promotion(Counted[records.Promotion]):
    id: strawberry.ID = stored("Its id.")
    status: PromotionStatus = stored("Where it stands now.")
    kind: Kind = stored("The kind proposed.")
    subject: str | None = stored("Whom the claim is about.")
    note: str | None = stored("What the curator wrote with its decision.")
    created_at: datetime = stored("When it was proposed.")
    decided_at: datetime | None = stored("When it was accepted or rejected.")
    space: Space = stored("The space that it is for.", Space.readable)
    proposer: Agent = stored("Who proposed it.", Agent.load)
    decided_by: Agent | None = stored("The curator that decided it, if one did.", Agent.load)
    memory: Memory | None = stored("The copy, once it is accepted.", load_own)
    original: Memory | None = stored("The memory that was proposed, if the caller may read it.", load_related)
    replaces: Memory | None = stored("The common memory that it would replace.", load_related)

    @cached_property
    def _current(self) -> Awaitable[records.Promotion]:
        return asyncio.ensure_future(self.view.services[Reviews].as_it_stands(self.view.caller, self.record))

    def _now(self, field: str) -> object:
        """Only a pending one can have changed since it was stored, so no other is charged for a query."""

        async def reweighed() -> object:
            return getattr(await self._current, field)

        return reweighed() if self.record.status is PromotionStatus.PENDING else getattr(self.record, field)

    @resolves("Why it is not accepted, and what would help.", graphql_type=list[str])
    def reasons(self) -> object:
        return self._now("reasons")

    @resolves("How many back the claim, with the proposals that corroborate it: now, or when it was decided.", int)
    def independent_sources(self) -> object:
        return self._now("independent_sources")

    @resolves("The text proposed. Null once it is accepted: `memory` has it.")
    def content(self) -> str | None:
        if self.record.content is not None and self.record.proposer != self.view.caller.id:
            self.view.services[Receipts].record(self.view.caller, [self.record.original], Via.REVIEW)
        return self.record.content

    @resolves("The kinds of credential that are masked in `content` and `note`. Once it is accepted, see `memory`.")
    def masked(self) -> list[str]:
        return masks_in(self.record.content, self.record.note)

    @resolves("Whether the memory that was proposed waits for a recheck. Until then it is not accepted.")
    async def suspect(self) -> bool:
        return bool(await self.view.load(self.view.services[Reviews].suspects_among, self.record.original))

    @resolves("What the claim rests on now. Showing a reviewer the proposer's private text is logged.")
    async def witnesses(self) -> list[Witness]:
        return Witness.all_of(self.view, await self.view.services[Reviews].witnesses_of(self.view.caller, self.record))

    @resolves("What the proposed text appears to contradict in its space. This runs the judge.")
    async def conflicts(self) -> list[Memory]:
        return deliver(self.view, await self.view.services[Reviews].conflicts_of(self.record), Via.REVIEW)

    @resolves("False where no `conflicts` are looked for: it is accepted, a question, or too long for the model.")
    def conflicts_checked(self) -> bool:
        return is_checked_for_conflicts(self.record)


@strawberry.type
class PromotionQueries:
    @resolves("Null unless the caller proposed it or curates its space.")
    async def promotion(self, view: View, id: PromotionId) -> Promotion | None:
        found = await view.services[Reviews].find(view.caller, id)
        return Promotion(view, found) if found else None

    @resolves("The caller's own promotions and those into the spaces that it curates, latest first.")
    async def promotions(
        self,
        view: View,
        statuses: Annotated[list[PromotionStatus] | None, arg("Any of these. [PENDING] is the review queue.")] = None,
        space: Annotated[str | None, arg("Only those into this space.")] = None,
        first: First = 50,
        after: After = None,
    ) -> Connection[Promotion]:
        page = await view.services[Reviews].list_promotions(view.caller, statuses, space, first, after)
        return connection(page, Promotion.all_of(view, page.items))


@strawberry.type
class PromotionMutations:
    @resolves("Proposes a copy of a memory for a space. The same promotion again returns the first, as it stands now.")
    async def promote(self, view: View, proposal: Proposal) -> Promotion:
        return Promotion(view, await view.services[Promotions].promote(view.caller, proposal))

    @resolves("A curator accepts another agent's pending promotion, whatever the policy still lacks.")
    async def approve_promotion(
        self, view: View, id: PromotionId, note: Note = None, idempotency_key: IdempotencyKey = None
    ) -> Promotion:
        return Promotion(view, await view.services[Reviews].review(view.caller, id, True, note, idempotency_key))

    @resolves("A curator rejects another agent's pending promotion, for good.")
    async def reject_promotion(
        self, view: View, id: PromotionId, note: Note = None, idempotency_key: IdempotencyKey = None
    ) -> Promotion:
        return Promotion(view, await view.services[Reviews].review(view.caller, id, False, note, idempotency_key))


@extends(Memory, "The promotions that propose it or resulted in it, as far as the caller may follow them.")
async def promotions(root: Memory) -> list[Promotion]:
    return Promotion.all_of(root.view, await root.view.services[Reviews].concerning(root.view.caller, root.record))
