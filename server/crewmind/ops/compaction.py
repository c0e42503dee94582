"""Copies live data into a fresh store, which is the only way to be rid of what Neo4j has deleted.

The old store serves while the copy is made. Writes wait only for the last comparison and the swap, and reads only while
Neo4j starts again. The old store takes no write once the fresh one is accepted, so a kill at any moment loses none.
"""

import asyncio
import logging
import shutil
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, nullcontext, suppress
from datetime import UTC, datetime, timedelta

from crewmind.core.errors import CannotStart, Unavailable
from crewmind.core.home import Home
from crewmind.core.loops import keep_doing
from crewmind.core.settings import Settings
from crewmind.lifecycle.erasure.removal import delete_objects
from crewmind.ops.copying import Copier, copying
from crewmind.ops.identity import object_store
from crewmind.ops.stores import Progress, connected, finish_swap, managed, require_room, staging
from crewmind_graph import erasure_records, leases, migrations, residue, snapshot
from crewmind_graph.database import Database
from crewmind_graph.errors import GraphError
from crewmind_graph.gate import Gate
from crewmind_graph.local.server import LocalNeo4j

log = logging.getLogger(__name__)

WORKER = "COMPACT"
"""The name under which a failure is kept for `doctor`."""
FEW_CHANGES = 500
MOST_PASSES = 5


@contextmanager
def compacting_in_time(settings: Settings, local: LocalNeo4j) -> Iterator[None]:
    """For the process that holds the home. It uses a thread, since starting and stopping Neo4j block."""
    stop = threading.Event()

    async def main() -> None:
        watching = asyncio.create_task(_watch(settings, local))
        await asyncio.to_thread(stop.wait)
        watching.cancel()
        await asyncio.wait([watching])

    thread = threading.Thread(target=lambda: asyncio.run(main()), name="compaction")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


async def _watch(settings: Settings, local: LocalNeo4j) -> None:
    """Begins when half the time is up, which leaves the rest for the copy and for further tries."""
    allowed = timedelta(hours=settings.erased_text_hours)

    async def compact_if_due() -> None:
        try:
            async with connected(local.address) as database:
                since = await residue.since(database)
            if since and datetime.now(UTC) >= since + allowed / 2:
                await compact(settings, local, lambda _: nullcontext(lambda done, total: None), serving=True)
        except Exception as error:
            await _report(local, error)
            await asyncio.sleep(allowed.total_seconds() / 48)

    await keep_doing("Compaction", compact_if_due, lambda: min(60, max(1, allowed.total_seconds() / 24)))


async def _report(local: LocalNeo4j, error: Exception) -> None:
    cause = str(error) if isinstance(error, CannotStart | GraphError) else f"It met a {type(error).__name__}."
    log.error("Compaction failed, and will be tried again. %s", cause, exc_info=error)
    with suppress(CannotStart, GraphError):
        async with connected(local.address) as database:
            await leases.report(database, leases.Worker(name=WORKER, last_run_at=datetime.now(UTC), last_error=cause))


async def compact(settings: Settings, old: LocalNeo4j, progress: Progress, serving: bool = False) -> int:
    """Returns how many memories were copied. Ends `old` unless it is `serving`. The caller holds the home."""
    home = Home(settings.home)
    require_room(home, 2 * old.stored_bytes())  # The new store, and its transaction log until the next checkpoint.
    async with AsyncExitStack() as after_the_swap, connected(old.address) as source:
        with suppress(Unavailable):  # What cannot be deleted now stays listed for the sweep.
            await delete_objects(source, object_store(settings), datetime.now(UTC))
        began, removals = datetime.now(UTC), await residue.removals(source)
        with staging(home), progress("Compacting") as advance:
            new = managed(settings, fresh=True)
            old.copy_login_to(new.folder)
            size = (await snapshot.census(source)).size
            async with AsyncExitStack() as freeze:
                with new:
                    new.wait_until_ready()
                    async with connected(new.address) as target:
                        with copying(old.address, new.address, lambda done: advance(min(done, size), size)) as copier:
                            await _copy_nearly_all(copier, target)
                            await after_the_swap.enter_async_context(_writes_paused(home))
                            # Another server, or a backup, may be using this Neo4j without the gate.
                            confirm_frozen = await freeze.enter_async_context(snapshot.frozen(source))
                            await copier.catch_up(is_last=True)
                        census = await _checked(source, target)
                        await residue.clear_up_to(target, removals, began)
                shutil.copy(old.folder / "ports.json", new.folder)
                await confirm_frozen()
                if serving:
                    after_the_swap.push_async_callback(_start_again, home, old)
                old.kill()
    return census.memories


async def _copy_nearly_all(copier: Copier, target: Database) -> None:
    await copier.catch_up()
    await copier.catch_up()  # A long pass may have copied both a deleted node and the one that took its key.
    await migrations.build_indexes(target)
    for _ in range(MOST_PASSES):
        if await copier.catch_up() <= FEW_CHANGES:
            break


@asynccontextmanager
async def _writes_paused(home: Home) -> AsyncIterator[None]:
    began = time.monotonic()
    async with Gate(home.folder).closed():
        yield
    log.info("The store was compacted. Writes waited %.1f seconds.", time.monotonic() - began)


async def _checked(source: Database, target: Database) -> snapshot.Census:
    ours, theirs = await asyncio.gather(snapshot.census(source), snapshot.census(target))
    if ours != theirs:
        raise CannotStart("The copy's counts or audit heads differ from the store's. Nothing was changed.")
    await erasure_records.clear(target)
    await leases.report(target, leases.Worker(name=WORKER, last_run_at=datetime.now(UTC)))
    return ours


async def _start_again(home: Home, local: LocalNeo4j) -> None:
    """On the fresh store if that was accepted, and otherwise on the old one. Never on half of a swap."""
    finish_swap(home)
    local.start_again()
    async with connected(local.address):
        pass
