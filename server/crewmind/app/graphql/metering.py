"""Charges every field of the schema to its request's budget, so that a new one cannot go uncounted."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from graphql import GraphQLField, GraphQLObjectType, GraphQLResolveInfo, GraphQLSchema, get_named_type, is_non_null_type

from crewmind.auth.view import Budget

QUERY_COST = 20
"""What a field that waits for anything counts for, in objects, unless it is listed below."""

BATCHED = {
    "AuditedMemory": ("author", "space", "readers"),
    "Change": ("agent",),
    "DisclosedMemory": ("content", "author", "space"),
    "Entity": ("type", "aliases"),
    "Event": ("agent", "targetAgent", "space"),
    "Hop": ("origin",),
    "LineageStep": ("author",),
    "Memory": (
        "author",
        "exposedTo",
        "exposed",
        "recheckedAgainst",
        "rechecked",
        "entities",
        "versions",
        "derivedFrom",
        "derivatives",
        "conflicts",
        "session",
        "adjacentTurns",
    ),
    "Promotion": ("proposer", "decidedBy", "memory", "original", "replaces", "suspect"),
    "Reader": ("firstRun", "firstSessionId"),
    "Recheck": ("because", "draft"),
    "Relative": ("author",),
    "Retraction": ("agent", "correction"),
    "Session": ("agent", "episode", "runningSummary"),
    "Space": ("owner",),
    "SubjectRead": ("agent",),
}
"""These share one query through `View.load`, and cost only what they return."""

HEAVY = {
    "MemoryConnection": {"totalCount": 100, "uncheckedCount": 100, "counts": 100},
    "Memory": {"family": 500},
    "Query": {
        "subjects": 500,
        "holdings": 100,
        "retentionPreview": 500,
        "story": 500,
        "export": 10_000,
        "evidence": 10_000,
        "verifyAudit": 10_000,
        "traceable": 2_000,
        **dict.fromkeys(("knownTo", "sourceImpact", "subjectReads", "weakBeliefs", "beliefChanges", "activity"), 2_000),
    },
}
"""Their work grows with the store, however little they return."""


def meter(schema: GraphQLSchema) -> None:
    for owner, kind in schema.type_map.items():
        if isinstance(kind, GraphQLObjectType) and not owner.startswith("__"):
            for name, field in kind.fields.items():
                cost = 0 if name in BATCHED.get(owner, ()) else HEAVY.get(owner, {}).get(name, QUERY_COST)
                field.resolve = _metered(field, cost)


def _metered(field: GraphQLField, cost: int) -> Callable[..., Any]:
    resolve, nullable = field.resolve, not is_non_null_type(field.type)
    size = {"String": _text_size, "JSON": _json_size}.get(get_named_type(field.type).name)
    assert resolve

    def counted(budget: Budget, value: Any) -> Any:
        if size and value:
            budget.spend(characters=size(value))
        return value

    async def awaited(budget: Budget, work: Awaitable[Any]) -> Any:
        try:
            if budget.overrun and nullable:
                return None
            if not cost:
                return counted(budget, await work)
            budget.spend(cost)
            if cost > QUERY_COST:
                await asyncio.sleep(0)  # Its siblings are charged first, and none starts if they are too many.
            async with budget.turns:
                budget.spend()  # It may have run out meanwhile.
                return counted(budget, await work)
        finally:
            if isinstance(work, Coroutine):
                work.close()

    def metered(source: object, info: "GraphQLResolveInfo[Any]", /, **arguments: object) -> Any:
        budget = _budget(source, info)
        if budget.overrun and nullable:  # The overrun has been reported, and an error for each field would cost more.
            return None
        budget.spend(fields=1)
        value = resolve(source, info, **arguments)
        return awaited(budget, value) if hasattr(value, "__await__") else counted(budget, value)

    return metered


def _budget(source: object, info: "GraphQLResolveInfo[Any]") -> Budget:
    """On a socket each event has its own, which its objects carry. The socket's own would run out in time."""
    view = getattr(source, "view", None) if info.context.is_socket else info.context.view
    return view.budget if view else Budget()


def _text_size(value: str | list[str]) -> int:
    return len(value) if isinstance(value, str) else sum(map(len, value))


def _json_size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))
