"""Requests that end by a deadline, whatever the network does."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from crewmind_client import run_header, subject_header
from crewmind_client.errors import CrewmindError, TimedOut, Unavailable, raised_by
from crewmind_client.hooks import posting
from crewmind_client.hooks.destination import Destination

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
            return posting.post(url + path, body, {**common, **headers}, self.seconds)
        except TimeoutError as error:
            raise self._timed_out() from error
        except (OSError, ValueError) as error:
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
    named = {run_header.HEADER: run_header.header_value(run)} if run else {}
    return named if subject is None else {subject_header.NAME: subject_header.encoded(subject), **named}
