"""What a caller gives. The server checks the values; schema.graphql describes each field."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Required, TypeAlias, TypedDict, TypeVar

from pydantic import BaseModel

from crewmind_client.enums import Action, Kind, Status, Tier, TurnRole
from crewmind_client.errors import InvalidInput
from crewmind_client.models import Context, EntityDetails, FeatureHit, Identified, Observation, ProfileLine, Recall

Item = TypeVar("Item")

Reference: TypeAlias = str | Identified | FeatureHit | Observation | ProfileLine
"""An id, or whatever the client returned for that thing."""

References: TypeAlias = "Reference | Context | EntityDetails | Recall | Iterable[References]"


def listed(items: Iterable[Item], name: str) -> list[Item]:
    """Python would take one dict for the list of its keys, and one string for the list of its characters."""
    if isinstance(items, str | bytes | Mapping | BaseModel):
        raise TypeError(f"{name} must be a list, not one {type(items).__name__}. Put it in brackets.")
    return list(items)


def id_of(reference: Reference) -> str:
    match reference:
        case str():
            return reference
        case Identified():
            return reference.id
        case FeatureHit() | Observation() | ProfileLine():
            return reference.memory.id
    raise InvalidInput(f"Expected an id, a memory or a hit, not {type(reference).__name__}.")


def ids_of(references: References) -> list[str]:
    if isinstance(references, Context | EntityDetails):
        references = references.memories
    if isinstance(references, Mapping):
        raise InvalidInput("Expected ids, memories or hits, not a dict.")
    if isinstance(references, Reference) or not isinstance(references, Iterable):
        return [id_of(references)]
    return list(dict.fromkeys(id for each in references for id in ids_of(each)))


class NewAttachment(TypedDict, total=False):
    data: Required[bytes]
    media_type: Required[str]
    filename: str | None
    features: Sequence[float] | None


class NewFact(TypedDict, total=False):
    head: Required[str]
    relation: Required[str]
    tail: Required[str]
    ended: bool | None


class TurnFields(TypedDict, total=False):
    kind: Kind | None
    speaker: str | None
    role: TurnRole | None
    category: str | None
    tags: Sequence[str] | None
    entities: Sequence[str] | None
    facts: Sequence[NewFact] | None
    metadata: Any
    importance: float | None
    confidence: float | None
    stability: float | None
    pinned: bool | None
    occurred_at: datetime | None
    ttl_seconds: int | None
    derived_from: "References | None"
    used_none: bool | None
    sources: Sequence[str] | None
    attachment: NewAttachment | None
    idempotency_key: str | None
    identity: str | None


class MemoryFields(TurnFields, total=False):
    space: str | None
    session_id: str | None
    subject: str | None


class NewMemory(MemoryFields):
    content: str


class NewTurn(TypedDict, total=False):
    content: Required[str]
    speaker: str | None
    role: TurnRole | None
    occurred_at: datetime | None
    idempotency_key: str | None
    identity: str | None


class Sought(TypedDict, total=False):
    identity: Required[str]
    subject: str | None
    idempotency_key: str | None


class MemoryFilter(TypedDict, total=False):
    kinds: Sequence[Kind] | None
    spaces: Sequence[str] | None
    session_id: str | None
    subject: str | None
    tags: Sequence[str] | None
    categories: Sequence[str] | None
    authors: Sequence[str] | None
    sources: Sequence[str] | None
    statuses: Sequence[Status] | None
    tiers: Sequence[Tier] | None
    occurred_after: datetime | None
    occurred_before: datetime | None
    stale: bool | None
    needs_review: bool | None


class SectionLimits(TypedDict, total=False):
    guidelines: int
    facts: int
    history: int
    session: int
    profile: int


class EventFilter(TypedDict, total=False):
    agent: str
    memory: str
    actions: Sequence[Action]
    since: datetime
    until: datetime


class PolicyChange(TypedDict, total=False):
    min_independent_sources: int | None
    min_trust: float | None
    require_review: bool | None


class RetentionRule(TypedDict):
    kind: Kind
    days: float


class SettingsChange(TypedDict, total=False):
    fold_after_tokens: int
    keep_above: float
    passing_seconds: int
    pattern_episodes: int
    archive_after_days: float
    archive_below_importance: float
    rehydrate_after_reads: int
    escalate_below: float
    mask_secrets: bool
    retention: Sequence[RetentionRule]
