"""What each run has been given that is tainted or exposed, so that its later writes need not search the receipts."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from crewmind_graph.database import Runner

LAPSES = "~"
"""Begins the key of a run that ends with a silence."""
SILENCE = timedelta(hours=1)
_LATEST_CAUSES = 100
_LASTS = f"(NOT r.key STARTS WITH '{LAPSES}' OR r.activeAt >= datetime(row.at) - duration('PT{SILENCE.seconds}S'))"


class Activity(NamedTuple):
    at: datetime
    causes: Sequence[str] = ()


async def note(tx: Runner, activity: Mapping[str, Activity]) -> None:
    """Only a run that has been given something doubtful is stored.

    When it holds too many, each older one that is only exposed gives way to a memory that its retraction covers.
    """
    if activity:
        await tx.run(
            f"""UNWIND $rows AS row
                FOREACH (_ IN row.causes[..1] | MERGE (r:Run {{key: row.key}})
                    ON CREATE SET r.causes = [], r.activeAt = datetime(row.at), r.name = 'run')
                WITH row MATCH (r:Run {{key: row.key}}) SET r.locked = true REMOVE r.locked
                WITH r, row, CASE WHEN {_LASTS} THEN [id IN r.causes WHERE NOT id IN row.causes] ELSE [] END AS kept
                SET r.causes = row.causes + kept,
                    r.activeAt = CASE WHEN r.activeAt > datetime(row.at) THEN r.activeAt ELSE datetime(row.at) END
                WITH r WHERE size(r.causes) > {2 * _LATEST_CAUSES}
                WITH r, COLLECT {{
                    UNWIND r.causes[{_LATEST_CAUSES}..] AS id MATCH (m:Memory|Erased {{id: id}})
                    WHERE EXISTS {{ (m)<-[:RETRACTED|QUARANTINED]-() }} RETURN id
                    UNION
                    UNWIND r.causes[{_LATEST_CAUSES}..] AS old MATCH (:Memory|Erased {{id: old}})-[edge:EXPOSED_TO]->()
                    WITH DISTINCT edge.retraction AS under UNWIND COLLECT {{
                        MATCH (:Retraction {{id: under}})-[:RETRACTED|QUARANTINED]->(m) RETURN m.id LIMIT 1
                    }} AS id RETURN id
                }} AS older
                SET r.causes = r.causes[..{_LATEST_CAUSES}] + older""",
            rows=[
                {"key": key, "at": at.isoformat(), "causes": list(ids)} for key, (at, ids) in sorted(activity.items())
            ],
        )


async def causes(runner: Runner, keys: Collection[str], now: datetime) -> dict[str, list[str]]:
    return await runner.mapping(
        f"UNWIND $rows AS row MATCH (r:Run {{key: row.key}}) WHERE {_LASTS} RETURN r.key AS key, r.causes AS causes",
        rows=[{"key": key, "at": now.isoformat()} for key in keys],
    )


async def forget(tx: Runner, keys: Sequence[str], ids: Sequence[str]) -> None:
    await tx.run(
        "UNWIND $keys AS key MATCH (r:Run {key: key}) SET r.causes = [id IN r.causes WHERE NOT id IN $ids]",
        keys=sorted(keys),
        ids=ids,
    )


async def drop_older(runner: Runner, before: datetime) -> None:
    await runner.run("MATCH (r:Run) WHERE r.activeAt < $before WITH r LIMIT 10000 DELETE r", before=before)
