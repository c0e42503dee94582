"""Files that only their owner can read and that are never seen half written, and files' checksums."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replaced(path: Path) -> Iterator[IO[bytes]]:
    """A file of mode 0600 that takes the path's place once it is whole."""
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)


def write_private(path: Path, text: str) -> None:
    with replaced(path) as file:
        file.write(f"{text}\n".encode())


def checksum_of(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
