"""Any warning fails a test, but for one that is not ours to mend.

Cancelled while it connects, as it may be when a server stops, Neo4j's driver leaves its socket for Python to close.
"""

import warnings
from urllib.parse import urlsplit

_ports = set()


def note_database(address):
    _ports.add(str(urlsplit(address.uri).port))
    excuse_the_driver()


def excuse_the_driver():
    """Only a socket that never connected, or did so to Neo4j. It may be collected during any later test."""
    ends = rf"laddr=\('0.0.0.0', 0\)|raddr=\('127.0.0.1', ({'|'.join(_ports)})\)"
    warnings.filterwarnings("ignore", rf"unclosed <socket.socket .*({ends})>", ResourceWarning)
