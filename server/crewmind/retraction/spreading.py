"""Carries a retraction through its three rings: what derives from it, what restates it, and what was exposed to it."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from functools import partial

from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.promotion.decisions import TAINTED, reject
from crewmind.retraction.exposure import Exposures
from crewmind.retraction.reach import Reach, ReachFinder, Restatements, Roots
from crewmind.sessions.summaries import Summaries
from crewmind.store.ledger import Ledger
from crewmind.store.receipts import Receipts
from crewmind.store.status import sync_status
from crewmind.store.tasks import TaskWorker, add_task
from crewmind.store.writer import Commit
from crewmind_graph import (
    claims,
    lineage,
    promotions,
    retractions,
    suspects,
    tasks,
)
from crewmind_graph.promotions import PromotionStatus
from crewmind_graph.retractions import Retraction, Ring
from crewmind_graph.tasks import MARK_STEP, STEP, Task, TaskKind

MOST_CLAIMS = 500
"""Of one retraction's claims, the most whose restatements are searched for at once. A worker searches for the rest."""

_Cover = Callable[[Roots], Awaitable[Collection[str]]]


@service
class RetractionWorker(TaskWorker):
    """For a task that changes what a retraction covers."""

    exposures: Exposures
    ledger: Ledger
    summaries: Summaries

    async def complete(self, id: str, crew: str, changed_sessions: Sequence[str]) -> None:
        """What the task's mutation does between its commit and its answer."""
        await self.finish(id)
        await self.ledger.try_listing(crew)
        await self.summaries.refresh_soon(changed_sessions)


@service
class Spreader(RetractionWorker):
    kind = TaskKind.RETRACTION
    receipts: Receipts
    reach_finder: ReachFinder

    async def start(
        self, commit: Commit, id: str, actor: str | None, retraction: Retraction, roots: Roots
    ) -> list[str]:
        """Covers what derives from the roots, if one commit can. The rest is left to the task `id`.

        This holds the crew's lock, so a write that races with it is either in the walk or sees the taint. It returns
        the sessions that need a new summary.
        """
        family = await lineage.descendant_ids(commit.tx, roots.ids, enough=STEP)
        if await tasks.fits_one_step(commit.tx, list(family)):
            roots.covered = (await self.reach_finder.declared(commit.tx, retraction, roots)).covered
        plan = roots.model_dump_json()
        task = await add_task(commit, self.kind, id, actor, plan, retraction=retraction.id, in_events=True)
        if roots.covered is None:
            await _withhold(task, roots, commit, roots.ids[:MARK_STEP])
            return []
        await _cover(commit, retraction.id, roots, roots.covered)
        return await _record_covered(commit, actor, retraction.id, roots.covered)

    async def preview(self, retraction: Retraction, roots: Roots) -> Reach:
        reaches = []

        async def look(roots: Roots) -> Collection[str]:
            reaches.append(await self.reach_finder.declared(self.database, retraction, roots))
            return reaches[-1].covered

        await self.receipts.flush()
        tainted, found, _ = await self._with_restatements(retraction, roots, look)
        replay = await self.exposures.replay(retraction, tainted, found.unsure, roots.within)
        quarantined = dict.fromkeys(id for reach in reaches for id in reach.quarantined if id not in roots.retracted)
        exposed = {write.id: own for write in replay.writes if write.origin and (own := replay.exposures[write.id])}
        weighed = {id: [each.likelihood for each in own if each.likelihood is not None] for id, own in exposed.items()}
        front = set(suspects.in_front({id: max(own) for id, own in weighed.items() if own}))
        return replace(
            reaches[0],
            quarantined=list(quarantined),
            restated=list(found.sure),
            exposed={id: id in front for id in exposed},
            dry_run=True,
        )

    async def mark(self, task: Task) -> Collection[str]:
        if (plan := await tasks.plan_of(self.database, task.id)) is None:
            return ()
        retraction, roots = await retractions.by_id(self.database, task.retraction), Roots.model_validate_json(plan)
        cover = partial(self._withhold_all, task, retraction)
        tainted, found, unsearched = await self._with_restatements(retraction, roots, cover)
        await self.in_mark_steps(task, unsearched, lambda commit, ids: claims.search_later(commit.tx, ids))
        await self.exposures.mark(retraction, tainted, found.unsure, roots.within, roots.told)
        return tainted

    async def step(self, commit: Commit, task: Task) -> int:
        if ids := await retractions.next_withheld(commit.tx, task.id):
            await _record_covered(commit, task.actor, task.retraction, ids)
        return len(ids)

    async def _with_restatements(
        self, retraction: Retraction, roots: Roots, cover: _Cover
    ) -> tuple[set[str], Restatements, list[str]]:
        """Covers the roots, and then whatever restates them, whose own readers may have restated it in turn.

        It returns all that it covered, the restatements, and the claims that it has not searched for.
        """
        tainted, found = set(await cover(roots)), Restatements(set(), dict(roots.unsure))
        released, listed = await retractions.released_from(self.database, retraction.id), dict[str, None]()
        await self.receipts.hand_in(retraction.crew)
        while roots.claims:
            own = await claims.among(self.database, roots.claims)
            own = [id for id in own if id in tainted and id not in listed]
            room = max(MOST_CLAIMS - len(listed), 0)
            listed |= dict.fromkeys(own)
            new = await self.reach_finder.restatements(retraction.crew, own[:room], tainted | released)
            found.sure.update(new.sure)
            found.unsure.update(new.unsure)
            if not new.sure:
                break
            roots = Roots(quarantined=list(new.sure), ring=Ring.RESTATED, within=roots.within)
            tainted.update(await cover(roots))
        unsure = {id: claim for id, claim in found.unsure.items() if id not in tainted}
        return tainted, found._replace(unsure=unsure), list(listed)[MOST_CLAIMS:]

    async def _withhold_all(self, task: Task, retraction: Retraction, roots: Roots) -> Collection[str]:
        """Walks outside the lock, and again until it finds nothing new. A marked memory taints new children."""
        if roots.covered is not None:
            return roots.covered
        marked, walked = set[str](), set[str]()
        while fresh := await lineage.descendant_ids(self.database, roots.ids) - walked:
            if walked and not await retractions.any_uncovered(self.database, retraction.id, list(fresh)):
                return marked | fresh
            walked |= fresh
            reach = await self.reach_finder.declared(self.database, retraction, roots)
            await self.in_mark_steps(
                task, [id for id in reach.covered if id not in marked], partial(_withhold, task, roots)
            )
            marked.update(reach.covered)
        return marked


async def _cover(commit: Commit, retraction: str, roots: Roots, ids: Sequence[str]) -> None:
    rings = dict.fromkeys(roots.quarantined, roots.ring) if roots.ring else {}
    await retractions.cover(commit.tx, retraction, ids, set(roots.retracted), rings)
    if own := list(set(roots.claims).intersection(ids)):
        await claims.withdraw(commit.tx, commit.crew, await claims.among(commit.tx, own), commit.now)


async def _withhold(task: Task, roots: Roots, commit: Commit, ids: Sequence[str]) -> None:
    await _cover(commit, task.retraction, roots, ids)
    await retractions.withhold(commit.tx, task.id, ids, commit.tick())
    await tasks.update(commit.tx, task, inEvents=False)


async def cover_again(
    commit: Commit, actor: str | None, retraction: str, ids: Collection[str], retracted: Collection[str]
) -> list[str]:
    """For a retraction that a restore or an import brings. What it has released here stays free.

    Returns what it newly covers, for `expose_later`.
    """
    if fresh := await retractions.yet_to_cover(commit.tx, retraction, list(ids)):
        commit.tick()
        await _cover(commit, retraction, Roots(retracted=[id for id in fresh if id in retracted]), fresh)
        await _record_covered(commit, actor, retraction, fresh)
    return fresh


async def expose_later(commit: Commit, retraction: str, covered: list[str], retracted: Collection[str]) -> str:
    """Neither a ledger nor an export lists suspects, so this leaves a task to find them. Returns its id."""
    within = (await suspects.bounds(commit.tx, [retraction])).get(retraction)
    plan = Roots(retracted=[id for id in covered if id in retracted], covered=covered, within=within).model_dump_json()
    commit.tick()
    return (await add_task(commit, TaskKind.RETRACTION, new_id(), None, plan, retraction=retraction)).id


async def _record_covered(commit: Commit, actor: str | None, retraction: str, ids: Sequence[str]) -> list[str]:
    changed_sessions = await sync_status(commit, actor, ids, retraction)
    proposals = await promotions.concerning(commit.tx, ids)
    await reject(commit, actor, [each for each in proposals if each.status is PromotionStatus.PENDING], TAINTED)
    return changed_sessions
