"""The erasures whose text may still be in the database's files. Only a fresh store is rid of it."""

from datetime import datetime

from crewmind_graph.database import Runner
from crewmind_graph.records import Record, project


class ErasureRecord(Record):
    id: str
    crew: str
    at: datetime
    memories: list[str]
    subject: str | None = None
    """A keyed digest."""


async def add(tx: Runner, record: ErasureRecord, in_ledger: bool = False) -> None:
    await tx.run(
        "MERGE (e:Erasure {id: $record.id}) SET e = $record, e.name = 'erasure', e.inLedger = $inLedger",
        record=record.properties(),
        inLedger=in_ledger,
    )


async def not_in_ledger(runner: Runner) -> list[ErasureRecord]:
    rows = await runner.run(f"MATCH (e:Erasure {{inLedger: false}}) RETURN {project(ErasureRecord, 'e')} AS record")
    return [ErasureRecord.model_validate(row["record"]) for row in rows]


async def mark_in_ledger(runner: Runner, id: str) -> None:
    await runner.run("MATCH (e:Erasure {id: $id}) SET e.inLedger = true", id=id)


async def on_disk(runner: Runner) -> int:
    rows = await runner.run("MATCH (e:Erasure) WHERE e.compacted IS NULL RETURN count(*) AS count")
    return int(rows[0]["count"])


async def clear(runner: Runner) -> None:
    """For a fresh store. A record that the ledger lacks stays until it has been copied there."""
    await runner.run("MATCH (e:Erasure) SET e.compacted = true WITH e WHERE e.inLedger DELETE e")
