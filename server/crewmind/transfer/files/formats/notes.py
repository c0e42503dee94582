"""Notes in Markdown, such as MEMORY.md, CLAUDE.md and AGENTS.md. Each paragraph, item or table is one memory."""

import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from markdown_it.tree import SyntaxTreeNode

from crewmind.core.errors import LimitExceeded
from crewmind.transfer.files.formats.tables import find_header
from crewmind.transfer.files.markdown import TITLE_CHARACTERS, Section, blocks, front_matter_lines, sections
from crewmind.transfer.files.projects import project_of
from crewmind.transfer.files.rows import Row, row
from crewmind.transfer.files.source import NotUnderstood, Source
from crewmind_client.hooks.parts import NOT_CAPTURED

NAME = "Markdown notes"

MAX_BYTES = 2**23
_CONTEXT_CHARACTERS = 300
"""Of the line that leads to a list, which is repeated in each note."""
_JOINED_CHARACTERS = 4_000
_HEADING_OR_ITEM = re.compile(r"^(#{1,6}|[-*+])[ \u00a0]+\S", re.MULTILINE)
_PROSE = re.compile(r"^[ \t]*[^\s|#]", re.MULTILINE)
_MARK = re.compile(r"\s*([-*+]|\d+[.)])[ \t]*")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_BARE_TITLE = re.compile(r"memory|memories|notes|\S+\.md", re.IGNORECASE)
"""It says what the file is, and nothing of what a note is about."""


def are_in(source: Source) -> bool:
    """A table of memories may be written in Markdown too, and have a title."""
    suffix = source.path.suffix.lower()
    if source.unfenced or suffix in (".csv", ".tsv", ".json", ".jsonl"):
        return False
    header = None
    with suppress(NotUnderstood):
        header = find_header(source)
    if suffix in (".md", ".markdown", ".mdc"):
        is_ruled_table = header and header.separator == "|" and not _PROSE.search(source.opening)
        return not is_ruled_table
    is_table = header and (header.known_columns > 1 or not _HEADING_OR_ITEM.search(header.cells[0]))
    return not is_table and bool(_HEADING_OR_ITEM.search(source.opening))


def read(source: Source) -> Iterator[Row]:
    if source.size > MAX_BYTES:
        raise LimitExceeded(f"The Markdown file has {source.size:,} bytes, and the limit is {MAX_BYTES:,}.")
    if (project := project_of(source)).is_off:
        source.leave_out(NOT_CAPTURED)
        return iter(())
    found = list(notes_in(source.opening))
    source.leave_out("Markdown files with no text", not found)
    source.leave_out("front matter", bool(front_matter_lines(source.opening)))
    inferred = {"subject": project.subject} if project.subject else {}
    return (replace(row(f"Line {line}", content=text), inferred=inferred) for line, text in found)


def notes_in(document: str) -> Iterator[tuple[int, str]]:
    """Each note's line and text. Its headings come first in it, since a note often leaves its topic to them."""
    for section, following in pairwise([*sections(document), None]):
        assert section
        topic, found = " > ".join(each for each in section.headings if not _BARE_TITLE.fullmatch(each)), _notes(section)
        if topic and not (found or section.leads_to(following) or _BARE_TITLE.fullmatch(section.headings[-1])):
            yield section.line, topic
        for line, text in found:
            joint = ":\n\n" if text.startswith(("|", ">", "```")) else ": "
            yield section.line + line, f"{topic[-TITLE_CHARACTERS:]}{joint}{text}" if topic else text


def _notes(section: Section) -> list[tuple[int, str]]:
    lines = section.text.split("\n")
    notes: list[tuple[int, str]] = []
    for block in blocks("\n".join(lines)):
        is_list, is_code = block.type.endswith("_list"), block.type in ("fence", "code_block")
        parts = [(each.map[0], _text(each, lines)) for each in (block.children if is_list else [block]) if each.map]
        parts = [(line, text) for line, text in parts if text]
        is_led_to = (
            bool(notes and parts)
            and block.type != "definition"
            and (is_code or notes[-1][1].rstrip("*_").endswith(":"))
        )
        if is_led_to and is_list and len(notes[-1][1]) <= _CONTEXT_CHARACTERS:
            _, lead = notes.pop()
            notes += [(line, f"{lead} {text}") for line, text in parts]
        elif is_led_to and not is_list and len(notes[-1][1]) <= _JOINED_CHARACTERS:
            notes[-1] = (notes[-1][0], f"{notes[-1][1]}\n\n{parts[0][1]}")
        else:
            notes += parts
    return notes


def _text(block: SyntaxTreeNode, lines: list[str]) -> str:
    """As it was written, less an item's mark and the breaks that only wrap a paragraph."""
    if block.type == "hr" or not block.map:
        return ""
    if block.type == "paragraph":
        return " ".join(map(str.strip, block.children[0].content.split("\n")))
    first, *rest = lines[block.map[0] : block.map[1]]
    if block.type != "list_item":
        written = "\n".join([first, *rest])
        return (_COMMENT.sub("", written) if block.type == "html_block" else written).strip()
    opening = block.children[0] if block.children else None
    if opening and opening.map and opening.type == "paragraph":
        first, rest = _text(opening, lines), lines[opening.map[1] : block.map[1]]
    else:
        first = _MARK.sub("", first, count=1)
    return "\n".join([first, textwrap.dedent("\n".join(rest))]).strip()
