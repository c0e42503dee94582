"""An auditor's questions. Each call answers with one page, which says whether reads may be missing from it."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict, Unpack

from crewmind_client.api import Api
from crewmind_client.enums import Weakness
from crewmind_client.models import Activity, BeliefChange, Finding, Findings, SubjectRead, WeakBelief
from crewmind_client.operation import Operation

_PERIOD = "since: DateTime, until: DateTime"
_ASKING = "showPrivate: Boolean, first: Int, after: String"

KNOWN_TO = Operation[Findings[Finding]](
    "query", "knownTo", Findings[Finding], f"agent: String!, at: DateTime!, run: String, {_ASKING}"
)
SOURCE_IMPACT = Operation[Findings[Finding]](
    "query", "sourceImpact", Findings[Finding], f"source: String!, wholeSite: Boolean, {_ASKING}"
)
TRACEABLE = Operation[Findings[Finding]]("query", "traceable", Findings[Finding], f"text: String!, {_ASKING}")
SUBJECT_READS = Operation[Findings[SubjectRead]](
    "query", "subjectReads", Findings[SubjectRead], f"subject: String!, {_PERIOD}, {_ASKING}"
)
WEAK_BELIEFS = Operation[Findings[WeakBelief]](
    "query", "weakBeliefs", Findings[WeakBelief], f"weaknesses: [Weakness!], trustBelow: Float, {_ASKING}"
)
BELIEF_CHANGES = Operation[Findings[BeliefChange]](
    "query", "beliefChanges", Findings[BeliefChange], f"{_PERIOD}, {_ASKING}"
)
ACTIVITY = Operation[Findings[Activity]](
    "query", "activity", Findings[Activity], f"agent: String!, {_PERIOD}, {_ASKING}"
)


class Asking(TypedDict, total=False):
    show_private: bool
    """Each use is logged."""
    first: int
    after: str | None
    """The `next` of the page before."""


class Inquiry(Api):
    async def known_to(
        self, agent: str, at: datetime, *, run: str | None = None, **asking: Unpack[Asking]
    ) -> Findings[Finding]:
        """What an agent had written or been given by then, in one run or in any, with the status that each had then."""
        return await self._connection.call(KNOWN_TO, agent=agent, at=at, run=run, **asking)

    async def source_impact(
        self, source: str, *, whole_site: bool = False, **asking: Unpack[Asking]
    ) -> Findings[Finding]:
        """What rests on a source, or on any page of its site, and who read each."""
        return await self._connection.call(SOURCE_IMPACT, source=source, whole_site=whole_site, **asking)

    async def traceable(self, text: str, **asking: Unpack[Asking]) -> Findings[Finding]:
        """What has all of the words, whatever its status. Only `show_private` searches every space."""
        return await self._connection.call(TRACEABLE, text=text, **asking)

    async def subject_reads(
        self, subject: str, *, since: datetime | None = None, until: datetime | None = None, **asking: Unpack[Asking]
    ) -> Findings[SubjectRead]:
        """Who was given which of a subject's memories in a period."""
        return await self._connection.call(SUBJECT_READS, subject=subject, since=since, until=until, **asking)

    async def weak_beliefs(
        self, weaknesses: Sequence[Weakness] | None = None, *, trust_below: float = 0.5, **asking: Unpack[Asking]
    ) -> Findings[WeakBelief]:
        """Common memories with no outside source, only one, or only an author of low trust. Most read first."""
        return await self._connection.call(WEAK_BELIEFS, weaknesses=weaknesses, trust_below=trust_below, **asking)

    async def belief_changes(
        self, *, since: datetime | None = None, until: datetime | None = None, **asking: Unpack[Asking]
    ) -> Findings[BeliefChange]:
        """What changed in what the crew believes between two times."""
        return await self._connection.call(BELIEF_CHANGES, since=since, until=until, **asking)

    async def activity(
        self, agent: str, *, since: datetime | None = None, until: datetime | None = None, **asking: Unpack[Asking]
    ) -> Findings[Activity]:
        """What an agent did and read in a period, and to what or whom."""
        return await self._connection.call(ACTIVITY, agent=agent, since=since, until=until, **asking)
