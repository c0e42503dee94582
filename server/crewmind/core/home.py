"""The folder that holds one server's data and keys."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from crewmind.core.errors import CannotStart, HomeInUse
from crewmind_graph.local.files import write_private


class Addresses(NamedTuple):
    """Where a running server can be reached."""

    url: str
    neo4j_uri: str
    neo4j_user: str
    neo4j_database: str
    browser_url: str | None = None

    def as_json(self) -> str:
        return json.dumps(self._asdict())


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.admin_key = folder / "admin.key"
        self.audit_key = folder / "audit.key"
        self.demo_keys = folder / "demo-keys.json"
        self.addresses = folder / "server.json"
        self.neo4j = folder / "neo4j"
        self.objects = folder / "objects"
        self.incoming = folder / "incoming"
        """A fresh store while it is being written."""
        self.accepted = folder / "accepted"
        """A fresh store that has been checked, while it is moved into place."""

    @contextmanager
    def held(self) -> Iterator[None]:
        """The operating system drops this lock with the process, so a killed server leaves none behind."""
        from filelock import FileLock, Timeout  # It imports asyncio, which commands that only find a home can spare.

        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self.folder / "server.lock").acquire(blocking=False)
        except Timeout as error:
            raise HomeInUse(
                f"Another Crewmind is running on the home {self.folder}. Stop it, or choose another with --home."
            ) from error
        except OSError as error:
            raise CannotStart(f"The home {self.folder} cannot be used: {error.strerror}.") from error
        with lock:
            try:
                yield
            finally:
                self.addresses.unlink(missing_ok=True)


def default_folder() -> Path:
    return Path.home() / ".crewmind"


def read_secret(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig").strip()


def read_or_create(path: Path, make: Callable[[], str] = secrets.token_hex) -> str:
    if not path.exists():
        write_private(path, make())
    return read_secret(path)
