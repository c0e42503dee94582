"""Reaching a home's database, and putting a fresh one in its place."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager

from rich.console import Console

from crewmind.core.errors import CannotStart
from crewmind.core.home import Home
from crewmind.core.settings import Settings
from crewmind_graph import migrations
from crewmind_graph.database import Address, Database
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.local.runtime import fetch_runtime
from crewmind_graph.local.server import LocalNeo4j, stop_orphans

DATABASE_WAIT_SECONDS = 60
SPARE_BYTES = 200 * 2**20

Advance = Callable[[int, int | None], None]
Progress = Callable[[str], AbstractContextManager[Advance]]


def external_address(settings: Settings) -> Address | None:
    if not (settings.neo4j_uri and settings.neo4j_password):
        return None
    password = settings.neo4j_password.get_secret_value()
    return Address(settings.neo4j_uri, settings.neo4j_user, password, settings.neo4j_database)


def managed(settings: Settings, fresh: bool = False) -> LocalNeo4j:
    """The caller holds the home."""
    home = Home(settings.home)
    folder = (home.incoming if fresh else home.folder) / "neo4j"
    runtime = fetch_runtime(settings.cache, Console(stderr=True))
    return LocalNeo4j(folder, runtime, settings.neo4j_heap, settings.neo4j_page_cache)


@asynccontextmanager
async def connected(address: Address, patience: float = DATABASE_WAIT_SECONDS) -> AsyncIterator[Database]:
    """Neo4j listens a little before its database can answer."""
    database, deadline = Database(address), asyncio.get_running_loop().time() + patience
    try:
        while True:
            try:
                await migrations.check_server(database)
                break
            except DatabaseUnavailable as error:
                if asyncio.get_running_loop().time() > deadline:
                    raise CannotStart(
                        f"The database {address.database!r} at {address.uri} does not answer. {error}"
                    ) from error
                await asyncio.sleep(0.1)
        yield database
    finally:
        await database.close()


def require_room(home: Home, needed: int) -> None:
    if (free := shutil.disk_usage(home.folder).free) < needed + SPARE_BYTES:
        raise CannotStart(
            f"A fresh store needs {(needed + SPARE_BYTES) // 2**20:,} MB free in {home.folder}, "
            f"and there are {free // 2**20:,}. Nothing was changed."
        )


@contextmanager
def staging(home: Home) -> Iterator[None]:
    """What is put in `home.incoming` replaces its namesakes in the home: all of it, or none after an error."""
    home.incoming.mkdir()
    try:
        yield
        os.sync()
        home.incoming.rename(home.accepted)
    finally:
        finish_swap(home)


def finish_swap(home: Home) -> None:
    """Completes a swap that was decided and drops one that was not. Each step is safe to interrupt."""
    if home.incoming.exists():
        stop_orphans(home.incoming / "neo4j")
        shutil.rmtree(home.incoming)
    if home.accepted.exists():
        stop_orphans(home.neo4j)
        for new in sorted(home.accepted.iterdir()):
            if (old := home.folder / new.name).is_dir():
                shutil.rmtree(old)
            new.replace(old)
        home.accepted.rmdir()
        os.sync()
