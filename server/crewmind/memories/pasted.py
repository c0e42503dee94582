"""Finds a context or a tool's result that a host has pasted into a message.

Stored again as the user's words, recalled text would count as a new witness, and outlive its retraction.
"""

from collections.abc import Iterator

import regex

from crewmind.memories.frame import BULLET, CLOSING, FENCE_END, OPENING, SHORTEST_FENCE, Notice, Section, omission

Span = tuple[int, int]

# Each as written, or escaped inside a JSON string, perhaps more than once.
_SPELLINGS = {
    "<": r"(?:<|\\{1,4}u003[cC])",
    ">": r"(?:>|\\{1,4}u003[eE])",
    "/": r"\\{0,7}/",
    '"': r'\\{0,7}"',
    BULLET: rf"(?:{BULLET}|\\{{1,4}}u00[bB]{{2}})",
    FENCE_END: rf"(?:{FENCE_END}|\\{{1,4}}u00[aA][bB])",
}
_QUOTE = _SPELLINGS['"']
_SPACE = r"(?:\s|\\{1,4}[nrt])*+"
_ID = rf"{_QUOTE}[a-z2-7]{{7,16}}{_QUOTE}"


def _any_of(*texts: str) -> str:
    return "|".join("".join(_SPELLINGS.get(each) or regex.escape(each) for each in text) for text in texts)


def _key(name: str) -> str:
    return f"{_QUOTE}{name}{_QUOTE}:{_SPACE}"


_OPENING, _CLOSING = _any_of(OPENING), _any_of(CLOSING)
_WHOLE = regex.compile(rf"{_OPENING}(?:(?!{_OPENING}).)*{_CLOSING}", regex.DOTALL)
_BREAK = r"(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)"
_REST = rf"(?:(?!{_BREAK})[^\n])"
_BULLET, _FENCE_END = _SPELLINGS[BULLET], _SPELLINGS[FENCE_END]
_OWN_LINES = (*(section.heading for section in Section), *Notice)
_HEADING = rf"(?:{_any_of(*_OWN_LINES)}|{_any_of(omission(123)).replace('123', '[0-9]+')})(?={_BREAK}|$)"
_FENCED = rf"{_REST}{{0,300}}?{_BULLET}{{{SHORTEST_FENCE},}}{_BREAK}(?:.*?{_BREAK}{_FENCE_END}{{{SHORTEST_FENCE},}})?"
_QUOTATION = rf"(?:{_REST}{{1,200}}+{_BREAK})??(?:{_FENCED}|{_REST}{{0,300}}?{_BULLET} {_REST}*+)"
_LINES = rf"(?:{_BREAK}(?:{_HEADING}|{_QUOTATION}))"
# A context that has lost its end or its beginning. A quotation may have a line before it that gives a date or author.
_BEGUN = regex.compile(rf"{_OPENING}{_LINES}*+|(?<![^\n]){_HEADING}{_LINES}++(?:{_BREAK}{_CLOSING})?", regex.DOTALL)
_HAS_BULLET = regex.compile(_BULLET)
_OURS = regex.compile(rf"{_BULLET}|^{_HEADING}")
_LINE_END = regex.compile(r"\n|$")
_ESCAPED_LINE_END = regex.compile(r'\n|\\+n|(?<!\\)"|$')
_CUT_MARK = regex.compile(r"(?r)(?:\.\.\.|…|\[truncated\])(?=\s)")

# How the results of the client's tools begin: tests/sessions/test_pasted.py holds the two together.
_SHOWN = rf"\{{{_SPACE}{_key('id')}{_ID},{_SPACE}{_key('content')}"
_TOOL_RESULT = regex.compile(
    rf"\{{{_SPACE}{_key('(?:memories|memory|rechecks)')}\[?{_SPACE}{_SHOWN}"
    rf"|\{{{_SPACE}{_key('context')}{_QUOTE}{_OPENING}"
    rf"|(?P<lone>{_SHOWN})"
)
_FIRST_QUOTE = regex.compile(r'(\\*+)"')
_IN_STRING = regex.compile(r'(\\*+)(["\n]|$)|\\++')
_JSON_TOKEN = regex.compile(rf"{_SPACE}(?:([\[{{])|([\]}}])|({_QUOTE})|[,:]|[-\d.]++|true|false|null)")
_FENCE_BEFORE = regex.compile(r"(?r)(?:```|~~~)\w*\s*")
_FENCE_AFTER = regex.compile(r"\s*+(?:```|~~~)")


def own_words(message: str) -> str:
    """The message without what Crewmind gave, which may leave nothing. Any other message is returned as it is."""
    for find in (_tool_results, _whole_contexts, _cut_contexts, _headless_contexts):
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


def _whole_contexts(message: str) -> Iterator[Span]:
    return (found.span() for found in _WHOLE.finditer(message))


def _cut_contexts(message: str) -> Iterator[Span]:
    for found in _BEGUN.finditer(message):
        if _HAS_BULLET.search(found[0]):
            last_line = max(found[0].rfind("\n"), found[0].rfind("\\n"), 0)
            mark = _CUT_MARK.search(message, found.start() + last_line, found.end())
            yield found.start(), mark.end() if mark else found.end()


def _headless_contexts(message: str) -> Iterator[Span]:
    """Back from the closing, over every line that has a bullet, and the dates and headings between them."""
    start = 0
    for closing in regex.finditer(f"{_BREAK}{_CLOSING}", message):
        lines = message[start : closing.start()].split("\n")
        kept = len(lines)
        while kept and any(_OURS.search(line) for line in lines[max(kept - 2, 0) : kept]):
            kept -= 1
        if kept < len(lines):
            yield start + sum(len(line) + 1 for line in lines[:kept]), closing.end()
        start = closing.end()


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
