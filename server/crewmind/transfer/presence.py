"""Whether something that is about to be brought in is new, there already, or erased."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core import limits
from crewmind.core.clock import Clock
from crewmind.core.inputs import Input, Name, at_most
from crewmind.core.services import service
from crewmind.store.idempotency import Ticket
from crewmind_graph import requests
from crewmind_graph.database import Database
from crewmind_graph.spaces import SpaceType


class Presence(StrEnum):
    NEW = "NEW"
    PRESENT = "PRESENT"
    ERASED = "ERASED"


class Sought(Input, title="SoughtInput"):
    """Something that is about to be written."""

    identity: Name = Field(description="As in `MemoryInput`.")
    subject: Name | None = Field(None, description="Whom it is about.")
    idempotency_key: Name | None = Field(
        None, description="A key that this agent may have written it with, in place of the identity."
    )


class Search(Input):
    of: Annotated[list[Sought], at_most(limits.BATCH, "items")] = Field(description="Up to 500.")
    space: Name = Field("private", description="Where they would go.")


@service
class Presences:
    clock: Clock
    database: Database
    keyring: Keyring

    async def find(self, caller: Caller, search: Search) -> list[Presence]:
        """An erasure counts in any space that the caller reads. So does a copy, if only a private one would be made."""
        target = caller.space(search.space)
        keys = [self._keys(caller, target.id, each) for each in search.of]
        used = await requests.find(self.database, [key for own in keys for key in own])
        stored = await requests.still_stored(self.database, caller.scope(self.clock()), used.values())

        def presence(own: dict[str, str]) -> Presence:
            is_stored = {space: used[key].result in stored for key, space in own.items() if key in used}
            if is_stored.get(target.id):
                return Presence.PRESENT
            if not all(is_stored.values()):
                return Presence.ERASED
            return Presence.PRESENT if is_stored and target.type is SpaceType.PRIVATE else Presence.NEW

        return list(map(presence, keys))

    def _keys(self, caller: Caller, target: str, sought: Sought) -> dict[str, str]:
        """Each with the space that it would have been used in."""
        subject = sought.subject or caller.confined_to or ""
        caller.require_subject(subject)
        tickets = {Ticket.of_identity(self.keyring, id, subject, sought.identity): id for id in caller.spaces}
        tickets[Ticket.of(self.keyring, caller, sought.idempotency_key)] = target
        return {ticket.key: space for ticket, space in tickets.items() if ticket.key}
