"""Since when the database's files have held text that was erased or expired. Only a fresh store is rid of it.

It is noted on the crew's node, whose lock the removal holds anyway, and by the database's clock.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

from crewmind_graph.database import Runner

NOTE = "SET c.residueSince = coalesce(c.residueSince, datetime()), c.removals = coalesce(c.removals, 0) + 1"
"""For the crew `c`."""


async def note(tx: Runner, memories: Sequence[str]) -> None:
    """For memories that this transaction is about to remove."""
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WITH DISTINCT m.crew AS crew
            MATCH (c:Crew {{id: crew}}) {NOTE}""",
        ids=memories,
    )


async def since(runner: Runner) -> datetime | None:
    [row] = await runner.run("MATCH (c:Crew) RETURN toString(min(c.residueSince)) AS since")
    return datetime.fromisoformat(row["since"]) if row["since"] else None


async def removals(runner: Runner) -> dict[str, int]:
    """A count for each crew, which every removal raises."""
    return await runner.mapping("MATCH (c:Crew) WHERE c.removals IS NOT NULL RETURN c.id AS id, c.removals AS count")


async def clear(runner: Runner) -> None:
    """For a fresh store that was written in one pass."""
    await runner.run("MATCH (c:Crew) REMOVE c.residueSince")


async def clear_up_to(runner: Runner, counted: Mapping[str, int], began: datetime) -> None:
    """For a fresh store that was begun at these counts. What was removed later may have been copied into it."""
    await runner.run(
        """MATCH (c:Crew) WHERE c.residueSince IS NOT NULL
           SET c.residueSince = CASE WHEN c.removals = $counted[c.id] THEN null ELSE $began END""",
        counted=counted,
        began=began,
    )
