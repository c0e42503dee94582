"""What an erasure takes with it."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from crewmind.lifecycle.erasure.removal import with_entangled
from crewmind.policy.weighing import Weigher
from crewmind_graph import erasure, lineage
from crewmind_graph.database import Runner


class ErasureRequest(BaseModel):
    """What a caller has asked to have erased."""

    crew: str
    ids: list[str] = []
    subject: str | None = None
    with_derived: bool
    curated: list[str]
    """The spaces in which another agent's replacement counts as a version."""
    within: str | None = None
    """The subject that the request was confined to."""


class Extent(NamedTuple):
    gone: set[str]
    kept: set[str]
    """What agents built on those, which stays for review."""


async def extent_of(runner: Runner, weigher: Weigher, request: ErasureRequest, chosen: Collection[str]) -> Extent:
    gone = await with_entangled(runner, chosen, request.curated)
    while True:
        quoting = await _quoting(runner, chosen, gone)
        copies = [copy for id, copy in (await lineage.copies(runner, quoting)).items() if id not in gone]
        more = {copy.id for copy in copies if not await weigher.survives(runner, request.crew, copy, gone)}
        if not more:
            below = await lineage.descendants(runner, await lineage.descendant_ids(runner, gone) - gone)
            kept = {
                id for id, relative in below.items() if relative.space and relative.is_within(request.within)
            } - gone
            if not (request.with_derived and kept):
                return Extent(gone, kept)
            more = kept
        gone |= await with_entangled(runner, more)


async def _quoting(runner: Runner, chosen: Collection[str], gone: set[str]) -> Sequence[str]:
    """All but the versions of a summary that were made without any of the rest, whose copies therefore stay."""
    summaries = await erasure.summaries_among(runner, list(gone))
    named = {summaries[id] for id in chosen if id in summaries}
    if not (bystanders := {id for id, session in summaries.items() if session not in named}):
        return list(gone)
    return list(gone & await lineage.descendant_ids(runner, gone - bystanders))
