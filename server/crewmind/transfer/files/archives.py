"""The files of a folder or a zip. Nothing is unpacked under its own name."""

import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from crewmind.transfer.files.documents import LOCK, SUFFIXES
from crewmind.transfer.files.source import Import, Source

_READ = {".json", ".jsonl", ".ndjson", ".af", ".md", ".markdown", ".mdc", ".csv", ".tsv", *SUFFIXES}
_NEVER_READ = {".git", ".venv", ".trash", "node_modules", "__MACOSX"}
OTHER_FILES = "pictures, uploads and other kinds of file"
_UPLOAD = re.compile(r"file[-_][A-Za-z0-9]{16,}")
"""How ChatGPT's export names what the user uploaded."""


def is_archive(path: Path) -> bool:
    if path.is_dir():
        return True
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def members(path: Path, shared: Import, opened: ExitStack) -> list[Source]:
    """Those worth reading, outermost first, since an export's lists of names are at its top. Documents are last."""
    found = _in_folder(path, shared) if path.is_dir() else _in_zip(path, PurePosixPath(), shared, opened)
    wanted = []
    for each in (inner for outer in found for inner in _unzipped(outer, opened)):
        if each.path.suffix.lower() in _READ and not (_UPLOAD.match(each.path.name) or each.path.name.startswith(LOCK)):
            wanted.append(each)
        else:
            each.leave_out(OTHER_FILES)
    return sorted(wanted, key=lambda each: (each.path.suffix.lower() in SUFFIXES, len(each.path.parts), each.path))


def _in_folder(top: Path, shared: Import) -> Iterator[Source]:
    def refuse(error: OSError) -> None:
        raise error

    for folder, folders, names in os.walk(top, onerror=refuse):
        folders[:] = set(folders) - _NEVER_READ
        for file in (Path(folder, name) for name in names):
            if file.is_symlink() or not file.is_file():
                shared.report.left_out["links and special files"] += 1
            else:
                name = PurePosixPath(top.resolve().name, *file.relative_to(top).parts)
                yield Source.on_disk(file, name, shared)


def _in_zip(file: Path | IO[bytes], under: PurePosixPath, shared: Import, opened: ExitStack) -> Iterator[Source]:
    archive = opened.enter_context(zipfile.ZipFile(file))
    for entry in archive.infolist():
        name = under / entry.filename.replace("\\", "/")
        if entry.flag_bits & 1:
            raise zipfile.BadZipFile("it has a password, so unpack it first")
        if not entry.is_dir() and _NEVER_READ.isdisjoint(name.parts):
            yield Source(name, partial(archive.open, entry), entry.file_size, shared)


def _unzipped(source: Source, opened: ExitStack) -> Iterator[Source]:
    """A large export comes as several zips, in a folder or in another zip. Those within these are left alone."""
    if source.path.suffix.lower() != ".zip" or _UPLOAD.match(source.path.name):
        yield source
        return
    copy = opened.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (a zip in a zip cannot be sought in quickly)
    with source.open() as file:
        shutil.copyfileobj(file, copy)
    yield from _in_zip(copy, source.path, source.shared, opened)
