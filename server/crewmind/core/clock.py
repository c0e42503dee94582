"""The time, as something that a test can replace."""

from datetime import UTC, datetime


class Clock:
    def __call__(self) -> datetime:
        return datetime.now(UTC)
