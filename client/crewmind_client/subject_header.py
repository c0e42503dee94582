"""The header that confines a request to one subject. The server reads it with the same code that writes it."""

import re
from urllib.parse import quote, unquote

NAME = "Crewmind-Subject"

# RFC 8187's form goes in the value. Proxies drop a header whose name ends in "*", which would lift the confinement.
_ENCODED = re.compile(r"utf-8'[a-z0-9-]*'((?:[a-z0-9!#$&+.^_`|~*'()-]|%[0-9a-f]{2})*)", re.IGNORECASE | re.ASCII)


def malformed(header: str) -> str:
    """A run's name is written in the same way."""
    return f"The header {header} must be UTF-8, or UTF-8'' and then percent-encoded UTF-8."


def encoded(subject: str) -> str:
    """The subject itself wherever a header can carry it, and otherwise RFC 8187's ASCII form."""
    is_plain = subject.isascii() and subject.isprintable() and subject == subject.strip()
    return subject if is_plain and not _ENCODED.match(subject) else f"UTF-8''{quote(subject, safe='')}"


def decoded(value: str) -> str:
    """`value` has a character for each byte, as ASGI gives it. Raises ValueError for one that is neither form."""
    if not (found := _ENCODED.match(value)):
        return value.encode("latin-1").decode()
    if found.end() < len(value):
        raise ValueError("It is not percent-encoded throughout.")
    return unquote(found[1], errors="strict")
