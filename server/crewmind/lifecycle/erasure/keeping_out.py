"""An erased memory's identity keeps it from coming back. A section or a turn that has none is given one as it goes."""

import json
from collections.abc import Collection, Iterator

from crewmind.auth.keyring import Keyring
from crewmind.store.idempotency import Ticket
from crewmind_client.credentials import mask
from crewmind_client.hooks import identities
from crewmind_graph import requests
from crewmind_graph.database import Runner
from crewmind_graph.requests import Unnamed
from crewmind_graph.speakers import role_of


async def keep_out(tx: Runner, keyring: Keyring, ids: Collection[str]) -> None:
    found = await requests.unnamed(tx, list(ids))
    named = (
        (each, Ticket.of_identity(keyring, each.space, each.subject, name)) for each in found for name in _names(each)
    )
    await requests.spend(tx, {ticket.key: memory.id for memory, ticket in named if ticket.key})


def _names(memory: Unnamed) -> Iterator[str]:
    if stamp := identities.Stamp.within(json.loads(memory.metadata or "null")):
        yield from (stamp.here, stamp.anywhere)
    if memory.session and memory.content:
        said = identities.words(memory.session, role_of(memory.role, memory.speaker), mask(memory.content))
        yield identities.turn(said, identities.ANY_TIME)
