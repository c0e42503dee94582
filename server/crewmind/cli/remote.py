"""The options that commands share."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from crewmind.cli.reaching import HOME_HELP, KEY_HELP, URL_HELP, Target

HomeOption = Annotated[Path | None, typer.Option("--home", help=HOME_HELP)]
UrlOption = Annotated[str | None, typer.Option("--url", envvar="CREWMIND_URL", help=URL_HELP)]
KeyOption = Annotated[str | None, typer.Option("--key", envvar="CREWMIND_KEY", help=KEY_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dataclass(frozen=True)
class Remote(Target):
    """Its fields as options."""

    home: HomeOption = None
    url: UrlOption = None
    key: KeyOption = None


def with_remote(command: Callable[..., None]) -> Callable[..., None]:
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
