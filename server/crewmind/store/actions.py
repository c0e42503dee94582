"""What an event can record. The values are stored, so they never change."""

from enum import StrEnum, auto


class Action(StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return name

    CREW_CREATED = auto()
    AGENT_CREATED = auto()
    AGENT_CHANGED = auto()
    KEY_ISSUED = auto()
    KEY_REVOKED = auto()
    SPACE_CREATED = auto()
    ACCESS_CHANGED = auto()
    POLICY_SET = auto()
    SETTINGS_SET = auto()

    SESSION_STARTED = auto()
    SESSION_ENDED = auto()
    OUTCOME_REPORTED = auto()

    MEMORY_WRITTEN = auto()
    MEMORY_REVISED = auto()
    MEMORY_SUPERSEDED = auto()
    MEMORY_RETRACTED = auto()
    MEMORY_QUARANTINED = auto()
    MEMORY_RELEASED = auto()
    MEMORY_MARKED = auto()
    MEMORY_AGED = auto()
    MEMORY_ARCHIVED = auto()
    MEMORY_REHYDRATED = auto()
    MEMORY_EXPIRED = auto()
    MEMORY_ERASED = auto()
    CONFLICT_DISMISSED = auto()

    PROMOTION_PENDING = auto()
    PROMOTION_ACCEPTED = auto()
    PROMOTION_REJECTED = auto()

    RETRACTION_MADE = auto()
    RETRACTION_LIFTED = auto()
    RETRACTION_UNDONE = auto()
    RECHECK_ANSWERED = auto()
    RECHECKS_ASKED = auto()
    RECHECK_OVERDUE = auto()
    ERASURE_MADE = auto()
    RECORDS_IMPORTED = auto()
    PRIVATE_TEXT_SHOWN = auto()
    READS_ANCHORED = auto()
    EVIDENCE_EXPORTED = auto()
