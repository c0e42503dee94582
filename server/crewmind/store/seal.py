"""The digest that ties a memory to the event that wrote it."""

from collections.abc import Iterable

from crewmind.auth.keyring import Keyring
from crewmind_graph.memories import Kind, Memory

_SEALED = (
    *("id", "crew", "space", "author", "origin", "subject", "session", "position", "held_for", "category", "speaker"),
    *("tags", "sources", "metadata", "importance", "confidence", "version", "reason", "original", "written_by_model"),
    *("attachment", "attachment_info", "imported_id", "salt"),
)


def text_digest(keyring: Keyring, salt: str, text: str) -> str:
    return keyring.digest("text", salt, text)


def seal(keyring: Keyring, memory: Memory, parents: Iterable[str]) -> str:
    """Covers what never changes, and the expiry, whose renewal seals it again.

    The salt goes with erasure, after which not even the key can test a guess.
    """
    text = memory.text_digest if memory.content is None else text_digest(keyring, memory.salt, memory.content)
    kind = Kind.EPISODIC if memory.kind is Kind.WORKING else memory.kind  # One turns into the other in place.
    times = [time.isoformat() for time in (memory.occurred_at, memory.created_at, memory.expires_at)]
    return keyring.digest("memory", [getattr(memory, name) for name in _SEALED], text, kind, times, sorted(parents))
