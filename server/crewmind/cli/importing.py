"""Checks a whole file, then sends it in batches. Every batch is safe to send again."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar, cast

from more_itertools import constrained_batches
from pydantic.alias_generators import to_snake

from crewmind.cli.forks import find_parents
from crewmind.cli.known import Known
from crewmind.cli.output import note, progress, say
from crewmind.cli.shapes import print_json_line
from crewmind.core.errors import InvalidInput
from crewmind.transfer.files.naming import Names, own_subject
from crewmind.transfer.files.reading import export_lines, read_rows
from crewmind.transfer.files.rows import Row
from crewmind.transfer.files.source import Import
from crewmind.transfer.files.spool import Spool
from crewmind.transfer.lines import End, read_line
from crewmind_client import Client, CrewmindError, Unavailable
from crewmind_client.inputs import NewMemory

Item = TypeVar("Item")

BATCH = 200
BATCH_CHARACTERS = 4_000_000


class Interrupted(CrewmindError):
    code = "INTERRUPTED"


@dataclass(frozen=True)
class Export:
    path: Path
    length: int

    def show(self) -> None:
        say(f"The export has {self.length:,} well-formed lines.")

    def store(self, client: Client) -> Counter[str]:
        counts, done = Counter(added=0, present=0, erased=0), 0
        with progress("Importing") as advance:
            for batch in _batches(export_lines(self.path) or (), len):
                with _resumable(f"line {done + 1}" if done else None):
                    counts.update(client.import_records(batch, first_line=done + 1).model_dump())
                done += len(batch)
                advance(done, self.length)
        return counts


@dataclass(frozen=True)
class Rows:
    rows: Spool

    def show(self) -> None:
        for _, each in self.rows:
            print_json_line(each.memory | ({"session": each.session} if each.session else {}))

    def store(self, client: Client) -> Counter[str]:
        counts, known = Counter(added=0, present=0, erased=0), Known(client, self.rows.space)
        sessions: dict[tuple[str, str | None], str] = {}
        find_parents(client, self.rows)
        done = 0
        with progress("Importing") as advance:
            for batch in _batches(self.rows, lambda each: len(json.dumps(each[1].memory))):
                with _resumable(batch[0][1].place.replace("Line ", "line ") if done else None):
                    if new := self._new(known, batch, counts):
                        placed = [self._placed(client, each, sessions) for each in new]
                        counts.update(_remember(client, placed))
                done += len(batch)
                advance(done, self.rows.length)
            for id in sessions.values():
                client.end_session(id)
        return counts

    def _new(self, known: Known, batch: Sequence[tuple[Names, Row]], counts: Counter[str]) -> list[Row]:
        """The others are counted. They start no session, which would name an erased subject again."""
        new = []
        for (names, each), presence in zip(batch, known.of(batch), strict=True):
            if presence == "NEW":
                new.append(
                    replace(each, memory=each.memory | {"space": self.rows.space, "identity": names.identities[0]})
                )
            else:
                counts[presence.lower()] += 1
        return new

    def _placed(self, client: Client, row: Row, sessions: dict[tuple[str, str | None], str]) -> Row:
        if row.session is None:
            return row
        subject = row.memory.get("subject")
        if (row.session, subject) not in sessions:
            started = client.start_session(space=self.rows.space, subject=subject, external_id=row.session)
            sessions[row.session, subject] = started.id
        return replace(row, memory=row.memory | {"sessionId": sessions[row.session, subject]})


@contextmanager
def read_file(
    path: Path,
    subject: str | None,
    space: str | None,
    encoding: str | None,
    day_first: bool | None,
    general: bool = False,
) -> Iterator[Export | Rows]:
    if not (path.is_file() or path.is_dir()):
        raise InvalidInput("The file is checked before it is imported, so it cannot be a pipe. Save it first.")
    if (lines := export_lines(path)) is None:
        with closing(Spool(space or "private")) as spool:
            _fill(spool, path, subject, general, Import(encoding, day_first, is_for_others=spool.space != "private"))
            yield Rows(spool)
    elif subject is not None or space is not None:
        raise InvalidInput("An export keeps its own spaces and subjects, so leave out --space and --subject.")
    else:
        yield _checked_export(path, lines)


def _fill(spool: Spool, path: Path, subject: str | None, general: bool, shared: Import) -> None:
    about, report = {} if subject is None else {"subject": subject}, shared.report
    with progress("Reading megabytes", transient=True) as advance:
        for each in read_rows(path, shared, lambda done, total: advance(done // 10**6, total // 10**6)):
            row = replace(each, memory=about | each.memory)
            is_nobodys = not (general or "subject" in row.memory or "subject" in row.inferred)
            if is_nobodys and row.session and (row.is_hosted or spool.space != "private"):
                row = replace(row, inferred=row.inferred | {"subject": own_subject(row.session)})
                report.has_nobodys = True
            report.left_out["second copies"] += not spool.add(row)
    # A table with only a header, or a listing with no results, is understood and empty.
    if not spool.length and (report.left_out.total() or report.unread or report.unreadable or not report.formats):
        raise InvalidInput(" ".join([f"Nothing in {path.resolve().name} can be imported.", *report.lines()]))
    for line in report.lines():
        note(line)


def _checked_export(path: Path, lines: Iterator[str]) -> Export:
    length, last = 0, None
    for length, line in enumerate(lines, 1):
        if line.strip():
            last = read_line(line, length)
    if not isinstance(last, End):
        raise InvalidInput(f'The export was cut short after line {length}: it must end with {{"type":"end"}}.')
    return Export(path, length)


def summary(counts: Counter[str]) -> str:
    remarks = {
        "present": "were there already.",
        "erased": "had been erased, and stay so.",
        "removed": "that an earlier export brought have been erased at their source, and now here too.",
        "held": "turns fall short of the space's policy, and stay out of recall until promoted.",
    }
    others = [f"{counts[name]:,} {remark}" for name, remark in remarks.items() if counts[name]]
    return " ".join([f"Added {counts['added']:,} memories.", *others])


def _remember(client: Client, rows: list[Row]) -> Counter[str]:
    try:
        stored = client.remember_all(map(_new_memory, rows))
    except CrewmindError as error:
        if error.item is None:
            raise
        raise type(error)(f"{rows[error.item].place}: {error.detail}") from error
    return +Counter(added=len(stored), held=sum(each.held for each in stored))


def _new_memory(row: Row) -> NewMemory:
    return cast("NewMemory", {to_snake(name): value for name, value in row.memory.items()})


def _batches(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[Sequence[Item]]:
    return constrained_batches(items, BATCH_CHARACTERS, BATCH, size, strict=False)


@contextmanager
def _resumable(place: str | None) -> Iterator[None]:
    stored = f"All before {place} is stored. " if place else ""
    advice = f"{stored}Run the same command again to go on: nothing is added twice."
    try:
        yield
    except CrewmindError as error:
        if place is None and not isinstance(error, Unavailable):
            raise
        raise type(error)(f"{error} {advice}") from error
    except KeyboardInterrupt:
        raise Interrupted(f"Interrupted. {advice}") from None
