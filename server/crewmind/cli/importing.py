"""Checks a whole file, then sends it in batches. Every batch is safe to send again."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from crewmind.cli.output import progress, say
from crewmind.cli.remote import Refused, Remote
from crewmind.kit.errors import InvalidInput
from crewmind.transfer.files.reading import export_lines, read_rows
from crewmind.transfer.files.rows import Row
from crewmind.transfer.lines import End, read_line

Item = TypeVar("Item")

BATCH = 200
BATCH_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class Export:
    path: Path
    length: int

    def show(self) -> None:
        say(f"The export has {self.length:,} well-formed lines.")

    def store(self, remote: Remote) -> Counter[str]:
        query = """mutation($lines: [String!]!, $n: Int!) {
            importRecords(lines: $lines, firstLine: $n) { added present erased } }"""
        counts, done = Counter(added=0, present=0, erased=0), 0
        with progress("Importing") as advance:
            for batch in _batches(export_lines(self.path) or (), len):
                with _resumable(f"line {done + 1}" if done else None):
                    counts.update(remote.call(query, lines=batch, n=done + 1))
                advance(done := done + len(batch), self.length)
        return counts


@dataclass(frozen=True)
class Rows:
    rows: Sequence[Row]
    space: str

    def show(self) -> None:
        for each in self.rows:
            say(json.dumps(each.memory | ({"session": each.session} if each.session else {}), ensure_ascii=False))

    def store(self, remote: Remote) -> Counter[str]:
        counts, done = Counter(added=0, present=0, erased=0), 0
        sessions: dict[tuple[str, str | None], str] = {}
        before = _count(remote, self.space)
        with progress("Importing") as advance:
            for batch in _batches(self._keyed(), lambda each: len(json.dumps(each.memory))):
                with _resumable(batch[0].place.lower() if done else None):
                    counts.update(_remember(remote, [self._placed(remote, each, sessions) for each in batch]))
                advance(done := done + len(batch), len(self.rows))
            stored = done - counts["erased"]
            counts["added"] = min(max(_count(remote, self.space) - before, 0), stored)
            counts["present"] = stored - counts["added"]
            for id in sessions.values():
                remote.call("mutation($id: ID!) { endSession(id: $id) { id } }", id=id)
        return counts

    def _keyed(self) -> Iterator[Row]:
        """A row's key is what it says, not where it stands, so a file that has grown adds only its new rows."""
        seen = Counter[str]()
        for each in self.rows:
            said = json.dumps([each.memory, each.session, self.space], sort_keys=True)
            seen[digest := hashlib.sha256(said.encode()).hexdigest()] += 1
            yield replace(
                each, memory=each.memory | {"space": self.space, "idempotencyKey": f"{digest}-{seen[digest]}"}
            )

    def _placed(self, remote: Remote, row: Row, sessions: dict[tuple[str, str | None], str]) -> Row:
        if row.session is None:
            return row
        if (key := (row.session, row.memory.get("subject"))) not in sessions:
            query = """mutation($space: String!, $subject: String, $id: String) {
                startSession(space: $space, subject: $subject, externalId: $id) { id } }"""
            sessions[key] = remote.call(query, space=self.space, id=key[0], subject=key[1])["id"]
        return replace(row, memory=row.memory | {"sessionId": sessions[key]})


def read_file(
    path: Path, subject: str | None, space: str | None, encoding: str | None, day_first: bool | None
) -> Export | Rows:
    if not path.is_file():
        raise InvalidInput("The file is checked before it is imported, so it cannot be a pipe. Save it first.")
    if (lines := export_lines(path)) is None:
        rows = read_rows(path.read_bytes(), encoding, day_first)
        about = {} if subject is None else {"subject": subject}
        return Rows([replace(each, memory=about | each.memory) for each in rows], space or "private")
    if subject is not None or space is not None:
        raise InvalidInput("An export keeps its own spaces and subjects, so leave out --space and --subject.")
    length, last = 0, None
    for length, line in enumerate(lines, 1):
        if line.strip():
            last = read_line(line, length)
    if not isinstance(last, End):
        raise InvalidInput(f'The export was cut short after line {length}: it must end with {{"type":"end"}}.')
    return Export(path, length)


def summary(counts: Counter[str]) -> str:
    present = f" {counts['present']:,} were there already." * bool(counts["present"])
    erased = f" {counts['erased']:,} had been erased, and stay so." * bool(counts["erased"])
    held = f" {counts['held']:,} turns fall short of the space's policy, and stay out of recall until promoted."
    return f"Added {counts['added']:,} memories.{present}{erased}{held * bool(counts['held'])}"


def _remember(remote: Remote, rows: list[Row]) -> Counter[str]:
    """Counts those that had been imported before and erased since, and those that are held."""
    erased = 0
    while True:
        try:
            query = "mutation($memories: [MemoryInput!]!) { remember(memories: $memories) { held } }"
            stored = remote.call(query, memories=[each.memory for each in rows])
        except Refused as error:
            if not (named := re.match(r"memories\[(\d+)\]:? ?\.?(.*)", str(error), re.DOTALL)):
                raise
            row = rows.pop(int(named[1]))
            if not (error.code == "NOT_FOUND" and "idempotency key" in named[2]):
                raise Refused(error.code, f"{row.place}: {named[2]}") from error
            erased += 1
        else:
            return +Counter(erased=erased, held=sum(each["held"] for each in stored))


def _count(remote: Remote, space: str) -> int:
    query = "query($filter: MemoryFilter) { memories(filter: $filter, first: 0) { totalCount } }"
    everything: dict[str, Any] = {"spaces": [space], "statuses": ["ACTIVE", "SUPERSEDED", "RETRACTED", "QUARANTINED"]}
    return int(remote.call(query, filter=everything)["totalCount"])


def _batches(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    characters = 0
    for item in items:
        if batch and (len(batch) == BATCH or characters + size(item) > BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(item)
        characters += size(item)
    if batch:
        yield batch


@contextmanager
def _resumable(place: str | None) -> Iterator[None]:
    stored = f"All before {place} is stored. " if place else ""
    advice = f"{stored}Run the same command again to go on: nothing is added twice."
    try:
        yield
    except Refused as error:
        if place is None and error.code != "UNAVAILABLE":
            raise
        raise Refused(error.code, f"{error} {advice}") from error
    except KeyboardInterrupt:
        raise Refused("INTERRUPTED", f"Interrupted. {advice}") from None
