"""The command that serves the memory tools on stdio. A host waits for it, so it does without Typer."""

import argparse
import os
from pathlib import Path
from secrets import token_hex
from typing import Any

from crewmind.cli.reaching import HOME_HELP, KEY_HELP, URL_HELP, Target
from crewmind_client.hooks.relay import pass_on
from crewmind_client.hooks.server import Server, confined

READING_MEMORIES = ("search_memory", "get_context", "get_profile", "get_entity", "get_changes", "explain_memory")

SPACE_HELP = "Where the host's writes go unless a call says otherwise."
SUBJECT_HELP = "Confine the host to one subject."
ERASURE_HELP = "Also offer the tool that erases for good."


def run(arguments: list[str]) -> None:
    """Serve the memory tools over MCP on stdio, attached to the running server."""
    parser = argparse.ArgumentParser("crewmind mcp", description=run.__doc__, allow_abbrev=False)
    parser.add_argument("--space", default="private", help=f"{SPACE_HELP} By default private.")
    other = "A space that a call may name instead. Any by default; none for a subject."
    parser.add_argument("--other-space", action="append", default=[], help=other)
    parser.add_argument("--subject", help=SUBJECT_HELP)
    parser.add_argument("--erasure", action="store_true", help=ERASURE_HELP)
    parser.add_argument("--home", type=Path, help=HOME_HELP)
    parser.add_argument("--url", default=os.environ.get("CREWMIND_URL") or None, help=URL_HELP)
    parser.add_argument("--key", help=KEY_HELP)
    given = parser.parse_args(arguments)
    options = {"space": given.space, "other_space": given.other_space, "erasure": str(given.erasure).lower()}
    with (target := Target(given.home, given.url, given.key)).explaining_refusal():
        _serve(target.server, given.subject, options)


def _serve(server: Server, subject: str | None, options: dict[str, str | list[str]]) -> None:
    server.call("{ viewer { name } }", subject, None)  # A host shows why a command fails to start.
    run_name: str | None = None

    def headers_for(message: dict[str, Any]) -> dict[str, str]:
        """The connection is a run from its first read on.

        Some hosts start one for each call. Until it has read, a write therefore counts as made from all the agent's
        recent reads.
        """
        nonlocal run_name
        match message:
            case {"params": {"name": name}} if name in READING_MEMORIES:
                run_name = run_name or f"mcp:{token_hex(16)}"
        return confined(subject, run_name)

    pass_on(server, options, headers_for)
