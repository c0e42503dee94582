"""Each agent's receipts form a chain. Its head is a node of its own, so adding to it takes no crew's lock."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime

from pydantic import ValidationError

from crewmind_graph.database import Row, Runner
from crewmind_graph.receipts import Receipt
from crewmind_graph.records import Record, project, times_as_text, with_times


class ReceiptChain(Record):
    agent: str
    crew: str
    count: int = 0
    head: str = ""
    unanchored_since: datetime | None = None
    """The time of the first receipt that no event vouches for yet."""
    dropped: int = 0
    """How many have aged out, from the first on."""
    dropped_head: str = ""
    dropped_seal: str = ""
    aged_until: datetime | None = None
    """No receipt that has aged out is later."""


_CHAIN = project(ReceiptChain, "c")
_OF_CREW = "MATCH (c:ReceiptChain {crew: $crew}) USING INDEX SEEK c:ReceiptChain(crew)"
_OPEN = """MERGE (c:ReceiptChain {agent: a.id})
    ON CREATE SET c.crew = a.crew, c.name = 'receipts',
                  c += {count: 0, head: '', dropped: 0, droppedHead: '', droppedSeal: ''}"""

NOTE_AGED = f"""MATCH (a:Agent)-[given:WAS_GIVEN]->() WITH a, min(given.firstAt) AS first, max(given.lastAt) AS last
    WITH a, first, last,
         COLLECT {{ MATCH (r:Receipt {{agent: a.id}}) WHERE r.at IS NOT NULL RETURN min(r.at) }}[0] AS kept
    WHERE kept IS NULL OR first < kept {_OPEN} SET c.agedUntil = coalesce(kept, last)"""
"""Format 1 did not note that receipts had aged out."""


async def lock(tx: Runner, agents: Collection[str]) -> dict[str, ReceiptChain]:
    rows = await tx.run(
        f"""UNWIND $agents AS id MATCH (a:Agent {{id: id}}) {_OPEN}
            SET c.locked = true REMOVE c.locked RETURN {_CHAIN} AS chain""",
        agents=sorted(agents),  # One order of locks for all processes.
    )
    return {chain.agent: chain for chain in _parse(rows)}


async def save(tx: Runner, chains: Sequence[ReceiptChain]) -> None:
    await tx.run(
        f"""UNWIND $chains AS chain MATCH (c:ReceiptChain {{agent: chain.agent}})
            SET c += {with_times("chain", ("unanchoredSince", "agedUntil"))}""",
        chains=[times_as_text(chain.properties()) for chain in chains],
    )


async def of_crew(runner: Runner, crew: str) -> list[ReceiptChain]:
    return _parse(await runner.run(f"{_OF_CREW} RETURN {_CHAIN} AS chain", crew=crew))


async def stored(tx: Runner, agent: str) -> Row | None:
    """Unparsed, for a check that must survive whatever an edit left. It waits for a batch that is being written."""
    rows = await tx.run(
        f"MATCH (c:ReceiptChain {{agent: $agent}}) SET c.locked = true REMOVE c.locked RETURN {_CHAIN} AS chain",
        agent=agent,
    )
    return rows[0]["chain"] if rows else None


async def stored_after(runner: Runner, agent: str, after: int, limit: int) -> list[Row]:
    """The agent's receipts in order, unparsed."""
    return await runner.collected(
        f"""MATCH (r:Receipt {{agent: $agent}}) USING INDEX SEEK r:Receipt(agent, number) WHERE r.number > $after
            WITH r ORDER BY r.agent, r.number LIMIT $limit RETURN collect({project(Receipt, "r")}) AS receipts""",
        agent=agent,
        after=after,
        limit=limit,
    )


async def unanchored(runner: Runner, crew: str) -> list[str]:
    return await runner.column(f"{_OF_CREW} WHERE c.unanchoredSince IS NOT NULL RETURN c.agent AS agent", crew=crew)


async def crews_to_anchor(runner: Runner, before: datetime, now: datetime) -> list[str]:
    """A time after `now` was left by a clock that was wrong."""
    return await runner.column(
        """MATCH (c:ReceiptChain) USING INDEX c:ReceiptChain(unanchoredSince) WHERE c.unanchoredSince IS NOT NULL
           WITH c WHERE NOT $before <= c.unanchoredSince <= $now RETURN DISTINCT c.crew AS crew""",
        before=before,
        now=now,
    )


async def agents_with_older(runner: Runner, before: datetime) -> dict[str, list[str]]:
    """By crew, those who have a receipt from before then."""
    return await runner.mapping(
        """MATCH (r:Receipt) USING INDEX SEEK r:Receipt(at) WHERE r.at < $before WITH DISTINCT r.agent AS id
           MATCH (a:Agent {id: id}) RETURN a.crew AS crew, collect(id) AS agents""",
        before=before,
    )


async def drop(
    tx: Runner, agent: str, through: int, unchained_before: datetime, limit: int
) -> tuple[int, datetime | None]:
    """Drops a chain's start, and some of format 1's receipts. Returns how many went, and the latest one's time."""
    [row] = await tx.run(
        """CALL () {
               MATCH (r:Receipt {agent: $agent}) USING INDEX SEEK r:Receipt(agent, number)
               WHERE r.number <= $through RETURN r
               UNION ALL
               MATCH (r:Receipt {agent: $agent}) USING INDEX SEEK r:Receipt(agent, at)
               WHERE r.at < $before AND r.number IS NULL RETURN r LIMIT $limit
           }
           WITH r, r.at AS at DELETE r
           RETURN count(*) AS count, toString(max(CASE WHEN at < $before THEN at END)) AS latest""",
        agent=agent,
        through=through,
        before=unchained_before,
        limit=limit,
    )
    return row["count"], row["latest"] and datetime.fromisoformat(row["latest"])


async def any_unchained(runner: Runner, agent: str, since: datetime) -> bool:
    rows = await runner.run(
        """MATCH (r:Receipt {agent: $agent}) USING INDEX SEEK r:Receipt(agent, at)
           WHERE r.at >= $since AND r.number IS NULL RETURN true LIMIT 1""",
        agent=agent,
        since=since,
    )
    return bool(rows)


async def not_shown_as_given(runner: Runner, agent: str, first_reads: dict[str, datetime]) -> str | None:
    """One of the memories that does not have the agent among its readers by the time given for it."""
    rows = await runner.run(
        """UNWIND $reads AS read MATCH (m:Memory {id: read[0]})
           WITH m, read, [(m)<-[given:WAS_GIVEN]-(a) WHERE a.id = $agent | given.firstAt] AS times
           WHERE none(at IN times WHERE at <= datetime(read[1])) RETURN m.id AS id LIMIT 1""",
        agent=agent,
        reads=[[id, at.isoformat()] for id, at in first_reads.items()],
    )
    return rows[0]["id"] if rows else None


def _parse(rows: Sequence[Row]) -> list[ReceiptChain]:
    """One that is damaged is left as it is, for a check of the chain to name, and holds up no other."""
    chains = []
    for row in rows:
        with suppress(ValidationError):
            chains.append(ReceiptChain.from_row(row["chain"]))
    return chains
