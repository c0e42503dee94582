"""Lifting a retraction's taint: from chosen memories, or from all by undoing it."""

import json
from collections.abc import Collection
from datetime import datetime

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import required
from crewmind.core.errors import Conflict, Damaged, Forbidden
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.policy.rules import shortfalls
from crewmind.policy.sources import retractable_keys, source_keys
from crewmind.policy.weighing import Backing, Weigher
from crewmind.retraction.reach import Reach, reach_of
from crewmind.retraction.reinstating import Reinstater
from crewmind.retraction.service import seen_retraction
from crewmind.retraction.spreading import RetractionWorker, Spreader
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.receipts import Receipts
from crewmind.store.status import sync_status
from crewmind.store.tasks import add_task
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lineage, memories, retractions, spaces, tasks
from crewmind_graph.database import Runner
from crewmind_graph.lineage import Relative
from crewmind_graph.memories import Memory
from crewmind_graph.spaces import Space
from crewmind_graph.tasks import Task, TaskKind


@service
class Undoer(RetractionWorker):
    kind = TaskKind.UNDO

    async def mark(self, task: Task) -> Collection[str]:
        retraction = await retractions.by_id(self.database, task.id)
        await self.exposures.prune(retraction)
        return (await reach_of(self.database, retraction)).covered

    async def step(self, commit: Commit, task: Task) -> int:
        return len((await _lift_some(commit, task.actor, task.id))[0])


@service
class Releaser(RetractionWorker):
    """Frees what was tainted only through memories that have been released."""

    kind = TaskKind.RELEASE
    weigher: Weigher

    async def mark(self, task: Task) -> Collection[str]:
        released = json.loads(await tasks.plan_of(self.database, task.id) or "[]")
        reach = await reach_of(self.database, await retractions.by_id(self.database, task.retraction))
        tainted, roots = set(reach.covered), await retractions.roots_of(self.database, task.retraction)
        freed = set(released)
        for id, relative in (await lineage.descendants(self.database, released)).items():
            only_through_freed = not freed.isdisjoint(relative.parents) and tainted.isdisjoint(relative.parents)
            may_go = id in tainted and id not in roots and relative.is_within(task.within)
            if may_go and only_through_freed and await self._passes(relative, reach):
                tainted.remove(id)
                freed.add(id)
        await self.in_mark_steps(
            task, freed, lambda commit, ids: retractions.free(commit.tx, task.id, task.retraction, ids)
        )
        await self.exposures.find_other_causes(reach.retraction, tainted, freed)
        await self.exposures.prune(reach.retraction, task.within)
        return freed

    async def step(self, commit: Commit, task: Task) -> int:
        ids = await retractions.next_withheld(commit.tx, task.id)
        await sync_status(commit, task.actor, ids, task.retraction)
        return len(ids)

    async def _passes(self, relative: Relative, reach: Reach) -> bool:
        """It does not cite what was retracted, and its space's policy would let it in."""
        if (memory := (await memories.fetch_unchecked(self.database, [relative.id])).get(relative.id)) is None:
            return True
        if any(_is_retracted(source, reach) for source in memory.sources):
            return False
        space = await spaces.by_id(self.database, memory.space)
        return not await _refusals(self.weigher, self.database, space, memory, reach, True)


@service
class Releases:
    writer: Writer
    keyring: Keyring
    receipts: Receipts
    spreader: Spreader
    reinstater: Reinstater
    releaser: Releaser
    undoer: Undoer
    weigher: Weigher

    async def release(
        self, caller: Caller, retraction_id: str, ids: list[str], idempotency_key: str | None
    ) -> list[Memory]:
        """All or none, and then what was tainted only through them. What another retraction covers stays so."""
        caller.require_writer()
        await self.receipts.flush()
        await self.spreader.ensure_marked(retraction_id)  # Or it would cover them again.
        task_id, ticket = new_id(), Ticket.of(self.keyring, caller, idempotency_key, "release", retraction_id, ids)

        async def work(commit: Commit, caller: Caller) -> tuple[list[Memory], list[str]]:
            chosen = await required(commit.tx, caller, commit.now, ids)
            if await ticket.is_repeat(commit.tx, retraction_id):
                return chosen, []
            reach = await reach_of(commit.tx, await seen_retraction(commit.tx, caller, commit.now, retraction_id))
            quarantined = set(reach.quarantined)
            for memory in chosen:
                caller.require_change(memory)
                if memory.id not in quarantined:
                    raise Conflict(f"This retraction does not hold memory {memory.id} in quarantine.")
            await retractions.lift(commit.tx, retraction_id, ids)
            for memory in chosen:
                await self._pass_gate(commit, caller, memory, reach)
            commit.tick()
            commit.record(Action.RETRACTION_LIFTED, caller.id, target=retraction_id, detail={"memories": len(chosen)})
            changed = await sync_status(commit, caller.id, ids, retraction_id)
            plan, within = json.dumps(ids), caller.confined_to
            await add_task(commit, TaskKind.RELEASE, task_id, caller.id, plan, retraction=retraction_id, within=within)
            return await required(commit.tx, caller, commit.now, ids), changed

        released, changed = await self.writer.run(caller, work)
        await self.releaser.complete(task_id, caller.crew, changed)
        return released

    async def undo_retraction(self, caller: Caller, id: str) -> Reach:
        caller.require_writer()
        reinstatements = await self.reinstater.prepare(caller.crew, id)

        async def work(commit: Commit, caller: Caller) -> tuple[Reach, list[str]]:
            reach = await reach_of(commit.tx, await seen_retraction(commit.tx, caller, commit.now, id))
            if reach.retraction.undone_at:
                return reach, []
            await _require_undo(commit, caller, reach)
            changed = await undo(commit, caller.id, id, at := commit.tick())
            await self.reinstater.store(commit, caller.id, reinstatements)
            return Reach(reach.retraction.model_copy(update={"undone_at": at}), [], [], []), changed

        reach, changed = await self.writer.run(caller, work)
        await self.undoer.complete(id, caller.crew, changed)
        return reach

    async def _pass_gate(self, commit: Commit, caller: Caller, memory: Memory, reach: Reach) -> None:
        reviewed = memory.space in caller.curated and memory.author != caller.id
        if refusals := await _refusals(self.weigher, commit.tx, caller.spaces[memory.space], memory, reach, reviewed):
            raise Forbidden(f"Memory {memory.id} cannot be released. {' '.join(refusals)}")


async def undo(commit: Commit, actor: str, id: str, at: datetime) -> list[str]:
    """Frees what one commit can, and leaves a task for the rest. Returns the sessions that need a new summary."""
    await retractions.undo(commit.tx, id, at)
    commit.record(Action.RETRACTION_UNDONE, actor, target=id)
    _, changed = await _lift_some(commit, actor, id)
    await add_task(commit, TaskKind.UNDO, id, actor)  # In place of what the retraction had yet to do.
    return changed


async def _lift_some(commit: Commit, actor: str | None, retraction: str) -> tuple[list[str], list[str]]:
    """Returns the memories that one step has freed of it, and the sessions that need a new summary."""
    ids = await retractions.next_covered(commit.tx, retraction)
    await retractions.lift(commit.tx, retraction, ids)
    return ids, await sync_status(commit, actor, ids, retraction)


async def _require_undo(commit: Commit, caller: Caller, reach: Reach) -> None:
    """A member undoes only its own, so an author cannot overrule a curator."""
    caller.require_subject(reach.retraction.subject)
    if caller.confined_to and await retractions.reaches_outside(commit.tx, reach.retraction.id, caller.confined_to):
        raise Forbidden("This request is confined to one subject, and the retraction reaches beyond that.")
    if caller.is_admin:
        return
    retracted = (await memories.fetch_unchecked(commit.tx, reach.retracted)).values()
    own = reach.retraction.agent == caller.id and all(map(caller.may_change, retracted))
    curates = all(memory.space in caller.curated for memory in retracted) and bool(retracted or reach.retraction.source)
    if not ((own and not reach.retraction.source) or (caller.curated and curates)):
        raise Forbidden("Only its maker, a curator of what it retracted, or an admin may undo a retraction.")


def _is_retracted(source: str, reach: Reach) -> bool:
    return reach.retraction.source in retractable_keys(reach.retraction.crew, [source])


async def _refusals(
    weigher: Weigher, runner: Runner, space: Space, memory: Memory, reach: Reach, reviewed: bool
) -> list[str]:
    if not space.is_gated or memory.held_for:
        return []
    parents = list((await lineage.inheritance(runner, memory.id)).parents)
    sources = list(source_keys(memory.crew, [each for each in memory.sources if not _is_retracted(each, reach)]))
    backing = Backing(memory.author, memory.created_at, parents, sources)
    try:
        claim = await weigher.stored_claim(runner, memory.id)
    except Damaged:
        return ["Its text is lost, so its support cannot be weighed."]
    support = await weigher.weigh(runner, memory.crew, claim, [backing])
    return shortfalls(space, support, reviewed)
