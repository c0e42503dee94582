"""Writes an export, page by page."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from crewmind.cli.output import note, progress
from crewmind.cli.remote import Remote
from crewmind_graph.local.files import replaced

PAGE = """query($subject: String, $space: String, $crew: Boolean!, $after: String) {
    export(subject: $subject, space: $space, wholeCrew: $crew, after: $after) {
        lines pageInfo { hasNextPage endCursor }
    }
}"""


def export_to(remote: Remote, file: Path | None, subject: str | None, space: str | None, crew: bool) -> None:
    written: set[object] = set()
    memories, after = 0, None
    with _whole_or_not_at_all(file) as output, progress("Exporting") as advance:
        while True:
            page = remote.call(PAGE, subject=subject, space=space, crew=crew, after=after)
            for line in page["lines"]:
                fields = json.loads(line)
                identity = tuple(fields.get(name) for name in ("type", "id", "name", "space", "owner"))
                if fields["type"] == "memory":
                    memories += 1
                elif identity in written:
                    continue
                else:
                    written.add(identity)
                output.write(f"{line}\n".encode())
            advance(memories, None)
            if not page["pageInfo"]["hasNextPage"]:
                break
            after = page["pageInfo"]["endCursor"]
    reach = "" if crew or space else " from the spaces that this key reads. An admin adds the others with --crew"
    note(f"Exported {memories:,} memories{reach}.")


@contextmanager
def _whole_or_not_at_all(path: Path | None) -> Iterator[IO[bytes]]:
    if path is None or (path.exists() and not path.is_file()):
        with path.open("wb") if path else open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            yield stream
        return
    with replaced(path) as file:
        yield file
