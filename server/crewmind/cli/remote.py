"""The options that commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from crewmind.cli.reaching import HOME_HELP, KEY_HELP, URL_HELP, Target

HomeOption = Annotated[Path | None, typer.Option("--home", help=HOME_HELP)]
UrlOption = Annotated[str | None, typer.Option("--url", envvar="CREWMIND_URL", help=URL_HELP)]
KeyOption = Annotated[str | None, typer.Option("--key", envvar="CREWMIND_KEY", help=KEY_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ShowPrivateOption = Annotated[bool, typer.Option("--show-private", help="Show private text too. This is logged.")]

Command = Callable[..., None]


@dataclass(frozen=True)
class Remote(Target):
    """Its fields as options."""

    home: HomeOption = None
    url: UrlOption = None
    key: KeyOption = None


def with_remote(command: Command) -> Command:
    """Gives a command --home, --url and --key, which reach it as its first argument, a `Remote`."""

    @wraps(command)
    def run(home: Path | None, url: str | None, key: str | None, **options: Any) -> None:
        with (remote := Remote(home, url, key)).explaining_refusal():
            command(remote, **options)

    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(Remote).parameters.values()
    json_last = sorted([*own, *shared], key=lambda option: option.name == "json")
    run.__signature__ = inspect.Signature(json_last)  # type: ignore[attr-defined]
    return run


def subcommand(group: typer.Typer, name: str | None = None) -> Callable[[Command], Command]:
    """One of a group's commands, which reaches a server."""
    return lambda command: group.command(name)(with_remote(command))


def _time(text: str) -> datetime:
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("Give a time such as 2026-03-01 or 2026-03-01T09:30+01:00.") from None
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def time_option(help: str) -> Any:
    return typer.Option(parser=_time, metavar="TIME", help=f"{help} ISO 8601, in UTC unless it says otherwise.")


SinceOption = Annotated[datetime | None, time_option("From this time.")]
UntilOption = Annotated[datetime | None, time_option("Until before this time.")]
