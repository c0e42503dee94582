"""What a later export says has been withdrawn or lifted since an earlier one."""

from collections.abc import Collection, Mapping, Sequence

from crewmind.lifecycle.erasure.extent import ErasureRequest, extent_of
from crewmind.lifecycle.erasure.removal import erase_again
from crewmind.policy.weighing import Weigher
from crewmind.retraction.spreading import cover_again, expose_later
from crewmind.store.actions import Action
from crewmind.store.status import sync_status
from crewmind.store.writer import Commit
from crewmind.transfer.ids import local_id
from crewmind_graph import erasure, lineage, transfer


async def take_taints(commit: Commit, actor: str, retraction: str, taints: Mapping[str, bool]) -> list[str]:
    """`taints` says of each memory whether it was itself retracted. Returns the task that finds suspects, if any."""
    retracted = {id for id, is_retracted in taints.items() if is_retracted}
    if not (covered := await cover_again(commit, actor, retraction, taints, retracted)):
        return []
    family = await lineage.descendants(commit.tx, covered)
    built_here = [id for id, relative in family.items() if relative.space and not relative.imported_id]
    covered += await cover_again(commit, actor, retraction, built_here, retracted)
    return [await expose_later(commit, retraction, covered, retracted)]


async def take_releases(commit: Commit, actor: str, retraction: str, ids: Collection[str]) -> None:
    if freed := await transfer.release(commit.tx, retraction, list(ids)):
        commit.tick()
        commit.record(Action.RETRACTION_LIFTED, actor, target=retraction, detail={"memories": len(freed)})
        await sync_status(commit, actor, freed, retraction)


async def take_erasures(commit: Commit, actor: str, weigher: Weigher, exported: Sequence[str]) -> set[str]:
    """Returns all the memories that went. One that is not here gets an event, so that no older export can bring it."""
    local = {id: local_id(commit.keyring, commit.crew, id) for id in exported}
    known = await transfer.labels(commit.tx, commit.crew, [*local, *local.values()])
    present = []
    for id in local:
        here = id if id in known else local[id]
        if known.get(here) == "Memory":
            present.append(here)
        elif known.get(here) in (None, "Erased"):
            commit.record(Action.MEMORY_ERASED, actor, memory=here, target=id, status=erasure.ERASED)
    if not present:
        return set()
    request = ErasureRequest(crew=commit.crew, with_derived=False, curated=[])
    extent = await extent_of(commit.tx, weigher, request, present)
    await erase_again(commit, actor, extent.gone, extent.kept)
    return extent.gone
