"""Writes a backup: one zip file with the graph, the objects and the keys. docs/operating/operations.md describes it."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import BaseModel

from crewmind.auth.keyring import Keyring
from crewmind.core.errors import CannotStart
from crewmind.core.home import Home
from crewmind.core.settings import Settings
from crewmind.memories.attachments import AttachmentInfo
from crewmind.ops import identity
from crewmind.ops.stores import Progress
from crewmind.ops.withdrawn.reading import FIRST_ERASURES, FIRST_REVOCATIONS
from crewmind.store import ledger
from crewmind.store.objects import ObjectStore
from crewmind.store.seal import text_digest
from crewmind_graph import migrations, snapshot
from crewmind_graph.database import Database
from crewmind_graph.local.files import replaced
from crewmind_graph.snapshot import Census

MANIFEST = "manifest.json"
GRAPH = "graph.jsonl"
OBJECTS = "objects/"
LISTS = (ledger.FOLDER, FIRST_ERASURES, FIRST_REVOCATIONS)
"""The object store's folders that say what a restore must not undo."""


class Manifest(BaseModel):
    format: int
    made_at: datetime
    census: Census


async def back_up(settings: Settings, database: Database, path: Path, progress: Progress) -> tuple[Manifest, list[str]]:
    """Also returns the objects that memories hold and the store lacks, or has damaged."""
    home, objects = Home(settings.home), identity.object_store(settings)
    if (format := await migrations.read_format(database)) is None:
        raise CannotStart("The database is empty, so there is nothing to back up.")
    audit_key = identity.audit_key(settings)
    identity.require_same(format, Keyring(audit_key), await objects.owner())
    await ledger.Ledger(database, objects, Keyring(audit_key)).bring_up_to_date()
    missing = []
    with replaced(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        async with snapshot.frozen(database):
            manifest = Manifest(
                format=format.version, made_at=datetime.now(UTC), census=await snapshot.census(database)
            )
            held = await snapshot.held_objects(database)
            done, total = 0, manifest.census.size + len(held)
            with progress("Backing up") as advance:
                with archive.open(GRAPH, "w", force_zip64=True) as graph:
                    async for batch in snapshot.read(database):
                        graph.write("".join(f"{json.dumps(item)}\n" for item in batch).encode())
                        advance(done := min(done + len(batch), manifest.census.size), total)
                # After the graph, so that they hold all that its bookmarks say they do.
                for key in [key for folder in LISTS for key in await objects.keys(folder)]:
                    archive.writestr(OBJECTS + key, await objects.read(key, "An object"))
                for key, proof in sorted(held.items()):
                    if (data := await read_sound(objects, Keyring(audit_key), key, *proof)) is None:
                        missing.append(key)
                    else:
                        archive.writestr(OBJECTS + key, data)
                    advance(done := done + 1, total)
        archive.writestr(home.audit_key.name, audit_key)
        for own in filter(Path.exists, (home.admin_key, home.demo_keys)):
            archive.writestr(own.name, own.read_text(encoding="utf-8-sig").strip())
        archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest, missing


async def read_sound(objects: ObjectStore, keyring: Keyring, key: str, salt: str | None, check: str) -> bytes | None:
    """None if the object is missing, or is not what its memory says."""
    if (data := await objects.read_if_present(key, "An object")) is None:
        return None
    if salt is None:
        return data if hashlib.sha256(data).hexdigest() == AttachmentInfo.model_validate_json(check).sha256 else None
    return data if text_digest(keyring, salt, data.decode(errors="replace")) == check else None
