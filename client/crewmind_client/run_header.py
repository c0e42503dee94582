"""The header that names a request's run."""

import hashlib

from crewmind_client import subject_header

HEADER = "Crewmind-Run"
MOST_CHARACTERS = 256


def header_value(name: str) -> str:
    """The server only compares names, so a digest serves for one that it would refuse."""
    if len(name) > MOST_CHARACTERS or not name.isprintable():
        return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
    return subject_header.encoded(name)
