"""Ids are unique across crews, so an import gives new ones, and an export gives the first ones back."""

from base64 import b32decode, b32encode
from datetime import datetime

from crewmind.auth.keyring import Keyring


def local_id(keyring: Keyring, crew: str, exported: str) -> str:
    """The same each time, so that importing twice adds nothing."""
    return _spelled(int(keyring.digest("imported", crew, exported)[:20], 16))


def masked(keyring: Keyring, crew: str, id: str, created_at: datetime) -> str:
    """Stands for an ancestor whose id the exporter may not know. Masking it again gives the id back."""
    mask = int(keyring.digest("masked", crew, created_at.isoformat())[:20], 16)
    return _spelled(int.from_bytes(b32decode(id.upper())) ^ mask)


def _spelled(number: int) -> str:
    return b32encode(number.to_bytes(10)).decode().lower()
