"""Times as people and spreadsheets write them. One with no offset is UTC."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

_NUMERIC = re.compile(r"(?<![\d./:+-])(\d{1,2})([./-])(\d{1,2})\2(\d{2,4})\b")
_EPOCH = re.compile(r"(\d{9,10}|\d{13})(\.\d+)?")
_ISO = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?")
_BEFORE_OFFSET = re.compile(r"\b(?:GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+\)$")
"""dateutil would read GMT+1 as POSIX does, as an hour behind. JavaScript adds the zone's name in brackets."""


def day_comes_first(values: Iterable[str]) -> bool | None:
    """What a column's own dates prove, if anything."""
    proofs = set()
    for found in filter(None, map(_NUMERIC.search, values)):
        first, second = int(found[1]), int(found[3])
        if (first > 12 or second > 12) and not (found[2] == "-" and len(found[4]) == 2):
            proofs.add(first > 12)
    return proofs.pop() if len(proofs) == 1 else None


def read_time(value: object, day_first: bool | None = None) -> datetime | None:
    """Raises ValueError rather than guess."""
    text = "" if value is None else str(value).strip()
    if not text:
        return None
    if _EPOCH.fullmatch(text):
        seconds = float(text)
        return datetime.fromtimestamp(seconds / 1000 if seconds >= 1e11 else seconds, UTC)
    if _ISO.fullmatch(text):  # Nearly every export's, and a hundred times as quick.
        with suppress(ValueError):
            exact = datetime.fromisoformat(text)
            return exact if exact.tzinfo else exact.replace(tzinfo=UTC)
    if numeric := _NUMERIC.search(text):
        if numeric[2] == "-" and len(numeric[4]) == 2 and day_first is None:
            raise ValueError(f"{text!r} could begin or end with its year. Write the year in full")
        day, month = (int(numeric[1]), int(numeric[3]))[:: 1 if day_first else -1]
        if day_first is None and day != month and max(day, month) <= 12:
            raise ValueError(f"{text!r} could be day first or month first. Say which with --day-first or --month-first")
        if day_first is not None and month > 12:
            raise ValueError(f"{text!r} is not written {'day' if day_first else 'month'} first, as the others are")
    plain = _BEFORE_OFFSET.sub("", text) if re.search(r"(GMT|UTC)[+-]", text) else text
    try:
        with warnings.catch_warnings(action="error"):  # A zone's abbreviation is only warned about, and then ignored.
            # Parts that the text lacks come from the default, so two defaults agree only on a whole date.
            one, other = (
                parser.parse(plain, dayfirst=bool(numeric and day_first), default=datetime(*start, tzinfo=UTC))
                for start in ((2001, 1, 1), (2004, 3, 3))
            )
            one.utcoffset()
    except (ValueError, ArithmeticError, Warning) as error:
        raise ValueError(f"{text[:80]!r} is not a date. Write it as 2025-03-14 or 2025-03-14T09:30:00+01:00") from error
    if one != other or (text.isdigit() and len(text) != 8):
        raise ValueError(f"{text[:80]!r} is not a whole date. Write it as 2025-03-14 or 2025-03-14T09:30:00+01:00")
    return one
