"""A span of time, as an auditor gives it."""

from datetime import UTC, datetime

from crewmind.core.errors import InvalidInput
from crewmind_graph.inquiries import Period
from crewmind_graph.records import NEVER

ALWAYS = Period(datetime(1, 1, 1, tzinfo=UTC), NEVER)


def period_of(since: datetime | None, until: datetime | None) -> Period:
    period = Period(since or ALWAYS.since, until or NEVER)
    if period.until < period.since:
        raise InvalidInput("is earlier than since.", field="until")
    return period
