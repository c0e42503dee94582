"""Ids, keys and digests."""

import hashlib
import hmac
import json
import secrets
from datetime import UTC, datetime


def key_hash(key: str) -> str:
    """A key has 256 random bits, so a fast hash protects it."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def new_key() -> str:
    return f"cm_{secrets.token_hex(32)}"


def _as_text(value: object) -> str:
    """An instant is the same at any offset."""
    return str(value.astimezone(UTC) if isinstance(value, datetime) else value)


class Keyring:
    """Digests under the audit key. It is kept outside the database, so whoever edits that cannot forge them."""

    def __init__(self, audit_key: str) -> None:
        self._key = audit_key.encode()

    def digest(self, purpose: str, *parts: object) -> str:
        message = json.dumps([purpose, *parts], default=_as_text, sort_keys=True)
        return hmac.digest(self._key, message.encode(), "sha256").hex()

    @property
    def fingerprint(self) -> str:
        return self.digest("fingerprint")[:16]
