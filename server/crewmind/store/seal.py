"""The digest that ties a memory to the event that wrote it.

A seal names its version, so a later one can cover more fields while stored chains keep verifying.
"""

from collections.abc import Iterable

from crewmind.auth.keyring import Keyring
from crewmind_graph.memories import Kind, Memory

_FIRST_FIELDS = (
    *("id", "crew", "space", "author", "origin", "subject", "session", "position", "held_for", "category"),
    *("speaker", "tags", "sources", "metadata", "importance", "confidence", "version", "reason", "original"),
    *("written_by_model", "attachment", "attachment_info", "imported_id", "salt"),
)
_FIELDS = {1: _FIRST_FIELDS, 2: (*_FIRST_FIELDS, "role")}
"""By version. One that has been released never changes."""
LATEST = max(_FIELDS)


def text_digest(keyring: Keyring, salt: str, text: str) -> str:
    return keyring.digest("text", salt, text)


def seal(keyring: Keyring, memory: Memory, parents: Iterable[str], version: int = LATEST) -> str:
    """Covers what never changes, and the expiry, whose renewal seals it again.

    The salt goes with erasure, after which not even the key can test a guess.
    """
    text = memory.text_digest if memory.content is None else text_digest(keyring, memory.salt, memory.content)
    kind = Kind.EPISODIC if memory.kind is Kind.WORKING else memory.kind  # One turns into the other in place.
    times = [time.isoformat() for time in (memory.occurred_at, memory.created_at, memory.expires_at)]
    fields = [getattr(memory, name) for name in _FIELDS[version]]
    digest = keyring.digest("memory", fields, text, kind, times, sorted(parents))
    return digest if version == 1 else f"{version}:{digest}"


def matches_seal(keyring: Keyring, memory: Memory, parents: Iterable[str], stored: str) -> bool:
    """Checked by the version that the stored seal names. The first names none."""
    version = stored.rpartition(":")[0] or "1"
    return version in map(str, _FIELDS) and seal(keyring, memory, parents, int(version)) == stored
