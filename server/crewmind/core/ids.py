"""Ids of stored things."""

import re
import secrets
from base64 import b32encode
from typing import NewType

ProcessId = NewType("ProcessId", str)

HANDLE_CHARACTERS = 7
"""35 bits: among a million readable memories, one handle in 34,000 fits two."""
_HANDLE = re.compile(rf"[a-z2-7]{{{HANDLE_CHARACTERS},15}}")


def new_id() -> str:
    """80 random bits."""
    return b32encode(secrets.token_bytes(10)).decode().lower()


def handle(id: str) -> str:
    """The start of a memory's id, which costs a model fewer tokens to read and to repeat."""
    return id[:HANDLE_CHARACTERS]


def is_handle(text: str) -> bool:
    return bool(_HANDLE.fullmatch(text))
