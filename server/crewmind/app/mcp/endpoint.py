"""MCP over streamable HTTP. It keeps nothing between requests, so any process behind the port can answer any."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import httpx
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from crewmind.app.mcp.protocol import mcp_server
from crewmind_client import (
    AsyncClient,
    AsyncTools,
    CrewmindError,
    Forbidden,
    InvalidInput,
    Unauthenticated,
    runs,
    subject_header,
)

_STATUS = {"UNAUTHENTICATED": 401, "FORBIDDEN": 403, "INVALID_INPUT": 400, "LIMIT_EXCEEDED": 400, "UNAVAILABLE": 503}


class McpEndpoint:
    def __init__(self, allowed_origins: Sequence[str]) -> None:
        self._allowed_origins = allowed_origins
        self.routes: list[BaseRoute] = [Route("/mcp", self), Route("/mcp/", self)]
        server = mcp_server(lambda context: context.request.scope["tools"])  # type: ignore[union-attr]
        self._requests = StreamableHTTPSessionManager(server, stateless=True, json_response=True)

    @asynccontextmanager
    async def running(self, app: ASGIApp) -> AsyncIterator[None]:
        self._app = app
        async with self._requests.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def api(inner: Scope, receive: Receive, send: Send) -> None:
            await self._app({**inner, "state": dict(scope["state"])}, receive, send)

        async with httpx.AsyncClient(transport=httpx.ASGITransport(api)) as http:
            try:
                self._check_origin(Request(scope))
                scope["tools"] = await _bound(Request(scope), http)
            except CrewmindError as error:
                headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, Unauthenticated) else None
                body = {"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": str(error)}}
                await JSONResponse(body, _STATUS.get(error.code, 500), headers)(scope, receive, send)
            else:
                await self._requests.handle_request(scope, receive, send)

    def _check_origin(self, request: Request) -> None:
        """Only browsers send one. Matching the Host proves nothing, since a page can rebind its name to here."""
        if not all(origin.lower() in self._allowed_origins for origin in request.headers.getlist("origin")):
            raise Forbidden("This Origin is not in the server's setting allowed_origins.")


def _named(request: Request, header: str) -> str | None:
    try:
        return subject_header.decoded(request.headers[header]) if header in request.headers else None
    except ValueError as error:
        raise InvalidInput(subject_header.malformed(header)) from error


async def _bound(request: Request, http: httpx.AsyncClient) -> AsyncTools:
    """The tools as the host's key, headers and URL bind them."""
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not key.strip():
        raise Unauthenticated('Send an agent\'s key in the header "Authorization: Bearer <key>".')
    client = AsyncClient("http://crewmind", key, retries=0, http=http)
    if (subject := _named(request, subject_header.NAME)) is not None:
        client = client.for_subject(subject)
    # A connection is no run: some hosts open one for each call, which would part a write from the reads behind it.
    if run := _named(request, runs.HEADER):
        client = client.in_run(run)
    await client.viewer()
    options = {"space": "private", "erasure": "false", "other_space": "", **request.query_params}
    if len(options) > 3 or options["erasure"] not in ("true", "false"):
        raise InvalidInput(
            "The URL takes only space=NAME, other_space=NAME and erasure=true. "
            "A subject goes in the header Crewmind-Subject."
        )
    others = request.query_params.getlist("other_space") or None
    return AsyncTools(client, space=options["space"], other_spaces=others, erasure=options["erasure"] == "true")
