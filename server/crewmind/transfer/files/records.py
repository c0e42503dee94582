"""JSON and JSON Lines as a stream of records, so that a file of any size is read in little memory."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import count
from typing import Any, NamedTuple, TextIO

import ijson

from crewmind.core.errors import InvalidInput

_CHUNK = 2**16
_DEPTH = 500
_PAGING = {"count", "next", "previous", "total", "page", "page_size"}
_HALF = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))", re.IGNORECASE)
"""Its group is half of a surrogate pair. The other choices step over what only looks like one."""
_CAUSES = (
    ("probable comment", "", "it has a comment, and JSON allows none"),
    ("unallowed token|invalid object key", r",\s*[\]}]", "a comma stands before a closing bracket"),
    ("invalid char|malformed number", r"\b(NaN|Infinity)\b", "it has NaN or Infinity, so write null"),
)
"""What the parser says, what the line then holds, and what that means."""


class Record(NamedTuple):
    place: str
    value: Any
    list_number: int = 0
    """Which of the file's outermost lists it is an item of, if any."""


def read_records(file: TextIO, found_half: Callable[[], None]) -> Iterator[Record]:
    """The outermost values, or a list's items. A page's `results` come one by one, and then the page without them."""
    events, lists = _Events(file, found_half), count(1)
    for event, value in events:
        place = f"Line {events.line}"
        if event == "start_array":
            yield from events.items(place, next(lists))
        elif event == "start_map":
            fields: dict[str, Any] = {}
            while (key := next(events))[0] != "end_map":
                opening = next(events)
                if key[1] == "results" and opening[0] == "start_array" and fields.keys() <= _PAGING:
                    fields["results"] = []
                    yield from events.items(place, next(lists))
                else:
                    fields[key[1]] = events.value(*opening)
            yield Record(place, fields)
        else:
            yield Record(place, value)


class _Events:
    """The parser is fed a line at a time, since it does not count them."""

    def __init__(self, file: TextIO, found_half: Callable[[], None]) -> None:
        self.line = 1
        self._found_half = found_half
        self._events = self._parse(file)

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        return self._events

    def __next__(self) -> tuple[str, Any]:
        return next(self._events)

    def items(self, place: str, list_number: int) -> Iterator[Record]:
        for number, (event, value) in enumerate(self, 1):
            if event == "end_array":
                return
            yield Record(f"{place}, item {number}", self.value(event, value), list_number)

    def value(self, event: str, value: Any) -> Any:
        builder, depth = ijson.ObjectBuilder(), 0
        while True:
            builder.event(event, float(value) if type(value) is Decimal else value)
            depth += (event in ("start_map", "start_array")) - (event in ("end_map", "end_array"))
            if depth == 0:
                return builder.value
            if depth > _DEPTH:
                raise InvalidInput(f"Line {self.line} is nested too deeply.")
            event, value = next(self._events)

    def _parse(self, file: TextIO) -> Iterator[tuple[str, Any]]:
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        before = chunk = ""
        try:
            while chunk := file.readline(_CHUNK):
                while "\\" in chunk[-12:] and not chunk.endswith("\n") and (rest := file.readline(256)):
                    chunk += rest  # An escape must be seen whole.
                parser.send(_HALF.sub(self._mended, chunk).lstrip("\ufeff").encode())
                yield from events
                events.clear()
                before = chunk.rstrip()[-1:] or before
                self.line += chunk.endswith("\n")
            parser.close()
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            if isinstance(error, UnicodeError):
                raise
            raise InvalidInput(f"Line {self.line} is not JSON: {_cause(str(error), before + chunk)}.") from error
        yield from events

    def _mended(self, escape: re.Match[str]) -> str:
        """Programs cut text between the halves of an emoji, and the parser would lose the next character."""
        if not escape[1]:
            return escape[0]
        self._found_half()
        return "\ufffd"


def _cause(error: str, line: str) -> str:
    said = error.splitlines()[0].rstrip(".")
    return next((cause for sign, holds, cause in _CAUSES if re.search(sign, said) and re.search(holds, line)), said)
