"""Asks each author whether its notes still hold, now that something behind them is retracted, revised or erased."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, NamedTuple

from more_itertools import chunked

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import required
from crewmind.core import limits
from crewmind.core.clock import Clock
from crewmind.core.errors import Conflict, InvalidInput
from crewmind.core.ids import new_id
from crewmind.core.inputs import Content, Ids, Input, Name, at_most
from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.policy.masking import masked_input
from crewmind.promotion.revision.service import Revision, Revisions
from crewmind.promotion.service import Promotions
from crewmind.retraction.exposure import Exposures
from crewmind.retraction.questions import leave_to_curators
from crewmind.retraction.reach import Reach, Roots, reach_of
from crewmind.retraction.service import seen_retraction
from crewmind.retraction.spreading import Spreader
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.runs import run_context_of
from crewmind.store.tasks import in_steps
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lineage, memories, questions, retractions, runs, suspects
from crewmind_graph.agents import Role
from crewmind_graph.database import Database
from crewmind_graph.insertion import Analysis
from crewmind_graph.memories import Memory, Status
from crewmind_graph.questions import Draft
from crewmind_graph.retractions import Retraction, Ring
from crewmind_graph.suspects import Exposure, Question
from crewmind_graph.tasks import MARK_STEP, STEP

STALE_LEVELS = 20
NO_LONGER_HOLDS = "A recheck found that it no longer holds."


class Answer(Input):
    ids: Annotated[Ids, at_most(limits.ANSWERS, "items")]
    still_holds: bool
    correction: Content | None = None
    only_open: bool = False
    idempotency_key: Name | None = None


class _Outcome(NamedTuple):
    results: list[str]
    retractions: set[str]
    tasks: dict[str, list[str]]
    """Each with the sessions that need a new summary."""


@service
class Rechecks:
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring
    analyser: Analyser
    exposures: Exposures
    promotions: Promotions
    revisions: Revisions
    spreader: Spreader

    async def asked_of(self, caller: Caller, first: int) -> list[Memory]:
        """The caller's own memories that are in question now. A recheck has its memory's id."""
        writable = tuple(caller.writable) if caller.agent.role.writes else ()
        scope = replace(caller.scope(self.clock()), spaces=writable)
        return await suspects.asked_of(self.database, scope, caller.id, caller.confined_to, first)

    async def reasons(self, caller: Caller, ids: Sequence[str]) -> dict[str, list[Memory]]:
        return await suspects.reasons(self.database, caller.scope(self.clock()), ids)

    async def readable(self, caller: Caller, ids: Sequence[str], first: int) -> list[Memory]:
        """The first of them, in the order given."""
        found = list[Memory]()
        for some in chunked(ids, MARK_STEP):
            if len(found) < first:
                own = await memories.fetch(self.database, caller.scope(self.clock()), some)
                found += [own[id] for id in some if id in own]
        return found[:first]

    async def drafts(self, caller: Caller, ids: Sequence[str]) -> dict[str, Draft]:
        return await questions.drafts(self.database, caller.scope(self.clock()), ids)

    async def overdue(self, caller: Caller) -> list[Reach]:
        """The retractions with questions that have been left to curators. Nobody else has any."""
        ids = await questions.overdue_retractions(self.database, caller.crew) if caller.curated else []
        seen = partial(retractions.fetch, self.database, caller.scope(self.clock()), caller.crew, caller.id)
        found = [await seen(caller.is_auditor, id) for id in ids]
        return [await reach_of(self.database, each) for each in found if each]

    async def open_questions(self, retraction: Retraction) -> list[Question]:
        return await suspects.questions_of(self.database, retraction.id)

    async def answer(self, caller: Caller, answer: Answer) -> list[Memory]:
        """Returns the memories as they stand, or the correction."""
        caller.require_writer()
        correction = await self._correction(caller, answer)
        ticket = Ticket.of(self.keyring, caller, answer.idempotency_key, "answer", answer.model_dump())

        async def work(commit: Commit, caller: Caller) -> _Outcome:
            chosen = await required(commit.tx, caller, commit.tick(), answer.ids)
            outcome = _Outcome([memory.id for memory in chosen], set(), {})
            if earlier := await ticket.earlier(commit.tx):
                return outcome._replace(results=[earlier]) if correction else outcome
            for memory in chosen:
                caller.require_change(memory)
            if correction and not _is_in_question(chosen[0]):
                raise Conflict("The memory is not in question: it may have been answered for. Change it with `revise`.")
            # An earlier answer may have closed one since the caller was asked. A "no" may overrule that.
            overrules = not (answer.still_holds or answer.only_open)
            chosen = [each for each in chosen if _is_in_question(each) or (overrules and not each.is_tainted)]
            if answer.still_holds:
                await self._clear(commit, caller, chosen, outcome)
            elif chosen:
                await self._quarantine(commit, caller, chosen, outcome)
            if correction:
                [old] = await required(commit.tx, caller, commit.now, answer.ids)
                new = await self.revisions.add_version(commit, caller, old, *correction, inherit=False)
                outcome.results[:] = [new.id]
            await ticket.keep(commit.tx, outcome.results[0])
            return outcome

        outcome = await self.writer.run(caller, work, weight=20 * len(answer.ids))
        for task, changed_sessions in outcome.tasks.items():
            await self.spreader.complete(task, caller.crew, changed_sessions)
        for id in outcome.retractions:
            await self.exposures.prune(await retractions.by_id(self.database, id), caller.confined_to)
        await self.promotions.reconsider(outcome.results, caller.confined_to)
        return await required(self.database, caller, self.clock(), outcome.results)

    async def ask_within_reach(self, caller: Caller, id: str) -> Reach:
        """In every space, a step at a time. A repeat finishes what an interruption left."""

        async def start(commit: Commit, caller: Caller) -> Retraction:
            caller.require(Role.CURATOR)
            retraction = await seen_retraction(commit.tx, caller, commit.tick(), id)
            commit.record(Action.RECHECKS_ASKED, caller.id, target=id)
            return retraction

        retraction = await self.writer.run(caller, start)
        exposed = await suspects.of_retraction(self.database, id)
        await in_steps(self.writer, caller.crew, exposed, lambda commit, some: suspects.ask(commit.tx, some, id))
        return await reach_of(self.database, retraction)

    async def quarantine_suspects(
        self, caller: Caller, id: str, within_reach: bool, idempotency_key: str | None
    ) -> Reach:
        """In every space, as a retraction itself reaches them."""
        ticket = Ticket.of(self.keyring, caller, idempotency_key, "quarantineSuspects", id, *[True] * within_reach)
        task = new_id()

        async def work(commit: Commit, caller: Caller) -> list[str]:
            caller.require(Role.CURATOR)
            retraction = await seen_retraction(commit.tx, caller, commit.tick(), id)
            if await ticket.is_repeat(commit.tx, id):  # Their readers are the suspects by now.
                return []
            exposed = await suspects.of_retraction(commit.tx, retraction.id)
            roots = Roots(quarantined=[each for each, is_suspect in exposed.items() if is_suspect or within_reach])
            detail: dict[str, object] = {"stillHolds": False, "memories": len(roots.ids)}
            commit.record(Action.RECHECK_ANSWERED, caller.id, target=id, detail=detail)
            return await self.spreader.start(commit, task, caller.id, retraction, roots)

        await self.spreader.complete(task, caller.crew, await self.writer.run(caller, work))
        return await reach_of(self.database, await retractions.by_id(self.database, id))

    async def _correction(self, caller: Caller, answer: Answer) -> tuple[Revision, Analysis] | None:
        if answer.correction is None:
            return None
        if answer.still_holds:
            raise InvalidInput("is for a memory that no longer holds.", field="correction")
        [memory] = await required(self.database, caller, self.clock(), answer.ids)
        revision = Revision(id=memory.id, content=answer.correction, reason=NO_LONGER_HOLDS)
        revision = masked_input(caller.spaces[memory.space], revision)
        return revision, await self.analyser.analyse_one(revision.content)

    async def _clear(self, commit: Commit, caller: Caller, chosen: Sequence[Memory], outcome: _Outcome) -> None:
        is_believed = caller.id not in (await suspects.roster(commit.tx, commit.crew)).distrusted
        for memory in chosen:
            _record(commit, caller, memory, {"stillHolds": True, "believed": is_believed})
        if not is_believed:  # They leave its queue, and wait for a curator.
            await lineage.flag(commit.tx, [each.id for each in chosen if each.author == caller.id], referred=True)
            await leave_to_curators(commit, chosen)
            return
        ids = await lineage.with_earlier_versions(commit.tx, [memory.id for memory in chosen])
        outcome.retractions.update(each.retraction for each in await self._close(commit, caller, ids, True))
        for memory in chosen:
            if memory.stale:
                await _clear_stale_through(commit, memory.id, caller.confined_to)

    async def _quarantine(self, commit: Commit, caller: Caller, chosen: Sequence[Memory], outcome: _Outcome) -> None:
        """Under each retraction that exposed them. One that none did gets a retraction of its own."""
        for memory in chosen:
            _record(commit, caller, memory, {"stillHolds": False})
        ids = await lineage.with_earlier_versions(commit.tx, [memory.id for memory in chosen])
        under: dict[str, set[str]] = defaultdict(set)
        for exposure in await self._close(commit, caller, ids, False):
            under[exposure.retraction].add(exposure.memory)
        for memory in chosen:
            if not memory.is_exposed:
                own = Retraction(
                    id=new_id(),
                    crew=commit.crew,
                    agent=caller.id,
                    created_at=commit.tick(),
                    reason=NO_LONGER_HOLDS,
                    subject=memory.subject,
                    confined=caller.confined_to is not None,
                )
                commit.record(Action.RETRACTION_MADE, caller.id, target=own.id, detail={"roots": 1})
                await retractions.create(commit.tx, own)
                under[own.id].add(memory.id)
        for id, failed in under.items():
            told = run_context_of(self.keyring, caller).keys
            roots = Roots(quarantined=list(failed), ring=Ring.RECHECKED, within=caller.confined_to, told=told)
            task, retraction = new_id(), await retractions.by_id(commit.tx, id)
            outcome.tasks[task] = await self.spreader.start(commit, task, caller.id, retraction, roots)

    async def _close(self, commit: Commit, caller: Caller, ids: Sequence[str], still_holds: bool) -> list[Exposure]:
        """Returns what they had been exposed to. The caller's run now knows what of that was withdrawn."""
        exposures = await suspects.exposures_of(commit.tx, ids)
        doubts = await suspects.doubts(commit.tx, {each.cause for each in exposures})
        known = [*ids, *(id for id, doubt in doubts.items() if doubt.is_tainted)]
        await runs.forget(commit.tx, run_context_of(self.keyring, caller).keys, known)
        await suspects.answer(commit.tx, ids, still_holds, commit.now)
        return exposures


async def _clear_stale_through(commit: Commit, id: str, within: str | None) -> None:
    """Clears what was stale only through the memory. Past one step's worth, their authors are asked instead."""
    cleared = [id]
    for _ in range(STALE_LEVELS):
        if not (cleared := await suspects.stale_only_through(commit.tx, cleared, within, STEP)):
            return
        await lineage.flag(commit.tx, cleared, stale=False)


def _is_in_question(memory: Memory) -> bool:
    return memory.status is Status.ACTIVE and (memory.is_exposed or memory.stale or memory.needs_review)


def _record(commit: Commit, caller: Caller, memory: Memory, detail: dict[str, object]) -> None:
    commit.record(Action.RECHECK_ANSWERED, caller.id, memory=memory.id, space=memory.space, detail=detail)
