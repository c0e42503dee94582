"""Where a memory came from, and the crew's audit log."""

from base64 import b64decode
from collections.abc import AsyncGenerator
from datetime import datetime

from crewmind_client.api import Api
from crewmind_client.api.memories import MEMORY
from crewmind_client.connection import PAGE_SIZE
from crewmind_client.errors import NotFound
from crewmind_client.inputs import EventFilter, Reference, id_of
from crewmind_client.models import AuditCheck, AuditHead, Event, Family, Page, Provenance, Receipt, Story
from crewmind_client.operation import Operation

PROVENANCE = Operation[Provenance | None]("query", "memory", Provenance | None, "id: ID!")
FAMILY = Operation[Family]("query", "family", Family, "limit: Int", within=MEMORY)
STORY = Operation[Story]("query", "story", Story, "id: ID!, showPrivate: Boolean")
EVENTS = Operation[Page[Event]](
    "query", "events", Page[Event], "filter: EventFilter, newestFirst: Boolean, first: Int, after: String"
)
RECEIPTS = Operation[Page[Receipt]]("query", "receipts", Page[Receipt], "agent: String!, first: Int, after: String")
VERIFY = Operation[AuditCheck]("query", "verifyAudit", AuditCheck, "head: AuditHeadInput")
EVIDENCE = Operation[str](
    "query",
    "evidence",
    str,
    "memory: ID, retraction: ID, agent: String, erasure: ID, since: DateTime, until: DateTime, "
    "showPrivate: Boolean, head: AuditHeadInput",
)
EVIDENCE_KEY = Operation[str]("query", "evidenceKey", str)
HEAD = set(AuditHead.model_fields)


class Audit(Api):
    async def provenance(self, memory: Reference) -> Provenance:
        """A memory with its versions, lineage, conflicts, readers, promotions and retractions."""
        if found := await self._connection.call(PROVENANCE, id=id_of(memory)):
            return found
        raise NotFound("The memory was not found.")

    async def family(self, memory: Reference, *, limit: int = 200) -> Family:
        """A memory's ancestors and descendants, with the edges between them."""
        return await self._connection.call(FAMILY, id=id_of(memory), limit=limit)

    async def story(self, memory: Reference, *, show_private: bool = False) -> Story:
        """As an auditor, the story of any memory in the crew. Each use of `show_private` is logged."""
        return await self._connection.call(STORY, id=id_of(memory), show_private=show_private)

    def events(
        self, filter: EventFilter | None = None, *, newest_first: bool = False, page_size: int = PAGE_SIZE
    ) -> AsyncGenerator[Event, None]:
        """As an auditor, the crew's events."""
        return self._connection.pages(EVENTS, filter=filter, newest_first=newest_first, first=page_size)

    def receipts(self, agent: str, *, page_size: int = PAGE_SIZE) -> AsyncGenerator[Receipt, None]:
        """As an auditor, an agent's reads, latest first."""
        return self._connection.pages(RECEIPTS, agent=agent, first=page_size)

    async def verify_audit(self, head: AuditHead | None = None) -> AuditCheck:
        """As an auditor, checks the chain. An earlier check's `head` shows whether its tail was cut."""
        return await self._connection.call(VERIFY, head=head and head.model_dump(include=HEAD))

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
            EVIDENCE,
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
        return await self._connection.call(EVIDENCE_KEY)
