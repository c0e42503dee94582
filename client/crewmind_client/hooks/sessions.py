"""What one hook of a host's session has to tell the next, and the relay. It holds no text."""

import json
import os
from contextlib import suppress
from pathlib import Path

from crewmind_client.hooks.destination import Destination
from crewmind_client.hooks.files import age, digest, keep, state_folder

IDLE_SECONDS = 3600
KEPT_SECONDS = 30 * 24 * 3600


class Notes:
    def __init__(self, session: str) -> None:
        self.session = session
        self.subject = ""
        self.is_open = True
        self.process = 0
        """The host's."""
        self.has_profile = False
        """Whether the host's window holds the profile already."""
        self.window_since = "1970-01-01T00:00:00Z"
        """It holds the session's turns from then on."""
        self.unanswered = ""
        """Why the replies to the last prompt are left out, if they are."""
        self.turns: list[str] = []
        """The digest of each that has been delivered or spooled."""

    def save(self, destination: Destination) -> None:
        keep(_file(destination, self.session), vars(self))


def notes_on(destination: Destination, session: str) -> Notes:
    return _read(_file(destination, session)) or Notes(session)


def calling_session(destination: Destination, subject: str, named: str | None) -> str | None:
    """For the relay. If its host names none that is open, it is the host's last to run a hook, or the only one."""
    if named and notes_on(destination, named).is_open:
        return named
    others = []
    for path in sorted((destination.folder / "sessions").glob("*.json"), key=age):
        if (notes := _read(path)) and notes.is_open:
            if notes.process == os.getppid():
                return notes.session
            others += [notes.session] if notes.subject == subject and age(path) < IDLE_SECONDS else []
    return named or (others[0] if len(others) == 1 else None)


def drop_old_notes() -> None:
    """On sessions that nobody has resumed."""
    for path in state_folder().glob("*/*/sessions/*"):
        if age(path) > KEPT_SECONDS:
            with suppress(OSError):
                path.unlink()


def _file(destination: Destination, session: str) -> Path:
    return destination.folder / "sessions" / f"{digest(session)}.json"


def _read(path: Path) -> Notes | None:
    with suppress(FileNotFoundError, ValueError, TypeError):
        vars(notes := Notes("")).update(json.loads(path.read_bytes()))
        return notes
    return None
