"""Splitting a Markdown document at its headings. What looks like a heading in code, a quote or a list is not one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin

TITLE_CHARACTERS = 300
"""How much of its headings is repeated with a text."""
_ODD_SPACE = "\u00a0\u2007\u202f\u3000"
_MARKS = re.compile(
    rf"^[ \t>{_ODD_SPACE}]*(?:[-*+]|\d{{1,9}}[.)]|#{{1,6}})[ \t{_ODD_SPACE}]+|^[ {_ODD_SPACE}]+$", re.MULTILINE
)
_AS_SPACES = str.maketrans(dict.fromkeys(_ODD_SPACE, " "))
_KEY = re.compile(r"""[\w"'$][\w"'. -]{0,40}:""")


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...]
    """From the outermost heading to its own, as plain text. Empty for what stands before the first."""
    line: int
    """Where its text starts in the document, from 1."""
    text: str
    """The Markdown between its heading and the next of any level, as it was written."""

    @property
    def title(self) -> str:
        return " > ".join(self.headings)[-TITLE_CHARACTERS:]

    def cited(self, file: str) -> str:
        return f"{file}#{self.title}" if self.title else file

    def under(self, file: str) -> str:
        """Its text as a memory, which begins with its file and headings."""
        label = " > ".join(filter(None, [file, *([self.title] if self.text else self.headings)]))
        return f"{label}\n\n{self.text}".rstrip()

    def leads_to(self, following: "Section | None") -> bool:
        """Whether the next section is under its headings, and repeats them."""
        below = following.headings if following else ()
        is_under = len(below) > len(self.headings) and below[: len(self.headings)] == self.headings
        return is_under and len(" > ".join(below)) <= TITLE_CHARACTERS


def sections(document: str) -> Iterator[Section]:
    """In order. A heading that no text would repeat is a section with no text. Front matter is in none."""
    for section, following in pairwise([*_under_each_heading(document), None]):
        assert section
        is_cut = bool(section.headings) and len(section.headings[-1]) > TITLE_CHARACTERS
        if section.text and is_cut:
            yield replace(section, text="")
        if section.text or (section.headings and not section.leads_to(following)):
            yield section


def blocks(document: str) -> list[SyntaxTreeNode]:
    """Its outermost paragraphs, lists, tables and so on. Each one's `map` is its range of lines."""
    return SyntaxTreeNode(_parser().parse(document)).children


def front_matter_lines(document: str) -> int:
    """How many lines of settings it opens with. Prose between two rules is not that."""
    opening = _front_matter_parser().parse(_tidied(document))[:1] if document.lstrip("\ufeff").startswith("---") else []
    if not (opening and opening[0].type == "front_matter" and opening[0].map):
        return 0
    lines = opening[0].content.split("\n")
    outermost = [line for line in lines if line.strip() and line[0] not in " \t#-]}"]
    is_set_off = not lines[0].strip() and not all(line[0].islower() for line in outermost)
    return opening[0].map[1] if outermost and all(map(_KEY.match, outermost)) and not is_set_off else 0


def _under_each_heading(document: str) -> Iterator[Section]:
    lines, start = _tidied(document).split("\n"), front_matter_lines(document)
    above: dict[str, str] = {}
    for block in blocks("\n" * start + "\n".join(lines[start:])):
        if block.map and block.type == "heading":
            yield _section(above.values(), lines, start, block.map[0])
            start = block.map[1]
            above = {tag: title for tag, title in above.items() if tag < block.tag} | {block.tag: _plain(block)}
    yield _section(above.values(), lines, start, len(lines))


def _tidied(document: str) -> str:
    """Word processors and web pages put a no-break space after a mark, where Markdown takes only a space."""
    text = re.sub(r"\r\n?", "\n", document.removeprefix("\ufeff"))
    return _MARKS.sub(lambda marks: marks[0].translate(_AS_SPACES), text)


@cache
def _parser() -> MarkdownIt:
    """It leaves the text inside blocks as it is: emphasis can nest deeper than a tree can be built."""
    return MarkdownIt("commonmark", {"inline_definitions": True}).enable("table").disable("inline")


@cache
def _front_matter_parser() -> MarkdownIt:
    return MarkdownIt("zero").disable("inline").use(front_matter_plugin)


@cache
def _inline_parser() -> MarkdownIt:
    return MarkdownIt("commonmark")


def _section(headings: Iterable[str], lines: list[str], start: int, end: int) -> Section:
    first = next((number for number in range(start, end) if lines[number].strip()), None)
    text = "" if first is None else "\n".join(lines[first:end]).rstrip()
    return Section(tuple(filter(None, headings)), start if first is None else first + 1, text)


def _plain(heading: SyntaxTreeNode) -> str:
    [title] = _inline_parser().parseInline(heading.children[0].content)
    words = (token for token in title.children or () if token.type in ("text", "code_inline", "softbreak"))
    return "".join(" " if token.type == "softbreak" else token.content for token in words).strip()
