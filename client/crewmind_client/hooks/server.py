"""Requests that end by a deadline, whatever the network does."""

import json
import time
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPException
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from crewmind_client import runs, subject_header
from crewmind_client.errors import CrewmindError, TimedOut, Unavailable, raised_by
from crewmind_client.hooks.destination import Destination
from crewmind_client.loopback import is_local

SIGN_OF_LIFE = json.dumps({"query": "{ viewer { name } }"}).encode()


class Server:
    """A slow server has until the deadline. One that cannot even say whose key this is has a quarter of that time."""

    def __init__(self, destination: Destination, seconds: float) -> None:
        self.destination = destination
        self.seconds = seconds
        self._deadline = time.monotonic() + seconds

    def call(self, document: str, subject: str | None, run: str | None, /, **variables: object) -> Any:
        """The value of the document's one field."""
        body = json.dumps({"query": document, "variables": variables}).encode()
        answer = self._post_in_time(body, confined(subject, run))
        try:
            parsed = json.loads(answer)
            if errors := parsed.get("errors"):
                raise raised_by(errors[0])
            [value] = parsed["data"].values()
        except (ValueError, KeyError, AttributeError) as error:
            raise Unavailable(f"{self.destination.address()} answered, and not as Crewmind.") from error
        return value

    def post(self, path: str, body: bytes, headers: Mapping[str, str]) -> bytes:
        """The answer's body, whatever its status."""
        url = self.destination.address()
        common = {"Authorization": f"Bearer {self.destination.key}", "Content-Type": "application/json"}
        try:
            request = urllib.request.Request(url + path, body, {**common, **headers})
            with _opener(url).open(request, timeout=self.seconds) as response:
                return bytes(response.read())
        except TimeoutError as error:
            raise self._timed_out() from error
        except (OSError, HTTPException, ValueError) as error:
            raise Unavailable(f"No Crewmind server answers at {url}: {error}") from error

    def _post_in_time(self, body: bytes, headers: Mapping[str, str]) -> bytes:
        pending, moment = self._begin(body, headers), self.seconds / 8
        with suppress(TimedOut):
            return self._wait(pending, moment)
        try:
            self._wait(self._begin(SIGN_OF_LIFE, {}), moment)
        except TimedOut:
            return self._wait(pending, 0)
        return self._wait(pending, self.seconds)

    def _begin(self, body: bytes, headers: Mapping[str, str]) -> SimpleQueue[bytes | CrewmindError]:
        """On a thread that is left behind if need be: a socket's timeout bounds no name lookup, and no slow trickle."""
        outcome = SimpleQueue[bytes | CrewmindError]()

        def send() -> None:
            try:
                outcome.put(self.post("/graphql", body, headers))
            except CrewmindError as error:
                outcome.put(error)

        Thread(target=send, daemon=True).start()
        return outcome

    def _wait(self, pending: SimpleQueue[bytes | CrewmindError], seconds: float) -> bytes:
        try:
            outcome = pending.get(timeout=max(0, min(seconds, self._deadline - time.monotonic())))
        except Empty:
            raise self._timed_out() from None
        if isinstance(outcome, CrewmindError):
            raise outcome
        return outcome

    def _timed_out(self) -> TimedOut:
        return TimedOut(f"The server at {self.destination.address()} did not answer in time.")


def confined(subject: str | None, run: str | None) -> dict[str, str]:
    named = {runs.HEADER: runs.header_value(run)} if run else {}
    return named if subject is None else {subject_header.NAME: subject_header.encoded(subject), **named}


def _opener(url: str) -> urllib.request.OpenerDirector:
    """It follows no redirect, which would take the key elsewhere."""
    opener = urllib.request.OpenerDirector()
    if not url.startswith(("http://", "https://")):
        raise ValueError("the address must begin with http:// or https://")
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    if url.startswith("https://"):
        import ssl

        import certifi

        trusted = ssl.create_default_context()
        trusted.load_verify_locations(certifi.where())  # Python on macOS has no authorities of its own.
        opener.add_handler(urllib.request.HTTPSHandler(context=trusted))
    if not is_local(url):
        opener.add_handler(urllib.request.ProxyHandler())
    return opener
