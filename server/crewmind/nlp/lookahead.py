"""Embeds an agent's next batch while its current one is committed, so that a bulk load leaves no core idle.

It is only a head start: nothing is stored, and a batch that was not announced is embedded as usual.
"""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from crewmind.kit.digests import digest
from crewmind.kit.errors import Unavailable
from crewmind.nlp.analyser import Analyser, passages_to_embed
from crewmind.nlp.models.embedder import Vectors
from crewmind_graph.insertion import Analysis

log = logging.getLogger(__name__)

MOST_AGENTS = 8


class _Batch(NamedTuple):
    """It keeps digests and no text, so an erasure has nothing to take out of it."""

    texts: frozenset[str]
    vectors: asyncio.Task[dict[str, Vectors]]


class Lookahead:
    def __init__(self, analyser: Analyser) -> None:
        self._analyser = analyser
        self._batches: dict[str, _Batch] = {}

    async def analyse(
        self, agent: str, texts: Sequence[tuple[str, Sequence[str]]], upcoming: Sequence[str]
    ) -> list[Analysis]:
        """As `Analyser.analyse`, with what was embedded for the agent ahead. Then it begins on the upcoming texts."""
        analyses = await self._analyser.analyse(texts, await self._take(agent, [text for text, _ in texts]))
        if upcoming:
            self._begin(agent, upcoming)
        return analyses

    def close(self) -> None:
        for batch in self._batches.values():
            batch.vectors.cancel()

    def _begin(self, agent: str, texts: Sequence[str]) -> None:
        """It takes the place of the agent's last, so work that nobody waits for cannot pile up."""
        if last := self._batches.pop(agent, None):
            last.vectors.cancel()
        if len(self._batches) == MOST_AGENTS:
            oldest = next(iter(self._batches))
            self._batches.pop(oldest).vectors.cancel()
        self._batches[agent] = _Batch(frozenset(map(digest, texts)), asyncio.create_task(self._embed(texts)))

    async def _take(self, agent: str, texts: Sequence[str]) -> Mapping[str, Vectors]:
        """Vectors by their passages' digests, if the agent announced any of the texts. Its other writes do not wait."""
        if agent not in self._batches or self._batches[agent].texts.isdisjoint(map(digest, texts)):
            return {}
        return await self._batches.pop(agent).vectors

    async def _embed(self, texts: Sequence[str]) -> dict[str, Vectors]:
        passages = await asyncio.to_thread(lambda: [each for text in texts for each in passages_to_embed(text)])
        try:
            return dict(zip(map(digest, passages), await self._analyser.embed(passages), strict=True))
        except Unavailable as error:
            log.debug("A batch is embedded when it comes: %s", error)
            return {}
