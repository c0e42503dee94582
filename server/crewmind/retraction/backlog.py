"""Finishes the search for restatements: what no model could judge at the time, and what one request had no time for."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from crewmind.core.chores import Chore, Worker
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.policy.restatement import Verdict
from crewmind.policy.restatement_check import Pair, RestatementCheck
from crewmind.retraction.exposure import Exposures
from crewmind.retraction.reach import ReachFinder, Restatements, Roots, reach_of
from crewmind.retraction.spreading import Spreader
from crewmind.store.writer import Commit, Writer
from crewmind_graph import claims, lineage, memories, retractions, suspects
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.retractions import Retraction, Ring
from crewmind_graph.suspects import Through


@service
class Backlog(Worker):
    database: Database
    writer: Writer
    restatement_check: RestatementCheck
    exposures: Exposures
    spreader: Spreader
    reach_finder: ReachFinder

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        return [Chore(claims.UNJUDGED, self._judge, batch=20), Chore(claims.UNSEARCHED, self._search, batch=100)]

    async def _judge(self, batch: Sequence[Memory]) -> int:
        """Each is suspect for its wording. It is quarantined or cleared if the model is sure."""
        waiting = {memory.id: memory for memory in batch}
        edges = await suspects.exposures_of(self.database, list(waiting))
        wrong = await memories.fetch_unchecked(self.database, list({each.cause for each in edges}))
        relatives = await lineage.relatives(self.database, list(waiting))
        edges = [each for each in edges if each.through == Through.WORDING and each.cause in wrong]
        pairs = [Pair(wrong[each.cause], waiting[each.memory], relatives[each.memory].parents) for each in edges]
        sure, unrelated = defaultdict[str, set[str]](set), defaultdict[str, list[suspects.Exposure]](list)
        for edge, verdict in zip(edges, await self.restatement_check.judge_for_good(self.database, pairs), strict=True):
            if verdict is Verdict.UNRELATED:
                unrelated[edge.retraction].append(edge)
            elif verdict is Verdict.RESTATES and edge.memory not in await self.reach_finder.sources_of(edge.cause):
                sure[edge.retraction].add(edge.memory)
        for id, found in sure.items():
            await self._spread(await retractions.by_id(self.database, id), Restatements(found, {}))
        for id, own in unrelated.items():
            await self.exposures.clear_wording(await retractions.by_id(self.database, id), own)
        await claims.UNJUDGED.remove(self.database, list(waiting))
        return sum(map(len, (*sure.values(), *unrelated.values())))

    async def _search(self, batch: Sequence[Memory]) -> int:
        ids, by_retraction, changed = [claim.id for claim in batch], defaultdict[str, list[str]](list), 0
        for claim, own in (await retractions.of_memories(self.database, ids)).items():
            for id in own:
                by_retraction[id].append(claim)
        for id, own in by_retraction.items():
            reach = await reach_of(self.database, await retractions.by_id(self.database, id))
            passed_over = {*reach.covered, *await retractions.released_from(self.database, id)}
            found = await self.reach_finder.restatements(reach.retraction.crew, own, passed_over)
            if found.sure or found.unsure:
                await self._spread(reach.retraction, found)
                changed += len(found.sure) + len(found.unsure)
        await claims.UNSEARCHED.remove(self.database, ids)
        return changed

    async def _spread(self, retraction: Retraction, found: Restatements) -> None:
        task, within = new_id(), (await suspects.bounds(self.database, [retraction.id])).get(retraction.id)

        async def start(commit: Commit) -> None:
            commit.tick()
            roots = Roots(quarantined=list(found.sure), unsure=found.unsure, ring=Ring.RESTATED, within=within)
            await self.spreader.start(commit, task, None, retraction, roots)

        await self.writer.maintain(retraction.crew, start)
        await self.spreader.finish(task)
