"""The web application, and the life of one server process."""

import asyncio
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from fastapi.telemetry import TelemetryConfig

from crewmind.app.console import console_routes
from crewmind.app.graphql.routes import api_routes
from crewmind.app.mcp import McpEndpoint
from crewmind.app.proxying import BasePath, Cors
from crewmind.app.purging import Purger
from crewmind.core.errors import CannotStart
from crewmind.core.services import Services
from crewmind.core.settings import Settings
from crewmind.core.workers import Workers
from crewmind.recall.warming import Warmer
from crewmind.store.leasing import LeaseKeeper
from crewmind.store.receipts import Receipts
from crewmind_graph import migrations
from crewmind_graph.database import Database
from crewmind_graph.errors import GraphError

DRAIN_SECONDS = 30


def create_app(services: Services) -> FastAPI:
    settings = services[Settings]
    origins = [origin.lower().rstrip("/") for origin in settings.allowed_origins]
    mcp = McpEndpoint(origins)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Services]]:
        loops = (
            services[Receipts].keep_flushing(),
            services[Purger].keep_purging(),
            services[LeaseKeeper].keep_renewing(),
        )
        tasks = [asyncio.create_task(each) for each in loops]
        if settings.background_work:
            tasks += map(asyncio.create_task, (services[Warmer].warm_up(), services[Workers].keep_working()))
        async with mcp.running(app):
            yield {"services": services}
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)

    # FastAPI's own telemetry would record paths and errors' messages.
    quiet: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}
    app = FastAPI(lifespan=lifespan, openapi_url=None, redirect_slashes=False, telemetry=quiet)
    app.router.routes += api_routes(origins).routes
    app.add_route("/livez", _liveness)
    app.add_route("/readyz", _readiness)
    app.router.routes += mcp.routes
    app.router.routes += console_routes(settings.base_path)
    if origins:
        app.add_middleware(Cors, origins)
    if settings.base_path:
        if any(getattr(route, "path", None) == settings.base_path for route in app.router.routes):
            raise CannotStart(f"base_path cannot be {settings.base_path}, which is one of the server's own paths.")
        app.add_middleware(BasePath, settings.base_path)
    return app


async def _liveness(request: Request) -> JSONResponse:
    """It asks nothing of the database: restarting the server would not mend that."""
    return JSONResponse({"alive": True})


async def _readiness(request: Request) -> JSONResponse:
    services: Services = request.state.services
    try:
        reason = None if await migrations.indexes_online(services[Database]) else "The search indexes are not online."
    except GraphError as error:
        reason = str(error)
    return JSONResponse({"ready": reason is None, "reason": reason}, 503 if reason else 200)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Signals are the caller's: it has Neo4j to stop as well.


async def serve(
    services: Services, listener: socket.socket, started: Callable[[], Awaitable[None]], stop: asyncio.Event
) -> None:
    """Serves until `stop` is set, then lets the requests in flight finish."""
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or a response can wait 40 ms for an ACK.
    config = uvicorn.Config(
        create_app(services),
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        ws_max_size=2**20,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    serving.add_done_callback(lambda _: stop.set())  # Or the process would live on, and answer nothing.
    try:
        while not (server.started or serving.done()):  # noqa: ASYNC110 (uvicorn offers only the flag)
            await asyncio.sleep(0.01)
        await started()
        await stop.wait()
    finally:
        server.should_exit = True
        await serving
