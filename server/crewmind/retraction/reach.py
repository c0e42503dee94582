"""What a retraction covers: what derives from its roots, and what restates them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from more_itertools import chunked
from pydantic import BaseModel, Field

from crewmind.core.clock import Clock
from crewmind.core.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.policy.restatement import Verdict, may_restate
from crewmind.policy.restatement_check import Pair, RestatementCheck
from crewmind.policy.weighing import Weigher
from crewmind.store.passage_cache import PassageCache
from crewmind_graph import (
    lineage,
    memories,
    receipts,
    retractions,
    search,
    spaces,
)
from crewmind_graph.database import Database, Runner
from crewmind_graph.memories import Memory
from crewmind_graph.records import NEVER
from crewmind_graph.retractions import Retraction, Ring
from crewmind_graph.scope import Filter, Scope, Selection
from crewmind_graph.search import IndexedPassage

_AT_ONCE = 400
"""Spaces or authors in one search. Lucene takes 1,024 clauses."""
_MOST_TERMS = 32
_FIRST_DEPTH = 50


@dataclass(frozen=True)
class Reach:
    retraction: Retraction
    retracted: Sequence[str]
    quarantined: Sequence[str]
    stubs: Sequence[str]
    earliest: datetime = NEVER
    restated: Sequence[str] = ()
    exposed: Mapping[str, bool] = field(default_factory=dict)
    """Whether each is suspect. These two are only for a dry run. Otherwise they are read when asked for."""
    dry_run: bool = False
    exposure_complete: bool | None = None
    """None until the processes have been asked for their receipts."""

    @property
    def covered(self) -> list[str]:
        return [*self.retracted, *self.quarantined, *self.stubs]


async def reach_of(runner: Runner, retraction: Retraction) -> Reach:
    return Reach(retraction, *await retractions.reach(runner, retraction.id))


class Roots(BaseModel):
    """Where a retraction starts."""

    retracted: list[str] = []
    quarantined: list[str] = []
    source_digest: str | None = None
    subject: str = Field("", exclude=True)
    against: str | None = None
    ring: Ring | None = None
    """Why the quarantined ones are, if not for citing a source."""
    unsure: dict[str, str] = {}
    """Memories that are to be suspect, each with the claim that it may restate."""
    within: str | None = None
    """The subject that its request was confined to. It changes no memory of another."""
    told: list[str] = []
    """The runs of the caller, which knows of it."""
    covered: list[str] | None = None
    """What its first commit covered, if that was all that derives from them."""

    @property
    def ids(self) -> list[str]:
        return [*self.retracted, *self.quarantined]

    @property
    def claims(self) -> list[str]:
        """What was itself found wrong. What merely cites a wrong source may yet be right."""
        return self.ids if self.ring else self.retracted


class Restatements(NamedTuple):
    sure: set[str]
    unsure: dict[str, str]
    """Each with the claim that it may restate."""


@service
class ReachFinder:
    clock: Clock
    database: Database
    analyser: Analyser
    passage_cache: PassageCache
    restatement_check: RestatementCheck
    weigher: Weigher

    async def declared(self, runner: Runner, retraction: Retraction, roots: Roots) -> Reach:
        """What it would cover now. A corroborated copy is spared if its other contributors are enough."""
        tainted, retracted = set(roots.ids), set(roots.retracted)
        family = await lineage.descendants(runner, tainted)
        for id, relative in family.items():
            if id not in tainted and not tainted.isdisjoint(relative.parents) and relative.is_within(roots.within):
                corroborated = len(relative.contributors) > 1
                if not (corroborated and await self.weigher.survives(runner, retraction.crew, relative, tainted)):
                    tainted.add(id)
        below = [relative for id, relative in family.items() if id in tainted and id not in retracted]
        return Reach(
            retraction,
            roots.retracted,
            quarantined=[each.id for each in below if each.space],
            stubs=[each.id for each in below if not each.space],
            earliest=min((relative.created_at for relative in family.values()), default=NEVER),
        )

    async def restatements(self, crew: str, claim_ids: Sequence[str], passed_over: Collection[str]) -> Restatements:
        found = Restatements(set(), {})
        for claim in (await memories.fetch_unchecked(self.database, claim_ids)).values():
            near = [id for id in await self._near(crew, claim) if id not in passed_over and id not in found.sure]
            stored = await memories.fetch_unchecked(self.database, near)
            relatives = await lineage.relatives(self.database, list(stored))
            pairs = [Pair(claim, stored[id], relative.parents) for id, relative in relatives.items()]
            sources = await self.sources_of(claim.id) if pairs else ()
            for pair, verdict in zip(pairs, await self.restatement_check.judge_now(self.database, pairs), strict=True):
                if verdict is Verdict.RESTATES and pair.memory.id not in sources:
                    found.sure.add(pair.memory.id)
                elif verdict is not Verdict.UNRELATED:
                    found.unsure[pair.memory.id] = claim.id
        return found

    async def sources_of(self, claim: str) -> Collection[str]:
        """Retracting a copy does not overrule its original, whose author is asked instead."""
        return await lineage.ancestors(self.database, [claim])

    async def _near(self, crew: str, claim: Memory) -> set[str]:
        """Active memories that are like the claim, by someone who knew it."""
        knowers = list({claim.author, *(each.agent for each in await receipts.readers(self.database, [claim.id]))})
        homes, near = await spaces.once_readable(self.database, knowers), set[str]()
        for own in (await self.passage_cache.read(self.database, [claim.id])).values():
            for some in chunked(homes, _AT_ONCE):
                scope = Scope(tuple(some), None, self.clock())
                wanted = Filter(subject=claim.subject or None, authors=knowers if len(knowers) < _AT_ONCE else None)
                near |= await self._like(own, Selection(scope, wanted, any_status=True))
        return near

    async def _like(self, claim: IndexedPassage, selection: Selection) -> set[str]:
        """Agents repeat themselves, so it goes deeper for as long as much of what it finds is alike."""
        wanted, depth = set(claim.terms.split()), _FIRST_DEPTH
        weights = dict.fromkeys(sorted(wanted)[:_MOST_TERMS], 1.0)
        while True:
            found = await search.candidates(self.database, selection, claim.vector, weights, (), depth, exact=False)
            alike = []
            for each in (await self.passage_cache.read(self.database, found.found)).values():
                similarity = self.analyser.embedder.calibrate(float(each.vector @ claim.vector))
                if may_restate(similarity, len(wanted.intersection(each.terms.split())) / (len(wanted) or 1)):
                    alike.append(each.id)
            if found.exhausted or 2 * len(alike) < len(found.found):
                return set(alike)
            depth *= 4
