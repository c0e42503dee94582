"""The `crewmind` command. The server's distribution and the client's both install this one, so they cannot clash."""

import gc
import io
import os
import sys
from importlib import import_module

from crewmind_client.hooks import HOSTS

RUN_BY_HOSTS = (["hook"], ["relay"])
"""These never wait for the server's commands to be imported."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # What its encoding lacks is spelled out, as on standard error.
        sys.stdout.reconfigure(errors="backslashreplace")
    if len(sys.argv) == 3 and sys.argv[1] == "hook" and sys.argv[2] in HOSTS:  # As a host runs it, for every prompt.
        _hook(sys.argv[2])
    elif sys.argv[1:2] not in RUN_BY_HOSTS and import_module("importlib.util").find_spec("crewmind"):
        import_module("crewmind.cli").main()
    else:
        from crewmind_client.hooks.commands import run

        sys.exit(run(sys.argv[1:]))


def _hook(host: str) -> None:
    """The process is too short for collecting garbage, or tidying up at its end, to be worth the wait."""
    gc.disable()
    from crewmind_client.hooks.destination import Choices
    from crewmind_client.hooks.running import run_hook

    run_hook(host, Choices())
    os._exit(0)


if __name__ == "__main__":
    main()
