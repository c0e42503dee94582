# client/generate.py writes this file. To change it, change operations.graphql or the server's schema.
"""What a caller gives. The server checks the values; schema.graphql describes each field."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Required, TypedDict

from crewmind_client import enums
from crewmind_client.references import References


class NewAttachment(TypedDict, total=False):
    """An image, audio clip or other file. The memory's content is its caption."""

    data: Required[bytes]
    media_type: Required[str]
    filename: str | None
    features: Sequence[float] | None


class AuditHeadInput(TypedDict, total=False):
    """A head that an earlier `verifyAudit` returned."""

    sequence: Required[int]
    hash: Required[str]
    root: str | None


class EventFilter(TypedDict, total=False):
    """Fields combine with AND."""

    agent: str | None
    memory: str | None
    actions: Sequence[enums.Action] | None
    since: datetime | None
    until: datetime | None


class NewFact(TypedDict, total=False):
    """A relation that a memory's text states."""

    head: Required[str]
    relation: Required[str]
    tail: Required[str]
    ended: bool | None


class MemoryFilter(TypedDict, total=False):
    """Fields combine with AND. A missing field does not filter; an empty list matches nothing."""

    kinds: Sequence[enums.Kind] | None
    spaces: Sequence[str] | None
    session_id: str | None
    subject: str | None
    tags: Sequence[str] | None
    categories: Sequence[str] | None
    authors: Sequence[str] | None
    sources: Sequence[str] | None
    statuses: Sequence[enums.Status] | None
    tiers: Sequence[enums.Tier] | None
    occurred_after: datetime | None
    occurred_before: datetime | None
    stale: bool | None
    needs_review: bool | None


class PolicyChange(TypedDict, total=False):
    """What a common space asks of whatever enters it. What is left out stays as it is."""

    min_independent_sources: int | None
    min_trust: float | None
    require_review: bool | None


class RetentionRule(TypedDict, total=False):
    """How long a space keeps one kind of memory."""

    kind: Required[enums.Kind]
    days: Required[float]


class SectionLimits(TypedDict, total=False):
    """The most memories in each section of a context."""

    guidelines: int | None
    facts: int | None
    history: int | None
    session: int | None
    profile: int | None


class Sought(TypedDict, total=False):
    """Something that is about to be written."""

    identity: Required[str]
    subject: str | None
    idempotency_key: str | None


class NewTurn(TypedDict, total=False):
    """One turn of a conversation, as it was said."""

    content: Required[str]
    speaker: str | None
    role: enums.TurnRole | None
    occurred_at: datetime | None
    idempotency_key: str | None
    identity: str | None


class NewMemory(TypedDict, total=False):
    """Something to remember."""

    content: Required[str]
    kind: enums.Kind | None
    space: str | None
    session_id: str | None
    subject: str | None
    speaker: str | None
    role: enums.TurnRole | None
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


class SettingsChange(TypedDict, total=False):
    """A space's thresholds for the memory lifecycle. What is left out stays as it is."""

    fold_after_tokens: int | None
    keep_above: float | None
    passing_seconds: int | None
    pattern_episodes: int | None
    archive_after_days: float | None
    archive_below_importance: float | None
    rehydrate_after_reads: int | None
    escalate_below: float | None
    mask_secrets: bool | None
    retention: Sequence[RetentionRule] | None


class MemoryFields(TypedDict, total=False):
    """The keywords of a `remember`."""

    kind: enums.Kind | None
    space: str | None
    session_id: str | None
    subject: str | None
    speaker: str | None
    role: enums.TurnRole | None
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


class TurnFields(TypedDict, total=False):
    """The keywords of a `remember`."""

    kind: enums.Kind | None
    speaker: str | None
    role: enums.TurnRole | None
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
