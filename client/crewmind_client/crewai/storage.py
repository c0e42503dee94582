"""CrewAI's records, scopes and categories as memories, tags and metadata."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Self

from crewai.memory.types import MemoryMatch, MemoryRecord, ScopeInfo
from crewai.memory.utils import normalize_scope_path

from crewmind_client import Client, Forbidden, InvalidInput, Memory
from crewmind_client.inputs import MemoryFilter, NewMemory
from crewmind_client.labels import is_path_tag, path_tag

BATCH = 500
MOST_HITS = 200


class CrewmindStorage:
    def __init__(self, client: Client, space: str) -> None:
        self._client, self._space = client, space

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def add(self, records: Sequence[MemoryRecord]) -> list[MemoryRecord]:
        stored: list[Memory] = []
        for start in range(0, len(records), BATCH):
            stored += self._write([self._input(record) for record in records[start : start + BATCH]])
        return [_record(memory) for memory in stored]

    def find(
        self, query: str, scope: str, categories: list[str] | None, limit: int, source: str | None, every_source: bool
    ) -> list[MemoryMatch]:
        matches: list[MemoryMatch] = []
        for size in (min(limit, MOST_HITS), MOST_HITS):
            hits = self._client.recall(query, limit=size, filter=_within(scope, categories))
            found = [
                MemoryMatch(
                    record=_record(hit.memory), score=hit.score, match_reasons=[each.name for each in hit.parts]
                )
                for hit in hits
            ]
            matches = [each for each in found if every_source or _is_open_to(each.record, source)]
            if len(matches) >= limit or len(found) < size:
                break
        return matches[:limit]

    def revise(self, record: MemoryRecord) -> MemoryRecord:
        new = self._input(record)
        return _record(
            self._client.revise(
                record.id, record.content, tags=new["tags"], metadata=new["metadata"], occurred_at=record.created_at
            )
        )

    def get_record(self, record_id: str) -> MemoryRecord | None:
        memory = self._client.memory(record_id)
        return _record(memory) if memory and memory.status == "ACTIVE" else None

    def list_records(self, scope_prefix: str | None = None, limit: int = 200, offset: int = 0) -> list[MemoryRecord]:
        return list(islice(self._records(scope_prefix), offset, offset + limit))

    def count(self, scope_prefix: str | None = None) -> int:
        return self._client.count(_within(scope_prefix)).total_count

    def list_categories(self, scope_prefix: str | None = None) -> dict[str, int]:
        return dict(Counter(category for record in self._records(scope_prefix) for category in record.categories))

    def list_scopes(self, parent: str = "/") -> list[str]:
        return list(self.get_scope_info(parent).child_scopes)

    def get_scope_info(self, scope: str) -> ScopeInfo:
        records, depth = list(self._records(scope)), len(_parts(scope))
        children = {_parts(record.scope)[: depth + 1] for record in records}
        return ScopeInfo(
            path=normalize_scope_path(scope),
            record_count=len(records),
            categories=sorted({category for record in records for category in record.categories}),
            oldest_record=min((record.created_at for record in records), default=None),
            newest_record=max((record.created_at for record in records), default=None),
            child_scopes=sorted("/" + "/".join(child) for child in children if len(child) > depth),
        )

    def delete(
        self,
        scope_prefix: str | None = None,
        categories: list[str] | None = None,
        record_ids: list[str] | None = None,
        older_than: datetime | None = None,
        metadata_filter: dict[str, Any] | None = None,
    ) -> int:
        """Erases only what this agent wrote through CrewAI, so that one agent's reset cannot empty a crew's memory."""
        filter = _within(scope_prefix, categories)
        filter |= {"authors": [self._client.viewer().name], "occurred_before": older_than}
        chosen = [
            memory
            for memory in self._client.memories(filter)
            if _stored(memory)
            and memory.can_change
            and (record_ids is None or memory.id in record_ids)
            and all(_stored(memory)["metadata"].get(name) == each for name, each in (metadata_filter or {}).items())
        ]
        for start in range(0, len(chosen), BATCH * 20):
            self._client.forget(chosen[start : start + BATCH * 20])
        return len(chosen)

    def reset(self, scope_prefix: str | None = None) -> None:
        self.delete(scope_prefix)

    def _records(self, scope: str | None) -> Iterator[MemoryRecord]:
        return map(_record, self._client.memories(_within(scope), order="NEWEST_FIRST"))

    def _input(self, record: MemoryRecord) -> NewMemory:
        if not all(isinstance(each, str) and each.strip() for each in record.categories):
            raise InvalidInput("A category must not be empty.")
        parts = _parts(record.scope)
        # A filter matches any of its tags, so a scope together with a category needs a tag of its own.
        scoped = [
            path_tag("crewai", parts[:depth], category)
            for depth in range(1, len(parts) + 1)
            for category in (None, *record.categories)
        ]
        stored = record.model_dump(mode="json", include={"scope", "categories", "metadata", "source", "private"})
        return {
            "content": record.content,
            "space": "private" if record.private else self._space,
            "tags": [*record.categories, *scoped],
            "category": next(iter(record.categories), None),
            "importance": record.importance,
            "metadata": {"crewai": stored},
        }

    def _write(self, inputs: list[NewMemory]) -> list[Memory]:
        try:
            return self._client.remember_all(inputs)
        except Forbidden:  # The space's policy wants more backing. They are kept, and proposed to it.
            kept = self._client.remember_all({**each, "space": "private"} for each in inputs)
            for memory, given in zip(kept, inputs, strict=True):
                if given["space"] != "private":
                    self._client.promote(memory, self._space, publish=["TAGS", "METADATA", "CATEGORY"])
            return kept


def _parts(scope: str | None) -> tuple[str, ...]:
    return tuple(part for part in (scope or "").split("/") if part)


def _within(scope: str | None, categories: list[str] | None = None) -> MemoryFilter:
    """The root holds all that the agent can read, whichever framework wrote it."""
    if parts := _parts(scope):
        return {"tags": [path_tag("crewai", parts, category) for category in categories or (None,)]}
    return {"tags": categories or None}


def _stored(memory: Memory) -> dict[str, Any]:
    stored = memory.metadata.get("crewai") if isinstance(memory.metadata, dict) else None
    return stored if isinstance(stored, dict) else {}


def _is_open_to(record: MemoryRecord, source: str | None) -> bool:
    """CrewAI keeps a private record to its source, which is how one agent tells its end users apart."""
    return not record.private or record.source in (None, source)


def _record(memory: Memory) -> MemoryRecord:
    given = {"private": memory.space.name == "private", **_stored(memory)}
    return MemoryRecord.model_validate(
        given
        | {
            "id": memory.id,
            "content": memory.content,
            "categories": [tag for tag in memory.tags if not is_path_tag("crewai", tag)],
            "importance": memory.importance,
            "created_at": _naive(memory.occurred_at),
            "last_accessed": _naive(memory.last_used_at or memory.created_at),
        }
    )


def _naive(time: datetime) -> datetime:
    """CrewAI compares times with `utcnow()`, which has no zone."""
    return time.astimezone(UTC).replace(tzinfo=None)
