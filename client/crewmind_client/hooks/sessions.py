"""What one hook of a host's session has to tell the next. It holds no text."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from crewmind_client.hooks.destination import Destination
from crewmind_client.hooks.files import age, digest, keep

IDLE_SECONDS = 3600


@dataclass
class Notes:
    session: str
    subject: str = ""
    is_open: bool = True
    has_profile: bool = False
    """Whether the host's window holds the profile already."""
    turns: list[str] = field(default_factory=list)
    """The digest of each that has been delivered or spooled."""

    def save(self, destination: Destination) -> None:
        keep(_file(destination, self.session), asdict(self))


def notes_on(destination: Destination, session: str) -> Notes:
    return _read(_file(destination, session)) or Notes(session)


def only_open_session(destination: Destination, subject: str) -> str | None:
    """A host does not tell an MCP server which session calls it, so it is known only while there is one."""
    recent = (_read(path) for path in (destination.folder / "sessions").glob("*.json") if age(path) < IDLE_SECONDS)
    found = [notes.session for notes in recent if notes and notes.is_open and notes.subject == subject]
    return found[0] if len(found) == 1 else None


def _file(destination: Destination, session: str) -> Path:
    return destination.folder / "sessions" / f"{digest(session)}.json"


def _read(path: Path) -> Notes | None:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return Notes(**json.loads(path.read_bytes()))
    return None
