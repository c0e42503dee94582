"""The server, the key and the space that a host's memory goes to."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from crewmind_client.errors import Unauthenticated, Unavailable
from crewmind_client.hooks.files import digest, keep, state_folder


class Destination(NamedTuple):
    host: str
    key: str
    url: str | None
    home: str
    """Where the server's address is looked up if there is no `url`. A home outlives a port."""
    space: str = "shared"
    subject: str | None = None
    """In place of each repository's own."""
    agent: str | None = None
    """The id of the key's agent, where `connect` has saved it."""
    is_connected: bool = True
    """After `disconnect`, sessions that are still open go on running their hooks."""

    @property
    def folder(self) -> Path:
        """What was observed under one key is never sent under another, which may be another crew's."""
        return state_folder() / self.host / digest(self.key, self.space)

    def address(self) -> str:
        if self.url:
            return self.url.strip().rstrip("/").removesuffix("/graphql")
        try:
            return str(json.loads(Path(self.home, "server.json").read_bytes())["url"])
        except FileNotFoundError as error:
            raise Unavailable(
                f"No server is running on the home {self.home}. Start one with `crewmind serve`."
            ) from error

    def save(self) -> None:
        keep(saved_file(self.host), self._asdict())


class Choices(NamedTuple):
    """A command's options."""

    home: str | None = None
    url: str | None = None
    key: str | None = None
    space: str | None = None
    subject: str | None = None

    def destination(self, host: str, use_saved: bool = True) -> Destination:
        """A saved key goes only to the server that it was saved with, whatever the environment says."""
        is_named = self.home or self.url or self.key is not None
        found = saved(host) if use_saved and not is_named else None
        found = found or as_commands_find(host, self.home, self.url, self.key)
        return found._replace(space=self.space or found.space, subject=self.subject or found.subject)


def saved_file(host: str) -> Path:
    return state_folder() / host / "connection.json"


def saved(host: str) -> Destination | None:
    """What `connect --write` left."""
    return Destination(**json.loads(saved_file(host).read_bytes())) if saved_file(host).exists() else None


def as_commands_find(host: str, home: str | None, url: str | None, key: str | None) -> Destination:
    """From the options, the environment and the home. `.env` is not read, since any repository may hold one."""
    folder = Path(home or os.environ.get("CREWMIND_HOME") or Path.home() / ".crewmind").expanduser().resolve()
    url = url or os.environ.get("CREWMIND_URL")
    key = os.environ.get("CREWMIND_KEY") if key is None else key
    if key is None and not url and (operators := folder / "admin.key").exists():
        key = operators.read_text(encoding="utf-8-sig")  # It goes only to the server that it belongs to.
    if not (key := (key or "").strip()):
        raise Unauthenticated(f"There is no key. Set CREWMIND_KEY, or run `crewmind connect {host} --write`.")
    if not (key.isascii() and key.isprintable()):
        raise Unauthenticated("The key holds characters that no key has.")
    return Destination(host, key, url, str(folder))
