"""Retractions that a later export brings for memories which an earlier one brought."""

from collections.abc import Sequence

from crewmind.store.status import settle
from crewmind.store.writer import Commit
from crewmind_graph import lineage, transfer


async def take_late_taints(commit: Commit, actor: str, taints: Sequence[tuple[str, str, str]]) -> None:
    """Each is a memory, a retraction and the edge's type. What has been built on them here is quarantined too."""
    for retraction, covered in (await transfer.add_taints(commit.tx, taints)).items():
        family = await lineage.descendants(commit.tx, covered)
        own = [id for id, relative in family.items() if relative.space and not relative.imported_id]
        await transfer.add_taints(commit.tx, [(id, retraction, "QUARANTINED") for id in own])
        await settle(commit, actor, [*covered, *own], retraction)
