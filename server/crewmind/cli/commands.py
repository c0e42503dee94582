"""Puts the commands together, and turns their errors into exit codes."""

import sys

import typer

import crewmind_client
from crewmind.cli import admin, audit, browser, connect, data, evidence, inquiry, memories, server
from crewmind.cli.output import EXIT_CODES, fail
from crewmind.cli.sync import command as sync
from crewmind.kit.errors import CrewmindError
from crewmind_graph.errors import GraphError


def run() -> None:
    app = typer.Typer(
        help="A shared memory server for crews of AI agents.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in (server, memories, data, browser, connect, sync, audit, inquiry, evidence, admin):
        app.add_typer(module.commands)
    try:
        app()
    except (CrewmindError, crewmind_client.CrewmindError) as error:
        fail(str(error))
        sys.exit(EXIT_CODES.get(error.code, 1))
    except (GraphError, OSError) as error:
        fail(str(error))
        sys.exit(1)
