"""Finds a context or a tool's result that a host has pasted into a message.

Stored again as the user's words, recalled text would count as a new witness, and outlive its retraction.
"""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from crewmind.memories.frame import PREAMBLE, Notice, Section, Tag, closing, omission, opening

Span = tuple[int, int]

# Each as written, or escaped inside a JSON string, perhaps more than once.
_SPELLINGS = {
    "<": r"(?:<|\\{1,4}u003[cC])",
    ">": r"(?:>|\\{1,4}u003[eE])",
    "/": r"\\{0,7}/",
    '"': r'\\{0,7}"',
}
_OPEN, _CLOSE, _SLASH, _QUOTE = _SPELLINGS.values()
_SPACE = r"(?:\s|\\{1,4}[nrt])*+"
_ID = rf"{_QUOTE}[a-z2-7]{{7,16}}{_QUOTE}"
_TAG = f"(?:{'|'.join(Tag)})"
_INSIDE_TAG = rf"(?:(?!{_OPEN}|{_CLOSE}|\\n)[^\n])*+"


def _any_of(*texts: str) -> str:
    return "|".join("".join(_SPELLINGS.get(each) or regex.escape(each) for each in text) for text in texts)


def _key(name: str) -> str:
    return f"{_QUOTE}{name}{_QUOTE}:{_SPACE}"


_QUOTATION = rf"{_OPEN}{_TAG} id={_ID} \w+={_INSIDE_TAG}{_CLOSE}"
_END = rf"{_OPEN}{_SLASH}{_TAG}{_CLOSE}"
_OMISSION = _any_of(omission(123)).replace("123", "[0-9]+")
_PIECE = regex.compile(
    rf"(?P<whole>{_any_of(PREAMBLE, *(notice.element for notice in Notice))}|{_OMISSION}"
    rf"|{_QUOTATION}(?:(?!{_OPEN}).)*+{_END})"
    rf"|(?P<unfinished>{_QUOTATION})"
    rf"|(?P<headless>{_END})(?={_SPACE}(?:{_QUOTATION}|{_any_of(*map(closing, Section))}))"
    rf"|(?P<section>{_any_of(*map(opening, Section), *map(closing, Section))})",
    regex.DOTALL,
)
_BETWEEN_PIECES = regex.compile(r"(?:[\s>]|\\{1,4}[nrt])*+")
_BROKEN_TAG = regex.compile(
    rf"{_SPACE}{_OPEN}(?:(?:{_TAG}|omitted) {_INSIDE_TAG}|notice{_CLOSE}{_INSIDE_TAG}"
    r"|[a-z/]*+(?:\.\.\.|…)?)(?=\\n|\n|$)"
)
_LINE_END = regex.compile(r"\n|$")
_ESCAPED_LINE_END = regex.compile(r'\n|\\+n|(?<!\\)"|$')
_LINE_START = regex.compile(r"(?r)\n|\\n|^")
_CUT_MARK = regex.compile(r"(?r)(?:\.\.\.|…|\[truncated\])(?=\s)")

# How the results of the client's tools begin: tests/sessions/test_pasted.py holds the two together.
_SHOWN = rf"\{{{_SPACE}{_key('id')}{_ID},{_SPACE}{_key('content')}"
_TOOL_RESULT = regex.compile(
    rf"\{{{_SPACE}{_key('(?:memories|memory|rechecks)')}\[?{_SPACE}{_SHOWN}"
    rf"|\{{{_SPACE}{_key('context')}{_QUOTE}(?:{_any_of(PREAMBLE, '<notice>')})"
    rf"|(?P<lone>{_SHOWN})"
)
_FIRST_QUOTE = regex.compile(r'(\\*+)"')
_IN_STRING = regex.compile(r'(\\*+)(["\n]|$)|\\++')
_JSON_TOKEN = regex.compile(rf"{_SPACE}(?:([\[{{])|([\]}}])|({_QUOTE})|[,:]|[-\d.]++|true|false|null)")
_FENCE_BEFORE = regex.compile(r"(?r)(?:```|~~~)\w*\s*")
_FENCE_AFTER = regex.compile(r"\s*+(?:```|~~~)")


def own_words(message: str) -> str:
    """The message without what Crewmind gave, which may leave nothing. Any other message is returned as it is."""
    for find in (_tool_results, _contexts):
        if spans := list(find(message)):
            message = _without(message, spans)
    return message


def _without(message: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for start, end in spans:
        before, after = _FENCE_BEFORE.match(message, position, max(position, start)), _FENCE_AFTER.match(message, end)
        if before and after:
            start, end = before.start(), after.end()
        kept.append(message[position:start])
        position = end
    return "\n".join(filter(None, (each.strip() for each in (*kept, message[position:]))))


class _Run(NamedTuple):
    """Pieces of the frame with nothing between them."""

    start: int
    end: int
    surely_ours: bool
    """Anyone may write `<facts>`."""


def _contexts(message: str) -> Iterator[Span]:
    runs: list[_Run] = []
    position = 0
    while piece := _PIECE.search(message, position):
        start, end = piece.span()
        if piece["unfinished"]:
            end = _where_cut(message, end, escaped='\\"' in piece[0])
        elif piece["headless"] and (line := _LINE_START.search(message, position, start)):
            start = line.end()
        ours = not piece["section"]
        if runs and _BETWEEN_PIECES.fullmatch(message, position, start):
            start, _, ours_so_far = runs.pop()
            ours = ours or ours_so_far
        runs.append(_Run(start, end, ours))
        position = end
    for run in runs:
        if run.surely_ours:
            broken = _BROKEN_TAG.match(message, run.end)
            yield run.start, broken.end() if broken else run.end


def _where_cut(message: str, start: int, escaped: bool) -> int:
    """Text that was cut off ends with its line, or at a mark of the cut: what follows may be the user's."""
    line = (_ESCAPED_LINE_END if escaped else _LINE_END).search(message, start)
    end = line.start() if line else len(message)
    mark = _CUT_MARK.search(message, start, end)
    return mark.end() if mark else end


def _tool_results(message: str) -> Iterator[Span]:
    position = 0
    while result := _TOOL_RESULT.search(message, position):
        position = max(result.end(), _end_of_json(message, result.start()))
        if not result["lone"] or "occurred_at" in message[result.start() : position]:
            yield result.start(), position


def _end_of_json(message: str, position: int) -> int:
    """Where the object ends or breaks off. No parser would do: it may be cut short, or be inside a JSON string."""
    first = _FIRST_QUOTE.search(message, position)
    escapes, depth = len(first[1]) if first else 0, 0
    while token := _JSON_TOKEN.match(message, position):
        position = token.end()
        depth += bool(token[1]) - bool(token[2])
        if token[3]:
            if (end := _end_of_string(message, position, escapes)) is None:
                return _where_cut(message, position, escaped=bool(escapes))
            position = end
        if not depth:
            break
    return position


def _end_of_string(message: str, start: int, escapes: int) -> int | None:
    """`escapes` backslashes come before the quote that closes it. None if the line ends first."""
    for found in _IN_STRING.finditer(message, start):
        if found[2] == '"' and len(found[1]) % (2 * escapes + 2) == escapes:
            return found.end()
        if found[2] in ("\n", ""):
            break
    return None
