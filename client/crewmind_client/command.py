"""The `crewmind` command. The server's distribution and the client's both install this one, so they cannot clash."""

import io
import sys
from importlib import import_module
from importlib.util import find_spec

RUN_BY_HOSTS = (["hook"], ["relay"])
"""These never wait for the server's commands to be imported."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # What its encoding lacks is spelled out, as on standard error.
        sys.stdout.reconfigure(errors="backslashreplace")
    if sys.argv[1:2] not in RUN_BY_HOSTS and find_spec("crewmind"):
        import_module("crewmind.cli").main()
    else:
        from crewmind_client.hooks.commands import run

        sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
