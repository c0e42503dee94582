"""The Python client for Crewmind, a shared memory server for crews of AI agents."""

from crewmind_client.blocking import Client, OpenSession
from crewmind_client.client import AsyncClient
from crewmind_client.errors import (
    Conflict,
    CrewmindError,
    Forbidden,
    InvalidInput,
    LimitExceeded,
    NotFound,
    TimedOut,
    Unauthenticated,
    Unavailable,
)
from crewmind_client.models import Context, Hit, Memory, ProfileLine, Recall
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
    "Forbidden",
    "Hit",
    "InvalidInput",
    "LimitExceeded",
    "Memory",
    "NotFound",
    "OpenSession",
    "ProfileLine",
    "Recall",
    "TimedOut",
    "ToolResult",
    "Tools",
    "Unauthenticated",
    "Unavailable",
]
