"""Retracting a memory, a source or an agent's work, and quarantining all that was built on it."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import managed_agent, required
from crewmind.core import paging
from crewmind.core.arguments import AgentName, ChangedAt, DryRun, FactId, IdempotencyKey, MemoryId, WholeSite, Why
from crewmind.core.clock import Clock
from crewmind.core.errors import NotFound
from crewmind.core.ids import new_id
from crewmind.core.inputs import Content, Input, Instant, Source, parsed
from crewmind.core.paging import Page
from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.facts import with_withdrawn
from crewmind.policy.masking import masked_for, masked_input
from crewmind.policy.sources import site_digest, source_digest, source_key, source_keys
from crewmind.policy.weighing import Weigher
from crewmind.promotion.revision.service import Edit, Revision, Revisions, require_revisable
from crewmind.retraction import sites
from crewmind.retraction.reach import Reach, Roots, reach_of
from crewmind.retraction.spreading import Spreader
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.receipts import Receipts
from crewmind.store.runs import run_context_of
from crewmind.store.writer import Commit, Writer
from crewmind_client.credentials import mask
from crewmind_graph import lineage, readings, receipts, retractions, suspects
from crewmind_graph.agents import Role
from crewmind_graph.database import Database, Runner
from crewmind_graph.memories import Memory, Origin
from crewmind_graph.records import NEVER
from crewmind_graph.retractions import Retraction, Ring


class Part(StrEnum):
    RETRACTED = "RETRACTED"
    DECLARED = "DECLARED"
    RESTATED = "RESTATED"
    SUSPECT = "SUSPECT"
    WITHIN_REACH = "WITHIN_REACH"
    HELD_BY_OTHERS = "HELD_BY_OTHERS"
    REPLACED = "REPLACED"


class _Request(Input):
    reason: Why
    dry_run: DryRun = False
    idempotency_key: IdempotencyKey = None


class FactRetraction(_Request):
    id: FactId
    correction: Content | None = Field(None, description="Words to put in the fact's place.")


class MemoryRetraction(FactRetraction):
    id: MemoryId
    correction: Content | None = Field(None, description="A new version, which starts clean. It must pass the policy.")
    occurred_at: ChangedAt = None


class _WideRequest(_Request):
    """It spans spaces, so its reason is always masked."""

    reason: Annotated[Why, AfterValidator(mask)]


class SourceRetraction(_WideRequest):
    source: Source = Field(description="The URL, document or tool call.")
    whole_site: WholeSite = False


class AgentRetraction(_WideRequest):
    agent: AgentName
    since: Instant = Field(description="From this time of recording on.")
    until: Instant = Field(NEVER, description="Up to this time. Now by default.")

    @model_validator(mode="after")
    def _is_a_period(self) -> Self:
        if self.until <= self.since:
            raise ValueError("until must be later than since")
        return self


@service
class Retractions:
    clock: Clock
    database: Database
    writer: Writer
    receipts: Receipts
    keyring: Keyring
    analyser: Analyser
    revisions: Revisions
    spreader: Spreader
    weigher: Weigher

    async def retract(self, caller: Caller, request: MemoryRetraction) -> Reach:
        edit = Edit(request.id, request.correction or "")
        return await self.retract_edits(caller, request, [edit], request.occurred_at)

    async def retract_edits(
        self, caller: Caller, request: FactRetraction, edits: Sequence[Edit], occurred_at: datetime | None = None
    ) -> Reach:
        """Each memory is retracted, and what its edit leaves becomes its next version. The first is the correction."""
        caller.require_writer()
        ids = [edit.id for edit in edits]
        homes = {
            each.id: caller.spaces[each.space] for each in await required(self.database, caller, self.clock(), ids)
        }
        for space in homes.values():
            request = masked_input(space, request)
        kept = [edit._replace(text=masked_for(homes[edit.id], edit.text)) for edit in edits if edit.text]
        analyses = {edit.id: await self.analyser.analyse_one(edit.text) for edit in kept}

        async def roots(runner: Runner, caller: Caller, now: datetime) -> Roots:
            for memory in (found := await required(runner, caller, now, ids)):
                caller.require_change(memory)
                if memory.id in analyses:
                    require_revisable(memory)
            versions = await lineage.with_earlier_versions(runner, ids)
            return Roots(retracted=versions, subject=found[0].subject, within=caller.confined_to)

        async def next_version(commit: Commit, caller: Caller, edit: Edit) -> str:
            [old] = await required(commit.tx, caller, commit.now, [edit.id])
            given: dict[str, object] = {
                "id": old.id,
                "content": edit.text,
                "reason": request.reason,
                "occurred_at": occurred_at,
            }
            if edit.changed:  # The rest is as old as it was, and cites what it did.
                given |= {"occurred_at": old.occurred_at, "sources": old.sources}
                await readings.record(commit.tx, [with_withdrawn(old, edit.changed)])
            revision = parsed(Revision, given)
            new = await self.revisions.add_version(commit, caller, old, revision, analyses[old.id], False, edit.facts)
            return new.id

        async def correct(commit: Commit, caller: Caller) -> str | None:
            versions = [await next_version(commit, caller, edit) for edit in kept]
            return versions[0] if request.correction else None

        return await self._carry_out(caller, request, roots, correct)

    async def retract_source(self, caller: Caller, request: SourceRetraction) -> Reach:
        """What cites it is quarantined, not retracted: the source was wrong, and the memory may yet be right."""

        async def roots(runner: Runner, caller: Caller, now: datetime) -> Roots:
            caller.require(Role.CURATOR)
            if request.whole_site:
                keys, digest = await sites.pages_of(runner, caller.crew, request.source), site_digest(request.source)
            else:
                keys, digest = list(source_keys(caller.crew, [request.source])), source_digest(request.source)
            return Roots(quarantined=await retractions.citing(runner, keys), source_digest=digest)

        return await self._carry_out(caller, request, roots)

    async def retract_agent(self, caller: Caller, request: AgentRetraction) -> Reach:
        async def roots(runner: Runner, caller: Caller, now: datetime) -> Roots:
            agent = await managed_agent(runner, caller, request.agent)
            written = await retractions.written_by(runner, agent.id, request.since, request.until)
            copies = await lineage.relatives(
                runner, [id for id, origin in written.items() if origin == Origin.PROMOTED]
            )
            for copy in copies.values():  # Proposing last made the agent its author, but the others may be enough.
                own = [id for id, proposer in copy.contributors if proposer == agent.id]
                if len(own) < len(copy.contributors) and await self.weigher.survives(
                    runner, caller.crew, copy, {*own, *written}
                ):
                    del written[copy.id]
            return Roots(
                retracted=[id for id in written if written[id]],
                quarantined=[id for id in written if not written[id]],
                against=agent.id,
            )

        return await self._carry_out(caller, request, roots)

    async def exposed_agents(self, reach: Reach) -> list[str]:
        """Those who were given any memory that it covers, in every space."""
        return [reader.agent for reader in await receipts.readers(self.database, reach.covered)]

    async def exposure_complete(self, reach: Reach) -> bool:
        if reach.exposure_complete is None:
            return await self.receipts.hand_in(reach.retraction.crew, reach.earliest)
        return reach.exposure_complete

    async def restated(self, reach: Reach) -> Sequence[str]:
        if reach.dry_run:
            return reach.restated
        return await retractions.in_ring(self.database, reach.retraction.id, Ring.RESTATED)

    async def part_of(self, reach: Reach, part: Part) -> Sequence[str]:
        match part:
            case Part.RETRACTED:
                return reach.retracted
            case Part.DECLARED:
                return list(set(reach.quarantined).difference(await self.restated(reach)))
            case Part.RESTATED:
                return await self.restated(reach)
            case Part.SUSPECT | Part.WITHIN_REACH:
                id = reach.retraction.id
                exposed = reach.exposed if reach.dry_run else await suspects.of_retraction(self.database, id)
                return [id for id, is_suspect in exposed.items() if is_suspect == (part is Part.SUSPECT)]
            case Part.HELD_BY_OTHERS:
                return await retractions.held_by_others(self.database, reach.retraction.id)
            case Part.REPLACED:
                return await retractions.replaced(self.database, reach.retraction.id)

    async def reason_of(self, caller: Caller, retraction: Retraction) -> str | None:
        """A reason may quote what it retracts, so it is shown only to those who can read that."""
        public = retraction.source and caller.subject is None
        own = retraction.agent == caller.id and caller.subject in (None, retraction.subject)
        if public or own:
            return retraction.reason
        is_shown = await retractions.retracts_readable(self.database, caller.scope(self.clock()), retraction.id)
        return retraction.reason if is_shown else None

    async def find_retraction(self, caller: Caller, id: str) -> Reach | None:
        scope = caller.scope(self.clock())
        found = await retractions.fetch(self.database, scope, caller.crew, caller.id, caller.is_auditor, id)
        return await reach_of(self.database, found) if found else None

    async def list_retractions(self, caller: Caller, first: int, after: str | None) -> Page[Reach]:
        scope, limit = caller.scope(self.clock()), first + 1
        before = paging.time_cursor(after)
        found = await retractions.page(self.database, scope, caller.crew, caller.id, caller.is_auditor, before, limit)
        return paging.cut(await self.reaches(found), first, lambda reach: reach.retraction.created_at)

    async def retractions_covering(self, memory: Memory) -> list[Reach]:
        return await self.reaches(await retractions.covering(self.database, memory.id))

    async def _carry_out(
        self,
        caller: Caller,
        request: _Request,
        find_roots: Callable[[Runner, Caller, datetime], Awaitable[Roots]],
        correct: Callable[[Commit, Caller], Awaitable[str | None]] | None = None,
    ) -> Reach:
        ticket = Ticket.of(
            self.keyring, caller, request.idempotency_key, "retract", request.model_dump(exclude_defaults=True)
        )

        async def plan(runner: Runner, caller: Caller, now: datetime) -> tuple[Retraction, Roots]:
            roots = await find_roots(runner, caller, now)
            retraction = Retraction(
                id=new_id(),
                crew=caller.crew,
                agent=caller.id,
                created_at=now,
                reason=request.reason,
                source=roots.source_digest and source_key(caller.crew, roots.source_digest),
                source_digest=roots.source_digest,
                subject=roots.subject,
                against=roots.against,
                confined=roots.within is not None,
            )
            return retraction, roots

        async def work(commit: Commit, caller: Caller) -> tuple[str, list[str]]:
            if earlier := await ticket.earlier(commit.tx):
                return (await seen_retraction(commit.tx, caller, commit.now, earlier)).id, []
            retraction, roots = await plan(commit.tx, caller, commit.tick())
            roots.told = run_context_of(self.keyring, caller).keys
            commit.record(Action.RETRACTION_MADE, caller.id, target=retraction.id, detail={"roots": len(roots.ids)})
            await retractions.create(commit.tx, retraction)
            changed_sessions = await self.spreader.start(commit, retraction.id, caller.id, retraction, roots)
            if correct and (correction := await correct(commit, caller)):
                await retractions.set_correction(commit.tx, retraction.id, correction)
            await ticket.keep(commit.tx, retraction.id)
            return retraction.id, changed_sessions

        if request.dry_run:
            retraction, roots = await plan(self.database, caller, self.clock())
            reach = await self.spreader.preview(retraction, roots)
        else:
            id, changed_sessions = await self.writer.run(caller, work)
            await self.spreader.complete(id, caller.crew, changed_sessions)
            reach = await reach_of(self.database, await retractions.by_id(self.database, id))
        return replace(reach, exposure_complete=await self.receipts.hand_in(caller.crew, reach.earliest))

    async def reaches(self, retractions: Collection[Retraction]) -> list[Reach]:
        return [await reach_of(self.database, each) for each in retractions]


async def seen_retraction(runner: Runner, caller: Caller, now: datetime, id: str) -> Retraction:
    if found := await retractions.fetch(runner, caller.scope(now), caller.crew, caller.id, caller.is_auditor, id):
        return found
    raise NotFound("The retraction")
