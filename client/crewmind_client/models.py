"""What the server answers. A model's fields are also what is asked for; schema.graphql describes each."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar, overload

from pydantic import BaseModel, ConfigDict, Field, GetPydanticSchema
from pydantic.alias_generators import to_camel

from crewmind_client import enums
from crewmind_client.enums import Kind, Permission, PromotionStatus, Status, Tier

Node = TypeVar("Node")
Known = TypeVar("Known")
Open = Annotated[Known, GetPydanticSchema(lambda _, schema_of: schema_of(str))]
"""An enumeration in an answer. A newer server may send a value that is not listed, and it is read as it is."""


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
    role: Open[enums.Role]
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
    permission: Open[Permission]


class Policy(Model):
    min_independent_sources: int
    min_trust: float
    require_review: bool


class Retention(Model):
    kind: Open[Kind]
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
    permission: Open[Permission]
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
    kind: Open[Kind]
    status: Open[Status]
    tier: Open[Tier]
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
    status: Open[Status]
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


class EntityDetails(Entity):
    """A person, organisation, place or thing, under the fullest of its names."""

    type: str | None
    aliases: list[str]
    facts: list[EntityFact]
    former_facts: list[EntityFact]

    @property
    def memories(self) -> list[Memory]:
        """Those behind its facts, each once."""
        return list({each.memory.id: each.memory for each in (*self.facts, *self.former_facts)}.values())


class Withdrawal(Model):
    """A retraction, where only why it was made matters."""

    reason: str | None
    correction: Wording | None


class Cause(Wording):
    """What put a memory in question."""

    retractions: list[Withdrawal]
    versions: list[Wording]

    @property
    def correction(self) -> Wording | None:
        """What holds in its place now."""
        offered = [*self.versions, *(each.correction for each in self.retractions)]
        return next((each for each in offered if each and each.status == "ACTIVE" and each.id != self.id), None)


class Recheck(Identified):
    memory: Memory


class Draft(Model):
    still_holds: bool
    reason: str
    correction: str | None


class RecheckDetails(Recheck):
    because: list[Cause]
    draft: Draft | None


class MemoryCount(Model):
    space: Named
    kind: Open[Kind]
    tier: Open[Tier]
    status: Open[Status]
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
    kind: Open[Kind]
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
    conflicted: bool
    passage: str
    count: int
    repeats: list[Wording] | None = None
    """Only if the recall was made `with_repeats`."""
    outdated_by: Wording | None
    disputed_by: list[Wording]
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


class ProfileLine(Model):
    text: str
    category: str
    disputed: bool
    memory: Memory
    fact: Fact


class Quote(Model):
    text: str
    section: Open[enums.ContextSection]
    memory: Identified
    """The whole of it is in the context's `memories`."""


class Context(Model):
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

    @property
    def memories(self) -> list[Memory]:
        return [*self.guidelines, *self.facts, *self.history, *self.session]


class Verdict(Identified):
    """Where a promotion stands."""

    status: Open[PromotionStatus]
    reasons: list[str]
    independent_sources: int
    space: Named | None
    proposer: Named
    decided_by: Named | None
    created_at: datetime
    decided_at: datetime | None


class Promotion(Verdict):
    suspect: bool
    kind: Open[Kind]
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
    kind: Open[Kind]
    status: Open[Status]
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
    action: enums.Action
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
    sequence: int
    hash: str
    root: str | None = None
    """A head that 0.1.0 saved has none."""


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
    action: enums.Action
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
    kind: Open[Kind] | None
    status: Open[Status] | None
    version: int | None
    content: str | None
    reason: str | None
    sources: list[str]
    suspect: bool
    author: Named
    space: Named | None


class Finding(AuditedMemory):
    """A memory in the answer to an auditor's question."""

    current_status: Open[Status] | None
    readers: list[Reader]


class ReceiptCoverage(Model):
    complete: bool
    aged_out_until: datetime | None
    may_be_missing: bool
    notes: list[str]


class Findings(Page[Node], Generic[Node]):
    """One page of an answer."""

    coverage: ReceiptCoverage

    @property
    def next(self) -> str | None:
        """What to pass as `after` for the next page, if there is one."""
        return self.page_info.end_cursor if self.page_info.has_next_page else None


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
    before: Open[Status] | None
    after: Open[Status] | None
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
