"""What mem0's `get_all` returns in Python and `getAll` in TypeScript, whole or in pages."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from crewmind.core.errors import InvalidInput
from crewmind.transfer.files.rows import Row, name_of, row, time_at, with_role
from crewmind.transfer.files.source import Source

NAME = "mem0's memories"

_KEPT = ("id", "agent_id", "run_id", "app_id", "updated_at", "expiration_date")
_FROM_TYPESCRIPT = {
    "userId": "user_id",
    "actorId": "actor_id",
    "agentId": "agent_id",
    "runId": "run_id",
    "appId": "app_id",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "expirationDate": "expiration_date",
    "replacedBy": "replaced_by",
}


def recognises(item: dict[str, Any]) -> bool:
    results = item.get("results")
    if isinstance(results, list):
        return all(isinstance(each, dict) and "memory" in each for each in results[:1]) and "messages" not in item
    return isinstance(item.get("memory"), str)


def read(source: Source) -> Iterator[Row]:
    streamed = 0
    for place, value, _ in source.records():
        page = {"results": value} if isinstance(value, list) else value
        if not (isinstance(page, dict) and isinstance(page.get("results"), list)):
            streamed += 1
            yield from _memory(source, place, value)
            continue
        for number, item in enumerate(page["results"], 1):
            yield from _memory(source, f"{place}, item {number}", item)
        if isinstance(page.get("count"), int):
            source.shared.report.pages[page["count"]] += streamed + len(page["results"])
        if isinstance(page.get("relations"), list):
            source.leave_out("relations of mem0's graph", len(page["relations"]))
        streamed = 0


def _memory(source: Source, place: str, given: object) -> Iterator[Row]:
    if not (isinstance(given, dict) and "memory" in given):
        raise InvalidInput(f"{place} is not one of mem0's memories, with `memory`.")
    item = {_FROM_TYPESCRIPT.get(name, name): value for name, value in given.items()}
    if item.get("replaced_by"):
        source.leave_out("memories that mem0 has replaced with newer ones")
        return
    expiry = time_at(source, place, item.get("expiration_date"))
    seconds_left = int((expiry - datetime.now(UTC)).total_seconds()) if expiry else None
    if seconds_left is not None and seconds_left <= 0:
        source.leave_out("memories that have expired")
        return
    categories, metadata = item.get("categories") or [], item.get("metadata") or {}
    if not (isinstance(categories, list) and isinstance(metadata, dict)):
        raise InvalidInput(f"{place}: categories must be a list, and metadata an object.")
    kept = {name: item[name] for name in _KEPT if item.get(name)}
    said = row(
        place,
        origin=str(kept["id"]) if "id" in kept else None,
        content=item["memory"],
        subject=name_of(item.get("user_id")),
        speaker=item.get("actor_id") or item.get("role"),
        category=categories[0] if categories else None,
        tags=categories,
        occurred_at=time_at(source, place, item.get("created_at")),
        metadata=({"mem0": kept} if kept else {}) | metadata,
    )
    yield with_role(replace(said, inferred={"ttlSeconds": seconds_left} if seconds_left else {}), item.get("role"))
