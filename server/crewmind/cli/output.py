"""Printing. What users wrote stays text: it is never read as markup or as a terminal's control codes.

Rich is imported where it is used, so that a command that prints a line does not wait for it.
"""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Protocol, runtime_checkable

EXIT_CODES = {
    "INVALID_INPUT": 2,
    "LIMIT_EXCEEDED": 2,
    "UNAUTHENTICATED": 3,
    "FORBIDDEN": 3,
    "NOT_FOUND": 4,
    "CONFLICT": 5,
    "UNAVAILABLE": 6,
    "INTERRUPTED": 130,
}

_NOTE_SECONDS = 5
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@runtime_checkable
class _Named(Protocol):
    id: str
    name: str


def inert(value: object) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], "" if value is None else str(value))


def shortened(text: str, length: int = 300) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def labelled(values: Mapping[str, object]) -> str:
    return "".join(f"  {name:<16}{value}\n" for name, value in values.items())


def say(message: str) -> None:
    print(inert(message), flush=True)


def note(message: str) -> None:
    """Apart from the output that a script reads."""
    print(inert(message), file=sys.stderr, flush=True)


@contextmanager
def progress(what: str, transient: bool = False) -> Iterator[Callable[[int, int | None], None]]:
    """Yields a function that takes how many are done, and the total if it is known. A log gets a line now and then."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    console, noted_at = Console(stderr=True), time.monotonic()
    is_hidden = transient and not console.is_terminal
    with Progress(*columns, console=console, redirect_stdout=False, transient=transient, disable=is_hidden) as bar:
        task = bar.add_task(what, total=None)

        def advance(done: int, total: int | None) -> None:
            nonlocal noted_at
            bar.update(task, completed=done, total=total)
            if time.monotonic() - noted_at > _NOTE_SECONDS and not console.is_terminal:
                noted_at = time.monotonic()
                note(f"{what}: {done:,}" + (f" of {total:,}" if total else ""))

        yield advance


def fail(message: str) -> None:
    note(f"Error: {message}")


def print_table(title: str | None, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(title=title, title_justify="left", box=None, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold", no_wrap=column == "Id")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console()
    console.width = console.width if console.is_terminal else 200
    console.print(table)


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds").removesuffix("+00:00")
    return inert(value.name if isinstance(value, _Named) else value)
