"""CSV, with a memory in each row."""

import ast
import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain

from crewmind.kit import limits
from crewmind.kit.errors import InvalidInput
from crewmind.transfer.files.rows import Row, row
from crewmind.transfer.files.times import day_comes_first, read_time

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
_TYPED = ("occurred_at", "importance", "confidence", "kind")
_NOTHING = ("N/A", "#N/A", "NA", "NAN", "NAT", "NULL", "NONE", "-")
_OPTIONAL = ("subject", "session", "speaker", "category", "tags", "sources")
_NO_NAME = ("N/A", "n/a", "#N/A", "NULL", "null", "NaN", "\\N")


def read_table(text: str, day_first: bool | None) -> list[Row]:
    csv.field_size_limit(4 * limits.CONTENT_CHARACTERS)
    (_, header), *body = _from_header(text)
    headings = [cell.strip() for cell in header]
    if repeated := next((each for each in headings if each and headings.count(each) > 1), None):
        raise InvalidInput(f"The header has two columns named {repeated!r}.")
    plain = list(map(_plain, headings))
    columns = {name: next((plain.index(each) for each in COLUMNS[name] if each in plain), None) for name in COLUMNS}
    records = []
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
            records.append((f"Line {number}", named, rest))
    if day_first is None:
        day_first = day_comes_first(named["occurred_at"] for _, named, _ in records)
    return [_row(*record, day_first) for record in records]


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
    return row(place, cells["session"] or None, metadata=metadata, **fields)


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


def _from_header(text: str) -> list[tuple[int, list[str]]]:
    """The header is the first line with a content column, and the separator is the one that splits it most."""
    lines, headers = list(io.StringIO(text, newline=None)), []
    for above, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        splits = {each: next(csv.reader([line], delimiter=each, skipinitialspace=True), []) for each in ",;\t|"}
        fitting = [each for each, cells in splits.items() if not set(map(_plain, cells)).isdisjoint(COLUMNS["content"])]
        if fitting:
            separator = max(fitting, key=lambda each: len(splits[each]))
            headers.append((above, separator, splits[separator]))
    if not headers:
        names = ", ".join(COLUMNS["content"])
        raise InvalidInput(f"The file is neither JSON nor a table whose header has one of these columns: {names}.")
    above, separator, cells = headers[0]
    if sum(map(bool, cells)) == 1:  # The word "Memory" on its own is a title, if a line of headings follows.
        known = set(chain.from_iterable(COLUMNS.values()))
        headings = (each for each in headers if len(known.intersection(map(_plain, each[2]))) > 1)
        above, separator, cells = next(headings, headers[0])
    return list(_records(lines[above:], above, separator, len(cells)))


def _records(lines: Sequence[str], above: int, separator: str, width: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number = above + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):  # In a plain list of texts, a comma separates nothing.
                yield number, [lines[number - above - 1]] if width == 1 < len(cells) else cells
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"Line {number} cannot be read as CSV: {error}. Look for a stray quotation mark.") from error


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()
