"""The list of revocations. It lives in the object store, so that restoring an older database revives no key."""

import hmac
import logging
from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel

from crewmind.auth.keyring import Keyring
from crewmind.kit.errors import Unavailable
from crewmind.kit.ids import new_id
from crewmind.kit.services import service
from crewmind.store.actions import Action
from crewmind.store.objects import ObjectStore
from crewmind.store.writer import Commit
from crewmind_graph import agents, revocations
from crewmind_graph.agents import Key
from crewmind_graph.database import Database, Runner
from crewmind_graph.errors import DatabaseUnavailable

log = logging.getLogger(__name__)

FOLDER = "revocations"


class Revocation(BaseModel):
    crew: str
    agent: str
    at: datetime
    revoked: list[str]
    kept: dict[str, str]
    """The hashes of the keys that the agent was left with, by id. Without them a restore would lock it out."""
    seal: str = ""

    def digest(self, keyring: Keyring) -> str:
        return keyring.digest("revocation", self.model_dump(mode="json", exclude={"seal"}))


async def revoke(keyring: Keyring, commit: Commit, actor: str, agent: str, ids: Sequence[str]) -> None:
    if ids:
        await _strike(commit, actor, agent, ids)
        kept = await agents.working_hashes(commit.tx, agent)
        record = Revocation(crew=commit.crew, agent=agent, at=commit.now, revoked=list(ids), kept=kept)
        record.seal = record.digest(keyring)
        await revocations.add(commit.tx, new_id(), record.model_dump_json())


async def bring_up_to_date(runner: Runner, objects: ObjectStore) -> None:
    for id, record in (await revocations.waiting(runner)).items():
        await objects.write(f"{FOLDER}/{id}", record.encode(), "A revocation's record")
        await revocations.remove(runner, id)


@service
class Revocations:
    database: Database
    objects: ObjectStore

    async def try_listing(self) -> None:
        """The revocation has been committed, so a failure here must not hide that, or the new key, from the caller."""
        try:
            await bring_up_to_date(self.database, self.objects)
        except (Unavailable, DatabaseUnavailable) as error:
            log.warning("A revocation is listed at the next sweep: %s", error)


async def listed(objects: ObjectStore, keyring: Keyring) -> list[Revocation]:
    """Those that were made under this audit key, oldest first."""
    files = [await objects.read(key, "A revocation's record") for key in await objects.keys(FOLDER)]
    records = sorted(map(Revocation.model_validate_json, files), key=lambda each: each.at)
    return [each for each in records if hmac.compare_digest(each.seal.encode(), each.digest(keyring).encode())]


async def apply_again(record: Revocation, commit: Commit) -> int:
    """Returns how many keys it revoked."""
    keys = {key.id: key for key in await agents.keys_of(commit.tx, record.agent)}
    if revived := [id for id in record.revoked if id in keys and keys[id].revoked_at is None]:
        await _strike(commit, None, record.agent, revived)
        for id in sorted(record.kept.keys() - keys.keys()):
            await agents.add_key(commit.tx, Key(id=id, agent=record.agent, created_at=commit.tick()), record.kept[id])
            commit.record(Action.KEY_ISSUED, None, target=record.agent, detail={"key": id})
    return len(revived)


async def _strike(commit: Commit, actor: str | None, agent: str, ids: Sequence[str]) -> None:
    await agents.revoke_keys(commit.tx, ids, commit.tick())
    for id in ids:
        commit.record(Action.KEY_REVOKED, actor, target=agent, detail={"key": id})
