"""Telling what kind of file it is, and handing it to that kind's reader."""

import io
import json
import re
import zipfile
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from crewmind.core.errors import CrewmindError, InvalidInput
from crewmind.transfer.files.archives import OTHER_FILES, is_archive, members
from crewmind.transfer.files.documents import SUFFIXES, Unreadable, is_document
from crewmind.transfer.files.formats import (
    chatgpt,
    chats,
    claude_ai,
    claude_code,
    codex,
    documents,
    letta,
    mcp_memory,
    mem0,
    notes,
    sharegpt,
    slack,
    tables,
)
from crewmind.transfer.files.rows import Row
from crewmind.transfer.files.source import Import, NotUnderstood, Source

Reader = Callable[[Source], Iterator[Row]]

_JSON_FORMATS = (chatgpt, claude_ai, claude_code, codex, letta, slack, mcp_memory, mem0, sharegpt, chats)
"""The first that recognises a record reads the file, so the most general is last."""
_WITH_UPLOADS = (chatgpt.read, claude_code.read, slack.read)
"""The documents that lie with these are what was uploaded or fetched, or the same chats again."""
_RECORDS_TRIED = 1_000
_JSON = re.compile(r'\s*(\{|\[\s*[\]\[{]|"\{\s*(\\n\s*)*\\")')
_COMMENTED_JSON = re.compile(r"\s*(\[\s*)?/[/*]")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".af")
_OPENING_BYTES = 2**16
_EXPORT = re.compile(r'\s*\{[^\n{\[]*"type"\s*:\s*"(crewmind|agent|space|session|retraction|stub|memory|promotion)"')


def read_rows(path: Path, shared: Import, advance: Callable[[int, int], None]) -> Iterator[Row]:
    """The rows of a file, folder or zip. `advance` is told how many bytes are read, and of how many."""
    try:
        source = Source.on_disk(path, PurePosixPath(path.name), shared)
        if path.is_dir() or (is_archive(path) and not is_document(source)):
            yield from _read_archive(path, shared, advance)
            return
        for each in _reader(source)(source):
            advance(source.position, source.size)
            yield each
    except Unreadable as error:
        raise InvalidInput(f"{path.name} cannot be read. {error}") from error
    except (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        raise InvalidInput(f"{path.name} cannot be read: {error}.") from error


def _read_archive(path: Path, shared: Import, advance: Callable[[int, int], None]) -> Iterator[Row]:
    with ExitStack() as opened:
        waiting = deque(members(path, shared, opened))
        done, total, exports = 0, sum(each.size for each in waiting), set[PurePosixPath]()
        while waiting:
            source = waiting.popleft()  # And so let go of, with its text, once it is read.
            if source.path.suffix.lower() in SUFFIXES and exports.intersection(source.path.parents):
                source.leave_out(OTHER_FILES)
                continue
            try:
                if (read := _reader(source)) in _WITH_UPLOADS:
                    exports.add(source.path.parent)
                for each in read(source):
                    advance(done + source.position, total)
                    yield replace(each, place=f"{source.path}: {each.place}")
            except NotUnderstood:
                shared.report.unread.append(str(source.path))
            except Unreadable as error:
                shared.report.formats -= Counter([documents.NAME])
                shared.report.unreadable[str(error)].append(str(source.path))
            except CrewmindError as error:
                raise type(error)(f"{source.path}: {error}") from error
            done += source.size


def _reader(source: Source) -> Reader:
    read: Reader
    if is_document(source):
        name, read = documents.NAME, documents.read
    elif _EXPORT.match(source.opening):
        raise NotUnderstood("One of Crewmind's own exports is imported alone, as it was written.")
    elif notes.are_in(source):
        name, read = notes.NAME, notes.read
    elif not source.opening.strip():
        raise NotUnderstood("The file is empty.")
    elif _is_json(source):
        name, read = _json_reader(source)
    else:
        tables.find_header(source)
        name, read = tables.NAME, tables.read
    source.shared.report.formats[name] += 1
    return read


def _is_json(source: Source) -> bool:
    """Or is meant to be, so that it is the JSON parser that says what is wrong with it."""
    text = source.unfenced or source.opening
    if _JSON.match(text) or _COMMENTED_JSON.match(text):
        return True
    with suppress(NotUnderstood):
        return not tables.find_header(source)
    return source.path.suffix.lower() in _JSON_SUFFIXES


def _json_reader(source: Source) -> tuple[str, Reader]:
    try:
        for record in islice(source.records(), _RECORDS_TRIED):
            for item in record.value if isinstance(record.value, list) else [letta.unwrapped(record.value)]:
                for known in _JSON_FORMATS:
                    if isinstance(item, dict) and known.recognises(item):
                        return known.NAME, known.read
    except InvalidInput as error:
        raise NotUnderstood(str(error)) from error
    names = ", ".join(each.NAME for each in _JSON_FORMATS)
    raise NotUnderstood(f"The file is JSON, but holds nothing in a known format: {names}.")


def export_lines(path: Path) -> Iterator[str] | None:
    """The file's lines, read as they are needed, if it is one of Crewmind's own exports."""
    if path.is_dir():
        return None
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
