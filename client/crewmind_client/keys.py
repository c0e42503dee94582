"""Which key a client acts with."""

import os

from crewmind_client.errors import Unauthenticated


def agent_key(given: str | None) -> str:
    """An empty key is an error, not a reason to act as whichever agent the environment names."""
    key = (os.environ.get("CREWMIND_KEY", "") if given is None else given).strip()
    if not key:
        raise Unauthenticated("Give an agent's key, or set CREWMIND_KEY. `crewmind agent create NAME` prints one.")
    if not (key.isascii() and key.isprintable()):
        raise Unauthenticated("The key holds characters that no key has.")
    return key
