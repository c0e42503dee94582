"""Records of revoked keys that are waiting to be copied to the object store."""

from crewmind_graph.database import Runner


async def add(tx: Runner, id: str, record: str) -> None:
    await tx.run("CREATE (:Revocation {id: $id, record: $record, name: 'revocation'})", id=id, record=record)


async def waiting(runner: Runner) -> dict[str, str]:
    rows = await runner.run("MATCH (r:Revocation) WHERE r.id IS NOT NULL RETURN r.id AS id, r.record AS record")
    return {row["id"]: row["record"] for row in rows}


async def remove(runner: Runner, id: str) -> None:
    await runner.run("MATCH (r:Revocation {id: $id}) DELETE r", id=id)
