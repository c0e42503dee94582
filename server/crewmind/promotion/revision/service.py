"""New versions of a memory."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import required
from crewmind.core.arguments import ChangedAt, IdempotencyKey, MemoryId
from crewmind.core.clock import Clock
from crewmind.core.errors import Conflict, Forbidden, InvalidInput
from crewmind.core.ids import new_id
from crewmind.core.inputs import Content, Input, Metadata, Name, Names, Reason, Sources, parsed
from crewmind.core.services import service
from crewmind.memories.inputs import stored_metadata
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.facts import as_released
from crewmind.nlp.text.own_text import Span
from crewmind.policy.gate import Gate, PolicyRefusal
from crewmind.policy.masking import masked_for, masked_input
from crewmind.policy.sources import source_keys
from crewmind.policy.weighing import Weigher
from crewmind.promotion.decisions import Part, reject
from crewmind.promotion.service import Promotions, Proposal
from crewmind.sessions.summaries import Summaries
from crewmind.store.idempotency import Ticket
from crewmind.store.runs import disguised
from crewmind.store.seal import text_digest
from crewmind.store.writer import Commit, Writer
from crewmind_client.credentials import mask
from crewmind_graph import lineage, memories, promotions, retractions
from crewmind_graph.database import Database
from crewmind_graph.facts import Fact
from crewmind_graph.insertion import Analysis, Entry
from crewmind_graph.memories import Kind, Memory, Origin, Status, Tier
from crewmind_graph.promotions import PromotionStatus
from crewmind_graph.records import NEVER

_INSTEAD = " To propose another text for it, write that privately and call `promote` with `replaces`."


_Facts = tuple[Fact, ...] | None
"""None has the new text read."""


class Revision(Input):
    id: MemoryId
    content: Content = Field(description="The new text.")
    reason: Reason | None = Field(None, description="Why it changed.")
    tags: Names | None = Field(None, description="New tags. The old ones by default.")
    metadata: Metadata = Field(None, description="New metadata. The old by default.")
    category: Name | None = Field(None, description="A new category. The old one by default.")
    sources: Sources | None = Field(None, description="What it cites now. The old sources by default.")
    occurred_at: ChangedAt = None
    ttl_seconds: int | None = Field(None, ge=0, description="A new TTL from now, or 0 for none. The old by default.")
    idempotency_key: IdempotencyKey = None


class Edit(NamedTuple):
    """A memory's new text."""

    id: str
    text: str
    """Empty if nothing is left."""
    facts: _Facts = None
    changed: Sequence[Span] = ()
    """In the text as it was. With none, all of it is changed."""


@service
class Revisions:
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring
    analyser: Analyser
    gate: Gate
    promotions: Promotions
    summaries: Summaries
    weigher: Weigher

    async def revise(self, caller: Caller, revision: Revision) -> Memory:
        caller.require_writer()
        ticket = Ticket.of(
            self.keyring, caller, revision.idempotency_key, "revise", revision.model_dump(exclude_none=True)
        )
        return await self._revise_together(caller, [(revision, None)], ticket)

    async def apply(
        self, caller: Caller, edits: Sequence[Edit], reason: str, occurred_at: datetime | None, ticket: Ticket
    ) -> Memory:
        """All of them or none. Returns the first one's new version."""
        common = {"reason": reason, "occurred_at": occurred_at}
        revisions = [(parsed(Revision, {"id": each.id, "content": each.text, **common}), each.facts) for each in edits]
        return await self._revise_together(caller, revisions, ticket)

    async def _revise_together(
        self, caller: Caller, given: Sequence[tuple[Revision, _Facts]], ticket: Ticket
    ) -> Memory:
        before = await required(self.database, caller, self.clock(), [revision.id for revision, _ in given])
        homes = {memory.id: caller.spaces[memory.space] for memory in before}
        revisions = [(masked_input(homes[revision.id], revision), facts) for revision, facts in given]
        # A private text's promoted copies get it masked.
        texts = {text for revision, _ in revisions for text in (revision.content, mask(revision.content))}
        analyses = {text: await self.analyser.analyse_one(text) for text in texts}
        await self.weigher.gather_receipts(max(homes.values(), key=lambda space: space.is_gated))

        async def one(commit: Commit, caller: Caller, revision: Revision, facts: _Facts) -> Memory:
            [old] = await required(commit.tx, caller, commit.now, [revision.id])
            is_carried_already = old.superseded_at and revision is not revisions[0][0]
            if is_carried_already or self._changes_nothing(caller, old, revision):
                return old
            new = await self.add_version(commit, caller, old, revision, analyses[revision.content], True, facts)
            await self._carry_to_copies(commit, caller, old, new, analyses)
            return new

        async def work(commit: Commit, caller: Caller) -> list[Memory]:
            if earlier := await ticket.earlier(commit.tx):
                return await required(commit.tx, caller, commit.now, [earlier])
            made = [await one(commit, caller, *each) for each in revisions]
            await ticket.keep(commit.tx, made[0].id)
            return made

        made = await self.writer.run(caller, work)
        await self.summaries.refresh_soon(list({each.session for each in made if each.session}))
        return made[0]

    def _changes_nothing(self, caller: Caller, old: Memory, revision: Revision) -> bool:
        """The same words are a change if they are given a date or a TTL, or clear a doubt, or end an archiving."""
        caller.require_change(old, _INSTEAD)
        require_revisable(old)
        given = revision.model_dump(include={"tags", "category", "sources"})
        given["metadata"] = stored_metadata(revision.metadata)
        return (
            text_digest(self.keyring, old.salt, revision.content) == old.text_digest
            and all(value in (None, getattr(old, name)) for name, value in given.items())
            and revision.ttl_seconds is None
            and not (revision.occurred_at or old.stale or old.needs_review or old.content is None)
        )

    async def add_version(
        self,
        commit: Commit,
        caller: Caller,
        old: Memory,
        revision: Revision,
        analysis: Analysis,
        inherit: bool,
        facts: _Facts = None,
    ) -> Memory:
        """With `inherit`, it takes over the old version's lineage, citations and taint. Without, it starts clean."""
        caller.require_change(old, _INSTEAD)
        require_revisable(old)
        inherited = await lineage.inheritance(commit.tx, old.id)
        parents, sources = (inherited.parents, old.sources) if inherit else ({}, [])
        sources = sources if revision.sources is None else list(dict.fromkeys(revision.sources))
        now, keys = commit.tick(), source_keys(old.crew, sources)
        given = {"tags": revision.tags, "metadata": stored_metadata(revision.metadata), "category": revision.category}
        fresh = {
            "id": new_id(),
            "author": caller.id,
            "content": revision.content,
            "created_at": now,
            "occurred_at": revision.occurred_at or (old.occurred_at if _tells_of_a_moment(old) else now),
            "sources": sources,
            "facts": facts,
        }
        fresh |= {"reason": revision.reason, "origin": Origin.WRITTEN, "tier": Tier.HOT, "successes": 0, "failures": 0}
        fresh |= {
            "version": old.version + 1,
            "stale": False,
            "needs_review": False,
            "original": old.original if inherit else None,
        }
        fresh |= {"run": disguised(self.keyring, caller.run), "used_none": not inherit, "suspect": False}
        fresh |= dict.fromkeys(("cold_key", "cold_reads", "last_used_at", "written_by_model", "imported_id"))
        if (ttl := revision.ttl_seconds) is not None:
            fresh["expires_at"] = now + timedelta(seconds=ttl) if ttl else NEVER
        new = as_released(old).model_copy(
            update=fresh | {name: value for name, value in given.items() if value is not None}
        )
        taints = (await retractions.of_memories(commit.tx, [old.id])).get(old.id, []) if inherit else []
        entry = Entry(new, analysis, parents, keys, taints, inherited.features, replaces=old, is_correction=not inherit)
        try:
            [new] = await self.gate.admit(commit, [entry], caller.spaces)
        except PolicyRefusal as refusal:
            raise Forbidden(f"{refusal}{_INSTEAD}") from refusal
        return new

    async def _carry_to_copies(
        self, commit: Commit, caller: Caller, old: Memory, new: Memory, analyses: Mapping[str, Analysis]
    ) -> None:
        """Proposes the new text wherever the old was promoted and the caller can write.

        A rewrite, or a copy that has been revised itself, is only marked stale: someone chose other words for it.
        """
        earlier = await lineage.with_earlier_versions(commit.tx, [old.id])
        made = [each for each in await promotions.concerning(commit.tx, earlier) if each.original in earlier]
        pending = [each for each in made if each.status is PromotionStatus.PENDING]
        await reject(commit, caller.id, pending, "The memory that it proposes has been revised.")
        copies = await memories.fetch(
            commit.tx, caller.scope(commit.now), [each.memory for each in made if each.memory]
        )
        for promotion in made:
            copy = copies.get(promotion.memory or "")
            stands = copy.status is Status.ACTIVE if copy else promotion in pending and promotion.proposer == caller.id
            if not stands or promotion.space not in caller.writable or promotion.rewritten or new.is_tainted:
                continue
            replaces = copy.id if copy else promotion.replaces
            if replaces and not await _is_active(commit, replaces):
                continue
            space, publish = caller.spaces[promotion.space].name, [Part(part) for part in promotion.publish]
            proposal = Proposal(id=new.id, space=space, kind=promotion.kind, publish=publish, replaces=replaces)
            text = masked_for(caller.spaces[promotion.space], new.content or "")
            decided = await self.promotions.propose(commit, caller, new, proposal, text, False, analyses[text])
            if copy and decided.memory:
                [replacement] = await required(commit.tx, caller, commit.now, [decided.memory])
                await self._carry_to_copies(commit, caller, copy, replacement, analyses)


def _tells_of_a_moment(memory: Memory) -> bool:
    """A turn or an event happened when it did, however it is reworded. A fact holds from its change."""
    return memory.position is not None or memory.kind in (Kind.EPISODIC, Kind.PERCEPTUAL)


def require_revisable(memory: Memory) -> None:
    if memory.origin is Origin.SUMMARY:
        raise InvalidInput("A summary is rebuilt from its session's turns, so change the turn instead.")
    if memory.superseded_at:
        raise Conflict("The memory is no longer the current version. Read its `versions` and change the last.")


async def _is_active(commit: Commit, id: str) -> bool:
    found = await memories.fetch_unchecked(commit.tx, [id])
    return any(memory.status is Status.ACTIVE and memory.expires_at > commit.now for memory in found.values())
