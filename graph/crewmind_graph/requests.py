"""Idempotency keys and identities that have been used, and what each made."""

from collections.abc import Iterable, Mapping, Sequence

from crewmind_graph.database import Runner
from crewmind_graph.records import Record, project
from crewmind_graph.scope import Scope, visible
from crewmind_graph.speakers import TurnRole

IDENTITY = "identity"
"""The fingerprint of an identity, which goes with any input."""


class Request(Record):
    key: str
    fingerprint: str | None
    """A keyed digest of the input. Erasure removes it."""
    result: str
    answer: str | None = None
    """What the first call answered, where the result cannot be read again."""
    identity: str | None = None
    """As it was given, for exports. Erasure removes it."""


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
    await tx.run(
        "UNWIND $results AS result MATCH (r:Request {result: result}) REMOVE r.fingerprint, r.identity", results=results
    )


async def still_stored(runner: Runner, scope: Scope, used: Iterable[Request]) -> set[str]:
    """Those of their results that are memories in the scope, neither erased nor expired."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE {visible("m")} RETURN collect(id) AS ids""",
        **scope.parameters,
        ids=[each.result for each in used],
    )
    return set(rows[0]["ids"])


async def made(runner: Runner, results: Sequence[str]) -> dict[str, str]:
    """The keys that made them, each with its result."""
    return await runner.mapping(
        "UNWIND $results AS result MATCH (r:Request {result: result}) RETURN r.key AS key, result", results=results
    )


async def spend(tx: Runner, erased: Mapping[str, str]) -> None:
    """Notes keys whose result is erased. One that is known already stays as it is."""
    if erased:
        await tx.run(
            "UNWIND $pairs AS pair MERGE (r:Request {key: pair[0]}) ON CREATE SET r.result = pair[1]",
            pairs=[list(each) for each in erased.items()],
        )


class Unnamed(Record):
    """A memory with no identity, which a document or a transcript may bring again."""

    id: str
    space: str
    subject: str
    metadata: str | None
    session: str | None
    """The external id of the session that it is a turn of."""
    content: str | None
    speaker: str | None
    role: TurnRole | None


async def unnamed(runner: Runner, ids: Sequence[str]) -> list[Unnamed]:
    return await runner.records(
        Unnamed,
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) OPTIONAL MATCH (s:Session {id: m.session})
           WITH m, CASE WHEN m.position IS NOT NULL THEN s.externalId END AS session
           WHERE (session IS NOT NULL OR m.metadata CONTAINS '"sync"')
             AND NOT $identity IN COLLECT { MATCH (r:Request {result: m.id}) RETURN r.fingerprint }
           RETURN m {.id, .space, .subject, .metadata, .content, .speaker, .role, session: session} AS memory""",
        ids=ids,
        identity=IDENTITY,
    )
