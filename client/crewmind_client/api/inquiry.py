"""An auditor's questions. Each call answers with one page, which says whether reads may be missing from it."""

from __future__ import annotations  # Each `Findings[...]` would make a class at import.

from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict, Unpack

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.enums import Weakness
from crewmind_client.models import Activity, BeliefChange, Finding, Findings, SubjectRead, WeakBelief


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
        return await self._connection.call(operations.KNOWN_TO, agent=agent, at=at, run=run, **asking)

    async def source_impact(
        self, source: str, *, whole_site: bool = False, **asking: Unpack[Asking]
    ) -> Findings[Finding]:
        """What rests on a source, or on any page of its site, and who read each."""
        return await self._connection.call(operations.SOURCE_IMPACT, source=source, whole_site=whole_site, **asking)

    async def traceable(self, text: str, **asking: Unpack[Asking]) -> Findings[Finding]:
        """What has all of the words, whatever its status. Only `show_private` searches every space."""
        return await self._connection.call(operations.TRACEABLE, text=text, **asking)

    async def subject_reads(
        self, subject: str, *, since: datetime | None = None, until: datetime | None = None, **asking: Unpack[Asking]
    ) -> Findings[SubjectRead]:
        """Who was given which of a subject's memories in a period."""
        return await self._connection.call(
            operations.SUBJECT_READS, subject=subject, since=since, until=until, **asking
        )

    async def weak_beliefs(
        self, weaknesses: Sequence[Weakness] | None = None, *, trust_below: float = 0.5, **asking: Unpack[Asking]
    ) -> Findings[WeakBelief]:
        """Common memories with no outside source, only one, or only an author of low trust. Most read first."""
        return await self._connection.call(
            operations.WEAK_BELIEFS, weaknesses=weaknesses, trust_below=trust_below, **asking
        )

    async def belief_changes(
        self, *, since: datetime | None = None, until: datetime | None = None, **asking: Unpack[Asking]
    ) -> Findings[BeliefChange]:
        """What changed in what the crew believes between two times."""
        return await self._connection.call(operations.BELIEF_CHANGES, since=since, until=until, **asking)

    async def activity(
        self, agent: str, *, since: datetime | None = None, until: datetime | None = None, **asking: Unpack[Asking]
    ) -> Findings[Activity]:
        """What an agent did and read in a period, and to what or whom."""
        return await self._connection.call(operations.ACTIVITY, agent=agent, since=since, until=until, **asking)
