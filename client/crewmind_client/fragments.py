# client/generate.py writes this file. To change it, change operations.graphql or the server's schema.
"""A model for each fragment. Import them from `crewmind_client.models`."""

from datetime import datetime
from typing import Any

from crewmind_client import enums
from crewmind_client.base import Model, Open


class Identified(Model):
    id: str


class Named(Identified):
    """An agent, a space or a crew, where only which one matters."""

    name: str


class PageInfo(Model):
    has_next_page: bool
    end_cursor: str | None


class Agent(Named):
    role: Open[enums.Role]
    trust: float
    disabled: bool
    is_operator: bool
    created_at: datetime
    crew: Named


class Key(Identified):
    created_at: datetime
    revoked_at: datetime | None


class IssuedKeyFields(Model):
    agent: Agent
    key: str


class Grant(Model):
    agent: Named
    permission: Open[enums.Permission]


class Policy(Model):
    min_independent_sources: int
    min_trust: float
    require_review: bool


class Retention(Model):
    kind: Open[enums.Kind]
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
    type: Open[enums.SpaceType]
    owner: Named | None
    permission: Open[enums.Permission]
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
    """While `content_available` is false, `content` is only a notice that says so."""

    content: str
    content_available: bool
    kind: Open[enums.Kind]
    status: Open[enums.Status]
    tier: Open[enums.Tier]
    origin: Open[enums.Origin]
    written_by_model: str | None
    space: Named
    author: Named
    held: bool
    subject: str | None
    speaker: str | None
    role: Open[enums.TurnRole] | None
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
    suspect: bool
    stale: bool
    needs_review: bool
    can_change: bool
    masked: list[str]
    version: int
    reason: str | None


class Wording(Identified):
    """A memory, where only what it says matters."""

    content: str
    status: Open[enums.Status]
    metadata: Any


class Entity(Model):
    name: str


class Fact(Identified):
    """One thing that a memory says."""

    text: str
    question: str | None
    category: str
    memory: Identified
    head: Entity | None
    relation: str | None
    tail: Entity | None
    valid_from: datetime
    corrected_by: str | None
    read_by: str | None


class FactDetails(Fact):
    valid_until: datetime | None
    outdated_by: Fact | None


class EntityFact(FactDetails):
    memory: Memory


class EntityDetailsFields(Entity):
    """A person, organisation, place or thing, under the fullest of its names."""

    type: str | None
    aliases: list[str]
    facts: list[EntityFact]
    former_facts: list[EntityFact]


class Withdrawal(Model):
    """A retraction, where only why it was made matters."""

    reason: str | None
    correction: Wording | None


class CauseFields(Wording):
    """What put a memory in question."""

    retractions: list[Withdrawal]
    versions: list[Wording]


class Recheck(Identified):
    memory: Memory


class Draft(Model):
    still_holds: bool
    reason: str
    correction: str | None


class RecheckDetailsFields(Recheck):
    because: list[CauseFields]
    draft: Draft | None


class MemoryCount(Model):
    space: Named
    kind: Open[enums.Kind]
    tier: Open[enums.Tier]
    status: Open[enums.Status]
    count: int


class Counts(Model):
    total_count: int
    unchecked_count: int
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
    outcome: Open[enums.Outcome] | None
    space: Named
    agent: Named
    unfolded_tokens: int


class SessionDetails(Session):
    episode: Memory | None
    running_summary: Memory | None


class Observation(Model):
    kept: bool
    kind: Open[enums.Kind]
    score: float
    reasons: list[str]
    asks_to_forget: bool
    memory: Memory


class Confidence(Model):
    total: float
    relevance: float
    coverage: float
    time: float
    reliability: float
    agreement: float
    advice: Open[enums.Advice]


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
    """It has `repeats` only if the recall was made `with_repeats`."""

    conflicted: bool
    passage: str
    count: int
    repeats: list[Wording] | None = None
    outdated_by: Wording | None
    disputed_by: list[Wording]
    parts: list[ScorePart]
    path: list[Hop]


class RecallStep(Model):
    name: str
    reason: str
    confidence: float
    milliseconds: float


class RecallFields(Model):
    hits: list[Hit]
    confidence: Confidence
    trace: list[RecallStep]


class ProfileLine(Model):
    text: str
    category: str
    disputed: bool
    memory: Memory
    fact: Fact


class Quote(Model):
    """The whole of its memory is in the context's `memories`."""

    text: str
    section: Open[enums.ContextSection]
    memory: Identified


class ContextFields(Model):
    text: str
    tokens: int
    quotes: list[Quote]
    guidelines: list[Memory]
    facts: list[Memory]
    history: list[Memory]
    session: list[Memory]
    omitted: int
    withdrawn: list[str]
    rechecks: list[Recheck]
    confidence: Confidence


class Verdict(Identified):
    """Where a promotion stands."""

    status: Open[enums.PromotionStatus]
    reasons: list[str]
    independent_sources: int
    space: Named | None
    proposer: Named
    decided_by: Named | None
    created_at: datetime
    decided_at: datetime | None


class Promotion(Verdict):
    suspect: bool
    kind: Open[enums.Kind]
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
    suspect: bool


class PromotionDetails(Promotion):
    original: Memory | None
    replaces: Memory | None
    witnesses: list[Witness]
    conflicts: list[Memory]
    conflicts_checked: bool


class Awaited(Model):
    agent: Named
    rechecks: int
    overdue: int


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
    restated_count: int
    restated: list[Memory]
    suspect_count: int
    suspects: list[Memory]
    within_reach_count: int
    held_by_others_count: int
    rechecks: list[Recheck]
    awaited: list[Awaited]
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


class Holdings(Model):
    memory_count: int
    private_count: int
    session_count: int


class DisclosedMemory(Identified):
    content: str
    kind: Open[enums.Kind]
    status: Open[enums.Status]
    occurred_at: datetime
    author: Named
    space: Named | None
    speaker: str | None
    session_id: str | None


class DisclosedLine(Model):
    text: str
    category: str
    disputed: bool
    memory: DisclosedMemory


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
    first_run: str | None
    first_session_id: str | None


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

    within_reach: bool | None
    session: Session | None
    imported_id: str | None
    entities: list[str]
    facts: list[Fact]
    versions: list[Memory]
    derived_from: list[Memory]
    derivatives: list[Memory]
    exposed_to: list[Memory]
    exposed: list[Memory]
    adjacent_turns: list[Memory]
    conflicts: list[Memory]
    rechecked_against: list[Memory]
    rechecked: list[Memory]
    lineage: list[LineageStep]
    readers: list[Reader] | None
    promotions: list[Verdict]
    retractions: list[Retraction]


class Change(Model):
    cursor: str
    action: Open[enums.Action]
    at: datetime
    agent: Named | None
    memory_id: str | None
    memory: Memory | None
    promotion: Promotion | None


class Worker(Model):
    name: Open[enums.WorkerName]
    last_run_at: datetime | None
    last_error: str | None


class WorkerRun(Model):
    name: Open[enums.WorkerName]
    changed: int
    error: str | None


class Task(Identified):
    kind: Open[enums.TaskKind]
    created_at: datetime
    total: int
    done: int


class AuditHead(Model):
    """A head that 0.1.0 saved has no `root`."""

    sequence: int
    hash: str
    root: str | None = None


class AuditProblem(Model):
    sequence: int | None
    memory_id: str | None
    description: str


class AuditCheck(Model):
    intact: bool
    events: int
    receipts: int
    head: AuditHead | None
    problem: AuditProblem | None


class Event(Model):
    sequence: int
    hash: str
    at: datetime
    action: Open[enums.Action]
    memory_id: str | None
    target: str | None
    detail: Any
    agent: Named | None
    target_agent: Named | None
    space: Named | None


class Receipt(Model):
    at: datetime
    via: Open[enums.ReadKind]
    memory_ids: list[str]


class AuditedMemory(Identified):
    depth: int
    created_at: datetime
    parent_ids: list[str]
    kind: Open[enums.Kind] | None
    status: Open[enums.Status] | None
    version: int | None
    content: str | None
    reason: str | None
    sources: list[str]
    suspect: bool
    author: Named
    space: Named | None


class Finding(AuditedMemory):
    """A memory in the answer to an auditor's question."""

    current_status: Open[enums.Status] | None
    readers: list[Reader]


class ReceiptCoverage(Model):
    complete: bool
    aged_out_until: datetime | None
    may_be_missing: bool
    notes: list[str]


class SubjectRead(Model):
    agent: Named
    memory: AuditedMemory
    first_at: datetime | None
    last_at: datetime | None
    times: int | None


class WeakBelief(Model):
    memory: AuditedMemory
    weaknesses: list[Open[enums.Weakness]]
    reads: int
    outside_sources: int
    trust: float


class BeliefChange(Model):
    memory: AuditedMemory | None
    before: Open[enums.Status] | None
    after: Open[enums.Status] | None
    event: Event


class Activity(Model):
    at: datetime
    event: Event | None
    read: Receipt | None
    memories: list[AuditedMemory]


class Exposure(Model):
    memory: AuditedMemory
    cause: AuditedMemory
    retraction_id: str
    still_holds: bool | None
    answered_at: datetime | None
    within_reach: bool


class Story(Model):
    memory: AuditedMemory
    origins: list[AuditedMemory]
    versions: list[AuditedMemory]
    descendants: list[AuditedMemory]
    omitted: int
    exposures: list[Exposure]
    promotions: list[Verdict]
    retractions: list[Retraction]
    readers: list[Reader]
    prov: Any


class KeyHolder(Named):
    keys: list[Key]


class ExportPage(Model):
    lines: list[str]
    page_info: PageInfo
