"""Finds entities by name, and the memories that mention them.

A node stands for one name in one space and subject. All that is known of it is on the edges from memories, so a
reader sees only what rests on memories that it may recall.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.facts import FACTS, Fact
from crewmind_graph.relations import JOINING_ROLES, EntityType
from crewmind_graph.scope import Selection, visible

SPELLINGS = 9
"""So many mentions of a name decide its type."""
MOST_FITS = 20


class Spelling(NamedTuple):
    key: str
    name: str
    type: EntityType | None


class Mention(NamedTuple):
    key: str
    role: str
    memory: str
    kind: str
    at: float
    is_first: bool
    """No name comes before it, so the memory is probably about it."""
    relations: tuple[Fact, ...]
    is_updated: bool
    """A readable memory in force updates some of it."""


class Found(NamedTuple):
    spellings: list[Spelling]
    """Of the names that were asked for, and of the longer ones that open or close with them."""
    joinings: list[Mention]
    """What joins those that were asked for to others, or parts them."""


def _nodes(selection: Selection, condition: str, by: str = "folded") -> str:
    if "subject" not in selection.choices:
        return f"MATCH (e:Entity) USING INDEX SEEK e:Entity(space, {by}) WHERE e.space IN $spaceIn AND {condition}"
    return f"""MATCH (e:Entity) USING INDEX SEEK e:Entity(space, subject, {by})
               WHERE e.space IN $spaceIn AND e.subject IN $subjectIn AND {condition}"""


def _mentions(selection: Selection) -> str:
    """The latest in each of $roles. The index gives them in order, so their number costs nothing."""
    return f"""COLLECT {{
        {_nodes(selection, "e.folded IN $keys")} WITH e UNWIND $roles AS role
        CALL (e, role) {{
            MATCH (m)-[edge:MENTIONS]->() USING INDEX SEEK edge:MENTIONS(entity, role, at)
            WHERE edge.entity = e.key AND edge.role = role AND edge.at <= $until AND {selection.recallable("m")}
            RETURN m, edge ORDER BY edge.entity DESC, edge.role DESC, edge.at DESC LIMIT $limit
        }}
        RETURN [e.folded, role, m.id, m.kind, edge.at, edge.number = 0, m.relations, EXISTS {{
            (m)<-[:UPDATES|CONTRADICTS]-(later) WHERE {selection.active("later")} AND {visible("later")}
        }}] ORDER BY edge.at DESC, m.createdAt DESC
    }}"""


def _parsed(rows: Sequence[Sequence[Any]]) -> list[Mention]:
    return [
        Mention(key, role, id, kind, at, is_first, FACTS.validate_json(relations or "[]"), is_updated)
        for key, role, id, kind, at, is_first, relations, is_updated in rows
        if at is not None  # It is being deleted.
    ]


async def look_up(runner: Runner, selection: Selection, keys: Collection[str], short: Collection[str]) -> Found:
    """For a selection with a subject. `short` are those of the keys that may be short for a longer name."""
    is_readable = f"EXISTS {{ (e)<-[:MENTIONS]-(m) WHERE {selection.recallable('m')} }}"
    rows = await runner.run(
        f"""RETURN {_mentions(selection)} AS joinings, COLLECT {{
                CALL () {{
                    {_nodes(selection, "e.folded IN $keys")} RETURN e
                    UNION
                    UNWIND $short AS short CALL (short) {{
                        {_nodes(selection, "e.folded STARTS WITH short[0]")} AND e.last IS NOT NULL AND {is_readable}
                        RETURN e LIMIT {MOST_FITS}
                        UNION
                        {_nodes(selection, "e.last = short[1]", "last")} AND {is_readable} RETURN e LIMIT {MOST_FITS}
                    }}
                    RETURN e
                }}
                CALL (e) {{
                    MATCH (e)<-[edge:MENTIONS]-(m) WHERE {selection.recallable("m")} RETURN edge LIMIT {SPELLINGS}
                }}
                RETURN [e.folded, edge.name, edge.type]
            }} AS spellings""",
        **selection.parameters,
        keys=list(keys),
        short=[[each if " " in each else f"{each} ", each.rpartition(" ")[2]] for each in short],
        roles=JOINING_ROLES,
        until=float("inf"),
        limit=MOST_FITS,
    )
    spellings = [Spelling(key, name, type and EntityType(type)) for key, name, type in rows[0]["spellings"] if name]
    return Found(spellings, _parsed(rows[0]["joinings"]))


async def mentions(
    runner: Runner,
    selection: Selection,
    keys: Collection[str],
    roles: Sequence[str],
    limit: int,
    until: float = float("inf"),
) -> list[Mention]:
    """Up to so many for each name and role, the latest first."""
    if selection.is_empty or not keys:
        return []
    rows = await runner.run(
        f"RETURN {_mentions(selection)} AS found",
        **selection.parameters,
        keys=list(keys),
        roles=roles,
        until=until,
        limit=limit,
    )
    return _parsed(rows[0]["found"])


async def names_in(runner: Runner, memories: Sequence[str]) -> dict[str, list[str]]:
    """In the order of the text."""
    rows = await runner.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id})
           RETURN id, COLLECT {
               MATCH (m)-[edge:MENTIONS]->(:Entity) RETURN edge.name ORDER BY edge.number
           } AS names""",
        ids=memories,
    )
    return {row["id"]: list(dict.fromkeys(row["names"])) for row in rows}
