"""Fills the shared space straight through the graph layer, since embedding a million texts would take hours.

Each memory is halves of two real texts, and its vector lies between theirs. No event is written for it.
"""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np

from benchmarks.client import Agent
from crewmind.core.ids import new_id
from crewmind.nlp.models.embedder import Embedder, Vectors, normalised
from crewmind.nlp.text.keyphrases import find_keyphrases, keyphrase_key
from crewmind.nlp.text.terms import terms
from crewmind_graph import conflicts, insertion
from crewmind_graph.database import Address, Database, Transaction
from crewmind_graph.insertion import Analysis, Entry, Passage
from crewmind_graph.memories import Kind, Memory

STEP = 1_000
SUBJECTS = 100
CATEGORIES = 2
EPOCH = datetime(2024, 1, 1, tzinfo=UTC)


class Filler:
    def __init__(
        self, texts: Sequence[str], embedder: Embedder, most: int, author: Agent, subjects: int = SUBJECTS
    ) -> None:
        self._subjects = subjects
        self._halves = [" ".join(text.split()[:15]) for text in texts]
        self._terms = [" ".join(terms(half)) for half in self._halves]
        self._entities = [{keyphrase_key(name): name for name in find_keyphrases(half)[:1]} for half in self._halves]
        self._real = embedder.encode(self._halves, query=False)
        viewer = author.call("{ viewer { id crew { id } } }")
        [self.space] = (each["id"] for each in author.call("{ spaces { id name } }") if each["name"] == "shared")
        self._place = {"crew": viewer["crew"]["id"], "space": self.space, "author": viewer["id"]}
        self._random = np.random.default_rng(0)
        self.vectors: Vectors = np.empty((most, embedder.dimensions), np.float32)
        self.ids: list[str] = []
        """Memory n has the subject n % SUBJECTS, and the category n % CATEGORIES."""

    async def fill_to(self, address: Address, size: int) -> None:
        """The next batch is made while the last is being written."""
        database, writing = Database(address), None
        while len(self.ids) < size:
            entries = await asyncio.to_thread(self._batch, min(STEP, size - len(self.ids)))
            if writing:
                await writing
            writing = asyncio.create_task(database.transact(partial(_insert, entries)))
        if writing:
            await writing
        await database.close()

    def _batch(self, size: int) -> list[Entry]:
        start, (firsts, seconds) = len(self.ids), self._random.integers(len(self._real), size=(2, size))
        noise = self._random.normal(0, 0.02, (size, self._real.shape[1]))
        self.vectors[start : start + size] = normalised(self._real[firsts] + 0.7 * self._real[seconds] + noise)
        entries = []
        for n, (first, second) in enumerate(zip(firsts, seconds, strict=True), start):
            memory = Memory(
                id=new_id(),
                content=f"{self._halves[first]} {self._halves[second]}",
                kind=Kind.SEMANTIC,
                subject=str(n % self._subjects) if self._subjects else "",
                category=str(n % CATEGORIES),
                occurred_at=EPOCH + timedelta(seconds=n),
                created_at=datetime.now(UTC),
                **self._place,
            )
            passage = Passage(f"{self._terms[first]} {self._terms[second]}", self.vectors[n])
            entries.append(Entry(memory, Analysis([passage], self._entities[first], 0)))
            self.ids.append(memory.id)
        return entries


async def _insert(entries: Sequence[Entry], tx: Transaction) -> None:
    await insertion.insert(tx, entries)
    await conflicts.record(tx, [entry.memory.id for entry in entries], [], EPOCH)
