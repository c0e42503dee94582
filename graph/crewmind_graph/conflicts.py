"""Memories whose facts appear to contradict or update each other, and the backlog of those not yet checked."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from crewmind_graph import tagging
from crewmind_graph.database import Runner
from crewmind_graph.memories import MEMORY, Memory
from crewmind_graph.queues import Queue
from crewmind_graph.records import project
from crewmind_graph.scope import Scope, visible


class LinkType(StrEnum):
    CONTRADICTS = "CONTRADICTS"
    UPDATES = "UPDATES"
    MAY_UPDATE = "MAY_UPDATE"
    """Likely enough to put the later first, and not to mark the earlier."""
    CONSISTENT_WITH = "CONSISTENT_WITH"
    """Someone has said that both stand."""


SURE_LINKS = (LinkType.UPDATES, LinkType.CONTRADICTS)


class Link(NamedTuple):
    """An edge as one of its two memories sees it."""

    type: LinkType
    own: Sequence[int]
    theirs: Sequence[int]
    """The start and end of each fact that it concerns, in turn. With none, it concerns all of the memory."""

    @classmethod
    def seen_from(cls, type: str, is_newer: bool, newer: list[int] | None, older: list[int] | None) -> "Link":
        own, theirs = (newer, older) if is_newer else (older, newer)
        return cls(LinkType(type), own or (), theirs or ())


class Edge(NamedTuple):
    newer: str
    older: str
    type: LinkType
    probability: float
    newer_facts: list[int]
    older_facts: list[int]


# Newest first, so that a large import does not keep today's facts waiting.
UNCHECKED = Queue("unchecked", Memory, "uncheckedSince", "n.uncheckedSince IS NOT NULL", newest_first=True)

_JUDGED = "CONTRADICTS|UPDATES|MAY_UPDATE"


async def record(tx: Runner, checked: Sequence[str], edges: Sequence[Edge], at: datetime) -> list[str]:
    """Two memories have one edge. Returns the memories that it has changed.

    A check also drops the memory's edges that name no facts: rules made those.
    """
    unlinked = await tx.column(
        f"""UNWIND $checked AS id MATCH (m:Memory {{id: id}}) REMOVE m.uncheckedSince
            WITH m MATCH (m)-[unjudged:{_JUDGED}]-(other) WHERE unjudged.older IS NULL
            DELETE unjudged RETURN other.id""",
        checked=checked,
    )
    await tx.run(
        f"""UNWIND $edges AS edge MATCH (a:Memory {{id: edge.newer}}), (b:Memory {{id: edge.older}})
            WHERE NOT EXISTS {{ (a)-[:CONSISTENT_WITH]-(b) }}
              AND NOT EXISTS {{ (a)-[sure:CONTRADICTS|UPDATES]-(b) WHERE edge.type = 'MAY_UPDATE' }}
            CALL (a, b, edge) {{
                MATCH (a)-[earlier:{_JUDGED}]-(b) WHERE type(earlier) <> edge.type OR startNode(earlier) <> a
                DELETE earlier
            }}
            MERGE (a)-[new:$(edge.type)]->(b)
            SET new = {{probability: edge.probability, at: $at, newer: edge.newer_facts, older: edge.older_facts}}
            WITH a, edge WHERE edge.type = 'CONTRADICTS' SET a.contested = true""",
        edges=[edge._asdict() for edge in edges],
        at=at,
    )
    if updated := [edge.older for edge in edges if edge.type is not LinkType.MAY_UPDATE]:
        await tagging.note_updated(tx, updated)
    return [*checked, *unlinked, *(id for edge in edges for id in (edge.newer, edge.older))]


async def dismiss(tx: Runner, one: str, other: str) -> bool:
    rows = await tx.run(
        f"""MATCH (a:Memory {{id: $one}})-[c:{_JUDGED}]-(b:Memory {{id: $other}})
            {tagging.redraw("a")}
            DELETE c WITH DISTINCT a, b CREATE (a)-[:CONSISTENT_WITH]->(b) RETURN true""",
        one=one,
        other=other,
    )
    return bool(rows)


async def open_pairs(runner: Runner, scope: Scope, limit: int) -> list[tuple[Memory, Memory, float]]:
    rows = await runner.run(
        f"""MATCH (m:Memory) USING INDEX SEEK m:Memory(space, contested)
            WHERE m.contested = true AND m.status = 'ACTIVE' AND {visible("m")}
            MATCH (m)-[c:CONTRADICTS]->(other:Memory) WHERE other.status = 'ACTIVE' AND {visible("other")}
            WITH m, other, c ORDER BY m.createdAt DESC LIMIT $limit
            RETURN {MEMORY} AS newer, {project(Memory, "other")} AS older, c.probability AS probability""",
        **scope.parameters,
        limit=limit,
    )
    return [
        (Memory.from_row(row["newer"]), Memory.from_row(row["older"]), row["probability"])
        for row in rows
        if Memory.is_present(row["newer"]) and Memory.is_present(row["older"])
    ]
