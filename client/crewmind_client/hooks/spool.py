"""Delivers what a hook observed, in order and once: now if the server takes it, and otherwise from disk, later.

Each turn has an identity, so it may be sent by several hooks at once, or again after an answer was lost.
"""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from crewmind_client import run_header
from crewmind_client.errors import Conflict, CrewmindError, InvalidInput, NotFound
from crewmind_client.hooks.destination import Destination
from crewmind_client.hooks.files import keep
from crewmind_client.hooks.server import Server
from crewmind_client.hooks.turns import masked

START = "mutation($space: String!, $id: String) { startSession(space: $space, externalId: $id) { id } }"
FIND = "query($space: String!, $id: String) { session(space: $space, externalId: $id) { id } }"
OBSERVE = "mutation($session: ID, $turn: TurnInput!) { observe(sessionId: $session, turns: [$turn]) { kept } }"
END = "mutation($session: ID!) { endSession(id: $session) { id } }"


class Entry(NamedTuple):
    subject: str
    session: str
    """The host's id for it, which also names the run."""
    turn: dict[str, Any] | None
    """As `observe` takes it. None ends the session."""


class Spool:
    def __init__(self, destination: Destination) -> None:
        self.folder = destination.folder / "spool"

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.json"))

    def add(self, entry: Entry) -> None:
        if entry.turn:
            entry = entry._replace(turn=entry.turn | {"content": masked(entry.turn["content"])})
        keep(self.folder / f"{time.time_ns():020d}-{os.getpid()}.json", entry._asdict())

    def deliver(self, server: Server, seconds: float) -> bool:
        """Begins no entry after so many seconds. Says whether it came to the end."""
        deadline = time.monotonic() + seconds
        for path in self._as_they_come():
            if time.monotonic() > deadline:
                return False
            try:
                send(server, Entry(**json.loads(path.read_bytes())))
            except FileNotFoundError:  # Another hook has delivered it.
                continue
            except (ValueError, TypeError):
                print(f"crewmind: {path} is damaged, and is passed over.", file=sys.stderr)
                continue
            except CrewmindError as error:
                if error.code != CrewmindError.code:
                    raise
                continue  # A fault in the server that one entry sets off must not hold up the rest.
            path.unlink(missing_ok=True)
        return True

    def _as_they_come(self) -> Iterator[Path]:
        """Each once, with those that other hooks add meanwhile."""
        given: set[Path] = set()
        while new := [path for path in self.waiting() if path not in given]:
            given.update(new)
            yield from new


def session_id(server: Server, subject: str, session: str, document: str = FIND) -> str | None:
    """The server's id for a host's session."""
    found = server.call(document, subject, session, space=server.destination.space, id=run_header.header_value(session))
    return str(found["id"]) if found else None


def send(server: Server, entry: Entry) -> None:
    """Raises only if the entry should be sent again."""
    id = session_id(server, entry.subject, entry.session, START if entry.turn else FIND)
    try:
        # A conflict means that it was stored before it was masked, and NOT_FOUND that it has been erased since.
        with suppress(Conflict, NotFound):
            if entry.turn:
                server.call(OBSERVE, entry.subject, entry.session, session=id, turn=entry.turn)
            elif id:
                server.call(END, entry.subject, entry.session, session=id)
    except InvalidInput as error:
        print(f"crewmind: A turn was refused. {error}", file=sys.stderr)
