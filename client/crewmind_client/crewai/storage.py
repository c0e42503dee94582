"""CrewAI's records, scopes and categories as memories, tags and metadata."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Self

from crewai.memory.types import MemoryRecord, ScopeInfo
from crewai.memory.utils import normalize_scope_path

from crewmind_client import Client, Forbidden, Hit, InvalidInput, Memory
from crewmind_client.crewai.rechecks import CrewmindMatch
from crewmind_client.crewai.tasks import current_task
from crewmind_client.inputs import MemoryFilter, NewMemory
from crewmind_client.labels import is_path_tag, path_tag
from crewmind_client.tools import rechecks

BATCH = 500
MOST_HITS = 200


class CrewmindStorage:
    def __init__(self, client: Client, space: str) -> None:
        self.client, self._space = client, space

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def add(self, records: Sequence[MemoryRecord]) -> list[MemoryRecord]:
        stored: list[Memory] = []
        for start in range(0, len(records), BATCH):
            stored += self._write([self._input(record) for record in records[start : start + BATCH]])
        if task := current_task():  # The last thing that a task saves is its result.
            task.results = [memory.id for memory in stored]
        return [_record(memory) for memory in stored]

    def find(
        self, query: str, scope: str, categories: list[str] | None, limit: int, source: str | None, every_source: bool
    ) -> list[CrewmindMatch]:
        def may_show(metadata: Any) -> bool:
            return every_source or _is_open_to(metadata, source)

        def search(client: Client, size: int) -> tuple[list[CrewmindMatch], int]:
            found = client.recall(query, limit=size, filter=_within(scope, categories))
            groups = _repeats_together(hit for hit in found if may_show(hit.memory.metadata))
            return [_match(group, may_show) for group in groups[:limit]], len(found)

        matches, hits = search(self.client, min(limit, MOST_HITS))
        if len(matches) < limit <= hits:  # Some were repeats, or another source's.
            matches, _ = search(self.client._aside(), MOST_HITS)
            self.client._note_reads(each.record.id for each in matches)
        return matches

    def pending_rechecks(self, scope: str, source: str | None, every_source: bool) -> str:
        """They quote only what a search of this scope, for this source, could find."""

        def may_show(metadata: Any) -> bool:
            is_open = every_source or _is_open_to(metadata, source)
            return is_open and _parts(_stored_in(metadata).get("scope"))[: len(_parts(scope))] == _parts(scope)

        return rechecks.pending_text(self.client, may_show)

    def revise(self, record: MemoryRecord) -> MemoryRecord:
        new = self._input(record)
        return _record(
            self.client.revise(
                record.id, record.content, tags=new["tags"], metadata=new["metadata"], occurred_at=record.created_at
            )
        )

    def get_record(self, record_id: str) -> MemoryRecord | None:
        memory = self.client.memory(record_id)
        return _record(memory) if memory and memory.status == "ACTIVE" else None

    def list_records(self, scope_prefix: str | None = None, limit: int = 200, offset: int = 0) -> list[MemoryRecord]:
        records = list(islice(self._records(scope_prefix), offset, offset + limit))
        self.client._note_reads(record.id for record in records)
        return records

    def count(self, scope_prefix: str | None = None) -> int:
        return self.client.count(_within(scope_prefix)).total_count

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
        filter |= {"authors": [self.client.viewer().name], "occurred_before": older_than}
        chosen = [
            memory
            for memory in self.client._aside().memories(filter)
            if _stored(memory)
            and memory.can_change
            and (record_ids is None or memory.id in record_ids)
            and all(_stored(memory)["metadata"].get(name) == each for name, each in (metadata_filter or {}).items())
        ]
        for start in range(0, len(chosen), BATCH * 20):
            self.client.forget(chosen[start : start + BATCH * 20])
        return len(chosen)

    def reset(self, scope_prefix: str | None = None) -> None:
        self.delete(scope_prefix)

    def _records(self, scope: str | None) -> Iterator[MemoryRecord]:
        return map(_record, self.client._aside().memories(_within(scope), order="NEWEST_FIRST"))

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
            return self.client.remember_all(inputs)
        except Forbidden:  # The space's policy wants more backing. They are kept, and proposed to it.
            kept = self.client.remember_all({**each, "space": "private"} for each in inputs)
            for memory, given in zip(kept, inputs, strict=True):
                if given["space"] != "private":
                    self.client.promote(memory, self._space, publish=["TAGS", "METADATA", "CATEGORY"])
            return kept


def _parts(scope: str | None) -> tuple[str, ...]:
    return tuple(part for part in (scope or "").split("/") if part)


def _within(scope: str | None, categories: list[str] | None = None) -> MemoryFilter:
    """The root holds all that the agent can read, whichever framework wrote it."""
    if parts := _parts(scope):
        return {"tags": [path_tag("crewai", parts, category) for category in categories or (None,)]}
    return {"tags": categories or None}


def _stored(memory: Memory) -> dict[str, Any]:
    return _stored_in(memory.metadata)


def _stored_in(metadata: Any) -> dict[str, Any]:
    stored = metadata.get("crewai") if isinstance(metadata, dict) else None
    return stored if isinstance(stored, dict) else {}


def _is_open_to(metadata: Any, source: str | None) -> bool:
    """CrewAI keeps a private record to its source, which is how one agent tells its end users apart."""
    stored = _stored_in(metadata)
    return not stored.get("private") or stored.get("source") in (None, source)


def _repeats_together(hits: Iterable[Hit]) -> list[list[Hit]]:
    """The server keeps repeats apart if their metadata differs, and a record's scope and source are metadata."""
    groups: dict[object, list[Hit]] = {}
    for hit in hits:
        memory = hit.memory
        wording = " ".join(memory.content.casefold().split()).rstrip(".!") if memory.content_available else memory.id
        groups.setdefault((wording, memory.subject, memory.speaker), []).append(hit)
    return list(groups.values())


def _match(repeats: Sequence[Hit], may_show: Callable[[Any], bool]) -> CrewmindMatch:
    """The best stands for them all. What another source keeps private neither outdates nor disputes it."""
    hit = repeats[0]
    return CrewmindMatch(
        record=_record(hit.memory),
        score=hit.score,
        match_reasons=[each.name for each in hit.parts],
        suspect=hit.memory.suspect,
        count=sum(each.count for each in repeats),
        outdated=bool(hit.outdated_by and may_show(hit.outdated_by.metadata)),
        disputed=any(may_show(each.metadata) for each in hit.disputed_by),
    )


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
