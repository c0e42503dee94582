"""How commands reach a running server."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import httpx
import typer

from crewmind.runtime.home import Addresses, Home, read_secret
from crewmind.runtime.settings import load_settings
from crewmind_client.connection import agent_key
from crewmind_client.errors import Unauthenticated
from crewmind_client.transport import DIRECT

HomeOption = Annotated[
    Path | None, typer.Option("--home", help="The server's folder. By default CREWMIND_HOME, or ~/.crewmind.")
]
UrlOption = Annotated[
    str | None, typer.Option("--url", envvar="CREWMIND_URL", help="The server. By default the one running on the home.")
]
KeyOption = Annotated[
    str | None, typer.Option("--key", envvar="CREWMIND_KEY", help="An agent's key. By default the home's admin.key.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


class Refused(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Remote:
    url: str
    key: str

    @classmethod
    def find(cls, home_folder: Path | None, url: str | None, key: str | None) -> "Remote":
        home = Home(load_settings(home=home_folder).home)
        key = os.environ.get("CREWMIND_KEY") if key is None else key  # Typer takes an empty variable for an unset one.
        if url is None:
            url = addresses_of(home).url
        elif key is None:  # The operator's key goes only to the server that it belongs to.
            raise Refused("UNAUTHENTICATED", "With --url, also give a key, in CREWMIND_KEY or with --key.")
        try:
            return cls(url, agent_key(read_secret(home.admin_key) if key is None else key))
        except Unauthenticated as error:
            raise Refused(error.code, str(error)) from error

    def call(self, query: str, /, **variables: object) -> Any:
        """The value of the operation's one field."""
        http = httpx.Client(mounts=DIRECT)
        try:
            response = http.post(
                f"{self.url.rstrip('/').removesuffix('/graphql')}/graphql",
                content=json.dumps({"query": query, "variables": variables}),
                headers={b"Authorization": f"Bearer {self.key}".encode(), b"Content-Type": b"application/json"},
                timeout=httpx.Timeout(600, connect=5),
            )
            body = response.raise_for_status().json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise Refused("UNAVAILABLE", f"No Crewmind server answers at {self.url}: {error}") from error
        finally:
            http.close()
        for problem in body.get("errors", ()):
            raise Refused(problem["extensions"]["code"], problem["message"])
        return next(iter(body["data"].values()))


def addresses_of(home: Home) -> Addresses:
    if not home.addresses.exists():
        raise Refused(
            "UNAVAILABLE", f"No server is running on the home {home.folder}. Start one with `crewmind serve`."
        )
    return Addresses.model_validate_json(home.addresses.read_bytes())
