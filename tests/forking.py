"""Runs `crewmind` in a fork of a process that has already imported it, since imports are most of a command's time."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

from crewmind.cli.commands import CLIENT, MODULES

COMMAND = Path(sys.executable).with_name("crewmind")
STREAMS = ("stdin", "stdout", "stderr")
PRELOADED = [
    *(f"crewmind.cli.{module}" for module in MODULES if module != CLIENT),
    CLIENT,
    *("fastapi", "fsspec", "httpcore", "mcp", "neo4j", "rich.table", "strawberry", "uvicorn"),
    __name__,
]
"""Nothing that imports huggingface_hub, which would keep this process's environment and not the command's."""


def run_forked(arguments, environment, input):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = files = [Path(folder, name) for name in STREAMS]
        stdin.write_text(input or "")
        process = context.Process(target=_command, args=(arguments, environment, files))
        process.start()
        process.join()
        return CompletedProcess(arguments, process.exitcode, stdout.read_text(), stderr.read_text())


def _command(arguments, environment, files):
    from crewmind.cli import main

    for descriptor, file in enumerate(files):
        os.dup2(os.open(file, os.O_RDWR | os.O_CREAT), descriptor)
    sys.stdin = os.fdopen(0)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = [str(COMMAND), *arguments]
    main()
