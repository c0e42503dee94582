"""Where a recall finds its candidates. Whatever a retriever offers is checked by the database before it is shown."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from crewmind.recall import evidence
from crewmind.recall.evidence import Candidate, Links, Mention, Statistics
from crewmind.store.passage_cache import PassageCache
from crewmind_graph import search
from crewmind_graph.database import Database
from crewmind_graph.memories import Origin
from crewmind_graph.scope import Selection
from crewmind_graph.search import Hop, IndexedPassage, Query
from crewmind_graph.speakers import role_of
from crewmind_graph.told_dates import Span


class Wanted(NamedTuple):
    """What the three arms look for."""

    vector: Query
    weights: Mapping[str, float]
    periods: Sequence[Span]


class Match(NamedTuple):
    passage: Candidate
    """A memory, as one of its passages shows it, and with no similarity yet."""
    cosine: float


class Retriever(Protocol):
    async def statistics(self, selection: Selection, terms: Sequence[str]) -> Statistics:
        """Counts passages, whatever their kind, tier, time or status."""

    async def candidates(self, selection: Selection, wanted: Wanted, depth: int) -> tuple[list[Match], bool]:
        """Each arm's best passages, and whether a deeper search would find nothing more."""

    async def expand(
        self, selection: Selection, vector: Query, hop: Hop, known: Collection[str]
    ) -> tuple[list[Match], Links]:
        """The first passage of each memory that lies next to the seeds and is not known yet."""

    async def adjacent(self, selection: Selection, ids: Sequence[str]) -> Mapping[str, Sequence[str]]:
        """The turns just before and after each."""

    async def matches(self, keys: Sequence[str], vector: Query) -> list[Match]:
        """The first passage of each of these memories, which a selection has just given."""


@dataclass(frozen=True)
class GraphRetriever:
    """Neo4j's own indexes, which take any scope and any filter."""

    database: Database
    passage_cache: PassageCache
    exact: bool = False

    async def statistics(self, selection: Selection, terms: Sequence[str]) -> Statistics:
        size, frequencies = await search.statistics(
            self.database, selection, terms, evidence.MAX_SIZE, evidence.MAX_FREQUENCY
        )
        return Statistics(size, dict(zip(terms, frequencies, strict=True)))

    async def candidates(self, selection: Selection, wanted: Wanted, depth: int) -> tuple[list[Match], bool]:
        found = await search.candidates(self.database, selection, *wanted, depth, self.exact)
        return await self.matches(found.found, wanted.vector), found.exhausted

    async def expand(
        self, selection: Selection, vector: Query, hop: Hop, known: Collection[str]
    ) -> tuple[list[Match], Links]:
        expansion = await search.expand(
            self.database,
            selection,
            hop,
            known=list(known),
            max_mentions=evidence.MAX_MENTIONS,
            few_mentions=evidence.FEW_MENTIONS,
        )
        matches = await self.matches([id for id in expansion.found if id not in known], vector)
        return matches, Links(expansion.derivations, list(map(Mention._make, expansion.mentions)))

    async def adjacent(self, selection: Selection, ids: Sequence[str]) -> Mapping[str, Sequence[str]]:
        return await search.adjacent(self.database, selection, ids)

    async def matches(self, keys: Sequence[str], vector: Query) -> list[Match]:
        if not (found := await self.passage_cache.read(self.database, keys)):
            return []
        passages = [as_candidate(passage, int(key.partition("#")[2] or 1) - 1) for key, passage in found.items()]
        vectors = np.array([passage.vector for passage in found.values()])
        return list(map(Match, passages, cosines(vectors, vector).tolist()))


def as_candidate(passage: IndexedPassage, index: int) -> Candidate:
    return Candidate(
        id=passage.id,
        similarity=0,
        terms=passage.terms,
        length=passage.length,
        traits=passage.traits,
        speaker=passage.speaker,
        session=passage.session or None,
        position=passage.position,
        occurred_at=passage.occurred_at,
        role=role_of(passage.role, passage.speaker),
        tells_of=passage.tells_of or (),
        passage=index,
        is_summary=passage.origin == Origin.SUMMARY,
        subject=passage.subject,
        utc_offset=passage.utc_offset or 0,
    )


def cosines(vectors: NDArray[np.float32], query: Query) -> NDArray[np.float32]:
    """Not a matrix product: BLAS rounds equal rows differently, which would reorder ties."""
    found: NDArray[np.float32] = np.einsum("ij,j->i", vectors, query)
    return found
