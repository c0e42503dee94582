"""What is captured in a folder, by which hosts, and who can read it."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from crewmind_client.errors import CrewmindError
from crewmind_client.hooks import HOSTS, capture
from crewmind_client.hooks.destination import Destination, saved
from crewmind_client.hooks.host_files import obstacle
from crewmind_client.hooks.hosts import host_named
from crewmind_client.hooks.repository import subject_of
from crewmind_client.hooks.server import Server
from crewmind_client.hooks.spool import Spool

SECONDS = 8
READERS = "{ spaces { name grants { agent { name disabled } } } }"


class Capture(NamedTuple):
    host: str
    space: str
    subject: str
    off_by: str | None
    readers: list[str] | None
    """None if the server does not say."""
    waiting: int
    problems: list[str]

    def __str__(self) -> str:
        lines = [
            f"{self.host}: nothing is captured here, by {self.off_by}."
            if self.off_by
            else f"{self.host}: prompts, final replies and the names of changed files go to the {self.space} space, "
            f"as {self.subject}."
        ]
        if self.readers is not None and not self.off_by:
            lines.append(f"Read by {', '.join(self.readers)}. Admins and auditors can inspect every space.")
        if self.waiting:
            lines.append(f"Waiting for the server: {self.waiting}.")
        return "\n  ".join(lines + self.problems)


def captures(folder: Path) -> list[Capture]:
    return [_capture(each, folder) for each in connected()]


def described(found: list[Capture]) -> str:
    return "\n".join(map(str, found)) or "No coding agent is connected, so nothing is captured here."


def connected() -> Iterator[Destination]:
    return (each for each in map(saved, HOSTS) if each and each.is_connected)


def _capture(destination: Destination, folder: Path) -> Capture:
    host, space, readers, problems = destination.host, destination.space, None, [obstacle(host_named(destination.host))]
    try:
        spaces = Server(destination, SECONDS).call(READERS, None, None)
        agents = (grant["agent"] for each in spaces if each["name"] == space for grant in each["grants"])
        readers = sorted(each["name"] for each in agents if not each["disabled"])
    except CrewmindError as error:
        problems.append(f"Who can read it is not known. {error}")
    subject, waiting = destination.subject or subject_of(folder), len(Spool(destination).waiting())
    return Capture(host, space, subject, capture.turned_off(folder), readers, waiting, list(filter(None, problems)))
