"""Every node and edge as plain JSON values, to be written into an empty database.

Community Edition can neither copy a store without its deleted records nor back up a running one, so this uses Bolt.
"""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import datetime
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from neo4j.time import DateTime
from neo4j.vector import Vector

from crewmind_graph import migrations
from crewmind_graph.database import Database, Runner
from crewmind_graph.errors import SetupError

Item = list[Any]
"""A node is [id, labels, properties]. An edge is [start, type, properties, end], and comes after all nodes."""

STEP = 200

# A process and a lease belong to the servers that are running now.
_KEPT = "NOT (n:Process OR n:Worker OR n:Incomplete)"
# Under each one's lock, or half of a commit could be seen.
_CHAINS = """MATCH (n:ReceiptChain) CALL (n) { SET n.locked = true REMOVE n.locked RETURN properties(n) AS own }
    IN TRANSACTIONS OF 1 ROW RETURN elementId(n), labels(n), own"""


class Census(NamedTuple):
    """What must be equal in a database and its copy."""

    nodes: int
    edges: int
    memories: int
    heads: dict[str, str]

    @property
    def size(self) -> int:
        return self.nodes + self.edges


@asynccontextmanager
async def frozen(database: Database) -> AsyncIterator[Callable[[], Awaitable[object]]]:
    """Holds every crew's lock. Reads go on, and writes wait. The function raises if the locks have been lost."""
    async with database.held_open() as tx:
        locked = -1
        while True:  # A crew can be made until the operator's is locked.
            rows = await tx.run("MATCH (c:Crew) SET c.locked = true REMOVE c.locked RETURN count(*) AS count")
            if locked == rows[0]["count"]:
                break
            locked = rows[0]["count"]
        yield lambda: tx.run("RETURN true")


async def census(runner: Runner) -> Census:
    """Without what reads and workers change while the crews are locked, such as receipts, garbage and conflicts."""
    rows = await runner.run(
        f"""RETURN COUNT {{ (n) WHERE {_KEPT} AND NOT n:Receipt|ReceiptChain|Run|Garbage|Bookmark }} AS nodes,
                   COUNT {{ ()-[:!(WAS_GIVEN|CAUGHT_UP|CONTRADICTS)]->() }} AS edges, COUNT {{ (:Memory) }} AS memories,
                   COLLECT {{ MATCH (c:Crew) RETURN [c.id, c.seq + ':' + c.head] }} AS heads"""
    )
    return Census(**rows[0])._replace(heads=dict(rows[0]["heads"]))


async def read(database: Database) -> AsyncIterator[list[Item]]:
    """Reads go on meanwhile, so the heads of the chains of receipts come first, and no receipt past them is taken."""

    def items(batch: list[list[Any]]) -> list[Item]:
        return [[numbers.setdefault(id, len(numbers)), labels, _plain(own)] for id, labels, own in batch]

    numbers: dict[str, int] = {}
    counts: dict[str, int] = {}
    async for batch in database.stream(_CHAINS, STEP):
        counts |= {own["agent"]: own["count"] for _, _, own in batch}
        yield items(batch)
    nodes = f"MATCH (n) WHERE {_KEPT} AND NOT n:ReceiptChain RETURN elementId(n), labels(n), properties(n)"
    async for batch in database.stream(nodes, STEP):
        yield items([node for node in batch if not _is_later_receipt(node, counts)])
    edges = "MATCH (a)-[edge]->(b) RETURN elementId(a), type(edge), properties(edge), elementId(b)"
    async for batch in database.stream(edges, 10 * STEP):
        yield [[numbers[start], type, _plain(own), numbers[end]] for start, type, own, end in batch]


def _is_later_receipt(node: list[Any], counts: dict[str, int]) -> bool:
    _, labels, own = node
    return "Receipt" in labels and own.get("number", 0) > counts.get(own.get("agent"), 0)


async def write(database: Database, batches: AsyncIterable[list[Item]], progress: Callable[[int], None]) -> None:
    """The database must be empty, or hold only what an interrupted call left. No server starts on it until `finish`."""
    await _clear(database)
    ids: dict[int, str] = {}
    done = 0
    async for batch in batches:
        groups: dict[str, list[Item]] = defaultdict(list)
        for item in batch:
            groups[item[1] if len(item) == 4 else ""].append(item)
        if nodes := groups.pop("", None):
            ids |= await _write_nodes(database, nodes)
        for type, edges in groups.items():
            statement = """UNWIND $rows AS row
                           MATCH (a) WHERE elementId(a) = row[0] MATCH (b) WHERE elementId(b) = row[1]
                           CREATE (a)-[edge:$($type)]->(b) SET edge = row[2]"""
            rows = [[ids[start], ids[end], _typed(own)] for start, _, own, end in edges]
            await database.transact(methodcaller("run", statement, rows=rows, type=type))
        progress(done := done + len(batch))
    if (format := await migrations.read_format(database)) is None:
        raise SetupError("The copy does not say what format it is in.")
    await migrations.claim_format(database, format)
    await migrations.migrate(database, format, bare=True)  # Indexes are built once, at the end.


async def finish(runner: Runner) -> None:
    await runner.run("MATCH (n:Incomplete) DELETE n")


async def is_incomplete(runner: Runner) -> bool:
    return bool(await runner.run("MATCH (n:Incomplete) RETURN true LIMIT 1"))


async def held_objects(runner: Runner) -> dict[str, tuple[str | None, str]]:
    """By key: for cold text its salt and digest, and for an attachment None and its description."""
    rows = await runner.run(
        """MATCH (m:Memory) UNWIND [[m.coldKey, m.salt, m.textDigest], [m.attachment, null, m.attachmentInfo]] AS held
           WITH held WHERE held[0] IS NOT NULL RETURN collect(held) AS held"""
    )
    return {key: (salt, check) for key, salt, check in rows[0]["held"]}


async def _clear(database: Database) -> None:
    if await database.run("MATCH (n) RETURN true LIMIT 1") and not await is_incomplete(database):
        raise SetupError("The database is not empty. Restore into a new one.")
    await database.run("MERGE (:Incomplete)")
    await database.run("MATCH (n:!Incomplete) CALL (n) { DETACH DELETE n } IN TRANSACTIONS")


async def _write_nodes(database: Database, nodes: list[Item]) -> dict[int, str]:
    rows = []
    for number, labels, own in nodes:
        properties = _typed(own)
        vector = properties.pop("embedding", None)
        rows.append([number, labels, properties, vector and Vector.from_numpy(np.frombuffer(b64decode(vector), "<f4"))])
    statement = """UNWIND $rows AS row CREATE (n:$(row[1])) SET n = row[2] WITH n, row
                   CALL (n, row) {
                       WITH * WHERE row[3] IS NOT NULL CALL db.create.setNodeVectorProperty(n, 'embedding', row[3])
                   }
                   RETURN collect([row[0], elementId(n)]) AS ids"""
    return dict((await database.transact(methodcaller("run", statement, rows=rows)))[0]["ids"])


def _plain(properties: dict[str, Any]) -> dict[str, Any]:
    """No property is a map, so a map can stand for a time."""

    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(plain, value))
        return {"time": value.to_native().isoformat()} if isinstance(value, DateTime) else value

    if vector := properties.pop("embedding", None):
        properties["embedding"] = b64encode(np.array(vector, "<f4").tobytes()).decode()
    return {name: plain(value) for name, value in properties.items()}


def _typed(properties: dict[str, Any]) -> dict[str, Any]:
    def typed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(typed, value))
        return datetime.fromisoformat(value["time"]) if isinstance(value, dict) else value

    return {name: typed(value) for name, value in properties.items()}
