# client/generate.py writes this file. To change it, change operations.graphql or the server's schema.
"""The API's enumerations, as plain strings."""

from typing import Literal

Action = str
"""Such as MEMORY_WRITTEN. It is left open, so that a newer server's events can still be read."""
Advice = Literal["ANSWER", "VERIFY", "SEARCH_MORE"]
ContextSection = Literal["PROFILE", "GUIDELINES", "FACTS", "HISTORY", "SESSION"]
Effort = Literal["LOW", "NORMAL", "HIGH"]
Kind = Literal["WORKING", "EPISODIC", "SEMANTIC", "PROCEDURAL", "PERCEPTUAL"]
MemoryOrder = Literal["OLDEST_FIRST", "NEWEST_FIRST", "FIRST_RECORDED", "LAST_RECORDED"]
Origin = Literal["WRITTEN", "PROMOTED", "SUMMARY", "PATTERN", "EXTRACTED"]
Outcome = Literal["SUCCESS", "FAILURE"]
Permission = Literal["NONE", "READ", "WRITE"]
Presence = Literal["NEW", "PRESENT", "ERASED"]
PromotionStatus = Literal["ACCEPTED", "PENDING", "REJECTED"]
PublishedPart = Literal["TAGS", "METADATA", "SOURCES", "CATEGORY", "ATTACHMENT"]
ReadKind = Literal["RECALL", "CONTEXT", "FETCH", "LIST", "TRAVERSAL", "SUBSCRIPTION", "REVIEW", "AUDIT", "EXPORT"]
RetractionPart = Literal["RETRACTED", "DECLARED", "RESTATED", "SUSPECT", "WITHIN_REACH", "HELD_BY_OTHERS", "REPLACED"]
Role = Literal["READER", "MEMBER", "CURATOR", "AUDITOR", "ADMIN"]
SpaceType = Literal["PRIVATE", "TEAM", "SHARED"]
Status = Literal["ACTIVE", "SUPERSEDED", "RETRACTED", "QUARANTINED"]
TaskKind = Literal["RETRACTION", "RELEASE", "UNDO", "ERASURE", "SESSION_END", "REVISION"]
Tier = Literal["HOT", "ARCHIVE"]
TurnRole = Literal["USER", "ASSISTANT", "TOOL", "SYSTEM"]
Weakness = Literal["NO_SOURCE", "ONE_SOURCE", "LOW_TRUST"]
WorkerName = Literal[
    "FINISH_TASKS",
    "SWEEP",
    "CONSOLIDATE",
    "REFLECT",
    "DETECT_PATTERNS",
    "READ",
    "DETECT_CONFLICTS",
    "ARCHIVE",
    "REHYDRATE",
]
