"""Makes a fresh store equal to one that is in use.

Community Edition has no feed of changes, so each pass compares every node and edge with what it last copied. That is
much quicker than copying them. A pass beside writes leaves the copy nearly right, and one without leaves it exact.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import timedelta, timezone
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
from more_itertools import chunked
from neo4j.time import DateTime
from neo4j.vector import Vector

from crewmind_graph.database import Database, Row
from crewmind_graph.errors import SetupError

COMPARED_AT_ONCE = 2_000
COPIED_AT_ONCE = 200


class _Kind(NamedTuple):
    """Nodes or edges."""

    pattern: str
    shape: str
    """All that `x` is, apart from its properties."""

    @property
    def lookup(self) -> str:
        return f"MATCH {self.pattern} WHERE id(x) = id WITH id, {self.shape} AS shape, properties(x) AS own"


_NODES = _Kind("(x)", "labels(x)")
_EDGES = _Kind("(a)-[x]->(b)", "[id(a), type(x), id(b)]")

# A vector never changes while a server runs, and a memory's text has a digest beside it.
_PROPERTIES = """string.join([key IN coll.sort(keys(own)) WHERE key <> 'embedding' | key + '=' + CASE
                     WHEN key = 'content' AND own.textDigest IS NOT NULL THEN ''
                     ELSE string.join(toStringList([] + own[key]), '\\u001F')
                 END], '\\u001E')"""
_OUTLINE = f"string.join(toStringList(shape), ' ') + {_PROPERTIES}"
_WRITTEN = f"WITH x, row, properties(x) AS own RETURN row[0] AS id, id(x) AS copy, {_PROPERTIES} <> row[-1] AS differs"


class Mirror:
    """The target must be empty at first, and nothing else may write nodes or edges to it. A failed pass spoils it."""

    def __init__(self, source: Database, target: Database, progress: Callable[[int], None]) -> None:
        self._source = source
        self._target = target
        self._progress = progress
        # All four are by the id in the source: a hash of what was copied, and the id of the copy.
        self._node_hashes: dict[int, int] = {}
        self._edge_hashes: dict[int, int] = {}
        self._nodes: dict[int, int] = {}
        self._edges: dict[int, int] = {}

    async def catch_up(self) -> int:
        """Returns how many nodes and edges differed."""
        nodes, edges = await asyncio.gather(
            self._differing(_NODES, self._node_hashes), self._differing(_EDGES, self._edge_hashes)
        )
        # All that is out of date goes first, as a unique key may have moved from one node to another.
        await self._for_each(
            "MATCH ()-[x]->() WHERE id(x) = id DELETE x", [self._edges.pop(id) for id in edges if id in self._edges]
        )
        await self._for_each(
            "MATCH (x) WHERE id(x) = id REMOVE x:$(labels(x)) SET x = {}",
            [self._nodes[id] for id in nodes if id in self._nodes],
        )
        for ids in chunked(nodes, COPIED_AT_ONCE):
            await self._copy_nodes(await self._fetch(_NODES, ids, self._node_hashes))
            self._progress(len(ids))
        for ids in chunked(edges, 10 * COPIED_AT_ONCE):
            await self._copy_edges(await self._fetch(_EDGES, ids, self._edge_hashes))
            self._progress(len(ids))
        return len(nodes) + len(edges)

    async def finish(self) -> None:
        """After the last pass. Until then a deleted node is only left blank, since its id may be used again."""
        blank = [copy for id, copy in self._nodes.items() if id not in self._node_hashes]
        await self._for_each("MATCH (x) WHERE id(x) = id DELETE x", blank)

    async def _differing(self, kind: _Kind, copied: dict[int, int]) -> list[int]:
        """What is new, changed or gone."""
        [highest] = await self._source.run(f"MATCH {kind.pattern} RETURN coalesce(max(id(x)), 0) AS id")
        hashes: dict[int, int] = {}
        for first in range(0, highest["id"] + 1, COMPARED_AT_ONCE):
            [row] = await self._source.run(
                f"UNWIND range($first, $last) AS id {kind.lookup} RETURN collect([id, {_OUTLINE}]) AS outlines",
                first=first,
                last=first + COMPARED_AT_ONCE - 1,
            )
            hashes |= {id: hash(outline) for id, outline in row["outlines"]}
        return sorted({id for id, _ in hashes.items() ^ copied.items()})

    async def _fetch(self, kind: _Kind, ids: Sequence[int], copied: dict[int, int]) -> list[Row]:
        rows = await self._source.run(
            f"UNWIND $ids AS id {kind.lookup} RETURN id, shape, own, {_OUTLINE} AS outline, {_PROPERTIES} AS text",
            ids=ids,
        )
        for id in ids:
            copied.pop(id, None)
        copied |= {row["id"]: hash(row["outline"]) for row in rows}
        return rows

    async def _copy_nodes(self, rows: Sequence[Row]) -> None:
        if new := [row["id"] for row in rows if row["id"] not in self._nodes]:
            self._nodes |= await self._write("UNWIND $ids AS id CREATE (x) RETURN id, id(x) AS copy", ids=new)
        nodes = []
        for row in rows:
            embedding = row["own"].pop("embedding", None)
            vector = embedding and Vector.from_numpy(np.array(embedding, "f4"))
            nodes.append([self._nodes[row["id"]], row["shape"], _writable(row["own"]), vector, row["text"]])
        await self._write(
            f"""UNWIND $rows AS row MATCH (x) WHERE id(x) = row[0] SET x = row[2], x:$(row[1]) WITH x, row
                CALL (x, row) {{
                    WITH * WHERE row[3] IS NOT NULL CALL db.create.setNodeVectorProperty(x, 'embedding', row[3])
                }} {_WRITTEN}""",
            rows=nodes,
        )

    async def _copy_edges(self, rows: Sequence[Row]) -> None:
        by_type: dict[str, list[list[Any]]] = defaultdict(list)
        for row in rows:
            start, type, end = row["shape"]
            if start in self._nodes and end in self._nodes:
                by_type[type].append(
                    [row["id"], self._nodes[start], self._nodes[end], _writable(row["own"]), row["text"]]
                )
            else:  # Its node is newer than this pass.
                del self._edge_hashes[row["id"]]
        for type, edges in by_type.items():
            self._edges |= await self._write(
                f"""UNWIND $rows AS row MATCH (a) WHERE id(a) = row[1] MATCH (b) WHERE id(b) = row[2]
                   CREATE (a)-[x:$($type)]->(b) SET x = row[3] {_WRITTEN}""",
                rows=edges,
                type=type,
            )

    async def _for_each(self, statement: str, copies: Sequence[int]) -> None:
        for ids in chunked(copies, COPIED_AT_ONCE):
            await self._write(f"UNWIND $ids AS id {statement}", ids=ids)

    async def _write(self, statement: str, **parameters: object) -> dict[int, int]:
        rows = await self._target.transact(methodcaller("run", statement, **parameters))
        if any(row.get("differs") for row in rows):
            raise SetupError("A property did not read back from the copy as it was written.")
        return {row["id"]: row["copy"] for row in rows}


def _writable(value: Any) -> Any:
    """The driver would write back a time that it read with its zone's name in place of its offset."""
    if isinstance(value, dict):
        return {name: _writable(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_writable, value))
    return value.replace(tzinfo=timezone(value.utcoffset() or timedelta())) if isinstance(value, DateTime) else value
