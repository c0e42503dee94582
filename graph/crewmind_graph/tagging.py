"""Stores the names and relations that were read from memories, and draws the relations as edges between entities.

The drawn edges are for people who explore the graph. The API reads only what is on the memories and their mentions.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from crewmind_graph.database import Runner
from crewmind_graph.entities import SPELLINGS
from crewmind_graph.facts import as_json
from crewmind_graph.memories import MEMORY, Memory, parse
from crewmind_graph.queues import Queue
from crewmind_graph.records import token
from crewmind_graph.relations import UPDATED, EntityType
from crewmind_graph.scope import Scope, within

UNDRAWN = Queue("undrawn", Memory, "undrawnSince", "n.undrawnSince IS NOT NULL", newest_first=True)

_TYPE_LABELS = ":".join(each.title() for each in EntityType)


class Named(NamedTuple):
    """One name in one memory."""

    key: str
    name: str
    type: EntityType | None
    roles: Sequence[str]


class Drawn(NamedTuple):
    memory: Memory
    head: str
    type: str
    tail: str
    properties: Mapping[str, str | datetime | None]


def redraw(memory: str) -> str:
    """A clause for when it leaves force or comes back, since the relations that it ends do so too."""
    return f"""FOREACH (related IN [{memory}] + [({memory})-[:UPDATES|CONTRADICTS]-(other:Memory) | other] |
        FOREACH (_ IN CASE WHEN related.relations <> '[]' THEN [1] END |
            SET related.undrawnSince = related.createdAt))"""


async def latest_untagged(runner: Runner, scope: Scope, among: int) -> list[Memory]:
    """Only among each space's latest writes, so a long backlog stays the worker's."""
    rows = await runner.run(
        f"""UNWIND $spaces AS space CALL (space) {{
                MATCH (m:Memory) USING INDEX SEEK m:Memory(space, createdAt)
                WHERE m.space = space AND m.createdAt IS NOT NULL
                RETURN m ORDER BY m.space DESC, m.createdAt DESC LIMIT $among
            }}
            WITH m WHERE m.undrawnSince IS NOT NULL AND m.relations IS NULL AND {within("m")}
            WITH m ORDER BY m.createdAt DESC LIMIT $among RETURN {MEMORY} AS memory""",
        **scope.parameters,
        among=among,
    )
    return parse(rows)


async def record(tx: Runner, tagged: Sequence[tuple[Memory, Sequence[Named]]], again: Sequence[str]) -> None:
    """Only for those in `again` does it replace a reading. An entity's label is the type that most mentions give."""
    await clear(tx, again, ":Entity")
    await tx.run(
        f"""UNWIND $rows AS row MATCH (m:Memory {{id: row.id}})
            WHERE m.erasedBy IS NULL AND (m.relations IS NULL OR m.id IN $again)
            SET m += row.own
            WITH m, row UNWIND row.names AS named
            MERGE (e:Entity {{key: named.node.key}}) ON CREATE SET e = named.node
            FOREACH (role IN named.roles |
                CREATE (m)-[edge:MENTIONS]->(e) SET edge = named.edge, edge.role = role, edge.entity = e.key)
            WITH DISTINCT e CALL (e) {{
                MATCH (e)<-[edge:MENTIONS]-() WHERE edge.type IS NOT NULL WITH edge LIMIT {SPELLINGS}
                WITH edge.type AS type, count(*) AS votes RETURN type ORDER BY votes DESC, type LIMIT 1
            }}
            REMOVE e:{_TYPE_LABELS} SET e:$($labels[type])""",
        rows=[_row(memory, names) for memory, names in tagged],
        labels={each.value: each.title() for each in EntityType},
        again=again,
    )
    await note_updated(tx, [memory.id for memory, _ in tagged])


async def note_updated(tx: Runner, ids: Sequence[str]) -> None:
    """Those that something updates are drawn again, and are listed under each of their names as no longer all true."""
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE EXISTS {{ (m)<-[:UPDATES|CONTRADICTS]-() }}
            {redraw("m")}
            WITH DISTINCT m MATCH (m)-[edge:MENTIONS]->(e:Entity)
            WITH m, e, collect(edge) AS own WHERE none(edge IN own WHERE edge.role = '{UPDATED}')
            CREATE (m)-[copy:MENTIONS]->(e) SET copy = properties(own[0]), copy.role = '{UPDATED}'""",
        ids=ids,
    )


async def draw(tx: Runner, done: Sequence[str], edges: Sequence[Drawn]) -> None:
    """After `delete_drawn`."""
    await tx.run(
        """CALL () { UNWIND $done AS id MATCH (m:Memory {id: id}) REMOVE m.undrawnSince }
           UNWIND $edges AS edge MATCH (head:Entity {key: edge.head}), (tail:Entity {key: edge.tail})
           CREATE (head)-[drawn:$(edge.type)]->(tail) SET drawn = edge.own, drawn.memory = edge.memory""",
        done=done,
        edges=[
            {"memory": memory.id, "head": _key(memory, head), "type": type, "tail": _key(memory, tail), "own": own}
            for memory, head, type, tail, own in edges
        ],
    )


async def clear(tx: Runner, ids: Sequence[str], label: str = "") -> None:
    """Their edges between entities and their mentions, and each node that only they mention."""
    if ids:
        await delete_drawn(tx, ids)
        await tx.run(
            f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) {redraw("m")}
                WITH m MATCH (m)-[edge:MENTIONS]->(node{label}) DELETE edge
                WITH collect(DISTINCT node) AS nodes UNWIND nodes AS node
                WITH node WHERE NOT EXISTS {{ (node)<-[:MENTIONS]-() }} DETACH DELETE node""",
            ids=ids,
        )


async def delete_drawn(tx: Runner, ids: Sequence[str]) -> None:
    await tx.run(
        """UNWIND $ids AS id MATCH (m:Memory {id: id}) WHERE m.relations <> '[]'
           MATCH (m)-[named:MENTIONS]->(head:Entity) WHERE named.role ENDS WITH ':head'
           WITH head, collect(id) AS ids MATCH (head)-[drawn]->() WHERE drawn.memory IN ids DELETE drawn""",
        ids=ids,
    )


def _row(memory: Memory, names: Sequence[Named]) -> dict[str, object]:
    def named(number: int, each: Named) -> dict[str, object]:
        node = {"key": _key(memory, each.key), "space": memory.space, "subject": memory.subject, "folded": each.key}
        last = each.key.rpartition(" ")[2] if " " in each.key and each.type is not EntityType.THING else None
        edge = {"name": each.name, "type": each.type, "number": number, "at": memory.occurred_at.timestamp()}
        return {"node": node | {"name": each.name, "last": last}, "edge": edge, "roles": each.roles}

    own = {"relations": as_json(memory.relations or ()), "taggedBy": memory.tagged_by}
    return {"id": memory.id, "own": own, "names": [named(*each) for each in enumerate(names)]}


def _key(memory: Memory, name_key: str) -> str:
    return token(memory.space, memory.subject, name_key)
