"""Ids of stored things."""

import secrets
from base64 import b32encode
from typing import NewType

ProcessId = NewType("ProcessId", str)


def new_id() -> str:
    """80 random bits. Shorter than a UUID, since a context spends tokens on each id."""
    return b32encode(secrets.token_bytes(10)).decode().lower()
