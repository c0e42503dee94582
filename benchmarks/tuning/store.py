"""One readable scope in a resident index, searched by the server's own code with no database."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from benchmarks.datasets import Turn
from crewmind.nlp.models.embedder import Embedder
from crewmind.nlp.text.keyphrases import find_keyphrases, keyphrase_key
from crewmind.nlp.text.passages import passages
from crewmind.nlp.text.terms import terms
from crewmind.nlp.text.traits import traits
from crewmind.nlp.told_dates import dates_told_in
from crewmind.recall import ranking
from crewmind.recall.evidence import Candidate, Links, Question, Statistics, focus, read_question
from crewmind.recall.pool import Probe
from crewmind.recall.resident.retriever import ResidentRetriever
from crewmind.recall.resident.shard import Shard
from crewmind_graph.indexed import Indexed
from crewmind_graph.insertion import Analysis, Entry, Passage
from crewmind_graph.memories import Kind, Memory
from crewmind_graph.scope import Scope, Selection

NOW = datetime(2026, 1, 1, tzinfo=UTC)
_EVERYTHING = Selection(Scope(("space",), None, NOW))


@dataclass(frozen=True)
class Pool:
    """Everything that `rank` is given for one query."""

    question: Question
    candidates: list[Candidate]
    statistics: Statistics
    links: Links | None


class Store:
    def __init__(self, turns: Sequence[Turn], embedder: Embedder, derivations: Sequence[tuple[str, str]] = ()) -> None:
        self._embedder, shard = embedder, Shard(embedder.dimensions)
        self._retriever = ResidentRetriever([shard])
        pieces = [passages(turn.content) for turn in turns]
        vectors = iter(embedder.encode([piece for own in pieces for piece in own], query=False))
        positions, parents = Counter[str | None](), dict[str, list[str]]()
        for child, parent in derivations:
            parents.setdefault(child, []).append(parent)
        for turn, own in zip(turns, pieces, strict=True):
            memory = _memory(turn, positions[turn.session] if turn.session else None)
            positions[turn.session] += 1
            found = list(map(Passage, (" ".join(terms(piece)) for piece in own), islice(vectors, len(own))))
            analysis = Analysis(
                found, {keyphrase_key(name): name for name in find_keyphrases(turn.content)}, traits(turn.content)
            )
            edges: dict[str, dict[str, bool | str]] = {id: {} for id in parents.get(turn.id, ())}
            shard.put(Indexed.of(Entry(memory, analysis, edges, told_dates=dates_told_in(memory, turn.content))))

    def pool(self, text: str, expand: bool = True, focused: bool = True) -> Pool:
        return asyncio.run(self._pool(read_question(text, NOW), expand, focused))

    async def _pool(self, question: Question, expand: bool, focused: bool) -> Pool:
        statistics = await self._retriever.statistics(_EVERYTHING, question.terms)
        [vector] = self._embedder.encode([focus(question, statistics) if focused else question.text], query=True)
        probe = Probe(self._retriever, question, statistics, vector, self._embedder.calibrate)
        found = await probe.gather(_EVERYTHING, ranking.DEPTH, expand)
        return Pool(question, list(found.candidates.values()), statistics, found.links)


def _memory(turn: Turn, position: int | None) -> Memory:
    return Memory(
        id=turn.id,
        crew="crew",
        space="space",
        author="author",
        content=turn.content,
        kind=Kind.WORKING if turn.session else Kind.SEMANTIC,
        occurred_at=turn.occurred_at or NOW,
        created_at=NOW,
        session=turn.session or "",
        position=position,
        speaker=turn.speaker,
    )
