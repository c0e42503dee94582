"""Ways to run a real server for a test: with a clock that can be moved, or as a user would."""

import asyncio
import multiprocessing
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psutil
import uvloop

from crewmind.app import web
from crewmind.app.startup import open_services
from crewmind.core.settings import DEFAULT_CROSS_ENCODERS
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.models.loading import Models
from tests.api import Server
from tests.forking import COMMAND, run_forked
from tests.leaks import note_database

CROSS_ENCODERS = CrossEncoders(*DEFAULT_CROSS_ENCODERS)
"""Their process takes seconds to start, so all the servers in this one share it."""


class Clock:
    """Real time plus an offset, which a child process sees too. It only moves forward, as all crews share it."""

    def __init__(self):
        self._seconds_ahead = multiprocessing.RawValue("d")

    def __call__(self):
        return datetime.now(UTC) + timedelta(seconds=self._seconds_ahead.value)

    def advance(self, **interval):
        self._seconds_ahead.value += timedelta(**interval).total_seconds()

    def stamp(self):
        return self().isoformat()


def eventually(check, seconds=60):
    """The first truthy result. The time is only how long to wait before giving up."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.03)
    return result


def http_client():
    return httpx.Client(timeout=300, limits=httpx.Limits(max_connections=64, max_keepalive_connections=64))


@contextmanager
def threaded_server(settings, address, clock, shared=CROSS_ENCODERS):
    ready, state = threading.Event(), {}

    async def main(listener):
        async def started():
            ready.set()

        state.update(loop=asyncio.get_running_loop(), stop=asyncio.Event())
        has_defaults = (settings.nli_model, settings.reranker_model) == DEFAULT_CROSS_ENCODERS
        async with open_services(settings, address, models, clock, shared if has_defaults else None) as services:
            await web.serve(services, listener, started, state["stop"])

    def run(listener):
        try:
            uvloop.run(main(listener))
        except Exception as error:
            state["error"] = error
        ready.set()

    models = Models.load(settings)
    note_database(address)
    with socket.create_server(("127.0.0.1", 0)) as listener, http_client() as http:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=run, args=[listener])
        thread.start()
        ready.wait()
        try:
            if "error" not in state:
                try:
                    yield Server(url, http)
                finally:
                    state["loop"].call_soon_threadsafe(state["stop"].set)
        finally:
            thread.join()
        if "error" in state:
            raise state["error"]


@contextmanager
def server_in_a_process(settings, address, clock):
    """It shares the database and the clock with the tests' own, and no cache."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve_until_closed, args=(settings, address, clock, theirs))
    process.start()
    theirs.close()
    try:
        with ours, http_client() as http:
            yield Server(ours.recv(), http, process.pid)
    finally:
        process.join()


def _serve_until_closed(settings, address, clock, connection):
    with threaded_server(settings, address, clock, shared=None) as server:
        connection.send(server.url)
        connection.poll(timeout=None)


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CREWMIND_")}
    return inherited | {f"CREWMIND_{name.upper()}": str(value) for name, value in settings.items()}


def crewmind(*arguments, input=None, **settings):
    return run_forked(list(map(str, arguments)), environment(**settings), input)


def neo4j_of(home):
    """The Neo4j processes that are running on any store in the home."""
    running = psutil.process_iter(["cmdline"])
    return [
        each for each in running if any(part.startswith(f"--home-dir={home}/") for part in each.info["cmdline"] or ())
    ]


class Process:
    """`crewmind serve`, as a context manager. `output` is what it printed until it was ready."""

    def __init__(self, home, *arguments, command=(COMMAND, "serve"), env=None, **settings):
        self.home = Path(home)
        self._log = self.home.with_name(f"{self.home.name}.log")
        self._command = [*command, "--home", home, "--port", "0", *arguments]
        self._environment = environment(**settings) | (env or {})

    def __enter__(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                self._command, env=self._environment, stdout=log, stderr=log, cwd=self.home.parent
            )
        try:
            eventually(lambda: "Crewmind is ready" in self.output or self.process.poll() is not None, 900)
            assert self.process.poll() is None, self.output
        except BaseException:
            self.stop()
            raise
        url = self.output.split("GraphQL")[1].split()[0].removesuffix("/graphql")
        self.server = Server(url, http_client())
        return self

    def __exit__(self, *error):
        self.server.http.close()
        self.stop()

    @property
    def output(self):
        return self._log.read_text()

    @property
    def operator(self):
        return self.server.agent((self.home / "admin.key").read_text().strip())

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(120)
