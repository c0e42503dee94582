"""The HTTP and WebSocket routes."""

import hmac
import json
import logging
import time
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import ClientDisconnect, HTTPConnection
from strawberry import UNSET
from strawberry.exceptions import ConnectionRejectionError, MissingQueryError
from strawberry.fastapi import GraphQLRouter
from strawberry.schema.exceptions import CannotGetOperationTypeError, InvalidOperationTypeError
from strawberry.subscriptions import GRAPHQL_TRANSPORT_WS_PROTOCOL
from strawberry.types.graphql import OperationType

from crewmind.app.graphql.answers import Answer, TooLarge, Unprocessable, status_after
from crewmind.app.graphql.partly_done import after_mutations
from crewmind.app.graphql.schema import Schema
from crewmind.auth.authenticator import Authenticator
from crewmind.auth.keyring import key_hash
from crewmind.auth.throttle import Throttle
from crewmind.auth.view import Context, View
from crewmind.core import limits
from crewmind.core.errors import CrewmindError, Forbidden, InvalidInput, Unauthenticated
from crewmind.core.ids import new_id
from crewmind.core.logs import request_id
from crewmind.core.services import Services
from crewmind.core.settings import Settings
from crewmind.core.telemetry import Telemetry
from crewmind.core.traffic import Traffic
from crewmind.memories.attachments import Attachments
from crewmind.memories.reading import MemoryReader
from crewmind.memories.schema import deliver_one
from crewmind.store.receipts import Receipts, Via
from crewmind_client import runs, subject_header
from crewmind_graph.errors import GraphError

log = logging.getLogger(__name__)

_TOO_LARGE = f"The request has more than {limits.BODY_BYTES:,} bytes."


def api_routes(allowed_origins: list[str]) -> APIRouter:
    schema, router = Schema(), APIRouter()

    async def graphql(request: Request) -> Response:
        services: Services = request.state.services
        began, context = time.perf_counter(), Context()
        request_id.set(id := new_id())
        with services[Telemetry].span(request.headers) as noted:
            try:
                async with _turn(request):
                    # Before the body: strangers send none.
                    context.view = await _view(request, request.headers)
                    noted["agent"] = context.view.caller.id
                    answer = await _execute(schema, context, await _body(request))
                    await services[Receipts].before_answering(context.view.caller)
            except (CrewmindError, GraphError) as error:
                answer = Answer.refusal(error)
            code = answer.code
            noted |= {"request": id, "operation": context.operation, "code": code}
        services[Telemetry].requests.labels(context.operation, code).observe(seconds := time.perf_counter() - began)
        log.info("A request was answered.", extra={"fields": noted | {"ms": round(1000 * seconds, 1)}})
        return answer.negotiated(request.headers.get("accept", ""), {"X-Request-Id": id})

    router.add_route("/graphql", graphql, methods=["POST"])
    router.add_route("/metrics", _metrics, methods=["GET"])
    router.add_route("/attachments/{id}", _attachment, methods=["GET"])
    sockets = _Sockets(
        schema,
        path="/graphql",
        graphql_ide=None,
        allow_queries_via_get=False,
        context_getter=lambda: Context(),
        subscription_protocols=[GRAPHQL_TRANSPORT_WS_PROTOCOL],
        max_subscriptions_per_connection=limits.SUBSCRIPTIONS_PER_CONNECTION,
    )
    sockets.allowed_origins = allowed_origins
    router.routes += [route for route in sockets.routes if not hasattr(route, "methods")]
    return router


class _Sockets(GraphQLRouter[Context, None]):
    async def on_ws_connect(self, context: Context) -> Any:
        """A browser cannot set a WebSocket's headers, so they may come as the connection's parameters too."""
        assert context.request
        parameters = context.connection_params if isinstance(context.connection_params, dict) else {}
        as_headers = {
            name.lower(): str(value).encode(errors="replace").decode("latin-1") for name, value in parameters.items()
        }
        try:
            context.view = await _view(context.request, as_headers | dict(context.request.headers))
        except (CrewmindError, GraphError) as error:
            raise ConnectionRejectionError from error
        context.is_socket = True
        return UNSET


def _key(headers: Mapping[str, str]) -> str:
    scheme, _, key = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated('Send a key in the header "Authorization: Bearer <key>".')
    return key.strip()


def _turn(request: Request) -> AbstractAsyncContextManager[None]:
    services: Services = request.state.services
    size = int(request.headers.get("content-length", limits.BODY_BYTES))
    if size > limits.BODY_BYTES:
        raise TooLarge(_TOO_LARGE, limit=limits.BODY_BYTES)
    return services[Throttle].turn(key_hash(_key(request.headers)), is_large=size > limits.LARGE_BODY_BYTES)


async def _view(connection: HTTPConnection, headers: Mapping[str, str]) -> View:
    services: Services = connection.state.services
    subject, run = _named(headers, subject_header.NAME), _named(headers, runs.HEADER)
    with services[Telemetry].stage("authenticate"):
        caller = await services[Authenticator].authenticate(_key(headers), subject, run or None)
    services[Throttle].charge(caller.id)
    return View(services, caller)


def _named(headers: Mapping[str, str], header: str) -> str | None:
    try:
        return subject_header.decoded(headers[header.lower()]) if header.lower() in headers else None
    except ValueError as error:
        raise InvalidInput(subject_header.malformed(header)) from error


async def _body(request: Request) -> dict[str, Any]:
    received = bytearray()
    try:
        async for chunk in request.stream():
            received += chunk
            if len(received) > limits.BODY_BYTES:
                raise TooLarge(_TOO_LARGE, limit=limits.BODY_BYTES)
        if sum(map(received.count, (b",", b"[", b"{"))) > limits.JSON_SEPARATORS:  # Parsed, it could take gigabytes.
            raise TooLarge(
                f"The request has more than {limits.JSON_SEPARATORS:,} commas and opening brackets.",
                limit=limits.JSON_SEPARATORS,
            )
        body = json.loads(received)
    except ClientDisconnect as error:
        raise InvalidInput("The request was cut off.") from error
    except RecursionError as error:
        raise TooLarge(f"The request is nested more than {limits.JSON_DEPTH} deep.", limit=limits.JSON_DEPTH) from error
    except ValueError as error:
        raise InvalidInput(f"The request is not JSON: {error}.") from error
    shapes = {"query": str, "variables": dict | None, "operationName": str | None}
    if not (isinstance(body, dict) and all(isinstance(body.get(name), shape) for name, shape in shapes.items())):
        raise Unprocessable('The request must be a JSON object with a "query" string and optional "variables" object.')
    return body


async def _execute(schema: Schema, context: Context, body: Mapping[str, Any]) -> Answer:
    try:
        result = await schema.execute(
            body["query"],
            body.get("variables"),
            context,
            operation_name=body.get("operationName"),
            allowed_operation_types=(OperationType.QUERY, OperationType.MUTATION),
        )
    except InvalidOperationTypeError as error:
        raise Unprocessable("A subscription needs a WebSocket, with the protocol graphql-transport-ws.") from error
    except (MissingQueryError, CannotGetOperationTypeError) as error:
        raise Unprocessable("The request does not name an operation that its query holds.") from error
    errors = result.errors or []
    answer = Answer(result.data, tuple(each.formatted for each in errors), status_after(errors))
    if overrun := context.view.budget.overrun:  # Fields were left out from there on, so the rest would mislead.
        answer = replace(Answer.refusal(overrun), status=200)
    return replace(answer, errors=tuple(after_mutations(each, context.done) for each in answer.errors))


async def _attachment(request: Request) -> Response:
    try:
        view = await _view(request, request.headers)
        with view.services[Traffic].request(view.caller.crew, is_read=True):
            memory = deliver_one(
                view, await view.load(view.services[MemoryReader].by_ids, request.path_params["id"]), Via.FETCH
            )
            info, data = await view.services[Attachments].download(memory.record if memory else None)
        await view.services[Receipts].before_answering(view.caller)
    except (CrewmindError, GraphError) as error:
        return _refusal(error)
    # Whatever the file is, a browser must save it, and never run it as this site.
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(info.filename or 'attachment', safe='')}",
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return Response(data, media_type=info.media_type, headers=headers)


async def _metrics(request: Request) -> Response:
    """For the metrics token, which works while the database is down, and for the operator."""
    services: Services = request.state.services
    try:
        key, token = _key(request.headers), services[Settings].metrics_token
        is_token = token and hmac.compare_digest(key_hash(key), key_hash(token.get_secret_value()))
        if not (is_token or (await services[Authenticator].authenticate(key, None)).agent.operator):
            raise Forbidden("Metrics need the operator's key or CREWMIND_METRICS_TOKEN.")
    except (CrewmindError, GraphError) as error:
        return _refusal(error)
    return Response(services[Telemetry].exposition(), media_type=CONTENT_TYPE_LATEST)


def _refusal(error: Exception) -> Response:
    answer = Answer.refusal(error)
    return answer.response(answer.status)
