"""The commands that the client's install has too: `hook`, `relay`, `connect --write`, `disconnect` and `status`."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from crewmind_client.errors import CrewmindError, Unauthenticated
from crewmind_client.hooks.destination import Destination, as_commands_find, saved
from crewmind_client.hooks.files import age, keep
from crewmind_client.hooks.handling import Hook, is_captured
from crewmind_client.hooks.hosts import HOSTS, host_named
from crewmind_client.hooks.hosts.host import Moment
from crewmind_client.hooks.relay import relay
from crewmind_client.hooks.server import Server
from crewmind_client.hooks.spool import Spool

HOOK_SECONDS = 4.0
BACKGROUND_SECONDS = 120.0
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
    seconds = os.environ.get("CREWMIND_HOOK_TIMEOUT") or HOOK_SECONDS
    hook.add_argument("--timeout", type=float, default=seconds, help="The most seconds to wait for the server.")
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


def _destination(options: argparse.Namespace, host: str, use_saved: bool = True) -> Destination:
    """A saved key goes only to the server that it was saved with, whatever the environment says."""
    is_named = options.home or options.url or options.key is not None
    found = saved(host) if use_saved and not is_named else None
    found = found or as_commands_find(host, options.home, options.url, options.key)
    return found._replace(space=options.space or found.space, subject=options.subject or found.subject)


def _hook(options: argparse.Namespace) -> None:
    if options.deliver:
        return _deliver(_destination(options, options.host))
    try:
        return _answer_host(options)
    except Exception as error:  # Whatever is wrong with memory, the host goes on.
        return print(f"crewmind: {error or type(error).__name__}", file=sys.stderr)


def _answer_host(options: argparse.Namespace) -> None:
    host = host_named(options.host)
    if (event := host.read_event(sys.stdin.buffer.read())) is None:
        return
    captures, destination = is_captured(host, event), _destination(options, options.host)
    if not destination.is_connected:
        return
    seconds = options.timeout / 2 if event.moment is Moment.END else options.timeout  # The host is waiting to exit.
    hook = Hook(host, Server(destination, seconds), event)
    try:
        hook.run(captures)
    except OSError as error:  # A full disk is no reason to go without the context.
        hook.failure = None
        print(f"crewmind: {error}", file=sys.stderr)
    warnings = [hook.notice] if hook.notice else []
    if hook.failure:
        warnings.append(f"{hook.failure}{' What is said here is kept, and delivered later.' * captures}")
        print(f"crewmind: {warnings[-1]}", file=sys.stderr)
    warning = f"Crewmind: {' '.join(warnings)}" if warnings and event.moment is Moment.START else ""
    if output := host.answer(event, hook.context, warning):
        print(json.dumps(output), flush=True)
    if captures and hook.ran_out_of_time and Spool(destination).waiting():
        _deliver_in_background(destination)


def _deliver_in_background(destination: Destination) -> None:
    """For a long backlog, or a turn that takes longer to store than a hook may wait. One such process is enough."""
    if age(marker := destination.folder / "delivering") < BACKGROUND_SECONDS:
        return
    keep(marker, os.getpid())
    # -P, or it would import from the repository that the host works in.
    command = [sys.executable, "-P", "-m", "crewmind_client.command", *sys.argv[1:], "--deliver"]
    nowhere = subprocess.DEVNULL
    subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)


def _deliver(destination: Destination) -> None:
    spool = Spool(destination)
    count = len(spool.waiting())
    try:
        while not spool.deliver(Server(destination, BACKGROUND_SECONDS), BACKGROUND_SECONDS / 4):
            pass
    finally:
        (destination.folder / "delivering").unlink(missing_ok=True)
    left = len(spool.waiting())
    print(f"Delivered {max(0, count - left)}. Still waiting: {left}.")


def _relay(options: argparse.Namespace) -> None:
    host, destination = host_named(options.host), _destination(options, options.host)
    if not destination.is_connected:
        raise Unauthenticated(f"{host.name} is disconnected. Run `crewmind connect {host.name} --write`.")
    relay(host, Server(destination, TOOL_SECONDS), options.folder or host.project_folder())


def _connect(options: argparse.Namespace) -> None:
    from crewmind_client.hooks.connecting import host_for, set_up  # It imports the whole client.

    given = _destination(options, host_for(options.name, options.host), use_saved=False)
    print(set_up(options.name, given, options.json))


def _disconnect(options: argparse.Namespace) -> None:
    from crewmind_client.hooks.connecting import take_down

    print(take_down(options.host))


def _status(options: argparse.Namespace) -> None:
    from crewmind_client.hooks.status import captures, described

    print(described(captures(Path())))
