"""Joins ports to unix sockets. `bridge.py FOLDER COMMAND...` does so for sockets that are named for their ports."""

import socket
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread


def forward(listener, connect):
    """Until the listener is shut down."""
    with suppress(OSError):
        while True:
            Thread(target=_join, args=(listener.accept()[0], connect), daemon=True).start()


def _join(near, connect):
    with near, suppress(OSError), connect() as far:
        (back := Thread(target=_copy, args=(far, near), daemon=True)).start()
        _copy(near, far)
        back.join()


def _copy(source, target):
    with suppress(OSError):
        while data := source.recv(2**16):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _opened(path):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(path))
    return connection


if __name__ == "__main__":
    for path in Path(sys.argv[1]).iterdir():
        listener = socket.create_server(("127.0.0.1", int(path.name)))
        Thread(target=forward, args=(listener, partial(_opened, path)), daemon=True).start()
    sys.exit(subprocess.call(sys.argv[2:]))
