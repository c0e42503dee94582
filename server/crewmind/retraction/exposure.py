"""Marks what was exposed to a retraction's taint, and clears what no longer is."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from functools import cache, partial

from crewmind.auth.keyring import Keyring
from crewmind.core.clock import Clock
from crewmind.core.services import service
from crewmind.core.settings import Settings
from crewmind.policy.exposing import Exposer
from crewmind.promotion.service import Promotions
from crewmind.retraction.history import History
from crewmind.retraction.replay import Replay
from crewmind.store.receipts import Receipts
from crewmind.store.runs import disguised
from crewmind.store.tasks import in_steps
from crewmind.store.writer import Commit, Writer
from crewmind_graph import (
    lineage,
    runs,
    suspects,
)
from crewmind_graph.database import Database
from crewmind_graph.retractions import Retraction

MOST_ROUNDS = 5
"""After the first, the gate exposes new writes itself, and a busy crew would never be done."""


@service
class Exposures:
    settings: Settings
    clock: Clock
    database: Database
    writer: Writer
    receipts: Receipts
    keyring: Keyring
    exposer: Exposer
    promotions: Promotions

    async def replay(
        self, retraction: Retraction, tainted: set[str], unsure: Mapping[str, str], within: str | None
    ) -> Replay:
        doubtful, disguise = [*tainted, *unsure], cache(partial(disguised, self.keyring))
        since = await lineage.earliest(self.database, doubtful)
        gaps = [gap for gap in await self.receipts.gaps_after_waiting(retraction.crew) if gap.until >= since]
        now = self.clock()
        oldest_receipts = now - timedelta(days=self.settings.receipt_days)
        history = History(self.database, retraction, since, now, oldest_receipts, disguise)
        roster = await suspects.roster(self.database, retraction.crew)
        start = partial(Replay, retraction.id, tainted, unsure, gaps, roster, disguise, within)
        replay = await history.follow(start, doubtful, [agent for gap in gaps for agent in gap.agents])
        replay.exposures = await self.exposer.weigh(self.database, replay.writes, replay.exposures, roster, tainted)
        return replay

    async def mark(
        self,
        retraction: Retraction,
        tainted: set[str],
        unsure: Mapping[str, str],
        within: str | None,
        told: Sequence[str],
    ) -> None:
        """Again until nothing is new: a read or a write that raced with one round is in the next."""
        marked, noted = set[str](), set[tuple[str, str]]()
        for _ in range(MOST_ROUNDS):
            replay = await self.replay(retraction, tainted, unsure, within)
            edges = [edge for id, own in replay.exposures.items() if id not in marked for edge in own]
            open_runs = {
                key: run
                for key, run in replay.open_runs(self.clock()).items()
                if key not in told and not noted.issuperset((key, id) for id in run.causes)
            }
            if not (edges or open_runs):
                break
            await self.writer.maintain(retraction.crew, partial(_note_runs, open_runs))
            await self._add_all(retraction, edges)
            marked.update(replay.exposures)
            noted.update((key, id) for key, run in open_runs.items() for id in run.causes)
        # A replay knows of no answers, so it also reaches the readers of notes that have been cleared.
        await self.prune(retraction, within)

    async def find_other_causes(self, retraction: Retraction, tainted: set[str], freed: set[str]) -> None:
        """A memory keeps edges to only a few of its causes, so it may have others than those that were freed."""
        edges = await suspects.edges_of(self.database, retraction.id)
        if affected := {edge.memory for edge in edges if edge.cause in freed}:
            await self._add_all(retraction, await self._found_again(retraction, tainted, affected))

    async def clear_wording(self, retraction: Retraction, edges: Sequence[suspects.Exposure]) -> None:
        """These memories restate nothing after all, but they may have been written after reading their causes."""
        causes = defaultdict[str, set[str]](set)
        for edge in edges:
            causes[edge.memory].add(edge.cause)
        others = await self._found_again(retraction, {edge.cause for edge in edges}, causes)

        async def work(commit: Commit) -> None:
            await suspects.remove(commit.tx, retraction.id, causes)
            await suspects.add(commit.tx, others)

        await self.writer.maintain(retraction.crew, work)
        await self.prune(retraction)
        await self.promotions.reconsider(list(causes))

    async def _found_again(
        self, retraction: Retraction, tainted: set[str], ids: Collection[str]
    ) -> list[suspects.Exposure]:
        within = (await suspects.bounds(self.database, [retraction.id])).get(retraction.id)
        replay = await self.replay(retraction, tainted, {}, within)
        return [edge for id in ids for edge in replay.exposures.get(id, ())]

    async def _add_all(self, retraction: Retraction, edges: Sequence[suspects.Exposure]) -> None:
        await in_steps(self.writer, retraction.crew, edges, lambda commit, some: suspects.add(commit.tx, some))

    async def prune(self, retraction: Retraction, within: str | None = None) -> None:
        """Clears what was exposed only through memories that are sound again, in that subject or in all."""
        edges = await suspects.edges_of(self.database, retraction.id)
        still_exposed, loose = set[str](), defaultdict[str, set[str]](set)
        for memory, subject, cause, is_firm in edges:
            if not retraction.undone_at and (is_firm or cause in still_exposed or within not in (None, subject)):
                still_exposed.add(memory)
            else:
                loose[memory].add(cause)
        await in_steps(
            self.writer,
            retraction.crew,
            loose.items(),
            lambda commit, some: suspects.remove(commit.tx, retraction.id, dict(some)),
        )
        if edges:
            await self.writer.maintain(retraction.crew, lambda commit: suspects.advance(commit.tx, retraction.id))
        await self.promotions.reconsider([id for id in loose if id not in still_exposed], within)


async def _note_runs(activity: Mapping[str, runs.Activity], commit: Commit) -> None:
    await runs.note(commit.tx, activity)
