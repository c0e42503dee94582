"""CSV, with a memory in each row."""

import ast
import csv
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice, tee
from typing import NamedTuple

from crewmind.core import limits
from crewmind.core.errors import InvalidInput
from crewmind.transfer.files.rows import Row, row, with_role
from crewmind.transfer.files.source import NotUnderstood, Source
from crewmind.transfer.files.times import day_comes_first, read_time
from crewmind_graph.speakers import TurnRole

NAME = "a table"
COLUMNS = {
    "content": ("content", "text", "memory", "message"),
    "subject": ("subject", "userid"),
    "session": ("session", "sessionid", "conversationid"),
    "speaker": ("speaker", "role"),
    "occurred_at": ("occurredat", "date", "timestamp", "createdat"),
    "category": ("category",),
    "kind": ("kind",),
    "tags": ("tags",),
    "sources": ("sources", "source"),
    "importance": ("importance",),
    "confidence": ("confidence",),
}
"""The headings that each field goes by, less case, spaces and punctuation. Any other column becomes metadata."""

_LINES_ABOVE_HEADER = 20
_HEADER_CHARACTERS = 100_000
_TYPED = ("occurred_at", "importance", "confidence", "kind")
_NOTHING = ("N/A", "#N/A", "NA", "NAN", "NAT", "NULL", "NONE", "-")
_OPTIONAL = ("subject", "session", "speaker", "category", "tags", "sources")
_NO_NAME = ("N/A", "n/a", "#N/A", "NULL", "null", "NaN", "\\N")


class Header(NamedTuple):
    lines_above: int
    separator: str
    cells: list[str]

    @property
    def known_columns(self) -> int:
        return len(set(chain.from_iterable(COLUMNS.values())).intersection(map(_plain, self.cells)))


def read(source: Source) -> Iterator[Row]:
    day_first = source.shared.day_first
    if day_first is None:
        day_first = day_comes_first(named["occurred_at"] for _, named, _ in _cells(source))
    return (_row(*record, day_first) for record in _cells(source))


def _cells(source: Source) -> Iterator[tuple[str, dict[str, str], dict[str, str]]]:
    """Each row's place, its cells by field, and its other cells by heading."""
    body = _records(source, find_header(source))
    headings = [cell.strip() for cell in next(body)[1]]
    if repeated := next((each for each in headings if each and headings.count(each) > 1), None):
        raise InvalidInput(f"The header has two columns named {repeated!r}.")
    plain = list(map(_plain, headings))
    columns = {name: next((plain.index(each) for each in COLUMNS[name] if each in plain), None) for name in COLUMNS}
    for number, cells in body:
        if any(cell.strip() and not (n < len(headings) and headings[n]) for n, cell in enumerate(cells) if n):
            raise InvalidInput(
                f"Line {number} has a value outside the header's columns. Quote text that holds the separator."
            )
        cells = [cell.strip() for cell in cells] + [""] * len(headings)
        # Files joined end to end repeat the header, and Markdown rules it off.
        if cells[: len(headings)] != headings and not all(re.fullmatch(r"(:?-{3,}:?)?", cell) for cell in cells):
            named = {name: "" if column is None else cells[column] for name, column in columns.items()}
            named |= {name: "" for name in _TYPED if named[name].upper() in _NOTHING}
            named |= {name: "" for name in _OPTIONAL if named[name] in _NO_NAME}
            rest = {
                each: cells[n] for n, each in enumerate(headings) if each and cells[n] and n not in columns.values()
            }
            yield f"Line {number}", named, rest


def _row(place: str, cells: Mapping[str, str], metadata: Mapping[str, str], day_first: bool | None) -> Row:
    try:
        fields: dict[str, object] = {
            **cells,
            "occurred_at": read_time(cells["occurred_at"], day_first),
            "kind": cells["kind"].upper(),
            "tags": _list(cells["tags"], r"[,;|\n]"),
            "sources": _list(cells["sources"], r"[\n|]|[,;]\s|[,;](?=https?:)"),
            **{name: _share(name, cells[name]) for name in ("importance", "confidence")},
        }
    except ValueError as error:
        raise InvalidInput(f"{place}: {error}.") from error
    del fields["session"]
    role = next((cell for heading, cell in metadata.items() if _plain(heading) == "role"), "")
    said = row(place, cells["session"] or None, None, metadata=metadata, **fields)
    return with_role(said, role) if role.upper() in TurnRole.__members__ else said


def _list(cell: str, separator: str) -> list[object]:
    if re.fullmatch(r"""\[\s*(["'].*["'])?\s*\]""", cell, re.DOTALL):  # As pandas and JSON write one.
        with suppress(SyntaxError, ValueError):
            return list(ast.literal_eval(cell))
    return [each.strip() for each in re.split(separator, cell) if each.strip()]


def _share(name: str, cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").removesuffix("%")) / (100 if cell.endswith("%") else 1) if cell else None
    except ValueError:
        raise ValueError(f"{name} must be a number from 0 to 1, not {cell[:80]!r}") from None


def find_header(source: Source) -> Header:
    """The header is the first line with a content column, and the separator is the one that splits it most."""
    with source.text() as text:
        lines, headers = [text.readline(_HEADER_CHARACTERS) for _ in range(_LINES_ABOVE_HEADER)], []
    for above, line in enumerate(lines):
        splits = {each: next(csv.reader([line], delimiter=each, skipinitialspace=True), []) for each in ",;\t|"}
        fitting = [each for each, cells in splits.items() if not set(map(_plain, cells)).isdisjoint(COLUMNS["content"])]
        if fitting:
            separator = max(fitting, key=lambda each: len(splits[each]))
            headers.append(Header(above, separator, splits[separator]))
    if not headers:
        names = ", ".join(COLUMNS["content"])
        raise NotUnderstood(
            f"The file is neither JSON, Markdown nor a table whose header has one of these columns: {names}."
        )
    if sum(map(bool, headers[0].cells)) == 1:  # The word "Memory" on its own is a title, if a line of headings follows.
        return next((each for each in headers if each.known_columns > 1), headers[0])
    return headers[0]


def _records(source: Source, header: Header) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(4 * limits.CONTENT_CHARACTERS)
    number = header.lines_above + 1
    with source.text() as text:
        lines, written = tee(islice(text, header.lines_above, None))
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                following = header.lines_above + reader.line_num + 1
                line, *_ = islice(written, following - number)
                if any(cell.strip() for cell in cells):  # In a plain list of texts, a comma separates nothing.
                    yield number, [line] if len(header.cells) == 1 < len(cells) else cells
                number = following
        except csv.Error as error:
            advice = "Look for a stray quotation mark."
            raise InvalidInput(f"Line {number} cannot be read as CSV: {error}. {advice}") from error


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()
