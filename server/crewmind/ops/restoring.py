"""Puts a backup in place, less what has been withdrawn since."""

import json
import re
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from pydantic import ValidationError

from crewmind.auth.keyring import Keyring, key_hash
from crewmind.core.errors import CannotStart, InvalidInput
from crewmind.core.home import Home
from crewmind.core.ids import new_id
from crewmind.core.settings import Settings
from crewmind.ops import identity
from crewmind.ops.backup import GRAPH, LISTS, MANIFEST, OBJECTS, Manifest
from crewmind.ops.stores import Progress, connected, external_address, managed, require_room, staging
from crewmind.ops.withdrawn.reapplying import Reapplied, reapply
from crewmind.store.ledger import Ledger
from crewmind.store.objects import ObjectStore
from crewmind_graph import (
    agents,
    erasure_records,
    garbage,
    migrations,
    residue,
    snapshot,
    withdrawals,
)
from crewmind_graph.database import Database
from crewmind_graph.errors import GraphError
from crewmind_graph.local.files import write_private

_HELD = re.compile(r"(cold/\w\w|attachments)/[\w-]+")
_LISTED = re.compile(rf"({'|'.join(LISTS)})(/[\w-]+){{1,2}}")


class Restored(NamedTuple):
    manifest: Manifest
    reapplied: Reapplied
    old_database_error: str | None
    """Why the database that was replaced could not be asked for its last withdrawals."""


class _Old(NamedTuple):
    """The database that is replaced."""

    owns_store: bool
    error: str | None = None


async def restore(settings: Settings, path: Path, replace: bool, progress: Progress) -> Restored:
    """The caller holds the home."""
    home, objects, address = Home(settings.home), identity.object_store(settings), external_address(settings)
    with _opened(path) as (archive, manifest):
        audit_key = archive.read(home.audit_key.name).decode()
        if settings.audit_key and settings.audit_key.get_secret_value() != audit_key:
            raise CannotStart(
                "CREWMIND_AUDIT_KEY is not the backup's audit key. Unset it, and use the home's audit.key."
            )
        keyring, holds_data = Keyring(audit_key), not address and (home.neo4j / "data").exists()
        if holds_data and not replace:
            raise CannotStart(f"The home {home.folder} holds data. Restore into another, or discard it with --replace.")
        if not replace:
            identity.require_unowned(settings, await objects.owner(), "If that one is gone for good, use --replace.")
        require_room(home, 0 if address else 4 * archive.getinfo(GRAPH).file_size)
        old = await _consult_old_database(settings, keyring, objects) if holds_data else _Old(owns_store=False)
        with staging(home), ExitStack() as stack:
            if address is None:
                new = stack.enter_context(managed(settings, fresh=True))
                new.wait_until_ready()
                address = new.address
            async with connected(address) as database:
                await _put_in(database, archive, manifest, progress)
                await _restore_ledger(archive, objects)
                reapplied = await reapply(Ledger(database, objects, keyring), manifest.made_at)
                await _restore_objects(database, archive, objects, replace)
                await _take_store(database, objects, is_ours=old.owns_store or not settings.object_store)
                await _stage_keys(database, archive, home)
                await snapshot.finish(database)
    return Restored(manifest, reapplied, old.error)


async def _consult_old_database(settings: Settings, keyring: Keyring, objects: ObjectStore) -> _Old:
    """Lists what the database that is to be replaced has withdrawn and not listed."""
    try:
        with managed(settings) as old:
            old.wait_until_ready()
            async with connected(old.address) as database:
                format = await migrations.read_format(database)
                owns_store = format is not None and format.object_store == await objects.owner()
                if format and format.audit_key == keyring.fingerprint:
                    if not owns_store:  # Its ledger is lost.
                        for bookmark in await withdrawals.bookmarks(database):
                            await withdrawals.move_bookmark(database, bookmark.model_copy(update={"seq": 0}))
                    await Ledger(database, objects, keyring).bring_up_to_date()
    except (CannotStart, GraphError) as error:  # Which may well be the reason for the restore.
        return _Old(owns_store=True, error=str(error))
    return _Old(owns_store)


async def _put_in(database: Database, archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    with progress("Restoring") as advance:
        size = manifest.census.size
        await snapshot.write(database, _batches(archive), lambda done: advance(min(done, size), size))
    census = await snapshot.census(database)
    await erasure_records.clear(database)
    await residue.clear(database)
    if manifest.format == len(migrations.MIGRATIONS) and census != manifest.census:
        raise CannotStart("The restored counts or audit heads differ from the backup's. Nothing was changed.")


async def _stage_keys(database: Database, archive: ZipFile, home: Home) -> None:
    """An operator's key that has been revoked since does not replace the home's."""
    for own in (home.audit_key, home.admin_key, home.demo_keys):
        if own.name in archive.namelist():
            text = archive.read(own.name).decode()
            if own != home.admin_key or await agents.access(database, key_hash(text)):
                write_private(home.incoming / own.name, text)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    with ExitStack() as stack:
        try:
            archive = stack.enter_context(ZipFile(path))
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            archive.getinfo(GRAPH)
            if damaged := archive.testzip():
                raise BadZipFile(f"{damaged} is damaged")
        except (BadZipFile, KeyError, ValidationError, zlib.error, EOFError) as error:
            raise InvalidInput(f"{path} is not a whole Crewmind backup: {str(error).splitlines()[0]}.") from error
        if manifest.format > len(migrations.MIGRATIONS):
            raise CannotStart(
                f"The backup is in format {manifest.format}, which is newer than this release. Upgrade Crewmind."
            )
        yield archive, manifest


async def _batches(archive: ZipFile) -> AsyncIterator[list[snapshot.Item]]:
    with archive.open(GRAPH) as graph:
        while lines := graph.readlines(2**20):
            yield list(map(json.loads, lines))


async def _restore_ledger(archive: ZipFile, objects: ObjectStore) -> None:
    for name in archive.namelist():
        if _LISTED.fullmatch(key := name.removeprefix(OBJECTS)):
            await objects.write(key, archive.read(name), "An object")


async def _restore_objects(database: Database, archive: ZipFile, objects: ObjectStore, replace: bool) -> None:
    """Only adds to the store, which another database may yet need. The sweep deletes what a replaced one held."""
    held = await snapshot.held_objects(database)
    for name in archive.namelist():
        key = name.removeprefix(OBJECTS)
        if _HELD.fullmatch(key) and key in held:
            await objects.write(key, archive.read(name), "An object")
    present = [key for folder in ("cold", "attachments") if replace for key in await objects.keys(folder)]
    await garbage.add(database, [key for key in present if key not in held], datetime.now(UTC))


async def _take_store(database: Database, objects: ObjectStore, is_ours: bool) -> None:
    """Under a new id if it was another database's, which can then neither start on it nor delete from it."""
    if not (is_ours and (owner := await objects.owner())):
        await objects.give_to(owner := new_id())
    await migrations.update_format(database, objectStore=owner)
