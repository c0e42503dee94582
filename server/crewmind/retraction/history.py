"""Reads as much of a crew's history as a retraction's taint can have reached, and replays it."""

import asyncio
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from crewmind.retraction.replay import Read, Replay, SpanEnd
from crewmind.store.receipts import Via, run_context_in
from crewmind.store.runs import RunContext
from crewmind_graph import timeline
from crewmind_graph.database import Runner
from crewmind_graph.retractions import Retraction
from crewmind_graph.runs import SILENCE
from crewmind_graph.timeline import BusySpan, Write

MOST_HOPS = 20
"""Doubt that has passed through this many has reached far, and the rest is read at once."""


@dataclass
class History:
    runner: Runner
    retraction: Retraction
    since: datetime
    now: datetime
    oldest_receipts: datetime
    disguise: Callable[[str], str]
    _events: list[Read | SpanEnd] = field(default_factory=list)
    _writes: dict[str, Write] = field(default_factory=dict)
    _agents: set[str] = field(default_factory=set)

    async def follow(self, start: Callable[[], Replay], doubtful: Collection[str], agents: Collection[str]) -> Replay:
        """Each replay shows what else must be read: who was given what is exposed, and what its exposed runs wrote.

        `agents` may have been given anything.
        """
        ids, spans, runs = set(doubtful), set[BusySpan](), set[tuple[str, str, str]]()
        await self._add_agents(agents)
        await self._add_memories(ids)
        for hop in count(1):
            replay = start()
            await asyncio.to_thread(replay.run, [*self._events, *self._writes.values()])
            new_ids, new_spans, new_runs = replay.exposures.keys() - ids, replay.spans - spans, replay.named - runs
            if not (new_ids or new_spans or new_runs):
                break
            if hop == MOST_HOPS:
                new_ids |= set(await timeline.written_since(self.runner, self.retraction.crew, self.since)) - ids
            self._add_writes(await timeline.writes_in_spans(self.runner, new_spans))
            self._add_writes(await timeline.writes_in_runs(self.runner, new_runs, self.since))
            await self._add_memories(new_ids)
            ids, spans, runs = ids | new_ids, spans | new_spans, runs | new_runs
        return replay

    async def _add_memories(self, ids: Collection[str]) -> None:
        if not ids:
            return
        self._add_writes(await timeline.writes_around(self.runner, ids))
        reads = [
            Read(each.at, run_context_in(each), each.memories)
            for each in await timeline.reads_of(self.runner, ids)
            if not (each.via == Via.REVIEW and each.at >= self.retraction.created_at)  # That is how an agent is warned.
        ]
        for each in await timeline.forgotten_reads_of(self.runner, ids):
            until = min(each.receipts_from or self.now, max(each.last_at, self.oldest_receipts)) + SILENCE
            reads.append(Read(each.first_at, RunContext(each.agent), [each.memory], until))
        self._events += reads
        await self._add_agents({read.run_context.agent for read in reads})

    async def _add_agents(self, agents: Collection[str]) -> None:
        new = set(agents) - self._agents
        self._agents |= new
        self._add_writes(await timeline.erased_writes(self.runner, new, self.since) if new else ())
        for span in await timeline.busy_spans(self.runner, new, self.since) if new else ():
            subject = self.disguise(span.subject) if span.is_writing else span.subject
            run_context = RunContext(span.agent, "?" * span.names_run, "?" * span.in_session, subject)
            self._events += [SpanEnd(at, run_context, span) for at in (span.first_at, span.last_at)]

    def _add_writes(self, writes: Collection[Write]) -> None:
        self._writes |= {each.id: each for each in writes}
