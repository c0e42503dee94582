"""Commands that connect MCP hosts."""

import asyncio
import json
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import typer

from crewmind.cli.output import say
from crewmind.cli.remote import JsonOption, Remote, with_remote
from crewmind.cli.shapes import print_json
from crewmind_client import AsyncClient, AsyncTools, Client, NotFound, subject_header
from crewmind_client.connection import server_url

commands = typer.Typer()

SpaceOption = Annotated[str, typer.Option(help="Where the host's writes go unless a call says otherwise.")]
SubjectOption = Annotated[str | None, typer.Option(help="Confine the host to one subject.")]
ErasureOption = Annotated[bool, typer.Option("--erasure", help="Also offer the tool that erases for good.")]


@commands.command()
@with_remote
def connect(
    remote: Remote,
    name: Annotated[str, typer.Argument(help="The new agent's name.")],
    space: SpaceOption = "shared",
    subject: SubjectOption = None,
    erasure: ErasureOption = False,
    json: JsonOption = False,
) -> None:
    """Add a member for an MCP host, and print the settings for common hosts."""
    with Client(remote.server_url, remote.agent_key) as admin:
        key = _enrol(admin, name, space, subject)
    query, headers = {"space": space}, {"Authorization": f"Bearer {key}"}
    # A desktop host has no PATH of ours. A home outlives a port, so it is the better way to find the server.
    where = ["--url", remote.url] if remote.url else ["--home", str(remote.server_home.folder)]
    arguments = ["mcp", *where, f"--space={space}"]
    if subject:
        headers[subject_header.NAME] = subject_header.encoded(subject)
        arguments.append(f"--subject={subject}")
    if erasure:
        query["erasure"] = "true"
        arguments.append("--erasure")
    http = {"type": "http", "url": f"{server_url(remote.server_url)}/mcp?{urlencode(query)}", "headers": headers}
    stdio = {"command": str(Path(sys.argv[0]).absolute()), "args": arguments, "env": {"CREWMIND_KEY": key}}
    if json:
        return print_json({"agent": name, "key": key, "http": http, "stdio": stdio})
    say(f"Added {name}, which writes to the {space} space. Its key is shown only here.")
    for host, settings in _hosts(http, stdio).items():
        say(f"\n# {host}\n{settings}")
    return None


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
    from crewmind.mcp.protocol import serve_stdio  # The SDK is slow to import, and other commands do not need it.

    async def serve() -> None:
        async with AsyncClient(remote.server_url, remote.agent_key) as client:
            await client.viewer()
            tools = partial(AsyncTools, subject=subject, space=space, other_spaces=other_space, erasure=erasure)
            await serve_stdio(client, tools)

    asyncio.run(serve())


def _enrol(admin: Client, name: str, space: str, subject: str | None) -> str:
    """Checks first what could fail later, so that a mistake leaves no agent behind."""
    if subject is not None:
        admin.for_subject(subject).viewer()
    kinds = {each.name: each.type for each in admin.spaces()}
    if space not in kinds:
        raise NotFound(f"There is no space {space!r}. The crew has: {', '.join(kinds)}.")
    issued = admin.create_agent(name)
    if kinds[space] == "TEAM":
        admin.set_access(space, name, "WRITE")
    return issued.key


def _hosts(http: dict[str, Any], stdio: dict[str, Any]) -> dict[str, str]:
    headers = [part for name, value in http["headers"].items() for part in ("--header", f"{name}: {value}")]
    variables = [part for name, value in stdio["env"].items() for part in ("--env", f"{name}={value}")]
    return {
        "Claude Code": shlex.join(["claude", "mcp", "add", "--transport", "http", "crewmind", http["url"], *headers]),
        "Codex": shlex.join(["codex", "mcp", "add", "crewmind", *variables, "--", stdio["command"], *stdio["args"]]),
        "Cursor: .cursor/mcp.json": json.dumps({"mcpServers": {"crewmind": http}}, indent=2),
        "VS Code: .vscode/mcp.json": json.dumps({"servers": {"crewmind": http}}, indent=2),
        "Claude Desktop: claude_desktop_config.json": json.dumps({"mcpServers": {"crewmind": stdio}}, indent=2),
    }
