"""What the ledger of withdrawals reads from the graph, and what a restore needs to apply it again."""

from collections.abc import Sequence

from crewmind_graph.database import Runner
from crewmind_graph.records import Record, project
from crewmind_graph.retractions import Retraction


class Bookmark(Record):
    """How far the ledger has copied a crew's chain. It is a node of its own, so that moving it waits for no write."""

    crew: str
    era: int
    """Each restore begins a new one, as it takes the chain back to numbers that have been used."""
    seq: int
    head: int
    unmarked: list[str]
    """Retractions up to `seq` that had not yet marked all that they cover, and are listed once they have."""


class ListedRetraction(Record):
    """A retraction as it stands, without a caller's reason or its subject."""

    retraction: Retraction
    retracted: set[str]
    quarantined: set[str]
    spared: set[str]
    """What it reaches and does not hold: released, or borne out by others."""


async def bookmarks(runner: Runner, crew: str | None = None) -> list[Bookmark]:
    """None stands for every crew."""
    rows = await runner.run(
        f"""MATCH (c:Crew{" {id: $crew}" if crew else ""}) OPTIONAL MATCH (b:Bookmark {{crew: c.id}})
            RETURN c.id AS crew, c.seq AS head, coalesce(b.era, 0) AS era, coalesce(b.seq, 0) AS seq,
                   coalesce(b.unmarked, []) AS unmarked""",
        crew=crew,
    )
    return list(map(Bookmark.model_validate, rows))


async def move_bookmark(runner: Runner, bookmark: Bookmark) -> None:
    await runner.run(
        "MERGE (b:Bookmark {crew: $crew}) SET b.era = $era, b.seq = $seq, b.unmarked = $unmarked, b.name = 'ledger'",
        **bookmark.properties(),
    )


async def listed_retraction(runner: Runner, id: str, own_reason: str) -> ListedRetraction | None:
    """It keeps the one reason that is Crewmind's own words."""
    reason = "CASE WHEN r.reason = $own THEN r.reason END"
    rows = await runner.run(
        f"""MATCH (r:Retraction {{id: $id}})
            RETURN {project(Retraction, "r", reason=reason, subject="''")} AS retraction,
                   [(r)-[:RETRACTED]->(m) | m.id] AS retracted, [(r)-[:QUARANTINED]->(m) | m.id] AS quarantined,
                   COLLECT {{
                       MATCH (r)-[:RETRACTED|QUARANTINED]->(covered)
                       UNWIND [(covered)<-[:DERIVED_FROM]-(m) | m.id] AS id RETURN id
                       UNION
                       MATCH (:Source {{key: r.source}})<-[:CITES]-(m) RETURN m.id AS id
                       UNION
                       MATCH (r)-[:ONCE_QUARANTINED]->(m) RETURN m.id AS id
                   }} AS reached""",
        id=id,
        own=own_reason,
    )
    for row in rows:
        spared = set(row["reached"]) - {*row["retracted"], *row["quarantined"]}
        return ListedRetraction.model_validate(row | {"spared": spared})
    return None


async def present(runner: Runner, ids: Sequence[str]) -> list[str]:
    return await runner.collected("UNWIND $ids AS id MATCH (:Memory {id: id}) RETURN collect(id) AS ids", ids=ids)


async def erasures_made(runner: Runner, crew: str) -> set[str]:
    rows = await runner.run(
        """MATCH (e:Event {crew: $crew}) WHERE e.seq > 0 AND e.action = 'ERASURE_MADE'
           RETURN collect(e.target) AS ids""",
        crew=crew,
    )
    return set(rows[0]["ids"])
