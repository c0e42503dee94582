"""A recalled memory, and how it is read from the graph."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from crewmind.core.crew_cache import CrewCache, CrewCaches
from crewmind.core.services import service
from crewmind.core.telemetry import Telemetry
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
SPARE = 4
"""Read beyond those that are wanted, since an original and its promoted copy make one hit."""
READ_AHEAD, FEWEST_MISSES = 50, 3
"""So many more are read once the cache has lasted for so many queries."""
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
    caches: CrewCaches
    telemetry: Telemetry
    texts: Texts

    async def read(
        self, selection: Selection, ids: Sequence[str], limit: int, reads_ahead: bool = False
    ) -> list[Fetched]:
        """The first so many that may be recalled, each once."""
        asked, found = ids[: limit + SPARE], dict[str, tuple[int, search.Hit]]()
        rows = await self._rows(selection, asked, ids[len(asked) : len(asked) + READ_AHEAD] if reads_ahead else ())
        for place, id in enumerate(asked):
            if (row := rows.get(id)) and len(found) < limit:
                found.setdefault(row.memory.id, (place, row))
        cold = [row.memory for _, row in found.values() if row.memory.content is None]
        texts = dict(
            zip((each.id for each in cold), await asyncio.gather(*map(self.texts.if_available, cold)), strict=True)
        )
        return [
            Fetched(place, memory, texts.get(memory.id, memory.content), trust, links)
            for place, (memory, trust, links, _) in found.values()
        ]

    async def _rows(self, selection: Selection, ids: Sequence[str], ahead: Sequence[str]) -> dict[str, search.Hit]:
        """From the crew's cache, and else from the database. A query also brings those `ahead` into the cache."""
        cache, version = self.caches.of(selection.scope.crew), self.caches.version
        rows = {id: self._as_last_used(row) for id, row in _cached(cache, selection, ids).items()}
        if not (missing := [id for id in ids if id not in rows]):
            return rows
        if cache and cache.misses >= FEWEST_MISSES:
            missing += set(ahead) - _cached(cache, selection, ahead).keys()
        with self.telemetry.stage("read hits"):
            read = await search.hits(self.database, selection, missing)
        if cache:
            cache.misses += 1
            for id, row in read.items():
                if text := row.memory.content:  # An archived memory counts its reads.
                    cache.put((selection.key, id), row, version, row.memory.id, len(text))
        return rows | read

    def _as_last_used(self, row: search.Hit) -> search.Hit:
        used = self.caches.last_used.get(row.memory.id)
        return row._replace(memory=row.memory.model_copy(update={"last_used_at": used})) if used else row

    async def read_unranked(self, selection: Selection, ids: Sequence[str]) -> list[Hit]:
        found = await self.read(selection, ids, len(ids))
        return [unranked(each.memory, each.text, each.trust, each.links) for each in found]

    async def linked(self, selection: Selection, hits: Sequence[Hit]) -> list[Hit]:
        """What surely updates or contradicts these and is not among them, and what does so to that in turn."""
        present, found, last = {each.id for hit in hits for each in (hit.memory, *hit.repeats)}, [], hits
        for _ in range(LONGEST_CHAIN):
            sure = (id for hit in last for id, link in hit.links.items() if link.type in SURE_LINKS)
            missing = [id for id in dict.fromkeys(sure) if id not in present]
            read = await self.read_unranked(selection, missing)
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


def _cached(cache: CrewCache | None, selection: Selection, ids: Sequence[str]) -> dict[str, search.Hit]:
    now = selection.scope.now.timestamp()
    return {id: row for id in ids if (row := cache.get((selection.key, id))) and row.until > now} if cache else {}


def unranked(memory: Memory, text: str | None, trust: float = 1, links: Mapping[str, Link] | None = None) -> Hit:
    place = (memory.session or None, memory.position, memory.occurred_at.timestamp())
    candidate = Candidate(memory.id, 0, "", 0, 0, memory.speaker, *place, memory.spoken_as)
    return Hit(memory, text, trust, links or {}, Ranked(memory.id, 0), candidate)
