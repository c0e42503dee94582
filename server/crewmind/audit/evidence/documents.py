"""The JSON in a bundle. docs/auditing/evidence.md describes it for those who write a checker of their own."""

from datetime import datetime
from enum import StrEnum

from crewmind.audit.chain import ChainHead, PublicEvent
from crewmind.core.digests import Timestamp
from crewmind_graph.receipts import Reader
from crewmind_graph.records import Record
from crewmind_graph.suspects import Link

RECORDS = "records.json"
PROV = "prov.json"
PROOF = "proof.json"
REPORT = "report.html"
SIGNATURE = "signature.dsse.json"


class Topic(StrEnum):
    MEMORY = "memory"
    RETRACTION = "retraction"
    AGENT = "agent"
    ERASURE = "erasure"


class About(Record):
    """The predicate of the signed statement."""

    topic: Topic
    id: str
    since: datetime | None = None
    until: datetime | None = None
    crew: str
    crew_name: str
    exported_by: str
    exported_at: datetime
    shows_private: bool
    caveats: list[str]


class MemoryEntry(Record):
    id: str
    author: str
    created_at: datetime
    parents: list[str]
    space: str | None
    kind: str | None
    status: str | None
    version: int | None
    content: str | None
    reason: str | None
    sources: list[str]
    suspect: bool
    readers: list[Reader]


class PromotionEntry(Record):
    id: str
    status: str
    space: str
    proposer: str
    original: str
    memory: str | None
    independent_sources: int
    created_at: datetime
    decided_by: str | None
    decided_at: datetime | None


class RetractionEntry(Record):
    id: str
    agent: str
    created_at: datetime
    undone_at: datetime | None
    reason: str | None


class ReceiptEntry(Record):
    agent: str
    number: int | None
    """None for one of format 1, which no chain vouches for."""
    at: Timestamp
    via: str
    memories: list[str]
    occasion: str


class Records(Record):
    about: About
    agents: dict[str, str]
    spaces: dict[str, str]
    """These two are names by id."""
    memories: list[MemoryEntry]
    revisions: list[tuple[str, str]]
    """Each older version, with the next."""
    exposures: list[Link]
    promotions: list[PromotionEntry]
    retractions: list[RetractionEntry]
    events: list[PublicEvent]
    receipts: list[ReceiptEntry]


class Stretch(Record):
    """Consecutive receipts of one agent, the last of which an event anchors."""

    agent: str
    first: int
    previous: str
    links: list[tuple[Timestamp, str]]
    """Each one's time, and the digest of what was read."""
    anchor: int


class Proof(Record):
    head: ChainHead
    events: list[PublicEvent]
    """Those that only the proof needs: anchors, and the last event under each head."""
    subtrees: list[tuple[int, int, str]]
    stretches: list[Stretch]


def as_json(document: Record) -> bytes:
    return document.model_dump_json(by_alias=True, indent=1).encode()
