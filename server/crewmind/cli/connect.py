"""Commands that connect MCP hosts."""

import asyncio
import json
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import typer

from crewmind.cli.output import print_json, say
from crewmind.cli.remote import HomeOption, JsonOption, KeyOption, Refused, Remote, UrlOption
from crewmind.runtime.settings import load_settings
from crewmind_client import AsyncClient, AsyncTools, Client, CrewmindError, NotFound

commands = typer.Typer()

SpaceOption = Annotated[str, typer.Option(help="Where the host's writes go unless a call says otherwise.")]
SubjectOption = Annotated[str | None, typer.Option(help="Confine the host to one subject.")]
ErasureOption = Annotated[bool, typer.Option("--erasure", help="Also offer the tool that erases for good.")]


@commands.command()
def connect(
    name: Annotated[str, typer.Argument(help="The new agent's name.")],
    space: SpaceOption = "shared",
    subject: SubjectOption = None,
    erasure: ErasureOption = False,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
    json: JsonOption = False,
) -> None:
    """Add a member for an MCP host, and print the settings for common hosts."""
    remote = Remote.find(home, url, key)
    try:
        with Client(remote.url, remote.key) as admin:
            issued = _enrol(admin, name, space, subject)
    except CrewmindError as error:
        raise Refused(error.code, str(error)) from error
    options = {"space": space} | ({"erasure": "true"} if erasure else {})
    http = {
        "type": "http",
        "url": f"{remote.url.rstrip('/').removesuffix('/graphql')}/mcp?{urlencode(options)}",
        "headers": {"Authorization": f"Bearer {issued}"} | ({"Crewmind-Subject": subject} if subject else {}),
    }
    # A desktop host has no PATH of ours. A home outlives a port, so it is the better way to find the server.
    where = ["--url", url] if url else ["--home", str(load_settings(home=home).home)]
    bound = [f"--space={space}", *([f"--subject={subject}"] if subject else []), *(["--erasure"] if erasure else [])]
    stdio = {
        "command": str(Path(sys.argv[0]).absolute()),
        "args": ["mcp", *where, *bound],
        "env": {"CREWMIND_KEY": issued},
    }
    if json:
        return print_json({"agent": name, "key": issued, "http": http, "stdio": stdio})
    say(f"Added {name}, which writes to the {space} space. Its key is shown only here.")
    for host, settings in _hosts(http, stdio).items():
        say(f"\n# {host}\n{settings}")
    return None


@commands.command()
def mcp(
    space: SpaceOption = "private",
    subject: SubjectOption = None,
    erasure: ErasureOption = False,
    home: HomeOption = None,
    url: UrlOption = None,
    key: KeyOption = None,
) -> None:
    """Serve the memory tools over MCP on stdio, attached to the running server."""
    from crewmind.mcp.protocol import serve_stdio  # The SDK is slow to import, and other commands do not need it.

    remote = Remote.find(home, url, key)

    async def serve() -> None:
        async with AsyncClient(remote.url, remote.key) as client:
            tools = AsyncTools(client, subject=subject, space=space, erasure=erasure)
            await client.viewer()
            await serve_stdio(tools)

    try:
        asyncio.run(serve())
    except CrewmindError as error:
        raise Refused(error.code, str(error)) from error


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
