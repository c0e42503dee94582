"""CrewAI's `Memory`, with the server doing the embedding and the search.

A storage back end alone would be given a vector and no text, which rules out keyword and graph search.
"""

import re
import time
from typing import Any, Self

from crewai import Agent
from crewai.events.event_bus import crewai_event_bus
from crewai.events.types.memory_events import MemoryQueryCompletedEvent, MemoryQueryFailedEvent, MemoryQueryStartedEvent
from crewai.memory.types import MemoryMatch, MemoryRecord
from crewai.memory.unified_memory import Memory
from crewai.memory.utils import join_scope_paths

from crewmind_client import Client, CrewmindError, InvalidInput, NotFound
from crewmind_client.crewai.storage import CrewmindStorage
from crewmind_client.references import listed

MOST_QUERY_CHARACTERS = 50_000
NO_EMBEDDER = {"provider": "none. To copy an agent use CrewmindAgent, and after a checkpoint set its memory again"}
"""CrewAI copies and restores this as a plain `Memory`. That must fail, and not send memories to its default, OpenAI."""

_BOILERPLATE = re.compile(r"\nAgent: [^\n]*\nExpected result: .*?(?=\nResult: )", re.DOTALL)
"""Many tasks share these lines, so a retraction of one result would find part of its wording in all the others."""


class CrewmindMemory(Memory):
    """One agent's memory. Records go to `space`, and those marked private to the agent's private space."""

    def __init__(self, client: Client, *, space: str = "shared", llm: Any = None, **options: Any) -> None:
        # A checkpoint holds the fields as JSON, so the client and its key stay out of them.
        super().__init__(storage={}, embedder=NO_EMBEDDER, llm=llm or {}, **options)
        self._storage = CrewmindStorage(client, space)

    def extract_memories(self, content: str) -> list[str]:
        """With an `llm`, CrewAI splits a task's result into statements. Without, it is kept whole, with its task."""
        if not self.llm:
            return [_BOILERPLATE.sub("", content, count=1)] if content.strip() else []
        return list(super().extract_memories(content))

    def remember_many(self, contents: list[str], *arguments: Any, **options: Any) -> list[MemoryRecord]:
        return list(super().remember_many(listed(contents, "contents"), *arguments, **options))

    def recall(
        self,
        query: str,
        scope: str | None = None,
        categories: list[str] | None = None,
        limit: int = 10,
        depth: str = "deep",
        source: str | None = None,
        include_private: bool = False,
    ) -> list[MemoryMatch]:
        self.drain_writes()
        if not query.strip() or limit < 1:
            return []
        event, started = {"query": query, "limit": limit, "source_type": "unified_memory"}, time.perf_counter()
        crewai_event_bus.emit(self, MemoryQueryStartedEvent(**event))
        try:
            within = join_scope_paths(self.root_scope, scope)
            text = query[:MOST_QUERY_CHARACTERS]
            matches = self._storage.find(text, within, categories, limit, source, include_private)
        except CrewmindError as error:
            crewai_event_bus.emit(self, MemoryQueryFailedEvent(**event, error=str(error)))
            raise
        if matches and not self.read_only:
            matches[0].rechecks = self._storage.pending_rechecks(within, source, include_private)
        milliseconds = (time.perf_counter() - started) * 1000
        crewai_event_bus.emit(self, MemoryQueryCompletedEvent(**event, results=matches, query_time_ms=milliseconds))
        return list(matches)

    def update(
        self,
        record_id: str,
        content: str | None = None,
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
    ) -> MemoryRecord:
        """Stores a new version, and returns it with its new id."""
        self.drain_writes()
        if (record := self._storage.get_record(record_id)) is None:
            raise NotFound("The record was not found, or has a newer version.")
        if importance not in (None, record.importance):
            raise InvalidInput("A memory's importance is set when it is written, and cannot be changed.")
        if self.read_only:
            return record
        changes = {"content": content, "scope": scope, "categories": categories, "metadata": metadata}
        return self._storage.revise(record.model_copy(update={k: v for k, v in changes.items() if v is not None}))

    def _encode_batch(
        self,
        contents: list[str],
        scope: str | None = None,
        categories: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        importance: float | None = None,
        source: str | None = None,
        private: bool = False,
        root_scope: str | None = None,
    ) -> list[MemoryRecord]:
        """Every save passes here, inside CrewAI's own events and write queue. Its LLM never merges or drops one."""
        fields = {
            "scope": join_scope_paths(root_scope, scope),
            "categories": categories or [],
            "metadata": metadata or {},
            "importance": self.default_importance if importance is None else importance,
            "source": source,
            "private": private,
        }
        return list(self._storage.add([MemoryRecord(content=each, **fields) for each in contents]))


class CrewmindAgent(Agent):
    """An `Agent` that keeps its memory when CrewAI copies it, as `kickoff_for_each`, `train` and `test` do."""

    def copy(self) -> Self:
        copied: Self = Agent.copy(self.model_copy(update={"memory": None}))
        copied.memory = self.memory
        return copied
