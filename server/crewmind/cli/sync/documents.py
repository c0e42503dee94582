"""The documents in a folder that git does not ignore, and their sections."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Self

from crewmind.core.errors import InvalidInput, LimitExceeded
from crewmind.transfer.files import documents
from crewmind.transfer.files.markdown import Section, sections
from crewmind.transfer.files.source import Import, Source
from crewmind_client.hooks.repository import git, run_git, subject_of

MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
TEXT = (".txt", ".text", ".rst", ".adoc")
MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Part:
    """One section, as it is to be remembered."""

    file: str
    source: str
    content: str
    text: str
    """Without its file, headings and trailing spaces, so that it is known again when they change."""


@dataclass(frozen=True)
class Folder:
    path: Path
    repository: str | None
    name: str
    """How citations of its files begin. In a repository it is the same in every clone."""
    place: PurePosixPath
    """Where it is in its repository."""

    @classmethod
    def at(cls, given: Path) -> Self:
        if not (path := given.resolve()).is_dir():
            raise InvalidInput(f"{given} is not a folder.")
        if not (top := git(path, "rev-parse", "--show-toplevel")):
            return cls(path, None, f"file://{path.as_posix().rstrip('/')}/", PurePosixPath())
        repository, place = subject_of(path), PurePosixPath(path.relative_to(top))
        return cls(path, repository, f"{PurePosixPath(repository) / place}/", place)

    def documents(self) -> list[str]:
        """Relative to it. A link is left out, since it may lead out of the folder."""
        listed = (name for name in self._unignored() if not PurePosixPath(name).name.startswith(documents.LOCK))
        named = (name for name in listed if name.lower().endswith(MARKDOWN + TEXT + documents.SUFFIXES))
        return sorted(name for name in named if (file := self.path / name).is_file() and file.resolve() == file)

    def parts(self, document: str, encoding: str | None) -> Iterator[Part]:
        if not document.isprintable():
            raise InvalidInput("Its name holds a control character, or is not UTF-8.")
        file, path = self.name + document, self.path / document
        for section in _sections(path, encoding, path.stat().st_ctime_ns):
            text = "\n".join(map(str.rstrip, section.text.split("\n"))) or section.headings[-1]
            yield Part(file, section.cited(file), section.under(str(self.place / document)), text)

    def _unignored(self) -> set[str]:
        if self.repository:
            return self._listed([], "--cached", "--others") - self._listed([], "--cached", "--ignored")
        with tempfile.TemporaryDirectory() as empty:  # git reads .gitignore files only for a repository.
            git(Path(empty), "init", "--bare")
            return self._listed([f"--git-dir={empty}", "--work-tree=."], "--others")

    def _listed(self, where: list[str], *which: str) -> set[str]:
        """A list that is short of a folder would be taken for a deletion, so even a warning stops the sync."""
        done = run_git(self.path, *where, "ls-files", "-z", "--exclude-standard", *which, seconds=None)
        if done.returncode or b"could not open directory" in done.stderr:
            raise InvalidInput(f"git cannot list the files in {self.path}: {os.fsdecode(done.stderr).strip()}")
        return set(os.fsdecode(done.stdout).split("\0"))


def needs_extra(document: str) -> bool:
    return document.lower().endswith(documents.SUFFIXES) and not documents.has_extra()


@lru_cache(maxsize=1_000)  # A long PDF takes a minute, and --watch reads all files after each change.
def _sections(path: Path, encoding: str | None, changed_at: int) -> list[Section]:
    """Plain text often underlines its headings as Markdown does, but a line that begins with # may be any remark."""
    source, name = Source.on_disk(path, PurePosixPath(path.name), Import(encoding)), path.name.lower()
    if name.endswith(documents.SUFFIXES):
        return documents.sections_of(source)
    if source.size > MOST_BYTES:
        raise LimitExceeded(f"It has {source.size:,} bytes, and the limit is {MOST_BYTES:,}.")
    text = source.opening.replace("\0", "\ufffd")
    plain = "\n".join(text.removeprefix("\ufeff").splitlines()).strip()
    if name.endswith(TEXT) and any(line.lstrip().startswith("#") for line in plain.split("\n")):
        return [Section((), 1, plain)]
    return list(sections(text))
