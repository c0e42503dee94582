"""What can change about a memory without a new version."""

from datetime import timedelta

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import required
from crewmind.core.errors import InvalidInput
from crewmind.core.inputs import Input
from crewmind.core.services import service
from crewmind.store.actions import Action
from crewmind.store.seal import seal
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lifecycle, lineage
from crewmind_graph.memories import Memory
from crewmind_graph.records import NEVER


class Marks(Input):
    pinned: bool | None = Field(None, description="Keep it from decay, the archiver and retention.")
    stability: float | None = Field(None, gt=0, le=1000, description="How many times slower than usual it decays.")
    stale: bool | None = Field(None, description="False says that it still holds after its source's revision.")
    needs_review: bool | None = Field(None, description="False says that it may stay after its source's erasure.")
    ttl_seconds: int | None = Field(None, gt=0, description="Renews its TTL, which then counts from now.")


@service
class Marker:
    writer: Writer
    keyring: Keyring

    async def mark(self, caller: Caller, id: str, marks: Marks) -> Memory:
        changes = marks.model_dump(exclude_none=True)
        flags = {name: value for name, value in changes.items() if name in Memory.model_fields}

        async def work(commit: Commit, caller: Caller) -> Memory:
            [memory] = await required(commit.tx, caller, commit.now, [id])
            caller.require_change(memory)
            memory, digest = memory.model_copy(update=flags), None
            await lineage.flag(
                commit.tx, [id], **{Memory.model_fields[name].alias or name: flags[name] for name in flags}
            )
            if marks.ttl_seconds:
                memory = await _renewed(commit, memory, marks.ttl_seconds)
                digest = seal(self.keyring, memory, (await lineage.inheritance(commit.tx, id)).parents)
            commit.record(Action.MEMORY_MARKED, caller.id, memory=id, space=memory.space, digest=digest, detail=changes)
            return memory

        return await self.writer.run(caller, work)


async def _renewed(commit: Commit, memory: Memory, seconds: int) -> Memory:
    if memory.expires_at == NEVER or memory.origin.is_automatic:
        raise InvalidInput("ttlSeconds renews a TTL, and this memory has none of its own.")
    renewed = memory.model_copy(update={"expires_at": commit.now + timedelta(seconds=seconds)})
    await lifecycle.renew(commit.tx, [memory.id], renewed.expires_at)
    return renewed
