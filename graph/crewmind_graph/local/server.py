"""Starts, watches and stops the managed Neo4j."""

import json
import logging
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from crewmind_graph.database import Address
from crewmind_graph.errors import SetupError
from crewmind_graph.local.config import JVM_FLAGS, neo4j_conf
from crewmind_graph.local.files import write_private
from crewmind_graph.local.runtime import Runtime

log = logging.getLogger(__name__)

START_SECONDS = 600  # Recovery after a crash replays the log.
STOP_SECONDS = 60

_REFUSALS = (b"TransactionStartFailed]: The database has encountered a critical error", b"This database is shutdown.")
"""Logged for each request after a failed write, and after a failed start."""


class LocalNeo4j:
    """A context manager. The caller must hold the folder exclusively: any Neo4j found running on it is stopped."""

    def __init__(
        self,
        folder: Path,
        runtime: Runtime,
        heap: str = "1g",
        page_cache: str = "384m",
        overrides: Mapping[str, str] | None = None,
    ) -> None:
        self.folder = folder.resolve()
        self.password_file = self.folder / "password"
        self._log_file = self.folder / "console.log"
        self._runtime = runtime
        self._new_classes = runtime.classes.with_suffix(f".{secrets.token_hex(4)}")
        self._heap = heap
        self._page_cache = page_cache
        self._overrides = overrides or {}
        self._stopping = threading.Event()
        self._launching = threading.Lock()

    @property
    def address(self) -> Address:
        return address_of(self.folder)

    @property
    def browser_url(self) -> str:
        return f"http://127.0.0.1:{self.http_port}/browser/?dbms=bolt://neo4j@127.0.0.1:{self.bolt_port}"

    def stored_bytes(self) -> int:
        total = 0
        for file in (self.folder / "data" / "databases").rglob("*"):
            with suppress(FileNotFoundError):  # The search indexes merge their files all the time.
                total += file.stat().st_size
        return total

    def __enter__(self) -> Self:
        for name in ("conf", "web"):
            (self.folder / name).mkdir(parents=True, exist_ok=True)
        stop_orphans(self.folder)
        self.bolt_port, self.http_port = self._choose_ports()
        self._configure()
        if not self.password_file.exists():
            self._set_password()
        self._launch()
        return self

    def __exit__(self, *failure: object) -> None:
        with self._launching:
            self._stopping.set()
        self._process.terminate()
        try:
            if self._process.wait(STOP_SECONDS) >= 0 and self._new_classes.exists():
                self._new_classes.replace(self._runtime.classes)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._new_classes.unlink(missing_ok=True)

    def kill(self) -> None:
        """At once, so that no transaction which is waiting for a lock can still commit."""
        with self._launching:
            self._stopping.set()
        self._process.kill()
        self._process.wait()

    def start_again(self) -> None:
        """After `kill`, at the same address, on whatever store the folder now holds."""
        self._supervisor.join()
        self._stopping.clear()
        self._configure()
        self._launch()
        self.wait_until_ready()

    def copy_login_to(self, folder: Path) -> None:
        """Gives a store that has not been started yet the same password."""
        for name in ("password", "data/dbms/auth.ini"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.folder / name, folder / name)

    def wait_until_ready(self) -> None:
        """Blocks until it listens. From then on it is started again whenever it dies."""
        deadline = time.monotonic() + START_SECONDS
        while not _listening(self.bolt_port):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise SetupError(f"Neo4j did not start. Its output is in {self._log_file}.")
            time.sleep(0.1)
        self._supervisor = threading.Thread(target=self._supervise, name="neo4j-supervisor", daemon=True)
        self._supervisor.start()

    def _supervise(self) -> None:
        while True:
            status = self._await_exit()
            self._stopping.wait(1)
            with self._launching:
                if self._stopping.is_set():
                    return
                log.warning("Neo4j exited with status %s; starting it again. See %s.", status, self._log_file)
                try:
                    self._launch()
                except OSError as error:  # Such as a full disk. The old process is still dead, so it is tried again.
                    log.warning("Neo4j could not be started: %s", error)

    def _await_exit(self) -> int:
        """After a failure, as on a full disk, Neo4j lives on and refuses every request. Only its log says so."""
        file = self.folder / "logs" / "debug.log"
        read = file.stat().st_size if file.exists() else 0
        while True:
            with suppress(subprocess.TimeoutExpired):
                return self._process.wait(1)
            with suppress(OSError), file.open("rb") as lines:
                lines.seek(min(read, file.stat().st_size))  # It may have been rotated.
                logged = lines.read()
                if any(refusal in logged for refusal in _REFUSALS) and not self._stopping.is_set():
                    self._process.kill()
                read = lines.tell()

    def _configure(self) -> None:
        settings = neo4j_conf(self.bolt_port, self.http_port, self._page_cache, self._overrides)
        (self.folder / "conf" / "neo4j.conf").write_text(settings)

    def _launch(self) -> None:
        # The first clean stop on a machine archives the classes that were loaded, which halves every later start.
        classes = self._runtime.classes
        sharing = f"SharedArchiveFile={classes}" if classes.exists() else f"ArchiveClassesAtExit={self._new_classes}"
        command = [
            *self._java(f"-Xmx{self._heap}", f"-XX:{sharing}", *JVM_FLAGS),
            "org.neo4j.server.Neo4jCommunity",
            f"--home-dir={self.folder}",
            f"--config-dir={self.folder / 'conf'}",
            "--console-mode",
        ]
        with self._log_file.open("ab") as output:
            # Its own session keeps Ctrl-C from reaching it before the requests in flight have finished.
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )

    def _java(self, *flags: str) -> list[str]:
        return [str(self._runtime.java), *flags, "-cp", str(self._runtime.jars / "*")]

    def _choose_ports(self) -> tuple[int, int]:
        """The last start's ports where they are still free, so that a bookmarked Browser address keeps working."""
        file = self.folder / "ports.json"
        wanted = json.loads(file.read_text()) if file.exists() else (0, 0)
        with _reserve(wanted[0]) as bolt, _reserve(wanted[1]) as http:
            ports = bolt.getsockname()[1], http.getsockname()[1]
        write_private(file, json.dumps(ports))
        return ports

    def _set_password(self) -> None:
        password = secrets.token_hex(16)
        environment = os.environ | {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(self.folder / "conf")}
        with tempfile.NamedTemporaryFile("w", dir=self.folder) as arguments:  # Keeps it out of the process list.
            arguments.write(f"org.neo4j.cli.AdminTool dbms set-initial-password {password}")
            arguments.flush()
            command = [*self._java("-XX:TieredStopAtLevel=1"), f"@{arguments.name}"]
            result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if result.returncode:
            raise SetupError(f"Neo4j's password could not be set: {result.stderr.strip()}")
        write_private(self.password_file, password)


def address_of(folder: Path) -> Address:
    """Of the Neo4j that was last started on the folder."""
    port, _ = json.loads((folder / "ports.json").read_text())
    return Address(f"bolt://127.0.0.1:{port}", "neo4j", (folder / "password").read_text().strip())


def stop_orphans(folder: Path) -> None:
    mark = f"--home-dir={folder.resolve()}"
    orphans = [each for each in psutil.process_iter(["cmdline"]) if mark in (each.info["cmdline"] or ())]
    for orphan in orphans:
        log.warning("Stopping the Neo4j that an earlier server left running (process %s).", orphan.pid)
        orphan.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    while orphans := [each for each in orphans if _alive(each)]:
        if time.monotonic() > deadline:
            orphans[0].kill()
        time.sleep(0.1)


def _reserve(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        return socket.create_server(("127.0.0.1", 0))


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _alive(process: psutil.Process) -> bool:
    """An orphan that nothing reaps stays a zombie, and holds its files until its last thread has gone."""
    try:
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False
