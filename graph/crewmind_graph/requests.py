"""Idempotency keys that have been used, and what each made."""

from collections.abc import Sequence

from crewmind_graph.database import Runner
from crewmind_graph.records import Record, project


class Request(Record):
    key: str
    fingerprint: str | None
    """A keyed digest of the input. Erasure removes it."""
    result: str
    answer: str | None = None
    """What the first call answered, where the result cannot be read again."""


async def find(tx: Runner, keys: Sequence[str]) -> dict[str, Request]:
    if not keys:
        return {}
    rows = await tx.run(
        f"UNWIND $keys AS key MATCH (r:Request {{key: key}}) RETURN {project(Request, 'r')} AS request", keys=keys
    )
    return {row["request"]["key"]: Request.model_validate(row["request"]) for row in rows}


async def add(tx: Runner, requests: Sequence[Request]) -> None:
    if requests:
        await tx.run(
            "UNWIND $rows AS row CREATE (r:Request) SET r = row", rows=[each.properties() for each in requests]
        )


async def forget(tx: Runner, results: Sequence[str]) -> None:
    await tx.run("UNWIND $results AS result MATCH (r:Request {result: result}) REMOVE r.fingerprint", results=results)
