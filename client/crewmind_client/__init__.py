"""The Python client for Crewmind, a shared memory server for crews of AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crewmind_client.blocking import Client, OpenSession
    from crewmind_client.client import AsyncClient
    from crewmind_client.errors import (
        Conflict,
        CrewmindError,
        Forbidden,
        InvalidInput,
        LimitExceeded,
        NotFound,
        PartlyDone,
        TimedOut,
        Unauthenticated,
        Unavailable,
    )
    from crewmind_client.models import Context, EntityDetails, Fact, Hit, Memory, ProfileLine, Recall
    from crewmind_client.session import AsyncOpenSession
    from crewmind_client.tools.dispatch import AsyncTools, ToolResult, Tools

__all__ = [
    "AsyncClient",
    "AsyncOpenSession",
    "AsyncTools",
    "Client",
    "Conflict",
    "Context",
    "CrewmindError",
    "EntityDetails",
    "Fact",
    "Forbidden",
    "Hit",
    "InvalidInput",
    "LimitExceeded",
    "Memory",
    "NotFound",
    "OpenSession",
    "PartlyDone",
    "ProfileLine",
    "Recall",
    "TimedOut",
    "ToolResult",
    "Tools",
    "Unauthenticated",
    "Unavailable",
]

_DEFINED_IN = ("errors", "models", "session", "client", "blocking", "tools.dispatch")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """A name is imported on first use, since the whole client takes longer to import than a hook may run."""
        for module in _DEFINED_IN if name in __all__ else ():
            if value := getattr(import_module(f"{__name__}.{module}"), name, None):
                globals()[name] = value
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
