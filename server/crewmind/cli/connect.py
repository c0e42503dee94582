"""Commands that connect coding agents and other MCP hosts."""

import json
import shlex
from typing import Annotated, Any
from urllib.parse import urlencode

import typer

from crewmind.cli.mcp import ERASURE_HELP, SPACE_HELP, SUBJECT_HELP
from crewmind.cli.output import say
from crewmind.cli.remote import JsonOption, Remote, with_remote
from crewmind.cli.shapes import print_json
from crewmind_client import Client, InvalidInput, subject_header
from crewmind_client.connection import server_url
from crewmind_client.hooks import HOSTS
from crewmind_client.hooks.connecting import enrol, host_for, program, set_up
from crewmind_client.hooks.destination import Destination


@with_remote
def connect(
    remote: Remote,
    name: Annotated[str, typer.Argument(help="The new agent's name.")],
    space: Annotated[str, typer.Option(help=SPACE_HELP)] = "shared",
    subject: Annotated[str | None, typer.Option(help=SUBJECT_HELP)] = None,
    erasure: Annotated[bool, typer.Option("--erasure", help=ERASURE_HELP)] = False,
    write: Annotated[bool, typer.Option("--write", help="Merge hooks and tools into the host's settings.")] = False,
    host: Annotated[str | None, typer.Option(help=f"For --write: {', '.join(HOSTS)}. By default the name.")] = None,
    json: JsonOption = False,
) -> None:
    """Add a member for a coding agent or another MCP host. Print its settings, or write them."""
    if write:
        if erasure:
            raise InvalidInput("--write does not offer the tool that erases. Leave out one of the two.")
        home = str(remote.server_home.folder)
        return say(
            set_up(name, Destination(host_for(name, host), remote.agent_key, remote.url, home, space, subject), json)
        )
    if host:
        raise InvalidInput("--host goes with --write.")
    with Client(remote.server_url, remote.agent_key) as admin:
        key = enrol(admin, name, space, subject)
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
    stdio = {"command": program(), "args": arguments, "env": {"CREWMIND_KEY": key}}
    if json:
        return print_json({"agent": name, "key": key, "http": http, "stdio": stdio})
    say(f"Added {name}, which writes to the {space} space. Its key is shown only here.")
    say("For a coding agent that remembers with no tool call, use --write.")
    for title, settings in _hosts(http, stdio).items():
        say(f"\n# {title}\n{settings}")
    return None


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
