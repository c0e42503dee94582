"""Commands that take memories out and bring them in."""

from pathlib import Path
from typing import Annotated

import typer

from crewmind.cli.output import print_json, say
from crewmind.cli.remote import HomeOption, JsonOption, KeyOption, Remote, UrlOption

commands = typer.Typer()


@commands.command()
def export(
    file: Annotated[Path | None, typer.Argument(dir_okay=False, help="By default standard output.")] = None,
    subject: Annotated[str | None, typer.Option(help="Only this subject's memories.")] = None,
    space: Annotated[str | None, typer.Option(help="Only this space's.")] = None,
    crew: Annotated[
        bool, typer.Option("--crew", help="Also other agents' private spaces. For auditors and admins, and logged.")
    ] = False,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Write what the key can read as JSON Lines, with versions, lineage, cold text and attachments."""
    from crewmind.cli.exporting import export_to

    export_to(Remote.find(home, url, key), file, subject, space, crew)


@commands.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Its kind is told from its content.")],
    subject: Annotated[str | None, typer.Option(help="Whom the rows that name nobody are about.")] = None,
    space: Annotated[str | None, typer.Option(help="Where the rows go. The key's private space by default.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2025.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="For a file in neither Unicode nor Windows-1252.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the rows as they are read, and store none.")
    ] = False,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Read an export, a CSV file, chat transcripts or the output of mem0's get_all. Importing twice adds nothing."""
    from crewmind.cli import importing

    source = importing.read_file(file, subject, space, encoding, day_first)
    if dry_run:
        return source.show()
    counts = source.store(Remote.find(home, url, key))
    if json:
        return print_json(counts)
    return say(importing.summary(counts))
