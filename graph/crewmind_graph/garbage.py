"""Objects in the object store that are to be deleted unless a memory has claimed them.

An object is listed before it is uploaded and again when its memory lets go of it, so no crash leaves one behind.
"""

from collections.abc import Sequence
from datetime import datetime

from crewmind_graph.database import Runner


async def add(runner: Runner, keys: Sequence[str], due: datetime) -> None:
    if keys:
        await runner.run("UNWIND $keys AS key MERGE (g:Garbage {key: key}) SET g.due = $due", keys=keys, due=due)


async def remove(runner: Runner, keys: Sequence[str]) -> None:
    if keys:
        await runner.run("UNWIND $keys AS key MATCH (g:Garbage {key: key}) DELETE g", keys=keys)


async def claim(tx: Runner, keys: Sequence[str]) -> bool:
    """Keeps uploaded objects for the memories in this commit. False if a sweep, whose clock may be ahead, took one."""
    if not keys:
        return True
    rows = await tx.run(
        """UNWIND $keys AS key MATCH (g:Garbage {key: key}) SET g.locked = true
           WITH g WHERE g.condemned IS NULL DELETE g RETURN count(*) AS claimed""",
        keys=keys,
    )
    return bool(rows[0]["claimed"] == len(keys))


async def due(runner: Runner, now: datetime) -> list[str]:
    """Versions and copies share an attachment, so one that another memory still holds is struck off instead."""
    return await runner.column(
        """MATCH (g:Garbage) WHERE g.key IS NOT NULL AND g.due <= $now SET g.condemned = true
           WITH g, g.key AS key, EXISTS { MATCH (:Memory {attachment: g.key}) } AS held
           CALL (g, held) { WITH g WHERE held DELETE g }
           WITH key WHERE NOT held RETURN key""",
        now=now,
    )
