"""Decides a proposal, together with those that corroborate it."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.nlp.facts import reading_for_a_copy
from crewmind.policy.gate import Gate
from crewmind.policy.rules import shortfalls
from crewmind.policy.sources import retractable_keys, source_keys
from crewmind.policy.weighing import Backing, Claim, Weigher
from crewmind.store.actions import Action
from crewmind.store.writer import Commit
from crewmind_graph import agents, lineage, memories, promotions, retractions, spaces, suspects
from crewmind_graph.agents import Role
from crewmind_graph.database import Runner
from crewmind_graph.insertion import Analysis, Entry
from crewmind_graph.memories import Memory, Origin, Status
from crewmind_graph.promotions import Promotion, PromotionStatus
from crewmind_graph.spaces import Space


class Part(StrEnum):
    """What a promotion publishes only when asked to."""

    TAGS = "TAGS"
    METADATA = "METADATA"
    SOURCES = "SOURCES"
    CATEGORY = "CATEGORY"
    ATTACHMENT = "ATTACHMENT"


_FIELDS = {
    Part.TAGS: ("tags",),
    Part.METADATA: ("metadata",),
    Part.SOURCES: ("sources",),
    Part.CATEGORY: ("category",),
    Part.ATTACHMENT: ("attachment", "attachment_info"),
}
SUSPECT = "The memory is suspect. The promotion goes on once a recheck has cleared it."
READY = "It now has what the policy asks for. Promote it again, or have a curator approve it."
REPEATS = "It repeats a memory that has been retracted or quarantined."
TAINTED = "Its lineage is tainted: it, or something that it derives from, has been retracted."


class _Case(NamedTuple):
    group: list[Promotion]
    """A proposal, and those that corroborate it."""
    known: dict[str, Memory]
    """The memories that they name."""
    refusal: str | None
    """Why it cannot stand at all."""


@service
class Decider:
    gate: Gate
    weigher: Weigher

    async def decide(
        self, commit: Commit, space: Space, lead: Promotion, analysis: Analysis, reviewer: str | None = None
    ) -> Promotion:
        """A reviewer's approval stands in for whatever the policy lacks, but never for clean lineage.

        The approval of a suspect is kept, and takes effect once that is cleared.
        """
        actor = reviewer or lead.proposer
        reviewer = reviewer or await _earlier_approval(commit.tx, space, lead)
        lead = lead.model_copy(update={"decided_by": reviewer, "note": lead.note if reviewer else None})
        group, known, refusal = await _case_for(commit.tx, commit.now, space, lead)
        if refusal:
            return (await reject(commit, actor, [lead], refusal))[0]
        await _ask_about_exposed(commit, lead)
        is_suspect = known[lead.original].is_exposed
        claim = Claim(lead.content or "", analysis.passages[0].vector)
        support = await self.weigher.weigh(commit.tx, lead.crew, claim, [backing_of(each) for each in group])
        if support.repeats_tainted and not is_suspect:  # A suspect's sources count once it is cleared.
            return (await reject(commit, actor, [lead], REPEATS))[0]
        reasons = [] if reviewer else shortfalls(space, support, reviewed=False)
        if is_suspect:
            reasons.insert(0, SUSPECT)
        outcome: dict[str, object] = {"reasons": reasons, "independent_sources": support.independent_sources}
        if reasons:
            outcome |= {"status": PromotionStatus.PENDING, "decided_at": None}
        else:
            copy = await self._publish(commit, space, group, analysis, known)
            outcome |= {
                "status": PromotionStatus.ACCEPTED,
                "memory": copy.id,
                "content": None,
                "decided_at": commit.now,
            }
            outcome |= {"decided_by": reviewer, "note": lead.note}
        decided = [each.model_copy(update=outcome) for each in group]
        await _save(
            commit, actor, [new for new, old in zip(decided, group, strict=True) if new != old or new.id == lead.id]
        )
        if not reasons and copy.is_tainted:
            return decided[0].model_copy(update={"status": PromotionStatus.REJECTED, "reasons": [REPEATS]})
        return decided[0]

    async def reweighed(
        self, runner: Runner, now: datetime, space: Space, pending: Promotion, claim: Claim
    ) -> Promotion:
        """With the sources that it has now. They come and go with retractions, releases and grants."""
        group, known, refusal = await _case_for(runner, now, space, pending)
        if refusal:
            return pending.model_copy(update={"independent_sources": 0, "reasons": [refusal]})
        if known[pending.original].is_exposed:  # It is no witness, and nothing corroborates it until it is cleared.
            reasons = list(dict.fromkeys([SUSPECT, *pending.reasons]))
            return pending.model_copy(update={"independent_sources": 0, "reasons": reasons})
        support = await self.weigher.weigh(runner, pending.crew, claim, [backing_of(each) for each in group])
        if support.independent_sources == pending.independent_sources:
            return pending
        reasons = shortfalls(space, support, reviewed=False)
        current = {"independent_sources": support.independent_sources, "reasons": reasons or [READY]}
        return pending.model_copy(update=current)

    async def _publish(
        self, commit: Commit, space: Space, group: Sequence[Promotion], analysis: Analysis, known: dict[str, Memory]
    ) -> Memory:
        """The first proposal gives the text and whatever else is published. All of them become its sources."""
        lead, original = group[0], known[group[0].original]
        replaces = next((known[each.replaces] for each in group if each.replaces), None)
        published = {name: getattr(original, name) for part in lead.publish for name in _FIELDS[Part(part)]}
        copy = Memory(
            id=new_id(),
            crew=lead.crew,
            space=lead.space,
            author=lead.proposer,
            content=lead.content,
            kind=lead.kind,
            origin=Origin.PROMOTED,
            subject=lead.subject,
            speaker=lead.speaker,
            occurred_at=original.occurred_at,
            created_at=commit.tick(),
            importance=original.importance,
            confidence=original.confidence,
            original=original.original or original.id,
            written_by_model=None if lead.rewritten else original.written_by_model,
            stale=original.stale and not replaces,
            version=replaces.version + 1 if replaces else 1,
            **reading_for_a_copy(original, lead.content),
            **published,
        )
        parents = {each.original: lineage.promoted_edge(each.proposer, each.stands_in, each.general) for each in group}
        features = (await lineage.inheritance(commit.tx, original.id)).features if copy.attachment else None
        sources, independent = source_keys(copy.crew, copy.sources), bool(replaces and replaces.author != lead.proposer)
        entry = Entry(copy, analysis, parents, sources, features=features, replaces=replaces, independent=independent)
        [copy] = await self.gate.admit(commit, [entry], {space.id: space})
        return copy


async def reject(
    commit: Commit, actor: str | None, proposals: Sequence[Promotion], reason: str, **decision: object
) -> list[Promotion]:
    outcome = {"status": PromotionStatus.REJECTED, "reasons": [reason], "decided_at": commit.now}
    outcome |= {"decided_by": None, "note": None, **decision}
    rejected = [each.model_copy(update=outcome) for each in proposals]
    await _save(commit, actor, rejected)
    return rejected


def backing_of(promotion: Promotion) -> Backing:
    return Backing(promotion.proposer, promotion.created_at, [promotion.original])


async def _ask_about_exposed(commit: Commit, lead: Promotion) -> None:
    """Nothing within a retraction's reach passes the gate unasked, or is a witness for what does."""
    if commit.taint_mark:
        originals = [each.original for each in (lead, *await promotions.pending_for_claim(commit.tx, lead.claim))]
        await suspects.ask(commit.tx, list(await lineage.ancestors(commit.tx, originals)), within=commit.within)


async def _earlier_approval(runner: Runner, space: Space, promotion: Promotion) -> str | None:
    """The curator that approved it while it was suspect, if that still curates the space."""
    if not (promotion.decided_by and promotion.status is PromotionStatus.PENDING):
        return None
    [curator] = await agents.by_ids(runner, space.crew, [promotion.decided_by])
    is_able = curator.role in (Role.CURATOR, Role.ADMIN) and not curator.disabled
    return curator.id if is_able and curator.id in await spaces.grants(runner, space.id) else None


async def _refusal(runner: Runner, promotion: Promotion, known: dict[str, Memory]) -> str | None:
    original = known.get(promotion.original)
    if original is None:
        return "The memory that it proposes has expired."
    if original.is_tainted:
        return TAINTED
    if Part.SOURCES in promotion.publish and await retractions.of_sources(
        runner, list(retractable_keys(original.crew, original.sources))
    ):
        return "It would publish a source that has been retracted."
    if await retractions.has_retracted_copy(runner, original.id):
        return "A promoted copy of this memory has been retracted. Write a corrected memory and promote that."
    if promotion.replaces and (
        promotion.replaces not in known or known[promotion.replaces].status is not Status.ACTIVE
    ):
        return "The memory that it would replace is no longer in force."
    return None


async def may_propose(runner: Runner, space: Space, proposals: Sequence[Promotion]) -> list[Promotion]:
    """An agent that has lost the right to write in the space corroborates nothing there."""
    if not proposals:
        return []
    grants = await spaces.grants(runner, space.id)
    proposers = await agents.by_ids(runner, space.crew, [each.proposer for each in proposals])
    able = {agent.id for agent in proposers if grants.get(agent.id) and agent.role.writes and not agent.disabled}
    return [each for each in proposals if each.proposer in able]


async def _case_for(runner: Runner, now: datetime, space: Space, lead: Promotion) -> _Case:
    others = [each for each in await promotions.pending_for_claim(runner, lead.claim) if each.id != lead.id]
    named = [id for each in (lead, *others) for id in (each.original, each.replaces) if id]
    stored = await memories.fetch_unchecked(runner, named)
    known = {id: memory for id, memory in stored.items() if memory.expires_at > now}
    if refusal := await _refusal(runner, lead, known):
        return _Case([lead], known, refusal)
    able = [] if known[lead.original].is_exposed else await may_propose(runner, space, others)
    sound = [each for each in able if not (await _refusal(runner, each, known) or known[each.original].is_exposed)]
    return _Case(_together([lead, *sound], known), known, None)


def _together(proposals: Sequence[Promotion], known: dict[str, Memory]) -> list[Promotion]:
    """The first, and those that agree with it on what to replace.

    One that replaces nothing joins a replacement only where the old memory's author proposes that. Otherwise any
    writer could retire any memory by repeating what others are about to have accepted.
    """
    by_authors = [each.replaces for each in proposals if each.replaces and known[each.replaces].author == each.proposer]
    replaced = proposals[0].replaces or next(iter(by_authors), None)
    return [each for each in proposals if each.replaces == replaced or (not each.replaces and replaced in by_authors)]


async def _save(commit: Commit, actor: str | None, changed: Sequence[Promotion]) -> None:
    if changed:
        await promotions.save(commit.tx, changed)
    for each in changed:
        commit.record(
            Action[f"PROMOTION_{each.status}"],
            actor,
            memory=each.memory or each.original,
            space=each.space,
            target=each.id,
            detail={"independentSources": each.independent_sources},
        )
