"""Copies live data into a fresh store, which is the only way to be rid of what Neo4j has deleted."""

import shutil
from contextlib import suppress
from datetime import UTC, datetime

from crewmind.erasure.removal import delete_objects
from crewmind.kit.errors import CannotStart, Unavailable
from crewmind.ops.identity import object_store
from crewmind.ops.stores import Progress, connected, fill, managed, require_room, staging
from crewmind.runtime.home import Home
from crewmind.runtime.settings import Settings
from crewmind_graph import erasure_records, snapshot
from crewmind_graph.database import Database
from crewmind_graph.local.server import LocalNeo4j


async def is_due(old: LocalNeo4j) -> bool:
    async with connected(old.address) as database:
        return bool(await erasure_records.on_disk(database))


async def compact(settings: Settings, old: LocalNeo4j, progress: Progress) -> int:
    """Ends `old` if it succeeds, and returns how many memories were copied. The caller holds the home."""
    home = Home(settings.home)
    stored = sum(file.stat().st_size for file in (old.folder / "data" / "databases").rglob("*") if file.is_file())
    require_room(home, 2 * stored)  # The new store, and its transaction log until the next checkpoint.
    with staging(home):
        new = managed(settings, fresh=True)
        old.copy_login_to(new.folder)
        async with connected(old.address) as source:
            with suppress(Unavailable):  # What cannot be deleted now stays listed for the sweep.
                await delete_objects(source, object_store(settings), datetime.now(UTC))
            async with snapshot.frozen(source):
                copied = await _copy(source, new, progress)
                old.kill()
        shutil.copy(old.folder / "ports.json", new.folder)
    return copied


async def _copy(source: Database, new: LocalNeo4j, progress: Progress) -> int:
    with new:
        new.wait_until_ready()
        async with connected(new.address) as target:
            with progress("Compacting") as advance:
                census = await fill(target, snapshot.read(source), (await snapshot.census(source)).size, advance)
            if census != await snapshot.census(source):
                raise CannotStart("The copy's counts or audit heads differ from the store's. Nothing was changed.")
            await snapshot.finish(target)
    return census.memories
