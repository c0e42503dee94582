"""Commands that take memories out and bring them in."""

import sys
from contextlib import AbstractContextManager
from json import loads
from pathlib import Path
from typing import IO, Annotated

import typer

from crewmind.cli.output import note, progress, say
from crewmind.cli.remote import JsonOption, Remote, with_remote
from crewmind.cli.shapes import print_json
from crewmind_graph.local.files import replaced


@with_remote
def export(
    remote: Remote,
    file: Annotated[Path | None, typer.Argument(dir_okay=False, help="By default standard output.")] = None,
    subject: Annotated[str | None, typer.Option(help="Only this subject's memories.")] = None,
    space: Annotated[str | None, typer.Option(help="Only this space's.")] = None,
    crew: Annotated[
        bool, typer.Option("--crew", help="Also other agents' private spaces. For auditors and admins, and logged.")
    ] = False,
) -> None:
    """Write what the key can read as JSON Lines, with versions, lineage, cold text and attachments."""
    lines = remote.client.export(subject=subject, space=space, whole_crew=crew, page_size=500)
    memories = 0
    with _opened(file) as output, progress("Exporting") as advance:
        for line in lines:
            output.write(f"{line}\n".encode())
            if loads(line)["type"] == "memory":
                memories += 1
                advance(memories, None)
    reach = "" if crew or space else " from the spaces that this key reads. An admin adds the others with --crew"
    note(f"Exported {memories:,} memories{reach}.")


def _opened(path: Path | None) -> AbstractContextManager[IO[bytes]]:
    """A file is written whole or not at all. A pipe or a device cannot be."""
    if path is None:
        return open(sys.stdout.fileno(), "wb", closefd=False)
    if path.exists() and not path.is_file():
        return path.open("wb")
    return replaced(path)


@with_remote
def import_(
    remote: Remote,
    file: Annotated[
        Path, typer.Argument(exists=True, help="A file, folder or zip. Its kind is told from its content.")
    ],
    subject: Annotated[str | None, typer.Option(help="Whom the rows that name nobody are about.")] = None,
    general: Annotated[
        bool, typer.Option("--general", help="Let the conversations that name nobody reach every subject.")
    ] = False,
    space: Annotated[str | None, typer.Option(help="Where the rows go. The key's private space by default.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2025.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="For a file in neither Unicode nor Windows-1252.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the rows as they are read, and store none.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Read an export, a table, notes, or another product's chats or memories. Importing twice adds nothing."""
    from crewmind.cli import importing  # It checks a file by the server's own rules, which are slow to load.

    with importing.read_file(file, subject, space, encoding, day_first, general) as source:
        if dry_run:
            return source.show()
        counts = source.store(remote.client)
    if json:
        return print_json(counts)
    return say(importing.summary(counts))
