"""Runs a mirror in a process of its own, so that copying a store takes no time from the one that answers requests."""

import asyncio
import multiprocessing
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from crewmind.core.errors import CannotStart
from crewmind.ops.stores import connected
from crewmind_graph.database import Address
from crewmind_graph.errors import GraphError
from crewmind_graph.mirror import Mirror


class _Copied(NamedTuple):
    items: int


class Copier:
    def __init__(self, pipe: Connection, progress: Callable[[int], None]) -> None:
        self._pipe = pipe
        self._progress = progress
        self._copied = 0

    async def catch_up(self, is_last: bool = False) -> int:
        """One pass of the mirror. Returns how many nodes and edges differed."""
        self._pipe.send(is_last)
        while True:
            while not self._pipe.poll():  # noqa: ASYNC110 (a thread that waited on the pipe could not be cancelled)
                await asyncio.sleep(0.02)
            try:
                message = self._pipe.recv()
            except EOFError:
                message = "Its process ended."
            if isinstance(message, str):
                raise CannotStart(f"The store could not be copied. {message} Nothing was changed.")
            if not isinstance(message, _Copied):
                return int(message)
            self._copied += message.items
            self._progress(self._copied)


@contextmanager
def copying(source: Address, target: Address, progress: Callable[[int], None]) -> Iterator[Copier]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(source, target, theirs))
    with ours:
        with theirs:
            process.start()
        try:
            yield Copier(ours, progress)
        finally:
            process.kill()
            process.join()


def _serve(source: Address, target: Address, pipe: Connection) -> None:
    async def main() -> None:
        async with connected(source) as old, connected(target) as new:
            mirror = Mirror(old, new, lambda items: pipe.send(_Copied(items)))
            while True:
                is_last = await asyncio.to_thread(pipe.recv)
                differed = await mirror.catch_up()
                if is_last:
                    await mirror.finish()
                pipe.send(differed)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The terminal sends it to all. The parent ends this process.
    try:
        asyncio.run(main())
    except Exception as error:
        with suppress(BrokenPipeError):  # The parent was killed.
            # Neo4j's own message may quote a property.
            pipe.send(str(error) if isinstance(error, GraphError) else f"It met a {type(error).__name__}.")
