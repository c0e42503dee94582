"""The command, once or whenever the folder changes."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from crewmind.cli.output import note, say
from crewmind.cli.remote import JsonOption, Remote, with_remote
from crewmind.cli.shapes import print_json
from crewmind.cli.sync.documents import Folder
from crewmind.cli.sync.updating import Outcome, Sync
from crewmind.core.errors import InvalidInput
from crewmind.transfer.files.documents import NO_EXTRA
from crewmind_client import Unavailable

POLL_SECONDS = 0.5
RETRY_SECONDS = 5
COUNTED = ("added", "revised", "removed", "restored", "withdrawn", "erased", "unchanged")


@with_remote
def sync(
    remote: Remote,
    folder: Annotated[Path, typer.Argument(help="Its documents are read, unless git ignores them.")],
    watch: Annotated[bool, typer.Option("--watch", help="Go on, and sync again after each change.")] = False,
    space: Annotated[str, typer.Option(help="Where the sections go.")] = "shared",
    subject: Annotated[str | None, typer.Option(help="By default the folder's repository, if it is in one.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The files' encoding, where it is not recognised.")] = None,
    json: JsonOption = False,
) -> None:
    """Keep a folder's documents in step with memory, section by section."""

    def once() -> Outcome:
        found = Folder.at(folder)
        with Remote(remote.home, remote.url, remote.key).client as client:  # A server may come back on another port.
            outcome = Sync(client, found, space, found.repository if subject is None else subject, encoding).run()
        _report(outcome, json)
        return outcome

    if watch:
        with suppress(KeyboardInterrupt):
            _watch(Folder.at(folder), once)
    elif once().problems:
        raise typer.Exit(1)


def _watch(folder: Folder, once: Callable[[], object]) -> None:
    """It waits for the folder to be still, so that a file that an editor or git is replacing is not taken for gone."""
    synced = seen = None
    while True:
        try:
            before, seen = seen, _state(folder)
            if seen == before and seen != synced:
                once()
                synced = seen
        except (Unavailable, InvalidInput, FileNotFoundError) as error:
            note(f"{error} Trying again.")
            time.sleep(RETRY_SECONDS)
        time.sleep(POLL_SECONDS)


def _state(folder: Folder) -> dict[str, tuple[int, int]]:
    found = {name: (folder.path / name).stat() for name in folder.documents()}
    return {name: (status.st_ctime_ns, status.st_size) for name, status in found.items()}


def _report(outcome: Outcome, as_json: bool) -> None:
    counts = {name: outcome.sections[name] for name in COUNTED}
    if outcome.without_extra:
        note(f"Files not read: {outcome.without_extra:,}. {NO_EXTRA}")
    if as_json:
        return print_json({"files": outcome.files, **counts, "problems": outcome.problems})
    for problem in outcome.problems:
        note(f"Left as it was: {problem}")
    told = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    return say(f"Read {outcome.files} {'file' if outcome.files == 1 else 'files'}. Sections: {told or 'none'}.")
