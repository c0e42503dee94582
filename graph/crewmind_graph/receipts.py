"""Who was given which memories, and whether every process has said so yet."""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph.database import Runner
from crewmind_graph.records import Record, times_as_text


class Receipt(Record):
    agent: str
    at: datetime
    via: str
    memories: list[str]
    run: str | None = None
    session: str | None = None
    subject: str | None = None
    """With `run`, a digest. Format 1 recorded none of the three."""
    number: int | None = None
    hash: str | None = None
    seal: str | None = None
    """These three are its place in its agent's chain, which format 1's receipts are not in."""


class Reader(Record):
    agent: str
    first_at: datetime
    last_at: datetime
    times: int


async def write(tx: Runner, receipts: Sequence[Receipt], given: Sequence[dict[str, object]]) -> None:
    """Touches no property of the vector or full-text index, so it costs no Lucene commit."""
    await tx.run(
        """FOREACH (receipt IN $receipts | CREATE (r:Receipt) SET r = receipt {.*, at: datetime(receipt.at)})
           WITH 1 AS written UNWIND $given AS row
           WITH row, datetime(row.firstAt) AS firstAt, datetime(row.lastAt) AS lastAt
           MATCH (m:Memory {id: row.memory}), (a:Agent {id: row.agent})
           MERGE (m)<-[g:WAS_GIVEN]-(a) ON CREATE SET g.times = 0
           SET g.firstAt = CASE WHEN g.firstAt < firstAt THEN g.firstAt ELSE firstAt END,
               g.lastAt = CASE WHEN g.lastAt > lastAt THEN g.lastAt ELSE lastAt END, g.times = g.times + row.times
           WITH m, row, lastAt WHERE row.reads > 0
           SET m.reads = coalesce(m.reads, 0) + row.reads
           WITH m, row, lastAt WHERE row.uses > 0
           SET m.lastUsedAt = lastAt, m.coldReads = CASE WHEN m.tier = 'ARCHIVE' THEN m.coldReads + row.uses END""",
        receipts=[times_as_text(receipt.properties()) for receipt in receipts],
        given=list(map(times_as_text, given)),
    )


async def readers(runner: Runner, memories: Sequence[str]) -> list[Reader]:
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (:Memory|Erased {id: id})<-[g:WAS_GIVEN]-(a)
           RETURN a.id AS agent, toString(min(g.firstAt)) AS firstAt, toString(max(g.lastAt)) AS lastAt,
                  sum(g.times) AS times ORDER BY firstAt""",
        ids=memories,
    )
    return [Reader.model_validate(row) for row in rows]


async def readers_by_memory(runner: Runner, memories: Sequence[str]) -> dict[str, list[Reader]]:
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (:Memory|Erased {id: id})<-[g:WAS_GIVEN]-(a) WITH id, a, g ORDER BY g.firstAt
           RETURN id, collect(g {agent: a.id, firstAt: toString(g.firstAt), lastAt: toString(g.lastAt), .times})
               AS readers""",
        ids=memories,
    )
    return {row["id"]: list(map(Reader.from_row, row["readers"])) for row in rows}


async def first_given(runner: Runner, memories: Sequence[str]) -> list[tuple[str, str, datetime]]:
    """Memory, agent and time."""
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[g:WAS_GIVEN]-(a)
           RETURN id, a.id AS agent, toString(g.firstAt) AS at""",
        ids=memories,
    )
    return [(row["id"], row["agent"], datetime.fromisoformat(row["at"])) for row in rows]
