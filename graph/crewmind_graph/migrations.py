"""Numbered migrations, and what the database records about itself."""

import asyncio
import re
from collections.abc import Callable, Sequence
from operator import methodcaller
from typing import NamedTuple

from neo4j.exceptions import ClientError

from crewmind_graph import captions, receipt_chains, residue, suspects
from crewmind_graph.database import Database, Runner
from crewmind_graph.errors import SetupError
from crewmind_graph.records import Record, project
from crewmind_graph.scope import INDEXED_PROPERTIES

OLDEST_SERVER = (2026, 7)


class Format(Record):
    """What every process on one database must agree on."""

    version: int
    embedding_model: str
    dimensions: int
    audit_key: str
    """A fingerprint of the key, which is kept outside the database."""
    object_store: str
    reembedding_to: str | None = None
    reembedded_up_to: str | None = None


def _unique(label: str, *properties: str) -> str:
    name, keys = _named(label, properties)
    return f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:{label}) REQUIRE ({keys}) IS UNIQUE"


def _index(label: str, *properties: str) -> str:
    name, keys = _named(label, properties)
    return f"CREATE INDEX {name} IF NOT EXISTS FOR (n:{label}) ON ({keys})"


def _named(label: str, properties: Sequence[str]) -> tuple[str, str]:
    return "_".join([label, *properties]).lower(), ", ".join(f"n.{each}" for each in properties)


def vector_index(dimensions: int) -> str:
    return f"""
        CREATE VECTOR INDEX memory_vector IF NOT EXISTS FOR (n:Memory|Passage) ON n.embedding
        WITH [{", ".join(f"n.{each}" for each in INDEXED_PROPERTIES)}]
        OPTIONS {{indexConfig: {{
            `vector.dimensions`: {dimensions:d}, `vector.similarity_function`: 'cosine',
            `vector.quantization.type`: 'scalar'
        }}}}"""


def _first_format(dimensions: int) -> list[str]:
    identified = ("Crew", "Agent", "Key", "Space", "Session", "Memory", "Erased", "Promotion", "Retraction", "Process")
    return [
        *(_unique(label, "id") for label in identified),
        _unique("Erasure", "id"),
        _index("Erasure", "inLedger"),
        *(_unique(label, "key") for label in ("Source", "Entity", "Request", "Garbage")),
        _unique("Key", "hash"),
        _unique("Agent", "crew", "name"),
        _unique("Event", "crew", "seq"),
        _unique("Worker", "name"),
        _unique("Promotion", "fingerprint"),
        _index("Session", "space", "externalId"),
        _index("Space", "crew"),
        _index("Space", "crew", "type"),
        _index("Session", "space", "startedAt"),
        _index("Session", "subject", "crew"),
        _index("Session", "idleSince"),
        _index("Session", "due"),
        _index("Memory", "space", "occurredAt", "createdAt"),
        _index("Memory", "space", "createdAt"),
        _index("Memory", "space", "subject"),
        _index("Memory", "session", "position"),
        _index("Memory", "expiresAt"),
        # Few memories have these properties, so each index is a work queue or a short list.
        _index("Memory", "uncheckedSince"),
        _index("Memory", "workingSince"),
        _index("Memory", "unminedSince"),
        _index("Memory", "coldReads"),
        _index("Memory", "attachment"),
        _index("Memory", "space", "featureSize"),
        _index("Memory", "space", "taintedAt"),
        _index("Memory", "space", "contested"),
        _index("Entity", "space", "folded"),
        _index("Promotion", "space", "status"),
        _index("Promotion", "claim"),
        _index("Retraction", "crew", "createdAt"),
        _index("Retraction", "source"),
        _index("Event", "memory"),
        _index("Request", "result"),
        _index("Receipt", "at"),
        _index("Receipt", "agent", "at"),
        # The whitespace analyzer keeps every token: with a language's, a facet could be a stop word and match all.
        """CREATE FULLTEXT INDEX memory_text IF NOT EXISTS FOR (n:Memory|Passage) ON EACH [n.terms, n.facets]
           OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}""",
        vector_index(dimensions),
    ]


def _second_format(dimensions: int) -> list[str]:
    return [
        _index("Memory", "crew", "withdrawnAt"),
        _index("Memory", "doubtedAuthor"),
        "CREATE INDEX exposed_to_retraction IF NOT EXISTS FOR ()-[e:EXPOSED_TO]-() ON (e.retraction)",
        _unique("Run", "key"),
        _index("Run", "activeAt"),
        _index("Memory", "erasedBy"),
        _index("Memory", "withheldBy"),
        _unique("Task", "id"),
        _index("Task", "crew"),
        _index("Task", "kind", "createdAt"),
        _index("Memory", "reprieved"),
        _index("Memory", "unreadSince"),
        _index("Memory", "space", "subject", "pinned"),
        _index("Memory", "space", "subject", "inProfile"),
        _unique("Bookmark", "crew"),
        _unique("ReceiptChain", "agent"),
        _index("ReceiptChain", "crew"),
        _index("ReceiptChain", "unanchoredSince"),
        _index("Receipt", "agent", "number"),
        _index("Memory", "space", "reads", "createdAt"),
        _index("Event", "actor", "at"),
        _index("Event", "space", "at"),
        _index("Source", "crew"),
        "DROP CONSTRAINT revocation_id IF EXISTS",
    ]


def _third_format(dimensions: int) -> list[str]:
    return [
        _index("Memory", "author", "createdAt"),
        _index("Memory", "unjudgedSince"),
        _index("Memory", "unsearchedSince"),
        _index("Memory", "awaitedSince"),
        _index("Memory", "overdue"),
        _index("Erased", "author", "createdAt"),
        "CREATE INDEX exposed_to_likelihood IF NOT EXISTS FOR ()-[e:EXPOSED_TO]-() ON (e.retraction, e.likelihood)",
        _index("Memory", "undrawnSince"),
        _unique("Keyphrase", "key"),
        _index("Keyphrase", "space", "folded"),
        _index("Entity", "space", "subject", "folded"),
        _index("Entity", "space", "subject", "last"),
        "CREATE INDEX mentions_role IF NOT EXISTS FOR ()-[e:MENTIONS]-() ON (e.entity, e.role, e.at)",
    ]


# Format 1 gave an observed turn with a low score a day to live, unless its space said otherwise.
_REPRIEVE_TURNS = """
    MATCH (m:Memory) USING INDEX m:Memory(expiresAt) WHERE m.expiresAt < datetime('9999-01-01T00:00Z')
      AND m.importance = 0 AND m.origin = 'WRITTEN' AND m.kind IN ['WORKING', 'EPISODIC']
      AND m.expiresAt = m.createdAt + duration('P1D') AND m.metadata IS NULL AND m.tags + m.sources = []
      AND NOT EXISTS { MATCH (m)-[:IN_SPACE]->(space) WHERE space.settings CONTAINS '"passing_seconds"' }
    CALL (m) { MATCH (m)<-[:SUPERSEDES*0..]-(version:Memory) SET version.reprieved = true } IN TRANSACTIONS"""
# They were waiting to be listed, and the ledger reads them from the audit chain.
_DROP_REVOCATIONS = "MATCH (n:Revocation) DELETE n"


_QUEUE_DOUBTS = """MATCH (m:Memory) WHERE m.stale OR m.needsReview
    CALL (m) { SET m.doubtedAuthor = m.author } IN TRANSACTIONS"""
_NOTE_RETRACTIONS = """MATCH (r:Retraction) MATCH (c:Crew {id: r.crew}) SET c.taintMark = r.id
    WITH r MATCH (r)-[:RETRACTED]->(m:Memory) WHERE NOT EXISTS { (m)<-[:SUPERSEDES]-()<-[:RETRACTED]-(r) }
    MATCH (m)<-[:DERIVED_FROM*0..4 {promoted: true}]-(claim:Memory) SET claim.withdrawnAt = r.createdAt"""

_QUEUE_GISTS = """MATCH (m:Memory) WHERE m.origin <> 'SUMMARY' AND m.unreadSince IS NULL
    CALL (m) { SET m.unreadSince = m.createdAt } IN TRANSACTIONS"""
_MARK_CAPTIONS = f"""MATCH (m:Memory) WHERE NOT m.name STARTS WITH {captions.stored_caption("''")}
    CALL (m) {{
        SET m.name = CASE m.tier WHEN 'ARCHIVE' THEN {captions.ARCHIVED} ELSE {captions.stored_caption("m.name")} END
    }} IN TRANSACTIONS"""

_COUNT_READS = """MATCH (m:Memory) WHERE EXISTS { (m)<-[:WAS_GIVEN]-() }
    CALL (m) { MATCH (m)<-[given:WAS_GIVEN]-() WITH sum(given.times) AS reads SET m.reads = reads } IN TRANSACTIONS"""


_QUEUE_READINGS = """MATCH (m:Memory) WHERE m.facts IS NULL CALL (m) {
    SET m.uncheckedSince = coalesce(m.uncheckedSince, m.createdAt), m.undrawnSince = m.createdAt
} IN TRANSACTIONS"""
# What formats 1 and 2 called entities were found by their shape.
_NAME_KEYPHRASES = """MATCH (e:Entity) WHERE EXISTS { (e)<-[edge:MENTIONS]-() WHERE edge.first IS NOT NULL }
    CALL (e) { SET e:Keyphrase REMOVE e:Entity } IN TRANSACTIONS"""


_AWAIT_ANSWERS = f"MATCH (m:Suspect) CALL (m) {{ {suspects.REFRESH} }} IN TRANSACTIONS"


class Migration(NamedTuple):
    """Each statement must be safe to repeat, since a start can be interrupted."""

    indexes: Callable[[int], list[str]]
    data: Sequence[str] = ()
    """Changes to what the format before it stored."""


_NOTE_RESIDUE = f"MATCH (c:Crew) {residue.NOTE}"  # Format 1 did not note when text expired.

MIGRATIONS = (
    Migration(_first_format),
    Migration(
        _second_format,
        [
            _REPRIEVE_TURNS,
            _QUEUE_DOUBTS,
            _NOTE_RETRACTIONS,
            _DROP_REVOCATIONS,
            _NOTE_RESIDUE,
            _QUEUE_GISTS,
            _COUNT_READS,
            receipt_chains.NOTE_AGED,
            _MARK_CAPTIONS,
        ],
    ),
    Migration(_third_format, [_AWAIT_ANSWERS, _NAME_KEYPHRASES, _QUEUE_READINGS]),
)
"""Migration N leads to format N."""


_NEWEST_FEATURES = {
    "vector indexes with filters": vector_index(1),
    "searches that filter by a list": """MATCH (n) SEARCH n IN (
        VECTOR INDEX memory_vector FOR $query WHERE n.space IN $spaces LIMIT 1) RETURN n.id""",
}


async def check_server(database: Database) -> None:
    version = await database.server_version()
    if version.endswith("-aura"):  # Aura reports 5.27, whatever engine it runs.
        for feature, statement in _NEWEST_FEATURES.items():
            if not await database.understands(statement):
                raise SetupError(f"Neo4j {version} lacks {feature}: Crewmind needs the engine of 2026.07 or later.")
    elif tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_SERVER:
        raise SetupError(f"Neo4j {version} is too old: Crewmind needs 2026.07 or later.")


async def claim_format(database: Database, ours: Format) -> Format:
    """The recorded format. An empty database takes ours."""
    await _change_schema(database, _unique("Format", "name"))
    rows = await database.run(
        f"""MERGE (f:Format {{name: 'crewmind'}}) ON CREATE SET f += $ours
            RETURN f.version AS version, {project(Format, "f")} AS format""",
        ours=ours.properties(),
    )
    if rows[0]["version"] > len(MIGRATIONS):
        raise SetupError(
            f"The database is in format {rows[0]['version']}, and this release reads up to {len(MIGRATIONS)}. "
            "Upgrade Crewmind."
        )
    return Format.model_validate(rows[0]["format"])


async def read_format(runner: Runner) -> Format | None:
    rows = await runner.run(f"MATCH (f:Format {{name: 'crewmind'}}) RETURN {project(Format, 'f')} AS format")
    return Format.model_validate(rows[0]["format"]) if rows else None


async def update_format(runner: Runner, **properties: object) -> None:
    await runner.run("MATCH (f:Format {name: 'crewmind'}) SET f += $properties", properties=properties)


async def migrate(database: Database, recorded: Format, bare: bool = False) -> None:
    """A `bare` database has the data of its format, and none of the indexes."""
    for version, migration in enumerate(MIGRATIONS, 1):
        if bare or version > recorded.version:
            for statement in migration.indexes(recorded.dimensions):
                await _change_schema(database, statement)
        if version > recorded.version:
            await await_indexes(database)
            for statement in migration.data:
                await database.run(statement)
            await update_format(database, version=version)
    await await_indexes(database)


async def _change_schema(database: Database, statement: str) -> None:
    """A constraint is made in two commits. Killed between them, Neo4j keeps an index that then blocks the name."""
    change = methodcaller("run", statement)
    try:
        await database.transact(change)  # Retried if two first starts collide.
    except ClientError as error:
        if not (error.code or "").endswith(".IndexWithNameAlreadyExists"):
            raise
        _create, _constraint, name, *_ = statement.split()
        await database.run(f"DROP INDEX {name} IF EXISTS")
        await database.transact(change)


async def build_indexes(database: Database) -> None:
    """Those of its own format, for a copy that has none."""
    if (recorded := await read_format(database)) is None:
        raise SetupError("The copy does not say what format it is in.")
    await database.run(_unique("Format", "name"))
    for migration in MIGRATIONS[: recorded.version]:
        for statement in migration.indexes(recorded.dimensions):
            await database.run(statement)
    await await_indexes(database)


async def await_indexes(runner: Runner) -> None:
    while states := await runner.run("SHOW INDEXES YIELD name, state WHERE state <> 'ONLINE' RETURN name, state"):
        if failed := [each["name"] for each in states if each["state"] == "FAILED"]:
            raise SetupError(f"Neo4j could not build the index {failed[0]}. Its debug.log says why.")
        await asyncio.sleep(0.2)


async def indexes_online(runner: Runner) -> bool:
    rows = await runner.run(
        """SHOW INDEXES YIELD name, state WHERE name IN ['memory_vector', 'memory_text'] AND state = 'ONLINE'
           RETURN name"""
    )
    return len(rows) == 2
