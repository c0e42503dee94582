"""Reading memories."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta, timezone
from enum import StrEnum
from typing import Any, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator

from crewmind_graph.database import Row, Runner
from crewmind_graph.facts import FACTS, IN_A_PROFILE, Fact, as_json
from crewmind_graph.records import NEVER, LaterFlag, LaterText, Record, project
from crewmind_graph.scope import Scope, Selection, visible
from crewmind_graph.speakers import TurnRole, role_of


class Kind(StrEnum):
    WORKING = "WORKING"
    EPISODIC = "EPISODIC"
    SEMANTIC = "SEMANTIC"
    PROCEDURAL = "PROCEDURAL"
    PERCEPTUAL = "PERCEPTUAL"


class Status(StrEnum):
    ACTIVE = "ACTIVE"
    SUPERSEDED = "SUPERSEDED"
    RETRACTED = "RETRACTED"
    QUARANTINED = "QUARANTINED"


LABELS = [each.title() for each in (*Kind, *Status) if each is not Status.ACTIVE]
"""A memory also has its kind, and any status but ACTIVE, as a label, since Neo4j Browser colours by nothing else."""


class Tier(StrEnum):
    HOT = "HOT"
    ARCHIVE = "ARCHIVE"


class Origin(StrEnum):
    WRITTEN = "WRITTEN"
    PROMOTED = "PROMOTED"
    SUMMARY = "SUMMARY"
    PATTERN = "PATTERN"
    EXTRACTED = "EXTRACTED"

    @property
    def is_automatic(self) -> bool:
        return self not in (Origin.WRITTEN, Origin.PROMOTED)


class Order(StrEnum):
    OLDEST_FIRST = "OLDEST_FIRST"
    NEWEST_FIRST = "NEWEST_FIRST"
    FIRST_RECORDED = "FIRST_RECORDED"
    LAST_RECORDED = "LAST_RECORDED"


class Memory(Record):
    """Subject, session, category and `held_for` are "" where there is none, since indexes cannot match null."""

    id: str
    crew: str
    space: str
    author: str
    content: str | None
    """None while the text is in the cold store."""
    kind: Kind
    utc_offset: int | None = Field(None, exclude=True)
    """Only for reading a node, which holds the offset apart: Neo4j takes one instant at two offsets for unequal."""
    occurred_at: datetime
    """At its writer's offset."""
    created_at: datetime
    status: Status = Status.ACTIVE
    tier: Tier = Tier.HOT
    origin: Origin = Origin.WRITTEN
    subject: str = ""
    session: str = ""
    position: int | None = None
    held_for: str = ""
    """The session, if the space's policy would have refused this turn."""
    category: str = ""
    speaker: str | None = None
    role: TurnRole | None = None
    """Only if its writer gave one."""
    tags: list[str] = []
    sources: list[str] = []
    metadata: str | None = None
    """JSON."""
    importance: float = 0.5
    confidence: float = 1.0
    stability: float = 1.0
    pinned: bool = False
    expires_at: datetime = NEVER
    last_used_at: datetime | None = None
    version: int = 1
    reason: str | None = None
    superseded_at: datetime | None = None
    stale: bool = False
    needs_review: bool = False
    suspect: LaterFlag = False
    within_reach: LaterFlag = False
    """With either, it has an EXPOSED_TO edge that no recheck has answered. It never has both."""
    run: LaterText = ""
    """A digest of the run that its write named."""
    used_none: LaterFlag = False
    """Its writer said that it drew on no memory."""
    original: str | None = None
    """For a promoted copy, the memory that its line of copies began with."""
    written_by_model: str | None = None
    successes: int = 0
    failures: int = 0
    attachment: str | None = None
    attachment_info: str | None = None
    """JSON."""
    cold_key: str | None = None
    cold_reads: int | None = None
    """Its uses since it was archived."""
    imported_id: str | None = None
    """Its id where it was first written, if it came here in an export."""
    facts: tuple[Fact, ...] | None = None
    """None until it has been read. The node holds them as JSON."""
    read_by: LaterText = ""
    """The model that read it, if it is a person's turn."""
    relations: tuple[Fact, ...] | None = None
    """Those that its writer stated, or else those that were read. None until its names have been read."""
    tagged_by: LaterText = ""
    """The model that read its names."""
    unchecked_since: datetime | None = None
    """Set while its facts wait to be compared with others."""
    salt: str = ""
    text_digest: str = ""

    @field_validator("occurred_at")
    @classmethod
    def _at_writers_offset(cls, at: datetime, info: ValidationInfo) -> datetime:
        seconds = info.data.get("utc_offset")
        return at.astimezone(timezone(timedelta(seconds=seconds))) if seconds else at

    @field_validator("facts", "relations", mode="before")
    @classmethod
    def _from_json(cls, facts: object) -> object:
        return FACTS.validate_json(facts) if isinstance(facts, str) else facts

    def properties(self) -> dict[str, Any]:
        apart = {"occurredAt": self.occurred_at.astimezone(UTC), "utcOffset": self.offset_seconds}
        facts = {} if self.facts is None else {"facts": as_json(self.facts)}
        return super().properties() | facts | (apart if self.offset_seconds else {})

    @classmethod
    def is_present(cls, row: Mapping[str, Any]) -> bool:
        """The stub that an erasure may leave keeps its id, but has no space either."""
        return row["space"] is not None

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> Self:
        """A row that does not parse becomes a memory without text, which can still be listed, retracted and erased."""
        try:
            return cls.model_validate(row)
        except ValidationError as error:
            bad = {each["loc"][0] for each in error.errors()}
        sound = {name: value for name, value in row.items() if name not in bad}
        return cls.model_validate(_FOR_BAD_VALUES | sound | {"content": None, "coldKey": None})

    @property
    def offset_seconds(self) -> int | None:
        offset = self.occurred_at.utcoffset()
        return int(offset.total_seconds()) if offset else None

    @property
    def chronology(self) -> tuple[datetime, datetime]:
        """Orders memories by when they occurred, and those of one moment by when they were recorded."""
        return self.occurred_at, self.created_at

    @property
    def may_give_profile_lines(self) -> bool:
        return self.facts is None or any(fact.category in IN_A_PROFILE for fact in self.facts)

    @property
    def spoken_as(self) -> TurnRole | None:
        return role_of(self.role, self.speaker)

    @property
    def is_exposed(self) -> bool:
        return self.suspect or self.within_reach

    @property
    def is_tainted(self) -> bool:
        return self.status in (Status.RETRACTED, Status.QUARANTINED)


_FOR_BAD_VALUES = {
    **dict.fromkeys(("id", "crew", "space", "author"), ""),
    **dict.fromkeys(("occurredAt", "createdAt"), datetime.fromtimestamp(0, UTC)),
    "kind": Kind.SEMANTIC,
    "status": Status.QUARANTINED,
}

MEMORY = project(Memory, "m")


def parse(rows: Sequence[Row]) -> list[Memory]:
    return [Memory.from_row(row["memory"]) for row in rows if Memory.is_present(row["memory"])]


def parse_for_each(ids: Sequence[str], rows: Sequence[Row]) -> dict[str, list[Memory]]:
    """Each row has one of the ids, and a memory that was found for it."""
    found: dict[str, list[Memory]] = {id: [] for id in ids}
    for row in rows:
        found[row["id"]] += parse([row])
    return found


async def fetch(runner: Runner, scope: Scope, ids: Sequence[str]) -> dict[str, Memory]:
    rows = await runner.run(
        f"UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WITH m WHERE {visible('m')} RETURN {MEMORY} AS memory",
        **scope.parameters,
        ids=ids,
    )
    return {memory.id: memory for memory in parse(rows)}


async def page_of(runner: Runner, scope: Scope, ids: Sequence[str], after: datetime | None, limit: int) -> list[Memory]:
    """The readable ones among these, in the order that they were recorded."""
    rows = await runner.run(
        f"""UNWIND $ids AS id MATCH (m:Memory {{id: id}})
            WITH m WHERE {visible("m")} AND ($after IS NULL OR m.createdAt > $after)
            WITH m ORDER BY m.createdAt LIMIT $limit RETURN {MEMORY} AS memory""",
        **scope.parameters,
        ids=ids,
        after=after,
        limit=limit,
    )
    return parse(rows)


async def ids_starting_with(runner: Runner, scope: Scope, prefixes: Sequence[str]) -> dict[str, list[str]]:
    """The readable ids, for each prefix that has any."""
    return await runner.mapping(
        f"""UNWIND $prefixes AS prefix MATCH (m:Memory) USING INDEX SEEK m:Memory(id) WHERE m.id STARTS WITH prefix
            WITH prefix, m WHERE {visible("m")} RETURN prefix, collect(m.id) AS ids""",
        **scope.parameters,
        prefixes=prefixes,
    )


async def fetch_unchecked(runner: Runner, ids: Sequence[str], with_erased: bool = False) -> dict[str, Memory]:
    """For the server's own work, which spans spaces. The result must not reach a caller unchecked."""
    if not ids:
        return {}
    rows = await runner.run(
        f"UNWIND $ids AS id MATCH (m:Memory {{id: id}}) WHERE $all OR m.erasedBy IS NULL RETURN {MEMORY} AS memory",
        ids=ids,
        all=with_erased,
    )
    return {memory.id: memory for memory in parse(rows)}


def _anchor(selection: Selection, ordered_by: str) -> str:
    """The narrowest index that holds every match in the space `space`."""
    if selection.filter.session is not None:
        return "MATCH (:Session {id: $sessionIn[0]})<-[:IN_SESSION]-(m:Memory) WITH m WHERE m.space = space"
    if selection.filter.subject is not None:
        return """MATCH (m:Memory) USING INDEX SEEK m:Memory(space, subject)
                  WHERE m.space = space AND m.subject IN $subjectIn"""
    return f"""MATCH (m:Memory) USING INDEX SEEK m:Memory(space, {ordered_by})
               WHERE m.space = space AND m.createdAt IS NOT NULL AND m.occurredAt IS NOT NULL"""


async def page(
    runner: Runner, selection: Selection, order: Order, after: tuple[datetime, datetime] | None, limit: int
) -> list[Memory]:
    """`after` is a memory's times of occurrence and recording. No two in a crew share the latter."""
    if selection.is_empty:
        return []
    by_occurrence = order in (Order.OLDEST_FIRST, Order.NEWEST_FIRST)
    beyond, direction = (">", "") if order in (Order.OLDEST_FIRST, Order.FIRST_RECORDED) else ("<", "DESC")
    keys = ("occurredAt", "createdAt") if by_occurrence else ("createdAt",)
    ordering = ", ".join(f"m.{key} {direction}" for key in keys)
    rest = f"m.createdAt {beyond} $createdAt"
    if by_occurrence:
        rest = f"m.occurredAt {beyond}= $occurredAt AND (m.occurredAt <> $occurredAt OR {rest})"
    rows = await runner.run(
        f"""UNWIND $spaceIn AS space
            CALL (space) {{
                {_anchor(selection, ", ".join(keys))} AND {rest if after else "true"} AND {selection.matches("m")}
                RETURN m ORDER BY m.space {direction}, {ordering} LIMIT $limit
            }}
            WITH m ORDER BY {ordering} LIMIT $limit RETURN {MEMORY} AS memory""",
        **selection.parameters,
        occurredAt=after and after[0],
        createdAt=after and after[1],
        limit=limit,
    )
    return parse(rows)


async def tally(runner: Runner, selection: Selection) -> list[Row]:
    """The number of matches for each space, kind, tier and status."""
    if selection.is_empty:
        return []
    return await runner.run(
        f"""UNWIND $spaceIn AS space
            CALL (space) {{ {_anchor(selection, "createdAt")} AND {selection.matches("m")} RETURN m }}
            RETURN space, m.kind AS kind, m.tier AS tier, m.status AS status, count(*) AS count,
                   count(m.uncheckedSince) AS unchecked
            ORDER BY space, kind, tier, status""",
        **selection.parameters,
    )


async def subjects(
    runner: Runner, scope: Scope, part: str, any_status: bool, after: str, limit: int
) -> list[tuple[str, int]]:
    """The subjects that have the part in any case, in order, each with its number of memories."""
    rows = await runner.run(
        f"""MATCH (m:Memory) USING INDEX SEEK m:Memory(space, subject)
            WHERE m.subject > $after AND toLower(m.subject) CONTAINS toLower($part)
              AND ($anyStatus OR m.status = 'ACTIVE') AND {visible("m")}
            RETURN m.subject AS subject, count(*) AS count ORDER BY subject LIMIT $limit""",
        **scope.parameters,
        part=part,
        anyStatus=any_status,
        after=after,
        limit=limit,
    )
    return [(row["subject"], row["count"]) for row in rows]
