"""What the checks of the chains share, and an event as someone without the audit key can check it."""

from typing import NamedTuple, Self

from pydantic import Field

from crewmind.core import merkle
from crewmind.core.digests import Timestamp, compact, timestamp
from crewmind.core.inputs import Input
from crewmind_graph.events import Event
from crewmind_graph.records import Record


class ChainHead(Input, title="AuditHeadInput"):
    """A head that an earlier `verifyAudit` returned."""

    sequence: int = Field(ge=1, description="The event's number.")
    hash: str = Field(description="The event's hash.")
    root: str | None = Field(None, description="Its root.")
    """Of the Merkle tree over the events up to here. A head that 0.1.0 saved has none."""


class Broken(Exception):
    """The first thing found wrong."""

    def __init__(self, description: str, sequence: int | None = None, memory: str | None = None) -> None:
        super().__init__(description)
        self.description = description
        self.sequence = sequence
        self.memory = memory


class Anchor(NamedTuple):
    """An event's word that an agent's chain of receipts had come this far."""

    sequence: int
    hash: str


class PublicEvent(Record):
    """Without a memory's seal, which its keyed hash covers."""

    sequence: int
    at: Timestamp
    action: str
    actor: str | None
    memory: str | None
    space: str | None
    target: str | None
    status: str | None
    detail: str | None
    hash: str

    @classmethod
    def of(cls, event: Event) -> Self:
        return cls(sequence=event.seq, **event.model_dump(exclude={"crew", "seq", "digest"}))


def leaf_of(crew: str, sequence: int, event: Event | PublicEvent) -> bytes:
    concerns = (event.actor, event.memory, event.space, event.target, event.status, event.detail)
    return merkle.leaf(compact(crew, sequence, timestamp(event.at), event.action, *concerns, event.hash))
