"""Finds what a retraction covers, and takes that out of force."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, Field

from crewmind.kit.services import service
from crewmind.policy.weighing import Weigher
from crewmind.promotion.decisions import TAINTED, reject
from crewmind.store.actions import Action
from crewmind.store.status import settle
from crewmind.store.tasks import TaskWorker
from crewmind.store.writer import Commit
from crewmind_graph import lineage, promotions, retractions, tasks
from crewmind_graph.database import Runner
from crewmind_graph.promotions import PromotionStatus
from crewmind_graph.records import NEVER
from crewmind_graph.retractions import Retraction
from crewmind_graph.tasks import MARK_STEP, STEP, Task, TaskKind


@dataclass(frozen=True)
class Reach:
    retraction: Retraction
    retracted: Sequence[str]
    quarantined: Sequence[str]
    stubs: Sequence[str]
    earliest: datetime = NEVER
    dry_run: bool = False
    exposure_complete: bool | None = None
    """None until the processes have been asked for their receipts."""

    @property
    def covered(self) -> list[str]:
        return [*self.retracted, *self.quarantined, *self.stubs]


async def reach_of(runner: Runner, retraction: Retraction) -> Reach:
    return Reach(retraction, *await retractions.reach(runner, retraction.id))


class Roots(BaseModel):
    """Where a retraction starts."""

    retracted: list[str] = []
    quarantined: list[str] = []
    source_digest: str | None = None
    subject: str = Field("", exclude=True)

    @property
    def ids(self) -> list[str]:
        return [*self.retracted, *self.quarantined]


@service
class Spreader(TaskWorker):
    kind = TaskKind.RETRACTION
    weigher: Weigher

    async def start(self, commit: Commit, retraction: Retraction, roots: Roots) -> list[str]:
        """Covers all if one commit can, and else leaves a task. Returns the sessions that need a new summary.

        This holds the crew's lock, so a write that races with it is either in the walk or sees the taint.
        """
        await retractions.create(commit.tx, retraction)
        family = await lineage.descendant_ids(commit.tx, roots.ids, enough=STEP)
        if await tasks.fits_one_step(commit.tx, list(family)):
            reach = await self.reach(commit.tx, retraction, roots)
            covered, detail = reach.covered, {"memories": len(reach.retracted) + len(reach.quarantined)}
        else:
            covered, detail = roots.ids[:MARK_STEP], {}
            task = Task(
                id=retraction.id,
                crew=commit.crew,
                kind=self.kind,
                actor=retraction.agent,
                created_at=commit.now,
                marked=False,
            )
            await tasks.add(commit.tx, task, plan=roots.model_dump_json())
        commit.record(Action.RETRACTION_MADE, retraction.agent, target=retraction.id, detail=dict(detail))
        await retractions.cover(commit.tx, retraction.id, covered, set(roots.retracted))
        if detail:
            return await _settle(commit, retraction.agent, retraction.id, covered)
        await retractions.withhold(commit.tx, retraction.id, covered, commit.now)
        return []

    async def reach(self, runner: Runner, retraction: Retraction, roots: Roots) -> Reach:
        """What it would cover now. A corroborated copy is spared if its other contributors are enough."""
        tainted, retracted = set(roots.ids), set(roots.retracted)
        family = await lineage.descendants(runner, tainted)
        for id, relative in family.items():
            if id not in tainted and not tainted.isdisjoint(relative.parents):
                corroborated = len(relative.contributors) > 1
                if not (corroborated and await self.weigher.survives(runner, retraction.crew, relative, tainted)):
                    tainted.add(id)
        below = [relative for id, relative in family.items() if id in tainted and id not in retracted]
        return Reach(
            retraction,
            roots.retracted,
            quarantined=[each.id for each in below if each.space],
            stubs=[each.id for each in below if not each.space],
            earliest=min((relative.created_at for relative in family.values()), default=NEVER),
        )

    async def mark(self, task: Task) -> Collection[str]:
        """Walks outside the lock, and again until it finds nothing new. A marked memory taints new children."""
        retraction = await retractions.by_id(self.database, task.id)
        roots = Roots.model_validate_json(await tasks.plan_of(self.database, task.id) or "{}")
        retracted = set(roots.retracted)

        async def withhold(commit: Commit, ids: list[str]) -> None:
            await retractions.cover(commit.tx, task.id, ids, retracted)
            await retractions.withhold(commit.tx, task.id, ids, commit.tick())

        marked, walked = set[str](), set[str]()
        while fresh := await lineage.descendant_ids(self.database, roots.ids) - walked:
            if walked and not await retractions.any_uncovered(self.database, task.id, list(fresh)):
                break
            walked |= fresh
            reach = await self.reach(self.database, retraction, roots)
            await self.in_mark_steps(task, [id for id in reach.covered if id not in marked], withhold)
            marked.update(reach.covered)
        return marked

    async def step(self, commit: Commit, task: Task) -> int:
        ids = await retractions.next_withheld(commit.tx, task.id)
        await _settle(commit, task.actor, task.id, ids)
        return len(ids)


async def _settle(commit: Commit, actor: str | None, retraction: str, ids: Sequence[str]) -> list[str]:
    changed_sessions = await settle(commit, actor, ids, retraction)
    proposals = await promotions.concerning(commit.tx, ids)
    await reject(commit, actor, [each for each in proposals if each.status is PromotionStatus.PENDING], TAINTED)
    return changed_sessions
