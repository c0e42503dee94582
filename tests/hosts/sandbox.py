"""Runs a host where it can reach only the given ports, and sees none of this machine's settings or credentials."""

import socket
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Thread

from hatch_build import node
from tests.api import ROOT
from tests.hosts import bridge

TOOLS = ROOT / ".tools" / "hosts"
BWRAP = TOOLS / "conda" / "bin" / "bwrap"
SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/ssl/certs")


@contextmanager
def sandboxed(command, home, folder, variables, ports):
    """The command line that runs it so. Only the home can be written to."""
    readable = (*SYSTEM, sys.base_prefix, sys.prefix, node(), TOOLS, ROOT / "client", bridge.__file__)
    path = f"{TOOLS}/node_modules/.bin:{node()}/bin:/usr/bin:/bin"
    variables = {"HOME": home, "PATH": path, "LANG": "C.UTF-8", "TERM": "xterm-256color"} | variables
    with tempfile.TemporaryDirectory() as sockets, ExitStack() as bridges:
        for port in ports:
            listener = bridges.enter_context(socket.create_server(f"{sockets}/{port}", family=socket.AF_UNIX))
            bridges.callback(listener.shutdown, socket.SHUT_RDWR)
            connect = partial(socket.create_connection, ("127.0.0.1", port))
            Thread(target=bridge.forward, args=(listener, connect), daemon=True).start()
        line = [
            *(BWRAP, "--unshare-all", "--die-with-parent", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"),
            *(part for each in readable for part in ("--ro-bind-try", each, each)),
            *("--bind", home, home, "--bind", sockets, sockets, "--chdir", folder),
            *("env", "-i", *(f"{name}={value}" for name, value in variables.items())),
            *(sys.executable, "-I", "-S", bridge.__file__, sockets, *command),
        ]
        yield list(map(str, line))
