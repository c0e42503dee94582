"""Turns text into what the indexes hold, on threads, so that no model blocks the event loop."""

import asyncio
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from crewmind.nlp.models.embedder import Embedder, Vectors
from crewmind.nlp.text.keyphrases import find_keyphrases, keyphrase_key
from crewmind.nlp.text.passages import passages
from crewmind.nlp.text.terms import terms
from crewmind.nlp.text.traits import traits
from crewmind_client.credentials import mask_pieces
from crewmind_graph.insertion import Analysis, Passage

Result = TypeVar("Result")


class Analyser:
    def __init__(self, embedder: Embedder) -> None:
        self.embedder = embedder
        self._threads = os.cpu_count() or 1
        # With a quick embedder the event loop is what recalls wait for, so it keeps a core to itself.
        query_threads = max(1, self._threads - 1) if embedder.at_once else self._threads
        # Apart, so that a query never queues behind an import.
        self._reading = ThreadPoolExecutor(query_threads, "query")
        self._writing = ThreadPoolExecutor(self._threads, "analysis")

    async def for_query(self, work: Callable[[Embedder], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._reading, work, self.embedder)

    async def analyse_one(self, text: str, named: Sequence[str] = ()) -> Analysis:
        return (await self.analyse([(text, named)]))[0]

    async def analyse(self, texts: Sequence[tuple[str, Sequence[str]]]) -> list[Analysis]:
        """Each text comes with the entities that its writer names."""
        loop = asyncio.get_running_loop()
        if len(texts) == 1 and len(texts[0][0]) < 2_000:  # The common case takes one hop to a thread.
            return [await loop.run_in_executor(self._writing, self._whole, *texts[0])]
        read = await loop.run_in_executor(self._writing, lambda: [_read(*each) for each in texts])
        vectors = iter(await self.embed([each for pieces, _, _ in read for each in pieces]))
        return [
            Analysis([Passage(" ".join(found), next(vectors)) for found in worded], *rest) for _, worded, rest in read
        ]

    async def embed(self, texts: Sequence[str]) -> list[Vectors]:
        """In small steps, only a few queued at a time, so that other writers take turns with a large one."""
        loop, step, turns = asyncio.get_running_loop(), self.embedder.step, asyncio.Semaphore(self._threads)

        async def one_step(start: int) -> Vectors:
            async with turns:
                return await loop.run_in_executor(
                    self._writing, self.embedder.encode, texts[start : start + step], False
                )

        steps = await asyncio.gather(*map(one_step, range(0, len(texts), step)))
        return [vector for vectors in steps for vector in vectors]

    def close(self) -> None:
        self._reading.shutdown(cancel_futures=True)
        self._writing.shutdown(cancel_futures=True)
        self.embedder.close()

    def _whole(self, text: str, named: Sequence[str]) -> Analysis:
        pieces, worded, rest = _read(text, named)
        vectors = self.embedder.encode(pieces, query=False)
        return Analysis(
            [Passage(" ".join(found), vector) for found, vector in zip(worded, vectors, strict=True)], *rest
        )


def passages_to_embed(text: str) -> list[str]:
    return mask_pieces(text, passages(text))


def _read(text: str, named: Sequence[str]) -> tuple[list[str], list[list[str]], tuple[dict[str, str], int, set[str]]]:
    """The passages to embed are masked wherever they go, since the embedder may be a provider's."""
    pieces = passages(text)
    names: dict[str, str] = {}
    for name in (*named, *find_keyphrases(text)):
        names.setdefault(keyphrase_key(name), name)
    return (
        mask_pieces(text, pieces),
        [terms(piece) for piece in pieces],
        (names, traits(text), set(map(keyphrase_key, named))),
    )
