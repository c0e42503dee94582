"""Telling what kind of file it is."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from crewmind.kit.errors import InvalidInput
from crewmind.transfer.files.formats.chats import read_documents
from crewmind.transfer.files.formats.tables import read_table
from crewmind.transfer.files.rows import Row

_OPENING_BYTES = 2**16
_EXPORT = re.compile(r'\s*\{[^\n{\[]*"type"\s*:\s*"(crewmind|agent|space|session|retraction|stub|memory|promotion)"')


def read_rows(data: bytes, encoding: str | None = None, day_first: bool | None = None) -> list[Row]:
    text = _decoded(data, encoding)
    if fenced := re.fullmatch(r"\s*```\w*(.*)```\s*", text, re.DOTALL):  # As it is copied from a chat.
        text = fenced[1]
    return read_documents(text) if re.match(r"\s*(\{|\[\s*[\]\[{])", text) else read_table(text, day_first)


def export_lines(path: Path) -> Iterator[str] | None:
    """The file's lines, read as they are needed, if it is one of Crewmind's own exports."""
    with path.open("rb") as file:
        opening = file.read(_OPENING_BYTES)
    encoding = json.detect_encoding(opening)
    if not _EXPORT.match(opening.decode(encoding, errors="replace")):
        return None

    def lines() -> Iterator[str]:
        with io.TextIOWrapper(path.open("rb"), encoding) as file:
            try:
                yield from (line.strip("\ufeff\n") for line in file)
            except UnicodeDecodeError as error:
                raise InvalidInput(f"The export is not {encoding.upper()} text. Was it saved by an editor?") from error

    return lines()


def _decoded(data: bytes, encoding: str | None) -> str:
    try:
        codecs.lookup(encoding or "utf_8")
    except LookupError as error:
        raise InvalidInput(f"There is no encoding named {encoding!r}.") from error
    # A short file fits many code pages equally, so the guess is kept to Unicode and what Excel writes in the West.
    found = charset_normalizer.from_bytes(
        data,
        cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"],
        threshold=1 if encoding else 0.2,
        preemptive_behaviour=False,
    ).best()
    if found is None:
        raise InvalidInput(
            "The file is not text in a known encoding. Save it as UTF-8, or name its encoding with --encoding."
        )
    return str(found)
