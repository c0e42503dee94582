"""The list of erasures, by id. It lives in the object store, so that restoring an older database cannot forget one."""

from crewmind.auth.keyring import Keyring
from crewmind.store.objects import ObjectStore
from crewmind_graph import erasure_records
from crewmind_graph.database import Runner
from crewmind_graph.erasure_records import ErasureRecord

FOLDER = "erasures"


def subject_digest(keyring: Keyring, erasure: str, subject: str) -> str:
    return keyring.digest("subject", erasure, subject)


async def bring_up_to_date(runner: Runner, objects: ObjectStore) -> None:
    for record in await erasure_records.not_in_ledger(runner):
        await objects.write(f"{FOLDER}/{record.id}", record.model_dump_json().encode(), "An erasure's record")
        await erasure_records.mark_in_ledger(runner, record.id)


async def read_ledger(objects: ObjectStore) -> list[ErasureRecord]:
    keys = await objects.keys(FOLDER)
    return [ErasureRecord.model_validate_json(await objects.read(key, "An erasure's record")) for key in keys]
