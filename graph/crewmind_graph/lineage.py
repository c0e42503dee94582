"""Walks along DERIVED_FROM and SUPERSEDES.

Each walk ends in DISTINCT, which makes Neo4j visit nodes breadth first instead of listing paths.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

from more_itertools import chunked
from neo4j.vector import Vector

from crewmind_graph.database import Runner
from crewmind_graph.memories import MEMORY, Memory, parse, parse_for_each
from crewmind_graph.records import NEVER, Record, project
from crewmind_graph.scope import Scope, visible
from crewmind_graph.search import Query, cosine
from crewmind_graph.suspects import REFRESH

_FEW_STARTS = 20
_READ_AT_ONCE = 5_000


class Relative(Record):
    """A memory, or the stub of an erased one, without anything that it says."""

    id: str
    author: str
    created_at: datetime
    parents: list[str]
    space: str | None
    subject: str | None
    """Both are None for a stub."""
    contributors: list[tuple[str, str]]
    """The parents whose promotions made it, each with its proposer."""
    imported_id: str | None

    def is_within(self, subject: str | None) -> bool:
        """Whether a request that is confined to the subject, or to none, may reach it."""
        return subject is None or self.subject in (None, subject)


class Ancestor(Record):
    """What the gate weighs about a memory in a claim's lineage."""

    id: str
    author: str
    created_at: datetime
    parents: list[str]
    trust: float
    sources: list[str]
    tainted: bool
    is_exposed: bool
    cosine: float | None
    """Of its nearest passage to the claim. None for a stub."""
    short: Memory | None
    """The memory itself, where it is short enough to be a restatement."""


class Inheritance(Record):
    """What a new version takes over."""

    parents: dict[str, dict[str, bool | str]]
    features: list[float] | None


_PARENTS = "[(m)-[:DERIVED_FROM]->(parent) | parent.id]"
_RELATIVE = project(
    Relative,
    "m",
    parents=_PARENTS,
    contributors="[(m)-[edge:DERIVED_FROM {promoted: true}]->(parent) | [parent.id, edge.proposer]]",
)


def _walk(pattern: str) -> str:
    return f"UNWIND $ids AS id MATCH (start:Memory|Erased {{id: id}}) MATCH (start){pattern}(m) WITH DISTINCT m"


async def ancestors(runner: Runner, ids: Sequence[str]) -> dict[str, Relative]:
    """The memories and all that they derive from, in every space."""
    return await _relatives(runner, _walk("-[:DERIVED_FROM*0..]->"), ids)


async def descendants(runner: Runner, ids: Collection[str]) -> dict[str, Relative]:
    """The memories and all that derives from them, in every space, sources first."""
    found = dict[str, Relative]()
    for some in chunked(await descendant_ids(runner, ids), _READ_AT_ONCE):
        found |= await relatives(runner, some)
    return dict(sorted(found.items(), key=lambda item: item[1].created_at))


async def descendant_ids(runner: Runner, ids: Collection[str], enough: int = 2**31) -> set[str]:
    """With the memories' own. It may stop once it has found more than `enough`."""
    found, frontier = set(ids), set(ids)
    while frontier and len(found) <= enough:
        # Whole walks from many starts would each cross what they share, so many go one step at a time.
        is_whole = len(frontier) <= _FEW_STARTS
        walk = _walk("<-[:DERIVED_FROM*0..]-" if is_whole else "<-[:DERIVED_FROM]-")
        rows = await runner.run(
            f"{walk} LIMIT $limit RETURN collect(m.id) AS ids", ids=list(frontier), limit=enough + 1
        )
        frontier = set() if is_whole else set(rows[0]["ids"]) - found
        found.update(rows[0]["ids"])
    return found


async def earliest(runner: Runner, ids: Sequence[str]) -> datetime:
    rows = await runner.run(
        "UNWIND $ids AS id MATCH (m:Memory|Erased {id: id}) RETURN toString(min(m.createdAt)) AS at", ids=ids
    )
    return datetime.fromisoformat(rows[0]["at"]) if rows[0]["at"] else NEVER


async def relatives(runner: Runner, ids: Sequence[str]) -> dict[str, Relative]:
    return await _relatives(runner, "UNWIND $ids AS id MATCH (m:Memory|Erased {id: id})", ids)


async def copies(runner: Runner, ids: Sequence[str]) -> dict[str, Relative]:
    """The promoted copies of the memories, less the general lessons."""
    return await _relatives(
        runner,
        """UNWIND $ids AS id MATCH (:Memory {id: id})<-[edge:DERIVED_FROM {promoted: true}]-(m:Memory)
           WHERE edge.general IS NULL WITH DISTINCT m""",
        ids,
    )


async def _relatives(runner: Runner, walk: str, ids: Sequence[str]) -> dict[str, Relative]:
    rows = await runner.run(f"{walk} RETURN collect({_RELATIVE}) AS found", ids=ids)
    return {each["id"]: Relative.model_validate(each) for each in rows[0]["found"]}


async def evidence(runner: Runner, ids: Sequence[str], claim: Query) -> dict[str, Ancestor]:
    if not ids:
        return {}
    ancestor = project(
        Ancestor,
        "m",
        parents=_PARENTS,
        trust="head([(m)-[:WRITTEN_BY]->(author) | author.trust])",
        sources="[(m)-[:CITES]->(source) | source.key]",
        tainted="EXISTS { (m)<-[:RETRACTED|QUARANTINED]-() }",
        is_exposed="m:Memory AND EXISTS { (m)-[:EXPOSED_TO]->() }",
        cosine=cosine("best"),
        short=f"CASE WHEN m.length <= 1000 THEN {MEMORY} END",
    )
    rows = await runner.run(
        f"""{_walk("-[:DERIVED_FROM*0..]->")}
            CALL (m) {{ MATCH (m)<-[:PART_OF*0..1]-(p) RETURN p AS best ORDER BY {cosine("p")} DESC LIMIT 1 }}
            RETURN collect({ancestor}) AS found""",
        ids=ids,
        query=Vector.from_numpy(claim),
    )
    return {
        each["id"]: Ancestor.model_validate(each | {"short": each["short"] and Memory.from_row(each["short"])})
        for each in rows[0]["found"]
    }


async def with_vector(runner: Runner, id: str) -> tuple[Memory, list[float]] | None:
    """The memory, unchecked, and the vector of its opening."""
    rows = await runner.run(f"MATCH (m:Memory {{id: $id}}) RETURN {MEMORY} AS memory, m.embedding AS vector", id=id)
    return (found[0], rows[0]["vector"]) if (found := parse(rows)) else None


async def inheritance(tx: Runner, id: str) -> Inheritance:
    rows = await tx.run(
        """MATCH (m:Memory {id: $id})
           RETURN [(m)-[edge:DERIVED_FROM]->(parent) | [parent.id, properties(edge)]] AS parents,
                  m.features AS features""",
        id=id,
    )
    return Inheritance.model_validate(rows[0] | {"parents": dict(rows[0]["parents"])})


async def related(runner: Runner, scope: Scope, ids: Sequence[str], pattern: str) -> dict[str, list[Memory]]:
    """For each memory, the readable ones that the pattern reaches, oldest first."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (start:Memory {{id: id}}) MATCH (start){pattern}(m) WITH DISTINCT id, m
            WHERE m:Memory AND {visible("m")} RETURN id, {MEMORY} AS memory ORDER BY m.createdAt""",
        **scope.parameters,
        ids=ids,
    )
    return parse_for_each(ids, rows)


SOURCES = "-[:DERIVED_FROM]->"
CHILDREN = "<-[:DERIVED_FROM]-"
VERSIONS = "-[:SUPERSEDES*0..]-"
EXPOSED_TO = "-[edge:EXPOSED_TO WHERE edge.through <> 'LINEAGE' AND edge.behind IS NULL]->"
EXPOSED = "<-[edge:EXPOSED_TO WHERE edge.through <> 'LINEAGE' AND edge.behind IS NULL]-"
RECHECKED_AGAINST = "-[:RECHECKED]->"
RECHECKED = "<-[:RECHECKED]-"
CONFLICTS = "-[:CONTRADICTS]-"
ADJACENT_TURNS = "-[:NEXT]-"


async def with_earlier_versions(runner: Runner, ids: Sequence[str]) -> list[str]:
    """Back as far as an independent replacement: what another agent wrote before that is not this memory."""
    walk = _walk("-[:SUPERSEDES*0.. {independent: false}]->")
    return await runner.column(f"{walk} RETURN m.id AS id ORDER BY m.createdAt", ids=ids)


def promoted_edge(proposer: str, stands_in: bool, general: bool) -> dict[str, bool | str]:
    """The properties of the DERIVED_FROM edge from a promoted copy to its original."""
    marks = {"promoted": True, "standsIn": stands_in, "general": general}
    return {"proposer": proposer, **{name: True for name, holds in marks.items() if holds}}


async def supersede(tx: Runner, old: str, new: str, independent: bool) -> None:
    await tx.run(
        """MATCH (old:Memory {id: $old}), (new:Memory {id: $new})
           CREATE (new)-[:SUPERSEDES {independent: $independent}]->(old) SET old.supersededAt = new.createdAt""",
        old=old,
        new=new,
        independent=independent,
    )


async def flag(tx: Runner, ids: Sequence[str], within: str | None = None, **flags: object) -> None:
    """With `within`, only those of that subject."""
    await tx.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE $within IS NULL OR m.subject = $within
            SET m += $flags WITH m {REFRESH}""",
        ids=ids,
        within=within,
        flags=flags,
    )
