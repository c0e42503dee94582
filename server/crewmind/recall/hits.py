"""A recalled memory, and how it is read from the graph."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from crewmind.auth.authenticator import KeyCheck
from crewmind.core.services import service
from crewmind.nlp.text.passages import passages
from crewmind.nlp.text.terms import terms
from crewmind.reading.updates import Said
from crewmind.recall.evidence import Candidate
from crewmind.recall.ranking import Ranked
from crewmind.store.texts import Texts
from crewmind_graph import search
from crewmind_graph.conflicts import SURE_LINKS, Link, LinkType
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.scope import Selection

LONGEST_CHAIN = 4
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

    @property
    def said(self) -> Said:
        return Said(self.memory, self.trust, self.links, self.repeats)

    @property
    def conflicted(self) -> bool:
        return bool(self.disputed_by) or any(link.type is LinkType.CONTRADICTS for link in self.links.values())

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
        """What surely updates or contradicts these and is not among them, and what does so to that in turn."""
        present, found, last = {each.id for hit in hits for each in (hit.memory, *hit.repeats)}, [], hits
        for _ in range(LONGEST_CHAIN):
            sure = (id for hit in last for id, link in hit.links.items() if link.type in SURE_LINKS)
            missing = [id for id in dict.fromkeys(sure) if id not in present]
            read = await self.read_unranked(selection, missing, len(missing))
            last = [each for each in read if each.memory.id not in present]
            present.update(missing, (each.memory.id for each in last))
            found += last
        return found

    async def relinked(self, selection: Selection, hits: Sequence[Hit]) -> list[Hit]:
        """With the facts and links that they have now."""
        found = await self.read(selection, [hit.memory.id for hit in hits], len(hits))
        fresh = {each.memory.id: each for each in found}
        return [
            replace(hit, memory=now.memory, links={**hit.links, **now.links})
            if (now := fresh.get(hit.memory.id))
            else hit
            for hit in hits
        ]


def unranked(memory: Memory, text: str | None, trust: float = 1, links: Mapping[str, Link] | None = None) -> Hit:
    place = (memory.session or None, memory.position, memory.occurred_at.timestamp())
    candidate = Candidate(memory.id, 0, "", 0, 0, memory.speaker, *place, memory.spoken_as)
    return Hit(memory, text, trust, links or {}, Ranked(memory.id, 0), candidate)
