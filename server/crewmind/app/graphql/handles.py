"""Lets a caller name a memory by its handle. Resolvers and services only ever see whole ids."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from graphql import GraphQLField, GraphQLResolveInfo, GraphQLSchema

from crewmind.auth.lookup import ids_of_handles
from crewmind.core.clock import Clock
from crewmind.core.ids import is_handle
from crewmind_graph.database import Database

NAMING_MEMORIES = {
    "memory": ["id"],
    "story": ["id"],
    "evidence": ["memory"],
    "remember": ["memories.derivedFrom"],
    "revise": ["id"],
    "correctProfile": ["id"],
    "mark": ["id"],
    "reportOutcome": ["id"],
    "promote": ["id", "replaces"],
    "dismissConflict": ["id", "other"],
    "retract": ["id"],
    "release": ["ids"],
    "answerRecheck": ["id"],
    "answerRechecks": ["ids"],
    "archive": ["ids"],
    "forget": ["ids"],
}
"""The queries and mutations that take memories' ids, and where in their arguments."""


def accept_handles(schema: GraphQLSchema) -> None:
    assert schema.query_type
    assert schema.mutation_type
    fields = schema.query_type.fields | schema.mutation_type.fields
    for name, paths in NAMING_MEMORIES.items():
        fields[name].resolve = _with_whole_ids(fields[name], [path.split(".") for path in paths])


def _with_whole_ids(field: GraphQLField, paths: Sequence[Sequence[str]]) -> Callable[..., Any]:
    resolve = field.resolve
    assert resolve

    async def resolved(source: object, info: "GraphQLResolveInfo[Any]", /, **arguments: Any) -> Any:
        if handles := {id for path in paths for id in _at(path, arguments) if is_handle(id)}:
            view = info.context.view
            view.budget.spend(len(handles))
            ids = await ids_of_handles(view.services[Database], view.caller, view.services[Clock](), sorted(handles))
            for path in paths:
                arguments = _replaced(path, arguments, ids)
        return await resolve(source, info, **arguments)

    return resolved


def _at(path: Sequence[str], value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _at(path, item)
    elif value and path:
        yield from _at(path[1:], value.get(path[0]))
    elif value:
        yield value


def _replaced(path: Sequence[str], value: Any, ids: Mapping[str, str]) -> Any:
    """A copy, since other fields may share a variable."""
    if isinstance(value, list):
        return [_replaced(path, item, ids) for item in value]
    if not path:
        return ids.get(value, value)
    return value | {path[0]: _replaced(path[1:], value[path[0]], ids)} if value.get(path[0]) else value
