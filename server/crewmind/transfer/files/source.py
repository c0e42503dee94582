"""One file, as its reader sees it. It can be read more than once, and is never held whole if it is large."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple, Self, TextIO

import charset_normalizer

from crewmind.core.errors import InvalidInput
from crewmind.transfer.files.records import Record, read_records
from crewmind.transfer.files.report import Report
from crewmind_client.hooks.capture import origins_marked_off

_SAMPLE_BYTES = 2**23
_FENCED = re.compile(r"\s*```\w*(.*)```\s*", re.DOTALL)
_UNKNOWN = "The file is not text in a known encoding. Save it as UTF-8, or name its encoding with --encoding."


class NotUnderstood(InvalidInput):
    """The file is in no known format, as opposed to a known one with a fault."""


class Project(NamedTuple):
    """Where a coding agent worked."""

    subject: str | None = None
    top: Path = Path("/nowhere")
    is_off: bool = False
    """Nothing is to be captured there."""


@dataclass
class Import:
    """What the files of one import share."""

    encoding: str | None = None
    day_first: bool | None = None
    is_for_others: bool = False
    """Whether its rows go to a common space."""
    report: Report = field(default_factory=Report)
    names: dict[str, str] = field(default_factory=dict)
    """What an export's ids stand for, where one of its files says so for the others."""
    closed: set[str] = field(default_factory=set)
    """Likewise, the ids and names of the conversations that only their members could read."""
    projects: dict[tuple[str, str], Project] = field(default_factory=dict)
    """Of coding agents' sessions, by their working folder and remote."""
    saved_in: dict[PurePosixPath, Project] = field(default_factory=dict)
    """The same, by the folder that the sessions are saved in."""

    @cached_property
    def uncaptured(self) -> set[str]:
        return origins_marked_off()


@dataclass
class Source:
    path: PurePosixPath
    """Its name, with its folders if it came in one."""
    open: Callable[[], IO[bytes]]
    size: int
    shared: Import
    _file: IO[bytes] | None = None
    _halves: int = 0

    @classmethod
    def on_disk(cls, file: Path, name: PurePosixPath, shared: Import) -> Self:
        return cls(name, lambda: file.open("rb"), file.stat().st_size, shared)

    def leave_out(self, what: str, count: int = 1) -> None:
        self.shared.report.left_out[what] += count

    @property
    def position(self) -> int:
        """How many of its bytes have been read."""
        return self._file.tell() if self._file and not self._file.closed else 0

    @property
    def opening(self) -> str:
        return self._sample[0]

    @cached_property
    def unfenced(self) -> str | None:
        """What is inside, if it is one code block, as when it is copied from a chat."""
        fenced = self.size <= _SAMPLE_BYTES and _FENCED.fullmatch(self.opening)
        return fenced[1] if fenced and "\n```" not in fenced[1] else None

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        if self.size <= _SAMPLE_BYTES:
            yield io.StringIO(self.unfenced or self.opening, newline=None)
            return
        self._file = self.open()
        with io.TextIOWrapper(self._file, self._sample[1]) as text:
            try:
                yield text
            except UnicodeDecodeError as error:
                raise InvalidInput(_UNKNOWN) from error

    def records(self) -> Iterator[Record]:
        halves = 0

        def found_half() -> None:
            nonlocal halves
            halves += 1
            if halves > self._halves:  # Or it was counted when the file was read before.
                self._halves = halves
                self.leave_out("halves of characters")

        with self.text() as text:
            yield from read_records(text, found_half)

    @cached_property
    def _sample(self) -> tuple[str, str]:
        """The text of the first few megabytes, and its encoding."""
        named = self.shared.encoding
        try:
            codecs.lookup(named or "utf_8")
        except LookupError as error:
            raise InvalidInput(f"There is no encoding named {named!r}.") from error
        with self.open() as file:
            data = file.read(_SAMPLE_BYTES)
        if not named and b"\0" not in data:  # Left to guess, the library takes some valid UTF-8 for Windows-1252.
            with suppress(UnicodeDecodeError):
                return codecs.getincrementaldecoder("utf_8_sig")().decode(data, self.size == len(data)), "utf_8_sig"
        if self.size > _SAMPLE_BYTES and b"\0" not in data:
            data = data.rstrip(bytes(range(128, 256)))  # It may end inside a character.
        # A short file fits many code pages equally, so the guess is kept to Unicode and what Excel writes in the West.
        found = charset_normalizer.from_bytes(
            data,
            cp_isolation=[named] if named else ["utf_8", "utf_16", "cp1252"],
            threshold=1 if named else 0.2,
            preemptive_behaviour=False,
        ).best()
        if found is None:
            raise NotUnderstood(_UNKNOWN)
        return str(found), "utf_8_sig" if found.encoding == "utf_8" else found.encoding
