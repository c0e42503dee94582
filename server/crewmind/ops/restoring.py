"""Puts a backup in place, less what has been erased or revoked since."""

import json
import re
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from pydantic import ValidationError

from crewmind.auth.keyring import Keyring, key_hash
from crewmind.crews import revocations
from crewmind.erasure import ledger
from crewmind.erasure.removal import remove, with_entangled
from crewmind.kit.clock import Clock
from crewmind.kit.errors import CannotStart, InvalidInput
from crewmind.ops import identity
from crewmind.ops.backup import GRAPH, LISTS, MANIFEST, OBJECTS, Manifest
from crewmind.ops.stores import Progress, connected, external_address, fill, managed, require_room, staging
from crewmind.runtime.home import Home
from crewmind.runtime.settings import Settings
from crewmind.runtime.telemetry import Telemetry
from crewmind.store.actions import Action
from crewmind.store.objects import ObjectStore
from crewmind.store.writer import Commit, Writer
from crewmind_graph import agents, erasure, erasure_records, garbage, lineage, memories, migrations, snapshot
from crewmind_graph.database import Database
from crewmind_graph.erasure_records import ErasureRecord
from crewmind_graph.local.files import write_private

_OBJECT = re.compile(r"(cold/\w\w|attachments|erasures|revocations)/[\w-]+")


class Restored(NamedTuple):
    manifest: Manifest
    erased: int
    """How many of its memories were erased again."""
    revoked: int
    """How many of its keys were revoked again."""


async def restore(settings: Settings, path: Path, replace: bool, progress: Progress) -> Restored:
    """The caller holds the home."""
    home, objects, address = Home(settings.home), identity.object_store(settings), external_address(settings)
    with _opened(path) as (archive, manifest):
        audit_key = archive.read(home.audit_key.name).decode()
        if settings.audit_key and settings.audit_key.get_secret_value() != audit_key:
            raise CannotStart(
                "CREWMIND_AUDIT_KEY is not the backup's audit key. Unset it, and use the home's audit.key."
            )
        if not address and (home.neo4j / "data").exists() and not replace:
            raise CannotStart(f"The home {home.folder} holds data. Restore into another, or discard it with --replace.")
        require_room(home, 0 if address else 4 * archive.getinfo(GRAPH).file_size)
        with staging(home), ExitStack() as stack:
            if address is None:
                new = stack.enter_context(managed(settings, fresh=True))
                new.wait_until_ready()
                address = new.address
            async with connected(address) as database:
                restored = await _put_in(database, archive, manifest, Keyring(audit_key), objects, progress)
                await _restore_objects(database, archive, objects, replace)
                await _stage_keys(database, archive, home)
                await snapshot.finish(database)
    return restored


async def _put_in(
    database: Database, archive: ZipFile, manifest: Manifest, keyring: Keyring, objects: ObjectStore, progress: Progress
) -> Restored:
    with progress("Restoring") as advance:
        census = await fill(database, _batches(archive), manifest.census.size, advance)
    if manifest.format == len(migrations.MIGRATIONS) and census != manifest.census:
        raise CannotStart("The restored counts or audit heads differ from the backup's. Nothing was changed.")
    writer, erased, revoked = Writer(database, keyring, Clock(), Telemetry()), 0, 0
    for record in sorted(await ledger.read_ledger(objects), key=lambda each: each.at):
        if record.crew in census.heads:
            erased += await writer.maintain(record.crew, partial(_erase_again, keyring, manifest.made_at, record))
    for revocation in await revocations.listed(objects, keyring):
        if revocation.crew in census.heads:
            revoked += await writer.maintain(revocation.crew, partial(revocations.apply_again, revocation))
    return Restored(manifest, erased, revoked)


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


async def _erase_again(keyring: Keyring, made_at: datetime, record: ErasureRecord, commit: Commit) -> int:
    gone = await with_entangled(commit.tx, await memories.fetch_unchecked(commit.tx, record.memories))
    named = await erasure_records.subjects_of_sessions(commit.tx, record.crew) if record.subject else []
    subjects = [each for each in named if ledger.subject_digest(keyring, record.id, each) == record.subject]
    if not gone and not (subjects and record.at > made_at):
        return 0
    commit.tick()
    commit.record(Action.ERASURE_MADE, None, target=record.id, detail={"memories": len(gone)})
    kept = (await lineage.descendants(commit.tx, list(gone))).keys() - gone
    await lineage.flag(commit.tx, list(kept), needsReview=True)
    await remove(commit, Action.MEMORY_ERASED, None, gone)
    for subject in subjects:
        await erasure.erase_subject(commit.tx, record.crew, subject)
    await erasure_records.add(commit.tx, record, in_ledger=True)
    return len(gone)


async def _restore_objects(database: Database, archive: ZipFile, objects: ObjectStore, replace: bool) -> None:
    """Only adds to the store, which another database may yet need. The sweep deletes what a replaced one held."""
    held = await snapshot.held_objects(database)
    for name in archive.namelist():
        key = name.removeprefix(OBJECTS)
        if _OBJECT.fullmatch(key) and (key in held or key.startswith(LISTS)):
            await objects.write(key, archive.read(name), "An object")
    present = [key for folder in ("cold", "attachments") if replace for key in await objects.keys(folder)]
    await garbage.add(database, [key for key in present if key not in held], datetime.now(UTC))
    await migrations.update_format(database, objectStore=await identity.store_identity(objects, is_first=True))
