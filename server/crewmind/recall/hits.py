"""A recalled memory, and how it is read from the graph."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from crewmind.auth.authenticator import KeyCheck
from crewmind.kit.services import service
from crewmind.nlp.text.passages import passages
from crewmind.nlp.text.terms import terms
from crewmind.recall.evidence import Candidate
from crewmind.recall.ranking import Ranked
from crewmind.store.texts import Texts
from crewmind_graph import search
from crewmind_graph.conflicts import Link
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.scope import Selection

_NEAREST_PASSAGE = 0.3
"""What being nearest in meaning is worth, as a share of the query's terms."""


@dataclass(frozen=True, eq=False)
class Hit:
    memory: Memory
    text: str | None
    """None if it is unavailable."""
    trust: float
    links: Mapping[str, Link]
    ranked: Ranked
    candidate: Candidate
    weights: Mapping[str, float] = field(default_factory=dict)
    """Each query term's share of the query."""
    repeats: Sequence[Memory] = ()
    """Others that say the same."""
    outdated_by: Memory | None = None
    disputed_by: Sequence[Memory] = ()
    outdates: Sequence[Memory] = ()

    @property
    def conflicted(self) -> bool:
        return bool(self.disputed_by) or Link.CONTRADICTS in self.links.values()

    @property
    def is_in_dispute(self) -> bool:
        """It is conflicted, and not only with what it outdates or is outdated by."""
        settled = {each.id for each in (*self.outdates, self.outdated_by) if each}
        return bool(self.disputed_by) or any(
            link is Link.CONTRADICTS and id not in settled for id, link in self.links.items()
        )

    @cached_property
    def passage(self) -> str:
        """The one that matches best."""
        found = passages(self.text or "")
        if len(found) == 1:
            return found[0]
        worth = [self.worth(each) + _NEAREST_PASSAGE * (n == self.candidate.passage) for n, each in enumerate(found)]
        return found[worth.index(max(worth))]

    def worth(self, text: str) -> float:
        """The share of the query that a part of it holds."""
        return sum(self.weights.get(term, 0) for term in set(terms(text)))

    def rescored(self, score: float, part: str) -> "Hit":
        return replace(self, ranked=self.ranked.rescored(score, part))


class Fetched(NamedTuple):
    place: int
    """Among the ids that were asked for."""
    memory: Memory
    text: str | None
    trust: float
    links: Mapping[str, Link]


@service
class HitReader:
    database: Database
    texts: Texts

    async def read(
        self, selection: Selection, ids: Sequence[str], limit: int, check: KeyCheck | None = None
    ) -> list[Fetched]:
        """The first so many that may be recalled. A check that no query has taken rides on this one."""
        if not ids:
            return []
        if check and not check.is_taken:
            check.is_taken = True
            found, check.access = await search.hits(self.database, selection, ids, limit, check.key_hash)
        else:
            found, _ = await search.hits(self.database, selection, ids, limit)
        cold = [each.memory for each in found if each.memory.content is None]
        texts = dict(
            zip((each.id for each in cold), await asyncio.gather(*map(self.texts.if_available, cold)), strict=True)
        )
        return [
            Fetched(place, memory, texts.get(memory.id, memory.content), trust, links)
            for place, memory, trust, links in found
        ]

    async def read_unranked(self, selection: Selection, ids: Sequence[str], limit: int) -> list[Hit]:
        found = await self.read(selection, ids, limit)
        return [unranked(each.memory, each.text, each.trust, each.links) for each in found]

    async def linked(self, selection: Selection, hits: Sequence[Hit]) -> list[Hit]:
        """What the worker has linked to these, and is not among them."""
        present = {each.id for hit in hits for each in (hit.memory, *hit.repeats)}
        wanted = [id for hit in hits for id, link in hit.links.items() if link is not Link.CONSISTENT_WITH]
        missing = [id for id in dict.fromkeys(wanted) if id not in present]
        return [hit for hit in await self.read_unranked(selection, missing, len(hits)) if hit.memory.id not in present]


def unranked(memory: Memory, text: str | None, trust: float = 1, links: Mapping[str, Link] | None = None) -> Hit:
    place = (memory.session or None, memory.position, memory.occurred_at.timestamp())
    candidate = Candidate(memory.id, 0, "", 0, 0, memory.speaker, *place, memory.spoken_as)
    return Hit(memory, text, trust, links or {}, Ranked(memory.id, 0), candidate)
