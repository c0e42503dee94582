# client/generate.py writes this file. To change it, change operations.graphql or the server's schema.
"""Each operation that the client sends."""

# ruff: noqa: E501
from __future__ import annotations

from crewmind_client import enums, models
from crewmind_client.operation import Operation

VIEWER: Operation[models.Agent] = Operation("query", "viewer", lambda: models.Agent, "")
AGENTS: Operation[list[models.Agent]] = Operation("query", "agents", lambda: list[models.Agent], "")
OWN_KEYS: Operation[list[models.Key]] = Operation("query", "keys", lambda: list[models.Key], "", within=("viewer", ""))
ALL_KEYS: Operation[list[models.KeyHolder]] = Operation("query", "agents", lambda: list[models.KeyHolder], "")
SPACES: Operation[list[models.Space]] = Operation("query", "spaces", lambda: list[models.Space], "")
CREATE_CREW: Operation[models.IssuedKey] = Operation(
    "mutation", "createCrew", lambda: models.IssuedKey, "name: String!, idempotencyKey: String"
)
CREATE_AGENT: Operation[models.IssuedKey] = Operation(
    "mutation", "createAgent", lambda: models.IssuedKey, "name: String!, role: Role, idempotencyKey: String"
)
UPDATE_AGENT: Operation[models.Agent] = Operation(
    "mutation", "updateAgent", lambda: models.Agent, "agent: String!, role: Role, trust: Float, disabled: Boolean"
)
ROTATE_KEY: Operation[models.IssuedKey] = Operation(
    "mutation", "rotateKey", lambda: models.IssuedKey, "agent: String, keepOld: Boolean, idempotencyKey: String"
)
REVOKE_KEYS: Operation[int] = Operation(
    "mutation", "revokeKeys", lambda: int, "agent: String!, keyId: ID, idempotencyKey: String"
)
CREATE_SPACE: Operation[models.Space] = Operation(
    "mutation", "createSpace", lambda: models.Space, "name: String!, idempotencyKey: String"
)
SET_ACCESS: Operation[models.Space] = Operation(
    "mutation", "setAccess", lambda: models.Space, "space: String!, agent: String!, permission: Permission!"
)
SET_POLICY: Operation[models.Space] = Operation(
    "mutation", "setPolicy", lambda: models.Space, "space: String!, policy: PolicyInput!"
)
SET_SPACE_SETTINGS: Operation[models.Space] = Operation(
    "mutation", "setSpaceSettings", lambda: models.Space, "space: String!, settings: SpaceSettingsInput!"
)
RETENTION_PREVIEW: Operation[int] = Operation(
    "query", "retentionPreview", lambda: int, "space: String!, retention: [RetentionInput!]!"
)
PROVENANCE: Operation[models.Provenance | None] = Operation(
    "query", "memory", lambda: models.Provenance | None, "id: ID!"
)
FAMILY: Operation[models.Family] = Operation(
    "query", "family", lambda: models.Family, "limit: Int", within=("memory", "id: ID!")
)
STORY: Operation[models.Story] = Operation("query", "story", lambda: models.Story, "id: ID!, showPrivate: Boolean")
EVENTS: Operation[models.Page[models.Event]] = Operation(
    "query",
    "events",
    lambda: models.Page[models.Event],
    "filter: EventFilter, newestFirst: Boolean, first: Int, after: String",
)
RECEIPTS: Operation[models.Page[models.Receipt]] = Operation(
    "query", "receipts", lambda: models.Page[models.Receipt], "agent: String!, first: Int, after: String"
)
VERIFY_AUDIT: Operation[models.AuditCheck] = Operation(
    "query", "verifyAudit", lambda: models.AuditCheck, "head: AuditHeadInput"
)
EVIDENCE: Operation[str] = Operation(
    "query",
    "evidence",
    lambda: str,
    "memory: ID, retraction: ID, agent: String, erasure: ID, since: DateTime, until: DateTime, showPrivate: Boolean, head: AuditHeadInput",
)
EVIDENCE_KEY: Operation[str] = Operation("query", "evidenceKey", lambda: str, "")
CHANGE_CURSOR: Operation[str] = Operation("query", "changeCursor", lambda: str, "")
RECENT_CHANGES: Operation[list[models.Change]] = Operation(
    "query", "recentChanges", lambda: list[models.Change], "first: Int"
)
UNSEEN_CHANGES: Operation[list[models.Change]] = Operation(
    "query", "unseenChanges", lambda: list[models.Change], "after: String, first: Int"
)
CHANGES: Operation[models.Change] = Operation(
    "subscription", "changes", lambda: models.Change, "after: String, actions: [Action!]"
)
KNOWN_TO: Operation[models.Findings[models.Finding]] = Operation(
    "query",
    "knownTo",
    lambda: models.Findings[models.Finding],
    "showPrivate: Boolean, first: Int, after: String, agent: String!, at: DateTime!, run: String",
)
SOURCE_IMPACT: Operation[models.Findings[models.Finding]] = Operation(
    "query",
    "sourceImpact",
    lambda: models.Findings[models.Finding],
    "showPrivate: Boolean, first: Int, after: String, source: String!, wholeSite: Boolean",
)
TRACEABLE: Operation[models.Findings[models.Finding]] = Operation(
    "query",
    "traceable",
    lambda: models.Findings[models.Finding],
    "showPrivate: Boolean, first: Int, after: String, text: String!",
)
SUBJECT_READS: Operation[models.Findings[models.SubjectRead]] = Operation(
    "query",
    "subjectReads",
    lambda: models.Findings[models.SubjectRead],
    "showPrivate: Boolean, first: Int, after: String, subject: String!, since: DateTime, until: DateTime",
)
WEAK_BELIEFS: Operation[models.Findings[models.WeakBelief]] = Operation(
    "query",
    "weakBeliefs",
    lambda: models.Findings[models.WeakBelief],
    "showPrivate: Boolean, first: Int, after: String, weaknesses: [Weakness!], trustBelow: Float",
)
BELIEF_CHANGES: Operation[models.Findings[models.BeliefChange]] = Operation(
    "query",
    "beliefChanges",
    lambda: models.Findings[models.BeliefChange],
    "showPrivate: Boolean, first: Int, after: String, since: DateTime, until: DateTime",
)
ACTIVITY: Operation[models.Findings[models.Activity]] = Operation(
    "query",
    "activity",
    lambda: models.Findings[models.Activity],
    "showPrivate: Boolean, first: Int, after: String, agent: String!, since: DateTime, until: DateTime",
)
REMEMBER: Operation[list[models.Memory]] = Operation(
    "mutation", "remember", lambda: list[models.Memory], "memories: [MemoryInput!]!"
)
REVISE: Operation[models.Memory] = Operation(
    "mutation",
    "revise",
    lambda: models.Memory,
    "id: ID!, content: String!, reason: String, tags: [String!], metadata: JSON, category: String, sources: [String!], occurredAt: DateTime, ttlSeconds: Int, idempotencyKey: String",
)
MARK: Operation[models.Memory] = Operation(
    "mutation",
    "mark",
    lambda: models.Memory,
    "id: ID!, pinned: Boolean, stability: Float, stale: Boolean, needsReview: Boolean, ttlSeconds: Int",
)
REPORT_OUTCOME: Operation[models.Memory] = Operation(
    "mutation", "reportOutcome", lambda: models.Memory, "id: ID!, outcome: Outcome!, idempotencyKey: String"
)
ARCHIVE: Operation[int] = Operation("mutation", "archive", lambda: int, "ids: [ID!]!", once=True)
MEMORY: Operation[models.Memory | None] = Operation("query", "memory", lambda: models.Memory | None, "id: ID!")
FACTS: Operation[list[models.FactDetails]] = Operation(
    "query", "facts", lambda: list[models.FactDetails], "", within=("memory", "id: ID!")
)
MEMORIES: Operation[models.Page[models.Memory]] = Operation(
    "query",
    "memories",
    lambda: models.Page[models.Memory],
    "filter: MemoryFilter, first: Int, after: String, order: MemoryOrder",
)
COUNT: Operation[models.Counts] = Operation(
    "query", "memories", lambda: models.Counts, "filter: MemoryFilter, first: Int, after: String, order: MemoryOrder"
)
SUBJECTS: Operation[models.Page[models.Subject]] = Operation(
    "query",
    "subjects",
    lambda: models.Page[models.Subject],
    "containing: String, wholeCrew: Boolean, first: Int, after: String",
)
PROMOTE: Operation[models.Promotion] = Operation(
    "mutation",
    "promote",
    lambda: models.Promotion,
    "id: ID!, space: String, kind: Kind, content: String, publish: [PublishedPart!], dropSubject: Boolean, replaces: ID, idempotencyKey: String",
)
APPROVE_PROMOTION: Operation[models.Promotion] = Operation(
    "mutation", "approvePromotion", lambda: models.Promotion, "id: ID!, note: String, idempotencyKey: String"
)
REJECT_PROMOTION: Operation[models.Promotion] = Operation(
    "mutation", "rejectPromotion", lambda: models.Promotion, "id: ID!, note: String, idempotencyKey: String"
)
PROMOTION: Operation[models.PromotionDetails | None] = Operation(
    "query", "promotion", lambda: models.PromotionDetails | None, "id: ID!"
)
PROMOTIONS: Operation[models.Page[models.Promotion]] = Operation(
    "query",
    "promotions",
    lambda: models.Page[models.Promotion],
    "statuses: [PromotionStatus!], space: String, first: Int, after: String",
)
CONFLICTS: Operation[list[models.Contradiction]] = Operation(
    "query", "conflicts", lambda: list[models.Contradiction], "first: Int"
)
DISMISS_CONFLICT: Operation[models.Memory] = Operation(
    "mutation", "dismissConflict", lambda: models.Memory, "id: ID!, other: ID!, idempotencyKey: String"
)
RECALL_WITH_REPEATS: Operation[models.Recall] = Operation(
    "query",
    "recall",
    lambda: models.Recall,
    "query: String!, limit: Int, subject: String, filter: MemoryFilter, expand: Boolean, exact: Boolean, asOf: DateTime, effort: Effort",
)
RECALL: Operation[models.Recall] = Operation(
    "query",
    "recall",
    lambda: models.Recall,
    "query: String!, limit: Int, subject: String, filter: MemoryFilter, expand: Boolean, exact: Boolean, asOf: DateTime, effort: Effort",
    without=("repeats",),
)
RECALL_BY_FEATURES: Operation[list[models.FeatureHit]] = Operation(
    "query",
    "recallByFeatures",
    lambda: list[models.FeatureHit],
    "features: [Float!]!, limit: Int, subject: String, filter: MemoryFilter",
)
CONTEXT: Operation[models.Context] = Operation(
    "query",
    "context",
    lambda: models.Context,
    "query: String!, subject: String, sessionId: ID, maxTokens: Int, filter: MemoryFilter, limits: SectionLimits, withHandles: Boolean, skipRunSince: DateTime",
)
PROFILE: Operation[list[models.ProfileLine]] = Operation(
    "query", "profile", lambda: list[models.ProfileLine], "subject: String"
)
CORRECT_PROFILE: Operation[models.Memory] = Operation(
    "mutation",
    "correctProfile",
    lambda: models.Memory,
    "id: ID!, line: String!, text: String!, reason: String, occurredAt: DateTime, idempotencyKey: String",
)
ENTITY: Operation[models.EntityDetails | None] = Operation(
    "query",
    "entity",
    lambda: models.EntityDetails | None,
    "name: String!, subject: String",
    nested={"facts": "at: DateTime, first: Int", "former_facts": "first: Int"},
)
ABOUT_ENTITY: Operation[list[models.Memory]] = Operation(
    "query",
    "aboutEntity",
    lambda: list[models.Memory],
    "name: String!, subject: String, filter: MemoryFilter, limit: Int",
)
TOKEN_COUNT: Operation[int] = Operation("query", "tokenCount", lambda: int, "text: String!")
RECHECKS: Operation[list[models.RecheckDetails]] = Operation(
    "query", "rechecks", lambda: list[models.RecheckDetails], "first: Int"
)
ANSWER_RECHECK: Operation[models.Memory] = Operation(
    "mutation",
    "answerRecheck",
    lambda: models.Memory,
    "id: ID!, stillHolds: Boolean!, correction: String, idempotencyKey: String",
)
ANSWER_RECHECKS: Operation[list[models.Memory]] = Operation(
    "mutation",
    "answerRechecks",
    lambda: list[models.Memory],
    "ids: [ID!]!, stillHolds: Boolean!, onlyOpen: Boolean, idempotencyKey: String",
)
RETRACT: Operation[models.RetractionDetails] = Operation(
    "mutation",
    "retract",
    lambda: models.RetractionDetails,
    "reason: String!, dryRun: Boolean, idempotencyKey: String, id: ID!, correction: String, occurredAt: DateTime",
)
RETRACT_FACT: Operation[models.RetractionDetails] = Operation(
    "mutation",
    "retractFact",
    lambda: models.RetractionDetails,
    "reason: String!, dryRun: Boolean, idempotencyKey: String, id: ID!, correction: String",
)
RETRACT_SOURCE: Operation[models.RetractionDetails] = Operation(
    "mutation",
    "retractSource",
    lambda: models.RetractionDetails,
    "reason: String!, dryRun: Boolean, idempotencyKey: String, source: String!, wholeSite: Boolean",
)
RETRACT_AGENT: Operation[models.RetractionDetails] = Operation(
    "mutation",
    "retractAgent",
    lambda: models.RetractionDetails,
    "reason: String!, dryRun: Boolean, idempotencyKey: String, agent: String!, since: DateTime!, until: DateTime",
)
RELEASE: Operation[list[models.Memory]] = Operation(
    "mutation", "release", lambda: list[models.Memory], "retractionId: ID!, ids: [ID!]!, idempotencyKey: String"
)
UNDO_RETRACTION: Operation[models.Retraction] = Operation(
    "mutation", "undoRetraction", lambda: models.Retraction, "id: ID!"
)
QUARANTINE_SUSPECTS: Operation[models.RetractionDetails] = Operation(
    "mutation",
    "quarantineSuspects",
    lambda: models.RetractionDetails,
    "retractionId: ID!, withinReach: Boolean, idempotencyKey: String",
)
ASK_WITHIN_REACH: Operation[models.RetractionDetails] = Operation(
    "mutation", "askWithinReach", lambda: models.RetractionDetails, "retractionId: ID!"
)
OVERDUE_RETRACTIONS: Operation[list[models.RetractionDetails]] = Operation(
    "query", "overdueRetractions", lambda: list[models.RetractionDetails], ""
)
RETRACTION: Operation[models.RetractionDetails | None] = Operation(
    "query", "retraction", lambda: models.RetractionDetails | None, "id: ID!"
)
REACHED: Operation[models.Page[models.Memory]] = Operation(
    "query",
    "reached",
    lambda: models.Page[models.Memory],
    "part: RetractionPart!, first: Int, after: String",
    within=("retraction", "id: ID!"),
)
RETRACTIONS: Operation[models.Page[models.Retraction]] = Operation(
    "query", "retractions", lambda: models.Page[models.Retraction], "first: Int, after: String"
)
FORGET: Operation[models.Erasure] = Operation(
    "mutation",
    "forget",
    lambda: models.Erasure,
    "ids: [ID!]!, withDerived: Boolean, dryRun: Boolean, idempotencyKey: String",
)
FORGET_FACT: Operation[models.Erasure] = Operation(
    "mutation", "forgetFact", lambda: models.Erasure, "id: ID!, dryRun: Boolean, idempotencyKey: String"
)
HOLDINGS: Operation[models.Holdings] = Operation("query", "holdings", lambda: models.Holdings, "subject: String!")
PRIVATE_HOLDINGS: Operation[models.Page[models.DisclosedMemory]] = Operation(
    "query",
    "private",
    lambda: models.Page[models.DisclosedMemory],
    "first: Int, after: String",
    within=("holdings", "subject: String!"),
)
PRIVATE_PROFILE: Operation[list[models.DisclosedLine]] = Operation(
    "query", "profile", lambda: list[models.DisclosedLine], "", within=("holdings", "subject: String!")
)
ERASE_SUBJECT: Operation[models.Erasure] = Operation(
    "mutation",
    "eraseSubject",
    lambda: models.Erasure,
    "subject: String!, withDerived: Boolean, dryRun: Boolean, idempotencyKey: String",
)
START_SESSION: Operation[models.Session] = Operation(
    "mutation",
    "startSession",
    lambda: models.Session,
    "space: String, subject: String, externalId: String, idempotencyKey: String",
)
END_SESSION: Operation[models.SessionDetails] = Operation(
    "mutation", "endSession", lambda: models.SessionDetails, "id: ID!, outcome: Outcome"
)
REPORT_SESSION_OUTCOME: Operation[models.Session] = Operation(
    "mutation", "reportSessionOutcome", lambda: models.Session, "id: ID!, outcome: Outcome!"
)
OBSERVE: Operation[list[models.Observation]] = Operation(
    "mutation",
    "observe",
    lambda: list[models.Observation],
    "turns: [TurnInput!]!, sessionId: ID, space: String, subject: String",
)
SESSION: Operation[models.SessionDetails | None] = Operation(
    "query",
    "session",
    lambda: models.SessionDetails | None,
    "id: ID, externalId: String, space: String, subject: String",
)
SESSIONS: Operation[models.Page[models.Session]] = Operation(
    "query", "sessions", lambda: models.Page[models.Session], "subject: String, first: Int, after: String"
)
TURNS: Operation[models.Page[models.Memory]] = Operation(
    "query",
    "turns",
    lambda: models.Page[models.Memory],
    "first: Int, after: String",
    within=("session", "id: ID, externalId: String, space: String, subject: String"),
)
WORKERS: Operation[list[models.Worker]] = Operation("query", "workers", lambda: list[models.Worker], "")
TASKS: Operation[list[models.Task]] = Operation("query", "tasks", lambda: list[models.Task], "")
RUN_WORKERS: Operation[list[models.WorkerRun]] = Operation(
    "mutation", "runWorkers", lambda: list[models.WorkerRun], "names: [WorkerName!], subject: String", once=True
)
EXPORT: Operation[models.ExportPage] = Operation(
    "query",
    "export",
    lambda: models.ExportPage,
    "subject: String, space: String, wholeCrew: Boolean, first: Int, after: String",
)
IMPORT_RECORDS: Operation[models.ImportResult] = Operation(
    "mutation", "importRecords", lambda: models.ImportResult, "lines: [String!]!, firstLine: Int"
)
PRESENCE: Operation[list[enums.Presence]] = Operation(
    "query", "presence", lambda: list[enums.Presence], "of: [SoughtInput!]!, space: String"
)
