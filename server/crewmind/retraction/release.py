"""Lifting a retraction's taint: from chosen memories, or from all by undoing it."""

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import required
from crewmind.kit.errors import Conflict, Forbidden
from crewmind.kit.inputs import Ids, checked
from crewmind.kit.services import service
from crewmind.policy.rules import shortfalls
from crewmind.policy.sources import source_keys
from crewmind.policy.weighing import Backing, Weigher
from crewmind.retraction.service import seen_retraction
from crewmind.retraction.spreading import Reach, Spreader, reach_of
from crewmind.sessions.summaries import Summaries
from crewmind.store.actions import Action
from crewmind.store.receipts import Receipts
from crewmind.store.status import settle
from crewmind.store.tasks import TaskWorker
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lineage, memories, retractions, tasks
from crewmind_graph.memories import Memory
from crewmind_graph.tasks import Task, TaskKind


@service
class Undoer(TaskWorker):
    kind = TaskKind.UNDO

    async def step(self, commit: Commit, task: Task) -> int:
        return len((await _lift_some(commit, task.actor, task.id))[0])


@service
class Releases:
    writer: Writer
    receipts: Receipts
    spreader: Spreader
    undoer: Undoer
    summaries: Summaries
    weigher: Weigher

    async def release(self, caller: Caller, retraction_id: str, ids: list[str]) -> list[Memory]:
        """All or none. A memory that another retraction also covers stays quarantined."""
        caller.require_writer()
        checked(Ids, ids, "ids")
        await self.receipts.flush()
        await self.spreader.ensure_marked(retraction_id)  # Or it would cover them again.

        async def work(commit: Commit, caller: Caller) -> tuple[list[Memory], list[str]]:
            chosen = await required(commit.tx, caller, commit.now, ids)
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
            changed = await settle(commit, caller.id, ids, retraction_id)
            return await required(commit.tx, caller, commit.now, ids), changed

        released, changed = await self.writer.run(caller, work)
        await self.summaries.refresh_soon(changed)
        return released

    async def undo_retraction(self, caller: Caller, id: str) -> Reach:
        caller.require_writer()

        async def work(commit: Commit, caller: Caller) -> tuple[Reach, list[str]]:
            reach = await reach_of(commit.tx, await seen_retraction(commit.tx, caller, commit.now, id))
            if reach.retraction.undone_at:
                return reach, []
            await _require_undo(commit, caller, reach)
            await retractions.undo(commit.tx, id, commit.tick())
            commit.record(Action.RETRACTION_UNDONE, caller.id, target=id)
            lifted, changed = await _lift_some(commit, caller.id, id)
            await tasks.remove(commit.tx, id)  # What the retraction had yet to do.
            if left := len(reach.covered) - len(lifted):
                task = Task(
                    id=id, crew=commit.crew, kind=TaskKind.UNDO, actor=caller.id, created_at=commit.now, total=left
                )
                await tasks.add(commit.tx, task)
            return Reach(reach.retraction.model_copy(update={"undone_at": commit.now}), [], [], []), changed

        reach, changed = await self.writer.run(caller, work)
        await self.undoer.finish_if_small(id)
        await self.summaries.refresh_soon(changed)
        return reach

    async def _pass_gate(self, commit: Commit, caller: Caller, memory: Memory, reach: Reach) -> None:
        space = caller.spaces[memory.space]
        if not space.is_gated or memory.held_for:
            return
        parents = list((await lineage.inheritance(commit.tx, memory.id)).parents)
        sources = [key for key in source_keys(memory.crew, memory.sources) if key != reach.retraction.source]
        backing = Backing(memory.author, memory.created_at, parents, sources)
        support = await self.weigher.weigh(
            commit.tx, memory.crew, await self.weigher.stored_claim(commit.tx, memory.id), [backing]
        )
        if refusals := shortfalls(
            space, support, reviewed=memory.space in caller.curated and memory.author != caller.id
        ):
            raise Forbidden(f"Memory {memory.id} cannot be released. {' '.join(refusals)}")


async def _lift_some(commit: Commit, actor: str | None, retraction: str) -> tuple[list[str], list[str]]:
    """Returns the memories that one step has freed of it, and the sessions that need a new summary."""
    ids = await retractions.next_covered(commit.tx, retraction)
    await retractions.lift(commit.tx, retraction, ids)
    return ids, await settle(commit, actor, ids, retraction)


async def _require_undo(commit: Commit, caller: Caller, reach: Reach) -> None:
    """A member undoes only its own, so an author cannot overrule a curator."""
    caller.require_subject(reach.retraction.subject)
    if caller.is_admin:
        return
    retracted = (await memories.fetch_unchecked(commit.tx, reach.retracted)).values()
    own = reach.retraction.agent == caller.id and all(map(caller.may_change, retracted))
    curates = all(memory.space in caller.curated for memory in retracted) and bool(retracted or reach.retraction.source)
    if not ((own and not reach.retraction.source) or (caller.curated and curates)):
        raise Forbidden("Only its maker, a curator of what it retracted, or an admin may undo a retraction.")
