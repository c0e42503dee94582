"""How commands reach a running server."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crewmind.core.home import Addresses, Home, default_folder, read_secret
from crewmind_client import InvalidInput, Unauthenticated, Unavailable
from crewmind_client.hooks.destination import Destination
from crewmind_client.hooks.server import Server
from crewmind_client.keys import agent_key

if TYPE_CHECKING:
    from crewmind_client import Client

TIMEOUT_SECONDS = 600
"""A large import or audit takes minutes, and writes wait while a backup is made."""

HOME_HELP = "The server's folder. By default CREWMIND_HOME, or ~/.crewmind."
URL_HELP = "The server. By default the one running on the home."
KEY_HELP = "An agent's key. By default the home's admin.key."


class Target:
    """A server and a key. Nothing is looked up until a command needs it."""

    def __init__(self, home: Path | None, url: str | None, key: str | None) -> None:
        self.home, self.url, self.key = home, url, key

    @cached_property
    def server_home(self) -> Home:
        """The settings are slow to import, so they are read only where a file of them could name the home."""
        named = self.home or os.environ.get("CREWMIND_HOME")
        files = (".env", os.environ.get("CREWMIND_CONFIG") or default_folder() / "config.yaml")
        if named or not any(Path(file).exists() for file in files):
            return Home(Path(named or default_folder()).expanduser().resolve())
        from crewmind.core.settings import load_settings

        return Home(load_settings().home)

    @cached_property
    def server_url(self) -> str:
        if self.url == "":
            raise Unavailable("No Crewmind server answers at an empty --url.")
        return self.url or addresses_of(self.server_home).url

    @cached_property
    def agent_key(self) -> str:
        key = os.environ.get("CREWMIND_KEY") if self.key is None else self.key  # Typer takes an empty one for none.
        if key is None and self.url:  # The operator's key goes only to the server that it belongs to.
            raise Unauthenticated("With --url, also give a key, in CREWMIND_KEY or with --key.")
        return read_secret(self.server_home.admin_key) if key is None else key.strip()

    @cached_property
    def server(self) -> Server:
        """For the commands that are run all day, since the SDK takes longer to import than they take in all."""
        url = self.server_url
        return Server(Destination("cli", agent_key(self.agent_key), url, home=""), TIMEOUT_SECONDS)

    def ask(self, document: str, **variables: object) -> Any:
        """The value of the document's one field."""
        return self.server.call(document, None, None, **variables)

    @cached_property
    def client(self) -> "Client":
        from crewmind_client import Client

        try:
            return Client(self.server_url, self.agent_key, timeout=TIMEOUT_SECONDS, retries=0)
        except InvalidInput as error:
            raise Unavailable(f"No Crewmind server answers at {self.server_url}: {error}") from error

    @contextmanager
    def explaining_refusal(self) -> Iterator[None]:
        try:
            yield
        except Unauthenticated as error:
            if self.key is not None or self.url or "CREWMIND_KEY" in os.environ:
                raise
            raise Unauthenticated(
                f"The key in {self.server_home.admin_key} no longer works. Put the operator's new key there, "
                "or delete the file and restart the server, which then issues another."
            ) from error


def addresses_of(home: Home) -> Addresses:
    if not home.addresses.exists():
        raise Unavailable(f"No server is running on the home {home.folder}. Start one with `crewmind serve`.")
    return Addresses(**json.loads(home.addresses.read_bytes()))
