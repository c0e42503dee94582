"""Proposing a memory for a space."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Self

from pydantic import Field, model_validator

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import required
from crewmind.core.arguments import IdempotencyKey, MemoryId, SpaceName
from crewmind.core.clock import Clock
from crewmind.core.errors import Conflict, InvalidInput, NotFound, Unavailable
from crewmind.core.ids import new_id
from crewmind.core.inputs import Content, Id, Input
from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.claims import normalised, same_claims
from crewmind.nlp.judge import Judge
from crewmind.policy.masking import masked_for
from crewmind.policy.weighing import Weigher
from crewmind.promotion.decisions import SUSPECT, Decider, Part, may_propose
from crewmind.store.idempotency import Ticket
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import promotions, spaces
from crewmind_graph.database import Database
from crewmind_graph.insertion import Analysis
from crewmind_graph.memories import Kind, Memory, Status
from crewmind_graph.promotions import Promotion, PromotionStatus
from crewmind_graph.spaces import Space

log = logging.getLogger(__name__)

NEAR_COSINE = 0.6
NEAR_PROPOSALS = 10


class Proposal(Input):
    id: MemoryId
    space: SpaceName = "shared"
    kind: Kind = Field(Kind.SEMANTIC, description="The copy's kind.")
    content: Content | None = Field(None, description="A rewrite to publish instead of the original's text.")
    publish: Annotated[list[Part], Field(max_length=20)] = Field(
        [], description="What to publish besides text, subject, speaker and time."
    )
    drop_subject: bool = Field(False, description="Leave out the subject and speaker, for a general lesson.")
    replaces: Id | None = Field(None, description="A memory in that space for the copy to supersede.")
    idempotency_key: IdempotencyKey = None

    @model_validator(mode="after")
    def _lessons_are_rewritten(self) -> Self:
        if self.drop_subject and self.content is None:
            raise ValueError("dropSubject needs content: a rewrite that no longer names the subject")
        return self


@service
class Promotions:
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring
    analyser: Analyser
    judge: Judge
    decider: Decider
    texts: Texts
    weigher: Weigher

    async def promote(self, caller: Caller, proposal: Proposal) -> Promotion:
        caller.require_writer()
        ticket = Ticket.of(
            self.keyring, caller, proposal.idempotency_key, "promote", proposal.model_dump(exclude_defaults=True)
        )
        [original] = await required(self.database, caller, self.clock(), [proposal.id])
        space, subject = caller.space(proposal.space), "" if proposal.drop_subject else original.subject
        caller.require_write(space, subject)
        own_text = await self.texts.read(original)
        rewritten, text = proposal.content not in (None, own_text), masked_for(space, proposal.content or own_text)
        if proposal.drop_subject and original.subject and not rewritten:
            raise InvalidInput("content must differ from the original when dropSubject is set.")
        analysis = await self.analyser.analyse_one(text)
        claim = await self._corroborated_claim(space, subject, text, analysis)
        await self.weigher.gather_receipts(space)

        async def work(commit: Commit, caller: Caller) -> Promotion:
            [original] = await required(commit.tx, caller, commit.now, [proposal.id])
            repeated = await ticket.earlier(commit.tx)
            promotion = await self.propose(commit, caller, original, proposal, text, rewritten, analysis, claim)
            if not repeated:
                await ticket.keep(commit.tx, promotion.id)
            return promotion

        return await self.writer.run(caller, work)

    async def reconsider(self, originals: Sequence[str], within: str | None = None) -> None:
        """Decides the proposals that were waiting for these memories to be cleared."""
        for waiting in await promotions.concerning(self.database, originals):
            if waiting.status is PromotionStatus.PENDING and SUSPECT in waiting.reasons:
                analysis = await self.analyser.analyse_one(waiting.content or "")
                await self.writer.maintain(waiting.crew, partial(self._decide_again, waiting.id, analysis, within))

    async def _decide_again(self, id: str, analysis: Analysis, within: str | None, commit: Commit) -> None:
        commit.within = within
        for promotion in (await promotions.by_ids(commit.tx, [id])).values():
            space = await spaces.by_id(commit.tx, promotion.space)
            if promotion.status is PromotionStatus.PENDING and await may_propose(commit.tx, space, [promotion]):
                await self.decider.decide(commit, space, promotion, analysis)

    async def propose(
        self,
        commit: Commit,
        caller: Caller,
        original: Memory,
        proposal: Proposal,
        text: str,
        rewritten: bool,
        analysis: Analysis,
        claim: str | None = None,
    ) -> Promotion:
        """A repeat returns the first. If neither the gate nor a curator has decided that, it is weighed again."""
        space, subject = caller.space(proposal.space), "" if proposal.drop_subject else original.subject
        caller.require_write(space, subject)
        proposed = self.identified(
            text,
            Promotion(
                id=new_id(),
                crew=caller.crew,
                space=space.id,
                proposer=caller.id,
                original=original.id,
                created_at=commit.tick(),
                kind=proposal.kind,
                content=text,
                subject=subject,
                speaker=None if proposal.drop_subject else masked_for(space, original.speaker),
                publish=sorted(set(proposal.publish)),
                rewritten=rewritten,
                general=subject != original.subject,
                # Neither a general lesson nor another agent's rewrite may hide what the author wrote.
                stands_in=subject == original.subject and (not rewritten or original.author == caller.id),
                replaces=proposal.replaces,
            ),
        )
        promotion = await promotions.by_fingerprint(commit.tx, proposed.fingerprint)
        is_decided = promotion and promotion.status is not PromotionStatus.PENDING and promotion.decided_by
        if promotion and (promotion.memory or is_decided or original.status is Status.SUPERSEDED):
            return promotion
        if original.status is Status.SUPERSEDED:
            raise Conflict("The memory has been revised. Promote its current version.")
        if promotion is None:
            if proposal.replaces:
                await _check_replaceable(commit, caller, proposal.replaces, space, subject)
            promotion = proposed
            await promotions.create(commit.tx, promotion, analysis.passages[0].vector)
        return await self.decider.decide(
            commit, space, promotion.model_copy(update={"claim": claim or promotion.claim}), analysis
        )

    def identified(self, text: str, promotion: Promotion) -> Promotion:
        """With the digests by which a repeat of it, and a proposal that corroborates it, are found."""
        place = (promotion.space, promotion.subject)
        what = (promotion.replaces, promotion.proposer, promotion.original, promotion.kind, promotion.publish, text)
        digests = {
            "fingerprint": self.keyring.digest("promotion", *place, *what),
            "claim": self.keyring.digest("claim", *place, normalised(text)),
        }
        return promotion.model_copy(update=digests)

    async def _corroborated_claim(self, space: Space, subject: str, text: str, analysis: Analysis) -> str | None:
        """The claim of a pending proposal that says the same in other words."""
        if not space.is_gated:
            return None
        vector = analysis.passages[0].vector
        near = await promotions.pending_near(self.database, space.id, subject, vector, NEAR_COSINE, NEAR_PROPOSALS)
        near = sorted(near, key=lambda each: each.created_at)
        try:
            verdicts = await same_claims(self.judge, text, [each.content or "" for each in near])
        except Unavailable as error:
            log.warning("Only proposals with equal text can corroborate each other for now: %s", error)
            return None
        return next((each.claim for each, same in zip(near, verdicts, strict=True) if same), None)


async def _check_replaceable(commit: Commit, caller: Caller, id: str, space: Space, subject: str) -> None:
    try:
        [old] = await required(commit.tx, caller, commit.now, [id])
    except NotFound:
        raise NotFound("The memory in replaces") from None
    if (old.space, old.subject) != (space.id, subject):
        raise InvalidInput("replaces must name a memory in the target space, with the same subject.")
    if old.status is not Status.ACTIVE:
        raise Conflict(f"The memory in replaces is {old.status}. Only an active one can be replaced.")
