"""The command `hook`. With no options it needs no parser, so `command.py` calls it directly."""

import json
import os
import subprocess
import sys

from crewmind_client.hooks.destination import Choices, Destination
from crewmind_client.hooks.files import age, keep
from crewmind_client.hooks.handling import Hook, is_captured
from crewmind_client.hooks.hosts import host_named
from crewmind_client.hooks.hosts.host import Moment
from crewmind_client.hooks.server import Server
from crewmind_client.hooks.spool import Spool

HOOK_SECONDS = 4.0
BACKGROUND_SECONDS = 120.0


def run_hook(host: str, choices: Choices, timeout: float | None = None) -> None:
    try:
        _answer_host(host, choices, timeout or float(os.environ.get("CREWMIND_HOOK_TIMEOUT") or HOOK_SECONDS))
    except Exception as error:  # Whatever is wrong with memory, the host goes on.
        print(f"crewmind: {error or type(error).__name__}", file=sys.stderr)


def _answer_host(name: str, choices: Choices, timeout: float) -> None:
    host = host_named(name)
    if (event := host.read_event(sys.stdin.buffer.read())) is None:
        return
    captures, destination = is_captured(host, event), choices.destination(name)
    if not destination.is_connected:
        return
    seconds = timeout / 2 if event.moment is Moment.END else timeout  # The host is waiting to exit.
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


def deliver(destination: Destination) -> None:
    spool = Spool(destination)
    count = len(spool.waiting())
    try:
        while not spool.deliver(Server(destination, BACKGROUND_SECONDS), BACKGROUND_SECONDS / 4):
            pass
    finally:
        (destination.folder / "delivering").unlink(missing_ok=True)
    left = len(spool.waiting())
    print(f"Delivered {max(0, count - left)}. Still waiting: {left}.")
