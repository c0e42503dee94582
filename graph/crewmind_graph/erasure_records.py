"""Records of erasures, on their way to the ledger."""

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


async def add(tx: Runner, record: ErasureRecord) -> None:
    await tx.run(
        "MERGE (e:Erasure {id: $record.id}) SET e = $record, e.name = 'erasure', e.inLedger = false",
        record=record.properties(),
    )


async def not_in_ledger(runner: Runner) -> list[ErasureRecord]:
    return await runner.records(
        ErasureRecord, f"MATCH (e:Erasure {{inLedger: false}}) RETURN {project(ErasureRecord, 'e')} AS record"
    )


async def mark_in_ledger(runner: Runner, id: str) -> None:
    await runner.run("MATCH (e:Erasure {id: $id}) SET e.inLedger = true", id=id)


async def clear(runner: Runner) -> None:
    """For a fresh store. A record that the ledger lacks stays until it has been copied there."""
    await runner.run("MATCH (e:Erasure) WHERE e.inLedger DELETE e")
