"""Where a memory came from, and the crew's audit log."""

from base64 import b64decode
from collections.abc import AsyncGenerator
from datetime import datetime

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.connection import PAGE_SIZE
from crewmind_client.errors import NotFound
from crewmind_client.inputs import EventFilter
from crewmind_client.models import AuditCheck, AuditHead, Event, Family, Provenance, Receipt, Story
from crewmind_client.references import Reference, id_of

HEAD = set(AuditHead.model_fields)


class Audit(Api):
    async def provenance(self, memory: Reference) -> Provenance:
        """A memory with its versions, lineage, conflicts, readers, promotions and retractions."""
        if found := await self._connection.call(operations.PROVENANCE, id=id_of(memory)):
            return found
        raise NotFound("The memory was not found.")

    async def family(self, memory: Reference, *, limit: int = 200) -> Family:
        """A memory's ancestors and descendants, with the edges between them."""
        return await self._connection.call(operations.FAMILY, id=id_of(memory), limit=limit)

    async def story(self, memory: Reference, *, show_private: bool = False) -> Story:
        """As an auditor, the story of any memory in the crew. Each use of `show_private` is logged."""
        return await self._connection.call(operations.STORY, id=id_of(memory), show_private=show_private)

    def events(
        self, filter: EventFilter | None = None, *, newest_first: bool = False, page_size: int = PAGE_SIZE
    ) -> AsyncGenerator[Event, None]:
        """As an auditor, the crew's events."""
        return self._connection.pages(operations.EVENTS, filter=filter, newest_first=newest_first, first=page_size)

    def receipts(self, agent: str, *, page_size: int = PAGE_SIZE) -> AsyncGenerator[Receipt, None]:
        """As an auditor, an agent's reads, latest first."""
        return self._connection.pages(operations.RECEIPTS, agent=agent, first=page_size)

    async def verify_audit(self, head: AuditHead | None = None) -> AuditCheck:
        """As an auditor, checks the chain. An earlier check's `head` shows whether its tail was cut."""
        return await self._connection.call(operations.VERIFY_AUDIT, head=head and head.model_dump(include=HEAD))

    async def evidence(
        self,
        *,
        memory: Reference | None = None,
        retraction: Reference | None = None,
        agent: str | None = None,
        erasure: Reference | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        show_private: bool = False,
        head: AuditHead | None = None,
    ) -> bytes:
        """As an auditor, a signed zip file about one memory, retraction, agent and period, or erasure."""
        named = {"memory": memory, "retraction": retraction, "erasure": erasure}
        bundle = await self._connection.call(
            operations.EVIDENCE,
            **{name: id_of(each) for name, each in named.items() if each is not None},
            agent=agent,
            since=since,
            until=until,
            show_private=show_private,
            head=head and head.model_dump(include=HEAD),
        )
        return b64decode(bundle)

    async def evidence_key(self) -> str:
        """The public key that checks this server's evidence."""
        return await self._connection.call(operations.EVIDENCE_KEY)
