"""Options that take a time."""

from datetime import UTC, datetime
from typing import Annotated, Any

import typer


def _parsed(text: str) -> datetime:
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("Give a time such as 2026-03-01 or 2026-03-01T09:30+01:00.") from None
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def time_option(help: str) -> Any:
    return typer.Option(parser=_parsed, metavar="TIME", help=f"{help} ISO 8601, in UTC unless it says otherwise.")


SinceOption = Annotated[datetime | None, time_option("From this time.")]
UntilOption = Annotated[datetime | None, time_option("Until before this time.")]
