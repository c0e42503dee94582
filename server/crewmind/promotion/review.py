"""Following promotions, and a curator's review of those that are pending."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core import paging
from crewmind.core.clock import Clock
from crewmind.core.errors import Conflict, Forbidden, NotFound
from crewmind.core.paging import Page
from crewmind.core.services import service
from crewmind.memories.conflicts.service import Conflicts
from crewmind.memories.reading import MemoryReader
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.facts import statements
from crewmind.policy.masking import masked_for
from crewmind.policy.weighing import Claim, Weigher
from crewmind.promotion.decisions import Decider, backing_of, reject
from crewmind.reading.comparison import MOST_FACTS
from crewmind.store.disclosure import log_disclosure
from crewmind.store.idempotency import Ticket
from crewmind.store.receipts import Receipts, Via
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lineage, memories, promotions
from crewmind_graph.agents import Role
from crewmind_graph.database import Database, Runner
from crewmind_graph.memories import Memory
from crewmind_graph.promotions import Promotion, PromotionStatus


class Witness(NamedTuple):
    author: str
    created_at: datetime
    content: str | None
    """None where it is neither the proposer's own nor readable."""
    sources: Sequence[str]
    suspect: bool


def is_checked_for_conflicts(promotion: Promotion) -> bool:
    return 0 < len(statements(promotion.content or "")) <= MOST_FACTS


def may_follow(caller: Caller, promotion: Promotion) -> bool:
    involved = promotion.proposer == caller.id or promotion.space in caller.curated
    return (
        involved and caller.sees(promotion.space, promotion.subject) and caller.confined_to in (None, promotion.subject)
    )


async def find_promotion(runner: Runner, caller: Caller, id: str) -> Promotion | None:
    promotion = (await promotions.by_ids(runner, [id])).get(id)
    return promotion if promotion and may_follow(caller, promotion) else None


@service
class Reviews:
    clock: Clock
    database: Database
    writer: Writer
    receipts: Receipts
    keyring: Keyring
    analyser: Analyser
    conflicts: Conflicts
    decider: Decider
    memory_reader: MemoryReader
    texts: Texts
    weigher: Weigher

    async def find(self, caller: Caller, id: str) -> Promotion | None:
        return await find_promotion(self.database, caller, id)

    async def concerning(self, caller: Caller, memory: Memory) -> list[Promotion]:
        return [each for each in await promotions.concerning(self.database, [memory.id]) if may_follow(caller, each)]

    async def list_promotions(
        self,
        caller: Caller,
        statuses: Sequence[PromotionStatus] | None,
        space: str | None,
        first: int,
        after: str | None,
    ) -> Page[Promotion]:
        found = await promotions.page(
            self.database,
            proposer=caller.id,
            curated=caller.curated,
            subject=caller.confined_to,
            statuses=list(PromotionStatus if statuses is None else set(statuses)),
            spaces=list(caller.spaces) if space is None else [caller.space(space).id],
            before=paging.time_cursor(after),
            limit=first + 1,
        )
        return paging.cut(found, first, lambda promotion: promotion.created_at)

    async def review(
        self, caller: Caller, id: str, approve: bool, note: str | None, idempotency_key: str | None
    ) -> Promotion:
        """An approval accepts the proposals that corroborate this one with it. A rejection is for this one alone."""
        ticket = Ticket.of(self.keyring, caller, idempotency_key, "review", id, approve, note)
        if await ticket.earlier(self.database):
            return await _followed(self.database, caller, id)
        pending = await _reviewable(self.database, caller, id)
        note = masked_for(caller.spaces[pending.space], note)
        analysis = await self.analyser.analyse_one(pending.content or "")
        await self.weigher.gather_receipts(caller.spaces[pending.space])

        async def work(commit: Commit, caller: Caller) -> Promotion:
            if await ticket.is_repeat(commit.tx, id):
                return await _followed(commit.tx, caller, id)
            pending = await _reviewable(commit.tx, caller, id)
            if approve:
                noted = pending.model_copy(update={"note": note})
                return await self.decider.decide(
                    commit, caller.spaces[pending.space], noted, analysis, reviewer=caller.id
                )
            return (
                await reject(commit, caller.id, [pending], "A curator rejected it.", decided_by=caller.id, note=note)
            )[0]

        return await self.writer.run(caller, work)

    async def as_it_stands(self, caller: Caller, pending: Promotion) -> Promotion:
        space, claim = caller.spaces[pending.space], await self._claim(pending.content or "")
        return await self.decider.reweighed(self.database, self.clock(), space, pending, claim)

    async def suspects_among(self, caller: Caller, originals: Sequence[str]) -> dict[str, bool]:
        """Those who follow a promotion are told, even if they cannot read what it proposes."""
        found = await memories.fetch_unchecked(self.database, originals)
        return {id: memory.suspect and not memory.is_tainted for id, memory in found.items()}

    async def witnesses_of(self, caller: Caller, promotion: Promotion) -> list[Witness]:
        """Proposing opens the proposer's own witnesses to the reviewers, and they stay open to the one who decides."""
        copy = await memories.fetch_unchecked(self.database, [promotion.memory] if promotion.memory else [])
        texts = [promotion.content, *[await self.texts.unless_lost(each) for each in copy.values()]]
        if (text := next(filter(None, texts), None)) is None:
            return []
        is_open = promotion.status is PromotionStatus.PENDING or promotion.decided_by == caller.id
        claim = await self._claim(text)
        support = await self.weigher.weigh(self.database, caller.crew, claim, [backing_of(promotion)])
        declared = await lineage.ancestors(self.database, [promotion.original])
        readable = await self.memory_reader.by_ids(caller, [witness.id for witness in support.witnesses])
        # What it echoes without saying so is shown only to a reviewer who can read that anyway.
        ids = [each.id for each in support.witnesses if each.id in declared or each.id in readable] or [
            promotion.original
        ]
        readable |= await self.memory_reader.by_ids(caller, ids)
        stored = await memories.fetch_unchecked(self.database, ids)
        live = [memory for memory in stored.values() if memory.expires_at > self.clock()]
        put_forward = [
            memory
            for memory in live
            if is_open
            and memory.id not in readable
            and memory.author == promotion.proposer
            and caller.subject in (None, memory.subject)
        ]
        await log_disclosure(self.writer, caller, put_forward, promotion.id)
        shown = {memory.id for memory in (*readable.values(), *put_forward)}
        self.receipts.record(caller, list(shown), Via.REVIEW)
        space = caller.spaces[promotion.space]
        return [
            Witness(
                memory.author,
                memory.created_at,
                masked_for(space, await self.texts.shown(memory)),
                masked_for(space, memory.sources),
                memory.suspect,
            )
            if memory.id in shown
            else Witness(memory.author, memory.created_at, None, [], memory.suspect)
            for memory in live
        ]

    async def conflicts_of(self, promotion: Promotion) -> list[Memory]:
        """What the proposal appears to contradict in its target space."""
        if promotion.content is None:
            return []
        return await self.conflicts.contradicted_by(
            promotion.content, promotion.space, promotion.subject, promotion.speaker
        )

    async def _claim(self, text: str) -> Claim:
        return Claim(text, (await self.analyser.analyse_one(text)).passages[0].vector)


async def _followed(runner: Runner, caller: Caller, id: str) -> Promotion:
    if (promotion := await find_promotion(runner, caller, id)) is None:
        raise NotFound("The promotion")
    return promotion


async def _reviewable(runner: Runner, caller: Caller, id: str) -> Promotion:
    caller.require_role(Role.CURATOR)
    promotion = await _followed(runner, caller, id)
    if promotion.status is not PromotionStatus.PENDING:
        raise Conflict(f"The promotion is already {promotion.status}.")
    if any(each.proposer == caller.id for each in await promotions.pending_for_claim(runner, promotion.claim)):
        raise Forbidden("A curator may not review a claim that it proposed itself.")
    return promotion
