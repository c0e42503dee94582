"""Taking memories back: retraction, which can be undone, and erasure, which cannot."""

from collections.abc import AsyncGenerator
from datetime import datetime

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.connection import PAGE_SIZE
from crewmind_client.enums import RetractionPart
from crewmind_client.errors import InvalidInput
from crewmind_client.models import (
    DisclosedLine,
    DisclosedMemory,
    Erasure,
    Fact,
    Holdings,
    Memory,
    ProfileLine,
    Retraction,
    RetractionDetails,
)
from crewmind_client.references import Reference, References, id_of, ids_of


def _id(retraction: str | Retraction) -> str:
    if (id := retraction if isinstance(retraction, str) else retraction.id) is None:
        raise InvalidInput("That retraction was a dry run, so it was never made.")
    return id


def _fact_id(fact: str | Fact | ProfileLine) -> str:
    return id_of(fact.fact if isinstance(fact, ProfileLine) else fact)


class Retractions(Api):
    async def retract(
        self,
        memory: Reference,
        reason: str,
        *,
        correction: str | None = None,
        occurred_at: datetime | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
    ) -> RetractionDetails:
        """Takes a memory out of recall, quarantines what derives from it, and makes suspects of what may."""
        why = {"reason": reason, "dry_run": dry_run, "idempotency_key": idempotency_key}
        return await self._connection.call(
            operations.RETRACT, id=id_of(memory), correction=correction, occurred_at=occurred_at, **why
        )

    async def retract_fact(
        self,
        fact: str | Fact | ProfileLine,
        reason: str,
        *,
        correction: str | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
    ) -> RetractionDetails:
        """Retracts one fact wherever it is surely told. The rest of each text stays, as a new version."""
        why = {"reason": reason, "dry_run": dry_run, "idempotency_key": idempotency_key}
        return await self._connection.call(operations.RETRACT_FACT, id=_fact_id(fact), correction=correction, **why)

    async def retract_source(
        self,
        source: str,
        reason: str,
        *,
        whole_site: bool = False,
        dry_run: bool = False,
        idempotency_key: str | None = None,
    ) -> RetractionDetails:
        """As a curator, quarantines what cites a source, or any page of its site, now and from now on."""
        return await self._connection.call(
            operations.RETRACT_SOURCE,
            source=source,
            whole_site=whole_site,
            reason=reason,
            dry_run=dry_run,
            idempotency_key=idempotency_key,
        )

    async def retract_agent(
        self,
        agent: str,
        reason: str,
        *,
        since: datetime,
        until: datetime | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
    ) -> RetractionDetails:
        """As an admin, retracts all that one agent wrote in a period."""
        why = {"reason": reason, "dry_run": dry_run, "idempotency_key": idempotency_key}
        return await self._connection.call(operations.RETRACT_AGENT, agent=agent, since=since, until=until, **why)

    async def release(
        self, retraction: str | Retraction, memories: References, *, idempotency_key: str | None = None
    ) -> list[Memory]:
        """Clears one retraction's quarantine from some memories."""
        return await self._connection.call(
            operations.RELEASE, retraction_id=_id(retraction), ids=ids_of(memories), idempotency_key=idempotency_key
        )

    async def quarantine_suspects(
        self, retraction: str | Retraction, *, within_reach: bool = False, idempotency_key: str | None = None
    ) -> RetractionDetails:
        """As a curator, quarantines a retraction's suspects without asking, and perhaps all within its reach."""
        how = {"within_reach": within_reach, "idempotency_key": idempotency_key}
        return await self._connection.call(operations.QUARANTINE_SUSPECTS, retraction_id=_id(retraction), **how)

    async def ask_within_reach(self, retraction: str | Retraction) -> RetractionDetails:
        """As a curator, makes suspects of all that the receipts allow to rest on what it retracted."""
        return await self._connection.call(operations.ASK_WITHIN_REACH, retraction_id=_id(retraction))

    async def overdue_retractions(self) -> list[RetractionDetails]:
        """For a curator, those with rechecks that their authors have not settled in time."""
        return await self._connection.call(operations.OVERDUE_RETRACTIONS)

    async def undo_retraction(self, retraction: str | Retraction) -> Retraction:
        """Restores all that a retraction took out."""
        return await self._connection.call(operations.UNDO_RETRACTION, id=_id(retraction))

    async def retraction(self, retraction: str | Retraction) -> RetractionDetails | None:
        """A retraction with the readable memories that it covers."""
        return await self._connection.call(operations.RETRACTION, id=_id(retraction))

    def reached(
        self, retraction: str | Retraction, part: RetractionPart, *, page_size: int = PAGE_SIZE
    ) -> AsyncGenerator[Memory, None]:
        """All the readable memories in one part of a retraction's reach, oldest first."""
        return self._connection.pages(operations.REACHED, id=_id(retraction), part=part, first=page_size)

    def retractions(self, *, page_size: int = PAGE_SIZE) -> AsyncGenerator[Retraction, None]:
        """The retractions that this agent may see, latest first."""
        return self._connection.pages(operations.RETRACTIONS, first=page_size)

    async def forget(
        self,
        memories: References,
        *,
        with_derived: bool = False,
        dry_run: bool = False,
        idempotency_key: str | None = None,
    ) -> Erasure:
        """Erases memories for good, with their versions, copies and summaries."""
        return await self._connection.call(
            operations.FORGET,
            ids=ids_of(memories),
            with_derived=with_derived,
            dry_run=dry_run,
            idempotency_key=idempotency_key,
        )

    async def forget_fact(
        self, fact: str | Fact | ProfileLine, *, dry_run: bool = False, idempotency_key: str | None = None
    ) -> Erasure:
        """Erases one fact for good wherever it is surely told. The rest of each text stays, with a new id."""
        return await self._connection.call(
            operations.FORGET_FACT, id=_fact_id(fact), dry_run=dry_run, idempotency_key=idempotency_key
        )

    async def holdings(self, subject: str) -> Holdings:
        """As an auditor, counts what the crew holds about one subject, in every space."""
        return await self._connection.call(operations.HOLDINGS, subject=subject)

    def private_holdings(self, subject: str, *, page_size: int = PAGE_SIZE) -> AsyncGenerator[DisclosedMemory, None]:
        """As an auditor, the memories about a subject that this agent cannot read. Showing each is logged."""
        return self._connection.pages(operations.PRIVATE_HOLDINGS, subject=subject, first=page_size)

    async def private_profile(self, subject: str) -> list[DisclosedLine]:
        """As an auditor, a subject's profile from every space. Showing a line that this agent cannot read is logged."""
        return await self._connection.call(operations.PRIVATE_PROFILE, subject=subject)

    async def erase_subject(
        self, subject: str, *, with_derived: bool = False, dry_run: bool = False, idempotency_key: str | None = None
    ) -> Erasure:
        """As an admin, erases all about one subject, in every space."""
        return await self._connection.call(
            operations.ERASE_SUBJECT,
            subject=subject,
            with_derived=with_derived,
            dry_run=dry_run,
            idempotency_key=idempotency_key,
        )
