"""What every operation passes before it runs."""

from collections.abc import Iterator, Mapping
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    GraphQLError,
    GraphQLSchema,
    GraphQLSyntaxError,
    get_operation_ast,
    parse,
    validate,
)
from strawberry.extensions import SchemaExtension
from strawberry.types import ExecutionContext
from strawberry.types.graphql import OperationType

from crewmind.app.graphql.cost import check_cost
from crewmind.auth.view import Context
from crewmind.core import limits
from crewmind.core.errors import InvalidInput, LimitExceeded
from crewmind.core.text_caches import text_cache
from crewmind.core.traffic import Traffic

LONGEST_CACHED = 10_000


class Guard(SchemaExtension):
    def on_parse(self) -> Iterator[None]:
        execution = self.execution_context
        query = execution.query or ""
        prepare = _prepared_once if len(query) <= LONGEST_CACHED else _prepared
        execution.graphql_document, errors, uses = prepare(execution.schema._schema, query)
        execution.pre_execution_errors = list(errors)
        _check_values(execution.variables or {}, "", limits.JSON_DEPTH, limits.JSON_VALUES)
        _check_reuse(execution.variables or {}, uses)
        yield

    def on_execute(self) -> Iterator[None]:
        context: Context = self.execution_context.context
        operation = self.execution_context.operation_type
        context.operation = _first_field(self.execution_context)
        if operation is OperationType.SUBSCRIPTION:
            yield
        elif context.is_socket:  # A socket's caller is as old as the socket. Only subscriptions read it again.
            raise InvalidInput("Send queries and mutations by POST. A WebSocket carries only subscriptions.")
        else:
            with context.view.services[Traffic].request(
                context.view.caller.crew, is_read=operation is OperationType.QUERY
            ):
                yield


def _first_field(execution: ExecutionContext) -> str:
    operation = execution.graphql_document and get_operation_ast(execution.graphql_document, execution.operation_name)
    first = operation.selection_set.selections[0] if operation else None
    return first.name.value if isinstance(first, FieldNode) else "fragment"


def _prepared(schema: GraphQLSchema, query: str) -> tuple[DocumentNode, tuple[GraphQLError, ...], Mapping[str, int]]:
    if len(query) > limits.DOCUMENT_CHARACTERS:
        raise LimitExceeded(
            f"The query has more than {limits.DOCUMENT_CHARACTERS:,} characters. Use variables.",
            limit=limits.DOCUMENT_CHARACTERS,
        )
    try:
        document = parse(query, max_tokens=limits.DOCUMENT_TOKENS)
        uses = check_cost(document)
        return document, tuple(validate(schema, document)), uses
    except RecursionError as error:
        raise LimitExceeded("The query is nested too deeply.") from error
    except GraphQLSyntaxError as error:
        if "Parsing aborted" in error.message:
            raise LimitExceeded(
                f"The query has more than {limits.DOCUMENT_TOKENS:,} tokens. Use variables.",
                limit=limits.DOCUMENT_TOKENS,
            ) from error
        raise


_prepared_once = text_cache(256)(_prepared)


def _check_values(container: dict[str, Any] | list[Any], path: str, depth: int, room: int) -> int:
    """Returns the room that is left. GraphQL would convert every value before any limit of a field's own applied."""
    if not depth:
        raise LimitExceeded(f"The variables are nested more than {limits.JSON_DEPTH} deep.", limit=limits.JSON_DEPTH)
    if len(container) > limits.IDS and "metadata" not in path:
        raise LimitExceeded(
            f"{path.lstrip('.')} has {len(container):,} items, and no list may have over {limits.IDS:,}.",
            limit=limits.IDS,
        )
    if (room := room - len(container)) < 0:
        raise LimitExceeded(f"The variables hold more than {limits.JSON_VALUES:,} values.", limit=limits.JSON_VALUES)
    for key, item in container.items() if isinstance(container, dict) else enumerate(container):
        if _is_broken(key) or _is_broken(item):
            raise InvalidInput(f"{_joined(path, key).lstrip('.')} must not contain a lone surrogate.")
        if isinstance(item, dict | list):
            room = _check_values(item, _joined(path, key), depth - 1, room)
    return room


def _check_reuse(variables: Mapping[str, Any], uses: Mapping[str, int]) -> None:
    """A variable counts each time it is used, or aliases would multiply what one body may hold."""
    if max(uses.values(), default=0) < 2:
        return
    values = characters = 0
    for name, times in uses.items():
        for value in _within(variables.get(name)):
            values += times
            characters += times * len(value) if isinstance(value, str) else 0
    for count, limit, what in ((values, limits.JSON_VALUES, "values"), (characters, limits.BODY_BYTES, "characters")):
        if count > limit:
            raise LimitExceeded(f"Counted at each use, the variables hold more than {limit:,} {what}.", limit=limit)


def _within(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)


def _is_broken(value: object) -> bool:
    """JSON can spell a lone surrogate, which is not text and which nothing further in can store."""
    return isinstance(value, str) and not value.isascii() and len(value.encode(errors="ignore").decode()) != len(value)


def _joined(path: str, key: str | int) -> str:
    return f"{path}.{key}" if isinstance(key, str) else f"{path}[{key}]"
