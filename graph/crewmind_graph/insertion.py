"""Writing memories, with their index entries and edges."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np
from neo4j.vector import Vector
from numpy.typing import NDArray

from crewmind_graph import suspects
from crewmind_graph.captions import caption
from crewmind_graph.database import Row, Runner
from crewmind_graph.memories import LABELS, Kind, Memory, Origin, Status
from crewmind_graph.records import NEVER, times_as_text, token, with_times
from crewmind_graph.scope import INDEXED_PROPERTIES, facet
from crewmind_graph.suspects import Exposure
from crewmind_graph.told_dates import ToldDates, date_facets


class Passage(NamedTuple):
    terms: str
    vector: NDArray[np.float32]


class Analysis(NamedTuple):
    """What the indexes hold about a text."""

    passages: Sequence[Passage]
    keyphrases: Mapping[str, str]
    """Its keyphrases as written, by their folded form, in order of mention."""
    traits: int
    named: Collection[str] = ()
    """Of those, the folded forms that its writer gave."""


@dataclass
class Entry:
    memory: Memory
    analysis: Analysis
    parents: Mapping[str, Mapping[str, bool | str]] = field(default_factory=dict)
    """The properties of the DERIVED_FROM edge to each."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """Canonical names by key."""
    taints: Sequence[str] = ()
    features: Sequence[float] | None = None
    history: Sequence[datetime] = ()
    """For an imported memory, the times that it left force and came back, in turn."""
    retracted_by: Sequence[str] = ()
    """Likewise, its retractions."""
    replaces: Memory | None = None
    """The version before it."""
    independent: bool = False
    """It is another agent's replacement, whose text owes nothing to that version."""
    is_correction: bool = False
    """It comes with the retraction, or the answer, that it corrects."""
    restates: set[str] = field(default_factory=set)
    """Those of its taints whose claim it restates."""
    exposures: list[Exposure] = field(default_factory=list)
    told_dates: ToldDates = field(default_factory=ToldDates)

    def change(self, **fields: object) -> None:
        self.memory = self.memory.model_copy(update=fields)


_TIMES = (
    *(
        field.alias or name
        for name, field in Memory.model_fields.items()
        if field.annotation in (datetime, datetime | None)
    ),
    *("retiredAt", "hotSince", "taintedAt", "workingSince", "unminedSince", "withdrawnAt", "undrawnSince"),
)
_NODES = f"""
    MATCH (space:Space {{id: row.node.space}}), (author:Agent {{id: row.node.author}})
    CREATE (space)<-[:IN_SPACE]-(m:Memory)-[:WRITTEN_BY]->(author)
    SET m = {with_times("row.node", _TIMES)}, m:$(row.labels)
    WITH m, row CALL db.create.setNodeVectorProperty(m, 'embedding', row.vector)"""
_PASSAGES = f"""
    MATCH (m:Memory {{id: row.memory}}) CREATE (p:Passage)-[:PART_OF]->(m) SET p = {with_times("row.node", _TIMES)}
    WITH p, row CALL db.create.setNodeVectorProperty(p, 'embedding', row.vector)"""
_PARENTS = """
    MATCH (m:Memory {id: row.memory}) MATCH (parent:Memory|Erased {id: row.parent})
    CREATE (m)-[edge:DERIVED_FROM]->(parent) SET edge = row.edge"""
_SOURCES = """
    MATCH (m:Memory {id: row.memory})
    MERGE (s:Source {key: row.key}) SET s.name = row.name, s.crew = m.crew CREATE (m)-[:CITES]->(s)"""
_ENTITIES = """
    MERGE (e:Keyphrase {key: row.node.key}) ON CREATE SET e = row.node
    WITH e, row UNWIND row.mentions AS mention
    MATCH (m:Memory {id: mention[0]}) CREATE (m)-[:MENTIONS {first: mention[1], named: mention[2]}]->(e)"""
_SESSIONS = """
    MATCH (m:Memory {id: row.memory}), (s:Session {id: row.session}) CREATE (m)-[:IN_SESSION]->(s)
    FOREACH (_ IN CASE WHEN row.summarises THEN [1] END | CREATE (m)-[:SUMMARISES]->(s))"""
_NEXT = "MATCH (a:Memory {id: row[0]}), (b:Memory {id: row[1]}) CREATE (a)-[:NEXT]->(b)"
_TAINTS = """
    MATCH (m:Memory {id: row[0]}), (r:Retraction {id: row[1]})
    CREATE (r)-[edge:$(row[2])]->(m) SET edge.ring = row[3]"""


async def insert(tx: Runner, entries: Sequence[Entry]) -> None:
    """One statement for each kind of node or edge that the entries need, however many they are."""
    rows: dict[str, list[object]] = {
        each: [] for each in (_NODES, _PASSAGES, _PARENTS, _SOURCES, _ENTITIES, _SESSIONS, _NEXT, _TAINTS)
    }
    entities: dict[str, Row] = {}
    turns: dict[tuple[str, int], str] = {}
    gaps = []
    for entry in entries:
        memory, node = entry.memory, times_as_text(_node(entry))
        first, *others = entry.analysis.passages
        labels = [each.title() for each in (memory.kind, memory.status) if each.title() in LABELS]
        rows[_NODES].append(
            {"node": node | {"terms": first.terms}, "labels": labels, "vector": Vector.from_numpy(first.vector)}
        )
        for number, passage in enumerate(others, 2):
            shared = {name: node[name] for name in (*INDEXED_PROPERTIES, "facets")}
            own = {"terms": passage.terms, "number": number, "name": f"passage {number}"}
            rows[_PASSAGES].append(
                {"memory": memory.id, "node": shared | own, "vector": Vector.from_numpy(passage.vector)}
            )
        rows[_PARENTS] += [{"memory": memory.id, "parent": id, "edge": edge} for id, edge in entry.parents.items()]
        rows[_SOURCES] += [{"memory": memory.id, "key": key, "name": name} for key, name in entry.sources.items()]
        rows[_TAINTS] += [
            [memory.id, id, "QUARANTINED", "RESTATED" if id in entry.restates else None] for id in entry.taints
        ]
        rows[_TAINTS] += [[memory.id, id, "RETRACTED", None] for id in entry.retracted_by]
        for index, (folded, name) in enumerate(entry.analysis.keyphrases.items()):
            # A node for each space and subject, so that a name joins nothing across them.
            key = token(memory.space, memory.subject, folded)
            entity = {"key": key, "space": memory.space, "subject": memory.subject, "folded": folded, "name": name}
            mention = [memory.id, index == 0, folded in entry.analysis.named or None]
            entities.setdefault(key, {"node": entity, "mentions": []})["mentions"].append(mention)
        if memory.session:
            summarises = memory.origin is Origin.SUMMARY
            rows[_SESSIONS].append({"memory": memory.id, "session": memory.session, "summarises": summarises})
        if memory.position is not None:
            turns[memory.session, memory.position] = memory.id
            if previous := turns.get((memory.session, memory.position - 1)):
                rows[_NEXT].append([previous, memory.id])
            elif memory.position:
                gaps.append((memory.session, memory.position))
            if memory.version > 1:
                gaps.append((memory.session, memory.position + 1))
    rows[_ENTITIES] += entities.values()
    for statement, given in rows.items():
        if given:
            await tx.run(f"UNWIND $rows AS row {statement}", rows=given)
    await stitch(tx, gaps)
    await suspects.add(tx, list({each[:3]: each for entry in entries for each in entry.exposures}.values()))


async def stitch(tx: Runner, gaps: Sequence[tuple[str, int]]) -> None:
    """For each session and position, links the last turn before it to the first from it on, in all their versions."""
    if gaps:
        await tx.run(
            """UNWIND $gaps AS gap WITH gap[0] AS session, gap[1] AS position
               CALL (session, position) {
                   MATCH (m:Memory) USING INDEX SEEK m:Memory(session, position)
                   WHERE m.session = session AND m.position < position
                   RETURN m.position AS earlier ORDER BY m.session DESC, m.position DESC LIMIT 1
               }
               CALL (session, position) {
                   MATCH (m:Memory) USING INDEX SEEK m:Memory(session, position)
                   WHERE m.session = session AND m.position >= position
                   RETURN m.position AS later ORDER BY m.session, m.position LIMIT 1
               }
               MATCH (a:Memory {session: session, position: earlier}), (b:Memory {session: session, position: later})
               MERGE (a)-[:NEXT]->(b)""",
            gaps=[list(gap) for gap in gaps],
        )


def _node(entry: Entry) -> Row:
    memory = entry.memory
    text, at = memory.content or "", memory.created_at
    facets = [facet(name, getattr(memory, name)) for name in ("space", "subject", "session", "category", "author")]
    facets += [facet("tag", tag) for tag in memory.tags] + [facet("source", key) for key in entry.sources]
    history = list(entry.history)
    if len(history) % 2 != (memory.status is not Status.ACTIVE):
        history.append(max([at, *history]))
    node = memory.properties() | {
        "name": caption(memory, text),
        "facets": facets + date_facets(entry.told_dates.tells_of),
        "length": len(text),
        "traits": entry.analysis.traits,
        "retiredAt": history[-1] if len(history) % 2 else NEVER,
        "history": history,
        "hotSince": at,
        **entry.told_dates.properties,
    }
    if memory.is_tainted:
        node["taintedAt"] = history[-1]
    if memory.facts != () or entry.analysis.named:
        node["undrawnSince"] = at
    if memory.may_give_profile_lines:
        node["inProfile"] = True
    if memory.kind is Kind.WORKING and not memory.session:
        node["workingSince"] = at
    if memory.kind is Kind.EPISODIC and memory.origin is Origin.WRITTEN:
        node["unminedSince"] = at
    if entry.retracted_by and not memory.superseded_at:
        node["withdrawnAt"] = history[-1]
    if memory.stale or memory.needs_review:
        node["doubtedAuthor"] = memory.author
    if entry.features:
        node |= {"features": list(entry.features), "featureSize": len(entry.features)}
    return node
