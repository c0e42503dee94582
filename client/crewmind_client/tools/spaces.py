"""Keeps what a model writes inside the spaces that its host allows."""

from collections.abc import Collection

from crewmind_client.errors import Forbidden
from crewmind_client.tools.arguments import Add, Answer, Arguments, Promote, Update
from crewmind_client.tools.catalogue import Binding


def open_spaces(host: Binding, others: Collection[str] | None) -> set[str] | None:
    """None stands for all that the agent can write to. A host that serves one end user has to name each."""
    if isinstance(others, str):
        raise TypeError("other_spaces takes a list of names, not one string.")
    if others is None and host.client.subject is None:
        return None
    return {"private", host.space, *(others or ())}


async def require_open(host: Binding, given: Arguments, allowed: set[str] | None) -> None:
    if allowed is None:
        return
    space = await _destination(host, given)
    if space is not None and space not in allowed:
        raise Forbidden(f"This host does not let you write to {space!r}. You may use: {', '.join(sorted(allowed))}.")


async def _destination(host: Binding, given: Arguments) -> str | None:
    """Where the call would put text. None if nowhere, or if it names no memory, which the tool itself then says."""
    match given:
        case Add():
            return given.space or host.space
        case Promote():
            return given.space if await host.client._aside().memory(given.id) else None
        case Update() | Answer(correction=str()):
            old = await host.client._aside().memory(given.id)
            return old.space.name if old else None
    return None
