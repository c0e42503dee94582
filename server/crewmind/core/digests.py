"""Digests without a key, which someone outside can work out again. docs/auditing/evidence.md gives their recipes."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256
from typing import Annotated

from pydantic import PlainSerializer


def timestamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")


Timestamp = Annotated[datetime, PlainSerializer(timestamp, when_used="json")]
"""A time that JSON shows just as it is digested."""


def compact(*parts: object) -> bytes:
    return json.dumps(parts, separators=(",", ":")).encode()


def digest(*parts: object) -> str:
    return sha256(compact(*parts)).hexdigest()


def read_digest(via: str, memories: Sequence[str], occasion: str) -> str:
    return digest("read", via, memories, occasion)


def receipt_hash(previous: str, agent: str, number: int, at: datetime, read: str) -> str:
    """What was read is a digest, so a receipt can be shown to be of another time without showing what it holds."""
    return digest("receipt", previous, agent, number, timestamp(at), read)
