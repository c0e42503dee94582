"""CSV in which no cell can run as a formula. console/src/ui/csv.ts has the same rule."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TextIO

# A spreadsheet that expects semicolons or tabs ignores the quotes, so a cell may begin after one, or on any line.
_CELL_START = re.compile(r"""((?:^|[;\t\r\n])[\s"]*)([=+\-@＝＋－＠]?)""")


def defused(text: str) -> str:
    text = _CELL_START.sub(lambda found: f"{found[1]}'{found[2]}" if found[2] else found[0], text)
    return f"'{text}" if text.startswith(("\t", "\r", "\n")) else text


def write_rows(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows([defused(_text(cell)) for cell in row] for row in rows)


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    return "" if value is None else str(value)
