"""Reading a file as `crewmind import` does, with no server."""

import tempfile
from pathlib import Path

from crewmind.cli.importing import read_file

SAMPLES = Path(__file__).with_name("samples")
"""Each has the shape of a real format, and invented content."""
DOCUMENTS = SAMPLES.with_name("documents")


def rows_at(path, encoding=None, day_first=None):
    with read_file(path, None, None, encoding, day_first) as file:
        return [row for _, row in file.rows]


def read_rows(data, name="file", **options):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(data if isinstance(data, bytes) else data.encode())
        return rows_at(path, **options)
