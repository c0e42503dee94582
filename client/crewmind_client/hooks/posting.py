"""One POST. It follows no redirect, which would take the key elsewhere."""

import socket
from collections.abc import Mapping
from urllib.parse import urlsplit

from crewmind_client.loopback import is_local


def post(url: str, body: bytes, headers: Mapping[str, str], seconds: float) -> bytes:
    """The answer's body, whatever its status. Raises OSError or ValueError."""
    if not url.startswith(("http://", "https://")):
        raise ValueError("the address must begin with http:// or https://")
    send = _to_this_machine if url.startswith("http://") and is_local(url) else _to_anywhere
    return send(url, body, headers, seconds)


def _to_this_machine(url: str, body: bytes, headers: Mapping[str, str], seconds: float) -> bytes:
    """urllib takes as long to import as Python to start. With no TLS or proxy, HTTP/1.0 needs none of it."""
    parts = urlsplit(url)
    fields = {"Host": parts.netloc, "Content-Length": str(len(body)), **headers}
    lines = [f"POST {parts.path}{'?' * bool(parts.query)}{parts.query} HTTP/1.0", *map(": ".join, fields.items())]
    if not "".join(lines).isprintable():
        raise ValueError("the request has a control character in a header")
    with socket.create_connection((parts.hostname, parts.port or 80), seconds) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        answer = b"".join(iter(lambda: connection.recv(2**16), b""))
    if not answer:
        raise ConnectionError("it closed the connection without an answer")
    return answer.partition(b"\r\n\r\n")[2]


def _to_anywhere(url: str, body: bytes, headers: Mapping[str, str], seconds: float) -> bytes:
    import ssl
    import urllib.request
    from http.client import HTTPException

    import certifi

    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    if url.startswith("https://"):
        trusted = ssl.create_default_context()
        trusted.load_verify_locations(certifi.where())  # Python on macOS has no authorities of its own.
        opener.add_handler(urllib.request.HTTPSHandler(context=trusted))
    if not is_local(url):
        opener.add_handler(urllib.request.ProxyHandler())
    try:
        with opener.open(urllib.request.Request(url, body, dict(headers)), timeout=seconds) as response:
            return bytes(response.read())
    except HTTPException as error:
        raise ConnectionError(error) from error
