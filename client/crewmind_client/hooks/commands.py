"""The commands that the client's install has too: `hook`, `relay`, `connect --write`, `disconnect` and `status`."""

import argparse
import sys
from pathlib import Path
from typing import NoReturn

from crewmind_client.errors import CrewmindError, Unauthenticated
from crewmind_client.hooks import HOSTS
from crewmind_client.hooks.destination import Choices
from crewmind_client.hooks.hosts import host_named
from crewmind_client.hooks.relay import relay
from crewmind_client.hooks.running import deliver, run_hook
from crewmind_client.hooks.server import Server

TOOL_SECONDS = 60.0

HOOK_HELP = "Give a coding agent memory. Its hooks run this, with their JSON on standard input."
RELAY_HELP = "Serve a coding agent the memory tools over MCP on stdio, confined to its repository."
DISCONNECT_HELP = "Take out of a coding agent's settings what `connect --write` put there."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """A host takes argparse's usual status, 2, for an order to block the prompt."""
        self.exit(1, f"{self.format_usage()}Error: {message}\n")


def run(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.command(options)
    except (CrewmindError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    shared = _Parser(add_help=False)
    shared.add_argument("--home", help="The server's folder. By default CREWMIND_HOME, or ~/.crewmind.")
    shared.add_argument("--url", help="The server. By default CREWMIND_URL, or the one running on the home.")
    shared.add_argument("--key", help="An agent's key. By default CREWMIND_KEY, or the home's admin.key.")
    shared.add_argument("--space", help="Where the host's writes go. By default shared.")
    shared.add_argument("--subject", help="One subject, in place of each repository's own.")
    parser = _Parser(prog="crewmind", epilog="The server's install has more commands.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    hook = commands.add_parser("hook", parents=[shared], help=HOOK_HELP, description=HOOK_HELP)
    hook.add_argument("host", choices=HOSTS)
    hook.add_argument("--timeout", type=float, help="The most seconds to wait for the server.")
    hook.add_argument("--deliver", action="store_true", help="Only send what waits on disk.")
    hook.set_defaults(command=_hook)

    tools = commands.add_parser("relay", parents=[shared], help=RELAY_HELP, description=RELAY_HELP)
    tools.add_argument("host", choices=HOSTS)
    tools.add_argument("--folder", type=Path, help="In the repository. By default where the host starts it.")
    tools.set_defaults(command=_relay)

    connect = commands.add_parser("connect", parents=[shared], help="Set up a coding agent.")
    connect.add_argument("name", help="The agent's name. With a key that is not an admin's, only the host.")
    connect.add_argument("--write", action="store_true", required=True, help="Merge it into the host's settings.")
    connect.add_argument("--host", choices=HOSTS, help="By default the name.")
    connect.add_argument("--json", action="store_true", help="Print JSON.")
    connect.set_defaults(command=_connect)

    disconnect = commands.add_parser("disconnect", help=DISCONNECT_HELP, description=DISCONNECT_HELP)
    disconnect.add_argument("host", choices=HOSTS)
    disconnect.set_defaults(command=_disconnect)

    commands.add_parser("status", help="Show what is captured here, and who can read it.").set_defaults(command=_status)
    return parser


def _choices(options: argparse.Namespace) -> Choices:
    return Choices(*(getattr(options, name) for name in Choices._fields))


def _hook(options: argparse.Namespace) -> None:
    if options.deliver:
        deliver(_choices(options).destination(options.host))
    else:
        run_hook(options.host, _choices(options), options.timeout)


def _relay(options: argparse.Namespace) -> None:
    host, destination = host_named(options.host), _choices(options).destination(options.host)
    if not destination.is_connected:
        raise Unauthenticated(f"{host.name} is disconnected. Run `crewmind connect {host.name} --write`.")
    relay(host, Server(destination, TOOL_SECONDS), options.folder or host.project_folder())


def _connect(options: argparse.Namespace) -> None:
    from crewmind_client.hooks.connecting import host_for, set_up  # It imports the whole client.

    given = _choices(options).destination(host_for(options.name, options.host), use_saved=False)
    print(set_up(options.name, given, options.json))


def _disconnect(options: argparse.Namespace) -> None:
    from crewmind_client.hooks.connecting import take_down

    print(take_down(options.host))


def _status(options: argparse.Namespace) -> None:
    from crewmind_client.hooks.status import captures, described

    print(described(captures(Path())))
