"""Prints a page of an auditor's answer, or saves all of it as CSV."""

import inspect
import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

import typer

from crewmind.cli import spreadsheet
from crewmind.cli.output import note, print_table, say, shortened
from crewmind.cli.remote import JsonOption, ShowPrivateOption
from crewmind.cli.shapes import print_json
from crewmind_client.models import Findings
from crewmind_graph.local.files import replaced

Node = TypeVar("Node")
Row = dict[str, object]

CSV_PAGE = 200


@dataclass(frozen=True)
class Listing(Generic[Node]):
    ask: Callable[..., Findings[Node]]
    """Takes `show_private`, `first` and `after`."""
    columns: Sequence[str]
    row: Callable[[Node], Row]


def listed(command: Callable[..., Listing[Any]]) -> Callable[..., None]:
    """Gives a command that returns a `Listing` the options that say how to show it."""

    @wraps(command)
    def run(*arguments: object, **options: Any) -> None:
        how = {name: options.pop(name) for name in shared}
        _show(command(*arguments, **options), **how)

    shared = dict(list(inspect.signature(_show).parameters.items())[1:])
    own = inspect.signature(command).parameters
    run.__signature__ = inspect.Signature([*own.values(), *shared.values()])  # type: ignore[attr-defined]
    return run


def _show(
    listing: Listing[Any],
    show_private: ShowPrivateOption = False,
    limit: Annotated[int, typer.Option(min=1, help="How many to print.")] = 50,
    after: Annotated[str | None, typer.Option(help="Go on from where an earlier answer ended.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Save all of the answer in this file, as CSV.")] = None,
    json: JsonOption = False,
) -> None:
    ask = partial(listing.ask, show_private=show_private)
    if csv:
        _save(replace(listing, ask=ask), csv, after)
    elif json:
        print_json(ask(first=limit, after=after).model_dump(mode="json", by_alias=True))
    else:
        _print_page(listing, ask(first=limit, after=after))


def _print_page(listing: Listing[Node], page: Findings[Node]) -> None:
    if rows := [[_brief(row.get(column)) for column in listing.columns] for row in map(listing.row, page.nodes)]:
        print_table(None, listing.columns, rows)
    else:
        say("Nothing was found.")
    for caveat in page.coverage.notes:
        say(caveat)
    if page.next:
        note(f"More follow: add --after {page.next}, or save them all with --csv.")


def _save(listing: Listing[Node], path: Path, after: str | None) -> None:
    """What may be missing has a column and rows of its own, so that it stays with the file."""
    count, caveats, columns = 0, dict[str, None](), [*listing.columns, "Caveat"]

    def write(rows: Iterable[Row]) -> None:
        spreadsheet.write_rows(file, ([row.get(column) for column in columns] for row in rows))

    with replaced(path) as binary:
        file = io.TextIOWrapper(binary, encoding="utf-8-sig", newline="")  # Excel takes no UTF-8 without the mark.
        spreadsheet.write_rows(file, [columns])
        while True:
            page = listing.ask(first=CSV_PAGE, after=after)
            write(map(listing.row, page.nodes))
            count += len(page.nodes)
            caveats |= dict.fromkeys(page.coverage.notes)
            if not (after := page.next):
                break
        write({"Caveat": caveat} for caveat in caveats)
        file.detach()
    for line in (f"Saved {count:,} in {path}.", *caveats):
        say(line)


def _brief(value: object) -> object:
    return shortened(value, 160) if isinstance(value, str) else value
