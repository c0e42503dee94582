"""Finds the command that was asked for, and turns its errors into exit codes."""

import sys
from importlib import import_module
from keyword import iskeyword
from typing import Any

import crewmind_client
from crewmind.cli.output import EXIT_CODES, fail
from crewmind.core.errors import CrewmindError
from crewmind_graph.errors import GraphError

CLIENT = "crewmind_client.hooks.commands"
MODULES = {
    "server": {
        "serve": "Run the server.",
        "reembed": "Embed every memory again.",
        "backup": "Save the graph, the cold store and the keys.",
        "restore": "Put a backup in place.",
        "compact": "Rewrite the store, so that erased text is in no file.",
        "doctor": "Check a home, and say what needs doing.",
    },
    "memories": {
        "remember": "Store a memory.",
        "recall": "Search memories.",
        "profile": "Show a subject's profile.",
        "entity": "Show what is known of a person or thing.",
    },
    "status": {"status": "Show what is captured here, and how the server is doing."},
    "data": {"export": "Write memories as JSON Lines.", "import": "Read an export, a table, notes or chats."},
    "browser": {"browser": "Open Neo4j Browser."},
    "mcp": {"mcp": "Serve the memory tools over MCP on stdio."},
    "connect": {"connect": "Set up a coding agent or another MCP host."},
    CLIENT: {
        "disconnect": "Undo connect --write.",
        "hook": "Give a coding agent memory. Its hooks run this.",
        "relay": "Serve a coding agent the tools, confined to its repository.",
    },
    "sync.command": {"sync": "Keep a folder's documents in step with memory."},
    "audit": {"audit": "Print one memory's story.", "verify": "Check the crew's audit chain."},
    "inquiry": {"ask": "Ask an auditor's questions."},
    "evidence": {"evidence": "Export signed evidence, and check it."},
    "admin": {
        "crew": "Manage crews.",
        "agent": "Manage the agents of the key's crew.",
        "key": "Manage agents' keys.",
        "space": "Manage team spaces and policies.",
    },
}
"""Each module's commands, with their lines in --help. Only the module of the one that is run is imported.

A command is the module's function of that name, or its Typer for a group. `mcp` and the client's parse their own.
"""


def run() -> None:
    try:
        wanted = next((word for word in sys.argv[1:] if not word.startswith("-")), "")
        if wanted == "mcp":
            import_module("crewmind.cli.mcp").run(sys.argv[2:])
        elif wanted in MODULES[CLIENT]:
            sys.exit(import_module(CLIENT).run(sys.argv[1:]))
        else:
            _run_with_typer(wanted)
    except (CrewmindError, crewmind_client.CrewmindError) as error:
        fail(str(error))
        sys.exit(EXIT_CODES.get(error.code, 1))
    except (GraphError, OSError) as error:
        fail(str(error))
        sys.exit(1)


def _run_with_typer(wanted: str) -> None:
    import typer

    app = typer.Typer(
        help="A shared memory server for crews of AI agents.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module, summaries in MODULES.items():
        for name, summary in summaries.items():
            if name != wanted:
                app.command(name, help=summary)(lambda: None)
            elif isinstance(command := command_in(module, name), typer.Typer):
                app.add_typer(command, name=name, help=summary, no_args_is_help=True)
            else:
                app.command(name)(command)
    app()


def command_in(module: str, name: str) -> Any:
    return getattr(import_module(f"crewmind.cli.{module}"), f"{name}_" if iskeyword(name) else name)
