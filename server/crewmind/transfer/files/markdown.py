"""Splitting a Markdown document at its headings. What looks like a heading in code, a quote or a list is not one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.front_matter import front_matter_plugin


@dataclass(frozen=True)
class Section:
    headings: tuple[str, ...]
    """From the outermost heading to its own, as plain text. Empty for what stands before the first."""
    line: int
    """Where its text starts in the document, from 1."""
    text: str
    """The Markdown between its heading and the next of any level, as it was written."""


def sections(document: str) -> Iterator[Section]:
    """In order. A heading with no text of its own has no section, and front matter is in none."""
    lines = re.split(r"\r\n?|\n", document.removeprefix("\ufeff"))
    above: dict[str, str] = {}
    start = 0
    for block in blocks("\n".join(lines)):
        if block.map and block.type in ("heading", "front_matter"):
            yield from _section(tuple(above.values()), lines, start, block.map[0])
            start = block.map[1]
        if block.type == "heading":
            above = {tag: title for tag, title in above.items() if tag < block.tag} | {block.tag: _plain(block)}
    yield from _section(tuple(above.values()), lines, start, len(lines))


def blocks(document: str) -> list[SyntaxTreeNode]:
    """Its outermost paragraphs, lists, tables and so on. Each one's `map` is its range of lines."""
    return SyntaxTreeNode(_parser().parse(document)).children


@cache
def _parser() -> MarkdownIt:
    """It leaves the text inside blocks as it is: emphasis can nest deeper than a tree can be built."""
    return MarkdownIt("commonmark").enable("table").disable("inline").use(front_matter_plugin)


@cache
def _inline_parser() -> MarkdownIt:
    return MarkdownIt("commonmark")


def _section(headings: tuple[str, ...], lines: list[str], start: int, end: int) -> Iterator[Section]:
    first = next((number for number in range(start, end) if lines[number].strip()), None)
    if first is not None:
        yield Section(tuple(filter(None, headings)), first + 1, "\n".join(lines[first:end]).rstrip())


def _plain(heading: SyntaxTreeNode) -> str:
    [title] = _inline_parser().parseInline(heading.children[0].content)
    words = (token for token in title.children or () if token.type in ("text", "code_inline", "softbreak"))
    return "".join(" " if token.type == "softbreak" else token.content for token in words).strip()
