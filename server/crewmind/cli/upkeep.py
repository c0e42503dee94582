"""Runs the commands that work on a home's whole store."""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from crewmind.cli.output import note, progress, say
from crewmind.cli.running import held
from crewmind.core.errors import CannotStart, HomeInUse
from crewmind.core.home import Home
from crewmind.core.settings import Settings
from crewmind.ops.backup import Manifest, back_up
from crewmind.ops.compaction import compact
from crewmind.ops.restoring import restore
from crewmind.ops.stores import connected, external_address, managed
from crewmind_graph.database import Address
from crewmind_graph.local.server import LocalNeo4j, address_of


@contextmanager
def database_of(settings: Settings) -> Iterator[Address]:
    """The one that the home's server is using, or else the home's own, started for the while."""
    if address := external_address(settings):
        yield address
        return
    with ExitStack() as stack:
        try:
            address = stack.enter_context(_started(settings)).address
        except HomeInUse:
            address = address_of(Home(settings.home).neo4j)
        yield address


@contextmanager
def _started(settings: Settings) -> Iterator[LocalNeo4j]:
    home = Home(settings.home)
    if not (home.neo4j.exists() or home.accepted.exists()):
        raise CannotStart(
            f"The home {home.folder} holds no database. Name another with --home, or set CREWMIND_NEO4J_URI."
        )
    with held(settings), managed(settings) as local:
        local.wait_until_ready()
        yield local


def run_backup(settings: Settings, file: Path) -> None:
    async def main(address: Address) -> tuple[Manifest, list[str]]:
        async with connected(address) as database:
            return await back_up(settings, database, file, progress)

    with database_of(settings) as address:
        manifest, missing = asyncio.run(main(address))
    say(f"Saved {manifest.census.memories:,} memories to {file}. It holds their text and the server's keys.")
    if missing:
        raise CannotStart(
            f"{len(missing):,} objects are missing or damaged, so the backup lacks them. One is {missing[0]}."
        )


def run_restore(settings: Settings, file: Path, replace: bool) -> None:
    with held(settings):
        manifest, again, error = asyncio.run(restore(settings, file, replace, progress))
    say(f"Restored {manifest.census.memories - again.erased:,} memories, as of {manifest.made_at:%Y-%m-%d %H:%M} UTC.")
    for count, remark in (
        (again.erased, "more had been erased since, and stay erased."),
        (again.tainted, "had been retracted or quarantined since, and stay so."),
        (again.restricted, "of its agents, grants and policies had been restricted since, and stay so."),
        (again.revoked, "of its keys had been revoked since, and stay revoked."),
    ):
        if count:
            say(f"{count:,} {remark}")
    for admin, key in again.new_admins:
        say(f"No admin of the crew {admin.crew} was left, so it has a new one, {admin.name}. Its key is {key}")
    if error:
        note(f"The old database could not be read, so only the ledger says what was withdrawn. {error}")


def run_compaction(settings: Settings) -> None:
    if settings.neo4j_uri:
        raise CannotStart(
            "An external database is compacted by `crewmind backup`, and `crewmind restore` into an empty one."
        )
    with _started(settings) as local:
        copied = asyncio.run(compact(settings, local, progress))
    say(f"Copied {copied:,} memories into a fresh store. Erased text is gone from the database's files.")
