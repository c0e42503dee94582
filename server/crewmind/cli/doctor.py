"""Checks a home and its database, and says what needs doing."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Iterator
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

import httpx
import typer

from crewmind.auth.keyring import Keyring
from crewmind.cli.output import print_table
from crewmind.cli.reaching import addresses_of
from crewmind.cli.shapes import print_json
from crewmind.cli.upkeep import database_of
from crewmind.core.errors import CrewmindError
from crewmind.core.home import Home
from crewmind.core.settings import WITH_PREFIXES, Settings
from crewmind.nlp.models.hub import missing_files
from crewmind.nlp.models.loading import default_models
from crewmind.ops import identity
from crewmind.ops.backup import read_sound
from crewmind.ops.stores import connected
from crewmind_client import Unavailable
from crewmind_client.hooks import host_files, status
from crewmind_client.hooks.hosts import host_named
from crewmind_graph import leases, migrations, residue, snapshot, vectors
from crewmind_graph.database import Address, Database
from crewmind_graph.errors import GraphError

LOW_DISK_BYTES = 2**30
STUCK_MINUTES = 15


class Finding(NamedTuple):
    check: str
    state: Literal["ok", "note", "broken"]
    detail: str


def run_doctor(settings: Settings, as_json: bool) -> None:
    findings = [*_of_home(Home(settings.home)), _of_models(settings), *_of_hosts()]

    async def main(address: Address) -> None:
        async for finding in _of_database(settings, address):
            findings.append(finding)

    try:
        with database_of(settings) as address:
            asyncio.run(main(address))
    except (CrewmindError, GraphError) as error:
        findings.append(Finding("Database", "broken", str(error)))
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        print_table(None, ("Check", "State", "Detail"), findings)
    raise typer.Exit(any(finding.state == "broken" for finding in findings))


def _of_home(home: Home) -> Iterator[Finding]:
    if not home.folder.exists():
        yield Finding("Home", "broken", f"{home.folder} does not exist.")
        return
    free = shutil.disk_usage(home.folder).free
    yield Finding("Disk", "ok" if free > LOW_DISK_BYTES else "note", f"{free / 2**30:,.1f} GB free in {home.folder}.")
    secrets = (home.admin_key, home.audit_key, home.demo_keys, home.neo4j / "password")
    if open_to_others := [str(each) for each in secrets if each.exists() and each.stat().st_mode & 0o077]:
        yield Finding("Keys", "broken", f"Others can read {', '.join(open_to_others)}. Use chmod 600.")
    try:
        url = addresses_of(home).url
        reason = httpx.get(f"{url}/readyz", timeout=10, trust_env=False).json()["reason"]
        yield Finding("Server", "broken" if reason else "ok", reason or f"Ready at {url}.")
    except (Unavailable, httpx.HTTPError, ValueError, KeyError):
        yield Finding("Server", "note", "Not running.")


async def _of_database(settings: Settings, address: Address) -> AsyncIterator[Finding]:
    async with connected(address, patience=60 if settings.neo4j_uri is None else 3) as database:
        if (format := await migrations.read_format(database)) is None or await snapshot.is_incomplete(database):
            yield Finding("Database", "broken", "It is empty, or a restore into it was interrupted.")
            return
        known = format.version <= len(migrations.MIGRATIONS)
        described = f"Neo4j {await database.server_version()} at {address.uri}, format {format.version}."
        yield Finding("Database", "ok" if known else "broken", described + " Upgrade Crewmind." * (not known))
        online = await migrations.indexes_online(database)
        yield Finding("Indexes", "ok" if online else "broken", "Online." if online else "Not online.")
        model = format.embedding_model.removesuffix(WITH_PREFIXES)
        same = model == settings.embedding_model and not format.reembedding_to
        advice = "" if same else " The settings differ, or a change was interrupted: run `crewmind reembed`."
        yield Finding("Embedding model", "ok" if same else "broken", f"{format.embedding_model}.{advice}")
        objects, keyring = identity.object_store(settings), Keyring(identity.audit_key(settings))
        identity.require_same(format, keyring, await objects.owner())
        yield Finding("Audit key", "ok", "It is the database's.")
        held = await snapshot.held_objects(database)
        bad = sum([await read_sound(objects, keyring, key, *proof) is None for key, proof in held.items()])
        yield Finding("Object store", "broken" if bad else "ok", f"{bad:,} of {len(held):,} are missing or damaged.")
        yield await _of_memories(database)
        yield _of_erasures(settings, await residue.since(database))
        for worker in (await leases.workers(database)).values():
            if worker.last_error:
                yield Finding(f"Worker {worker.name}", "broken", worker.last_error)
        for name in await leases.stuck(database, 60 * STUCK_MINUTES):
            yield Finding(f"Worker {name}", "broken", f"It has finished no round for over {STUCK_MINUTES} minutes.")


def _of_hosts() -> Iterator[Finding]:
    for each in status.connected():
        obstacle = host_files.obstacle(host_named(each.host))
        yield Finding(f"Host {each.host}", "broken" if obstacle else "ok", obstacle or f"It writes to {each.space}.")


def _of_models(settings: Settings) -> Finding:
    if missing := [name for name in default_models(settings) if missing_files(name)]:
        return Finding("Models", "broken", f"Not downloaded: {', '.join(missing)}. Start the server with a network.")
    return Finding("Models", "ok", "Every default model is downloaded.")


async def _of_memories(database: Database) -> Finding:
    damaged, last = [], ""
    while batch := await vectors.memories_after(database, last, 200):
        damaged += [memory.id for memory in batch if memory.content is None and memory.cold_key is None]
        last = batch[-1].id
    if damaged:
        return Finding("Memories", "broken", f"{len(damaged):,} cannot be parsed, such as {', '.join(damaged[:5])}.")
    return Finding("Memories", "ok", "Every record can be parsed.")


def _of_erasures(settings: Settings, since: datetime | None) -> Finding:
    if since is None:
        return Finding("Erasures", "ok", "No erased or expired text is in Neo4j's files.")
    held = f"Text that was erased or expired since {since:%F %R} UTC is still in Neo4j's files."
    if settings.neo4j_uri:
        return Finding("Erasures", "note", f"{held} Back up, and restore into an empty database.")
    due = since + timedelta(hours=settings.erased_text_hours)
    if datetime.now(UTC) < due:
        return Finding("Erasures", "note", f"{held} A running server removes it by {due:%F %R} UTC.")
    cure = "Leave the server running, or stop it and run `crewmind compact`."
    return Finding("Erasures", "broken", f"{held} It was due to go by {due:%F %R} UTC. {cure}")
