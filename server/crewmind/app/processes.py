"""The server's processes. Several can accept on one socket, and they share nothing but the database."""

import asyncio
import gc
import logging
import multiprocessing
import os
import signal
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Event

import uvloop
from prometheus_client import multiprocess, values

from crewmind.app import web
from crewmind.app.startup import open_services
from crewmind.core.errors import CannotStart
from crewmind.core.logs import configure_logs
from crewmind.core.loops import keep_doing
from crewmind.core.settings import Settings
from crewmind.core.telemetry import SHARED_METRICS
from crewmind.nlp.models.loading import Models
from crewmind_graph.database import Address

log = logging.getLogger(__name__)

COLLECT_AFTER_OBJECTS = 20_000

_SPAWN = multiprocessing.get_context("spawn")


def tune_collector() -> None:
    """What was made at start lives for good, so no request should wait while it is scanned for garbage."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER_OBJECTS)


@contextmanager
def shared_metrics(settings: Settings) -> Iterator[None]:
    """With several processes, each keeps its metrics in files that all of them read."""
    if settings.workers == 1:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="crewmind-metrics-") as folder:
        os.environ[SHARED_METRICS] = folder
        values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]
        yield


@asynccontextmanager
async def siblings(
    settings: Settings, address: Address, listener: socket.socket, stop: asyncio.Event
) -> AsyncIterator[None]:
    """Keeps `workers - 1` more processes serving until `stop` is set, and then waits for them to drain."""

    def launch() -> tuple[BaseProcess, Event]:
        process = _SPAWN.Process(target=_serve, args=(settings, address, listener, ready := _SPAWN.Event()))
        process.start()
        return process, ready

    async def replace_the_dead() -> None:
        for place, (process, _) in enumerate(launched):
            if not process.is_alive() and not stop.is_set():
                log.warning("A server process exited with status %s; starting another.", process.exitcode)
                multiprocess.mark_process_dead(process.pid)  # type: ignore[no-untyped-call]
                launched[place] = launch()

    async def pass_on_stop() -> None:
        await stop.wait()
        for process, _ in launched:
            process.terminate()

    launched = [launch() for _ in range(settings.workers - 1)]
    tasks = [asyncio.create_task(pass_on_stop())]
    try:
        for process, ready in launched:
            while not (await asyncio.to_thread(ready.wait, 0.2) or stop.is_set()):
                if not process.is_alive():
                    raise CannotStart("A server process could not start. Its error is above.")
        tasks.append(asyncio.create_task(keep_doing("Starting a server process", replace_the_dead, lambda: 1)))
        yield
    finally:
        for task in tasks:
            task.cancel()
        for process, _ in launched:
            process.terminate()
        for process, _ in launched:
            await asyncio.to_thread(process.join)


def _serve(settings: Settings, address: Address, listener: socket.socket, ready: Event) -> None:
    for each in (signal.SIGINT, signal.SIGHUP):  # The terminal sends these to all. The first process passes them on.
        signal.signal(each, signal.SIG_IGN)
    configure_logs(settings.log_level)

    async def started() -> None:
        tune_collector()
        ready.set()

    async def main() -> None:
        async with open_services(settings, address, Models.load(settings)) as services:
            loop, stop, parent = asyncio.get_running_loop(), asyncio.Event(), multiprocessing.parent_process()
            assert parent

            def orphaned() -> None:
                loop.remove_reader(parent.sentinel)
                stop.set()

            loop.add_signal_handler(signal.SIGTERM, stop.set)
            loop.add_reader(parent.sentinel, orphaned)
            await web.serve(services, listener, started, stop)

    uvloop.run(main())
