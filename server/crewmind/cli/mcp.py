"""The command that serves the memory tools on stdio."""

from typing import Annotated, Any
from uuid import uuid4

import typer

from crewmind.cli.remote import Remote, with_remote
from crewmind_client.hooks.relay import pass_on
from crewmind_client.hooks.server import confined

commands = typer.Typer()

READING_MEMORIES = ("search_memory", "get_context", "get_profile", "get_changes", "explain_memory")

SpaceOption = Annotated[str, typer.Option(help="Where the host's writes go unless a call says otherwise.")]
SubjectOption = Annotated[str | None, typer.Option(help="Confine the host to one subject.")]
ErasureOption = Annotated[bool, typer.Option("--erasure", help="Also offer the tool that erases for good.")]


@commands.command()
@with_remote
def mcp(
    remote: Remote,
    space: SpaceOption = "private",
    other_space: Annotated[
        list[str] | None, typer.Option(help="A space that a call may name instead. Any by default; none for a subject.")
    ] = None,
    subject: SubjectOption = None,
    erasure: ErasureOption = False,
) -> None:
    """Serve the memory tools over MCP on stdio, attached to the running server."""
    remote.server.call("{ viewer { name } }", subject, None)  # A host shows why a command fails to start.
    run: str | None = None

    def headers_for(message: dict[str, Any]) -> dict[str, str]:
        """The connection is a run from its first read on.

        Some hosts start one for each call. Until it has read, a write therefore counts as made from all the agent's
        recent reads.
        """
        nonlocal run
        match message:
            case {"params": {"name": name}} if name in READING_MEMORIES:
                run = run or f"mcp:{uuid4()}"
        return confined(subject, run)

    options: dict[str, str | list[str]] = {
        "space": space,
        "other_space": other_space or [],
        "erasure": str(erasure).lower(),
    }
    pass_on(remote.server, options, headers_for)
