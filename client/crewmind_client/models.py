"""What the server answers. A model's fields are also what is asked for; schema.graphql describes each."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, Generic, TypeVar, overload

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from crewmind_client import enums
from crewmind_client.enums import Kind, Permission, PromotionStatus, Status, Tier

Node = TypeVar("Node")


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, validate_by_name=True, defer_build=True)


class Identified(Model):
    id: str


class Named(Identified):
    """An agent, a space or a crew, where only which one matters."""

    name: str


class PageInfo(Model):
    has_next_page: bool
    end_cursor: str | None


class Page(Model, Generic[Node]):
    nodes: list[Node]
    page_info: PageInfo


class Agent(Named):
    role: enums.Role
    trust: float
    disabled: bool
    is_operator: bool
    created_at: datetime
    crew: Named


class Key(Identified):
    created_at: datetime
    revoked_at: datetime | None


class IssuedKey(Model):
    agent: Agent
    key: str = Field(repr=False)


class Grant(Model):
    agent: Named
    permission: Permission


class Policy(Model):
    min_independent_sources: int
    min_trust: float
    require_review: bool


class Retention(Model):
    kind: Kind
    days: float


class SpaceSettings(Model):
    fold_after_tokens: int
    keep_above: float
    passing_seconds: int
    pattern_episodes: int
    archive_after_days: float
    archive_below_importance: float
    rehydrate_after_reads: int
    escalate_below: float
    mask_secrets: bool
    retention: list[Retention]


class Space(Named):
    type: enums.SpaceType
    owner: Named | None
    permission: Permission
    policy: Policy | None
    settings: SpaceSettings
    grants: list[Grant]


class Attachment(Model):
    url: str
    media_type: str
    filename: str | None
    size: int
    sha256: str


class Memory(Identified):
    content: str
    content_available: bool
    """If false, `content` is only a notice that says so."""
    kind: Kind
    status: Status
    tier: Tier
    origin: enums.Origin
    written_by_model: str | None
    space: Named
    author: Named
    held: bool
    subject: str | None
    speaker: str | None
    category: str | None
    tags: list[str]
    metadata: Any
    sources: list[str]
    attachment: Attachment | None
    occurred_at: datetime
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None
    importance: float
    current_importance: float
    stability: float
    pinned: bool
    confidence: float
    standing: float
    stale: bool
    needs_review: bool
    can_change: bool
    masked: list[str]
    version: int
    reason: str | None


class MemoryCount(Model):
    space: Named
    kind: Kind
    tier: Tier
    status: Status
    count: int


class Counts(Model):
    total_count: int
    counts: list[MemoryCount]


class Subject(Model):
    name: str
    memory_count: int


class Session(Identified):
    external_id: str | None
    subject: str | None
    started_at: datetime
    last_write_at: datetime
    ended_at: datetime | None
    outcome: enums.Outcome | None
    space: Named
    agent: Named
    unfolded_tokens: int


class SessionDetails(Session):
    episode: Memory | None
    running_summary: Memory | None


class Observation(Model):
    kept: bool
    kind: Kind
    score: float
    reasons: list[str]
    memory: Memory


class Confidence(Model):
    total: float
    relevance: float
    coverage: float
    time: float
    reliability: float
    agreement: float
    advice: enums.Advice


class ScorePart(Model):
    name: str
    value: float


class Hop(Model):
    edge: str
    origin: Identified | None


class FeatureHit(Model):
    memory: Memory
    score: float


class Hit(FeatureHit):
    conflicted: bool
    parts: list[ScorePart]
    path: list[Hop]


class RecallStep(Model):
    name: str
    reason: str
    confidence: float
    milliseconds: float


class Recall(Model):
    """It can be iterated, indexed and sliced like the list of its hits."""

    hits: list[Hit]
    confidence: Confidence
    trace: list[RecallStep]

    def __iter__(self) -> Iterator[Hit]:  # type: ignore[override]
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> list[Hit]: ...
    def __getitem__(self, index: int | slice) -> Hit | list[Hit]:
        return self.hits[index]


class Context(Model):
    text: str
    tokens: int
    guidelines: list[Memory]
    facts: list[Memory]
    history: list[Memory]
    session: list[Memory]
    omitted: int
    withdrawn: list[str]
    confidence: Confidence

    @property
    def memories(self) -> list[Memory]:
        return [*self.guidelines, *self.facts, *self.history, *self.session]


class Verdict(Identified):
    """Where a promotion stands."""

    status: PromotionStatus
    reasons: list[str]
    independent_sources: int
    space: Named | None
    proposer: Named
    decided_by: Named | None
    created_at: datetime
    decided_at: datetime | None


class Promotion(Verdict):
    kind: Kind
    subject: str | None
    note: str | None
    content: str | None
    masked: list[str]
    memory: Memory | None


class Witness(Model):
    author: Named
    created_at: datetime
    content: str | None
    sources: list[str]


class PromotionDetails(Promotion):
    original: Memory | None
    replaces: Memory | None
    witnesses: list[Witness]
    conflicts: list[Memory]


class Retraction(Model):
    id: str | None
    created_at: datetime
    undone_at: datetime | None
    retracted_count: int
    quarantined_count: int
    agent: Named
    reason: str | None
    exposed_agents: list[Named]
    exposure_complete: bool


class RetractionDetails(Retraction):
    retracted: list[Memory]
    quarantined: list[Memory]
    correction: Memory | None


class Erasure(Model):
    id: str | None
    at: datetime
    erased_count: int
    erased_ids: list[str]
    review_count: int
    objects_pending: bool
    still_on_disk: list[str]
    for_review: list[Memory]


class ImportResult(Model):
    added: int
    present: int
    erased: int
    removed: int


class Contradiction(Model):
    newer: Memory
    older: Memory
    probability: float


class Reader(Model):
    agent: Named
    first_at: datetime
    last_at: datetime
    times: int


class LineageStep(Model):
    depth: int
    created_at: datetime
    author: Named
    memory: Memory | None


class Relative(LineageStep):
    key: int
    parent_keys: list[int]


class Family(Model):
    relatives: list[Relative]
    omitted: int


class Provenance(Memory):
    """A memory with all that links to it."""

    session: Session | None
    imported_id: str | None
    entities: list[str]
    versions: list[Memory]
    derived_from: list[Memory]
    derivatives: list[Memory]
    adjacent_turns: list[Memory]
    conflicts: list[Memory]
    lineage: list[LineageStep]
    readers: list[Reader] | None
    promotions: list[Verdict]
    retractions: list[Retraction]


class Change(Model):
    cursor: str
    action: enums.Action
    at: datetime
    agent: Named | None
    memory_id: str | None
    memory: Memory | None
    promotion: Promotion | None


class Worker(Model):
    name: enums.WorkerName
    last_run_at: datetime | None
    last_error: str | None


class WorkerRun(Model):
    name: enums.WorkerName
    changed: int
    error: str | None


class AuditHead(Model):
    sequence: int
    hash: str


class AuditProblem(Model):
    sequence: int | None
    memory_id: str | None
    description: str


class AuditCheck(Model):
    intact: bool
    events: int
    head: AuditHead | None
    problem: AuditProblem | None


class Event(AuditHead):
    at: datetime
    action: enums.Action
    memory_id: str | None
    target: str | None
    detail: Any
    agent: Named | None
    space: Named | None


class Receipt(Model):
    at: datetime
    via: enums.ReadKind
    memory_ids: list[str]


class AuditedMemory(Identified):
    depth: int
    created_at: datetime
    parent_ids: list[str]
    kind: Kind | None
    status: Status | None
    version: int | None
    content: str | None
    reason: str | None
    sources: list[str]
    author: Named
    space: Named | None


class Story(Model):
    memory: AuditedMemory
    origins: list[AuditedMemory]
    versions: list[AuditedMemory]
    descendants: list[AuditedMemory]
    omitted: int
    promotions: list[Verdict]
    retractions: list[Retraction]
    readers: list[Reader]
    prov: Any
