"""The server processes, and whose receipts each may have in hand.

A process lists an agent before it answers with a receipt of that agent's still unwritten. So its death casts doubt on
no other. Liveness goes by the database's clock, which all processes share.
"""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.runs import SILENCE

DEAD_SECONDS = 15
"""A process that has not been heard from for this long is taken to have died."""
SERVING_SECONDS = 5
"""One that serves is heard from more often than this."""
UNFLUSHED = timedelta(seconds=5)
"""How long before a gap's end a lost read may have been."""
_EVERY_BARRIER = 2**62


class Gap(NamedTuple):
    """Receipts of these agents may be missing, from just before this time."""

    agents: Collection[str]
    until: datetime

    def may_explain(self, author: str, written_at: datetime) -> bool:
        """Whether a write may have drawn on a read that was lost."""
        return author in self.agents and self.until - UNFLUSHED <= written_at <= self.until + SILENCE


class Straggler(NamedTuple):
    gap: Gap
    silent_seconds: float

    @property
    def is_alive(self) -> bool:
        return self.silent_seconds < DEAD_SECONDS

    @property
    def is_awaited(self) -> bool:
        return self.is_alive if self.gap.agents else self.silent_seconds < SERVING_SECONDS


async def heartbeat(
    runner: Runner, process: str, agents: Collection[str], flushed: int, reading: Mapping[str, int], now: datetime
) -> int:
    """Says that the process lives and has flushed up to a barrier. Returns the latest barrier asked for.

    `reading` has the crews whose reads it is still answering, each with the last barrier from before they began.
    """
    rows = await runner.run(
        """MERGE (p:Process {id: $id}) ON CREATE SET p.agents = $agents WITH p
           CALL (p) {
               WITH p WHERE p.seenAt IS NULL OR p.seenAt < datetime() - duration('PT2S')
                 OR [p.flushed, p.reading, p.readingSince] <> [$flushed, $reading, $since]
               SET p.seenAt = datetime(), p.servedUntil = $now + duration('PT3S'),
                   p.flushed = $flushed, p.reading = $reading, p.readingSince = $since
           }
           MATCH (f:Format {name: 'crewmind'}) RETURN coalesce(f.barrier, 0) AS barrier""",
        id=process,
        agents=sorted(agents),
        flushed=flushed,
        reading=list(reading),
        since=list(reading.values()),
        now=now,
    )
    return int(rows[0]["barrier"])


async def list_agents(tx: Runner, process: str, agents: Collection[str]) -> None:
    await tx.run("MERGE (p:Process {id: $id}) SET p.agents = $agents", id=process, agents=sorted(agents))


async def leave(runner: Runner, process: str) -> None:
    await runner.run("MATCH (p:Process {id: $id}) DELETE p", id=process)


async def drop_harmless(runner: Runner) -> None:
    """Those that died with no receipt in hand."""
    await runner.run(
        """MATCH (p:Process) WHERE p.id IS NOT NULL AND p.agents = []
             AND p.seenAt < datetime() - duration({seconds: $dead}) DELETE p""",
        dead=DEAD_SECONDS,
    )


async def raise_barrier(runner: Runner) -> int:
    rows = await runner.run(
        "MATCH (f:Format {name: 'crewmind'}) SET f.barrier = coalesce(f.barrier, 0) + 1 RETURN f.barrier AS barrier"
    )
    return int(rows[0]["barrier"])


async def gaps(runner: Runner, crew: str) -> list[Gap]:
    """What processes that died may have lost of the crew's receipts."""
    return [each.gap for each in await behind(runner, crew, "") if each.gap.agents and not each.is_alive]


async def behind(
    runner: Runner, crew: str, other_than: str, barrier: int = _EVERY_BARRIER, or_reading: bool = False
) -> list[Straggler]:
    """Those that have not flushed up to the barrier, or are still answering a read of the crew's from before it."""
    rows = await runner.run(
        """MATCH (p:Process) WHERE p.id IS NOT NULL AND p.id <> $id AND (p.flushed < $barrier OR $orReading AND any(
               n IN range(0, size(p.reading) - 1) WHERE p.reading[n] = $crew AND p.readingSince[n] < $barrier
           ))
           RETURN COLLECT {
               MATCH (:Crew {id: $crew})<-[:MEMBER_OF]-(a)
               WHERE a.id IN p.agents OR p.agents IS NULL AND a.createdAt <= p.servedUntil RETURN a.id
           } AS agents, toString(p.servedUntil) AS until,
           (datetime().epochMillis - p.seenAt.epochMillis) / 1000.0 AS silent""",
        crew=crew,
        id=other_than,
        barrier=barrier,
        orReading=or_reading,
    )
    return [Straggler(Gap(row["agents"], datetime.fromisoformat(row["until"])), row["silent"]) for row in rows]
