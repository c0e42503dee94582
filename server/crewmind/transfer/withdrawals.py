"""What a later export says has been withdrawn or lifted since an earlier one.

It lifts only retractions that an export brought. What this crew has itself retracted or erased stays so.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from crewmind.auth.keyring import Keyring
from crewmind.retraction.release import undo
from crewmind.store.actions import Action
from crewmind.store.status import sync_status
from crewmind.store.writer import Commit
from crewmind.transfer.ids import local_id
from crewmind_graph import erasure, lineage, transfer, withdrawals


async def take_late_taints(commit: Commit, actor: str, taints: Sequence[tuple[str, str, str]]) -> None:
    """Each is a memory, a retraction and the edge's type. What has been built on them here is quarantined too."""
    for retraction, covered in (await transfer.add_taints(commit.tx, taints)).items():
        family = await lineage.descendants(commit.tx, covered)
        own = [id for id, relative in family.items() if relative.space and not relative.imported_id]
        await transfer.add_taints(commit.tx, [(id, retraction, "QUARANTINED") for id in own])
        await sync_status(commit, actor, [*covered, *own], retraction)


async def take_undoing(commit: Commit, actor: str, id: str, undone_at: datetime) -> None:
    retraction = (await withdrawals.retractions_by_id(commit.tx, [id])).get(id)
    if retraction and retraction.imported_id and not retraction.undone_at:
        commit.tick()
        await undo(commit, actor, id, undone_at)


async def take_releases(commit: Commit, actor: str, releases: Sequence[tuple[str, str]]) -> None:
    """Each is a memory and a retraction."""
    by_retraction = defaultdict(list)
    for memory, id in dict.fromkeys(releases):
        by_retraction[id].append(memory)
    for id, retraction in (await withdrawals.retractions_by_id(commit.tx, list(by_retraction))).items():
        if retraction.imported_id and (freed := await transfer.release(commit.tx, id, by_retraction[id])):
            commit.tick()
            commit.record(Action.RETRACTION_LIFTED, actor, target=id, detail={"memories": len(freed)})
            await sync_status(commit, actor, freed, id)


async def note_erased(commit: Commit, actor: str, keyring: Keyring, exported: Sequence[str]) -> list[str]:
    """Returns the memories that are here. The others get an event, so that no older export can bring them."""
    local = {id: local_id(keyring, commit.crew, id) for id in exported}
    known = await transfer.standings(commit.tx, commit.crew, [*local, *local.values()])
    present = []
    for id in local:
        here = id if id in known else local[id]
        if known.get(here) == "Memory":
            present.append(here)
        elif known.get(here) in (None, "Erased"):
            commit.record(Action.MEMORY_ERASED, actor, memory=here, target=id, status=erasure.ERASED)
    return present
