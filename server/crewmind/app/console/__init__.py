"""Serves the console's built files, and the guide and style sheet for Neo4j Browser."""

from pathlib import Path

from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from crewmind_graph import browser

STATIC = Path(__file__).with_name("static")

VIEWS = ("memories", "entities", "subjects", "sessions", "graph", "recall", "review", "audit", "admin", "explorer")
"""The first segments of the addresses in console/src/main.tsx. Every other path is left to the API."""

_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; font-src 'self' data:; img-src 'self' blob: data:; "
    "media-src blob:; base-uri 'none'; form-action 'none'; "
)
_CONSOLE_POLICY = _POLICY + "style-src 'self'; frame-src 'self'; frame-ancestors 'none'"
# GraphiQL's editor writes style elements, so it has a document of its own, which the console frames.
_GRAPHIQL_POLICY = _POLICY + "style-src 'self' 'unsafe-inline'; worker-src 'self'; frame-ancestors 'self'"
_GUIDE_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}


def console_routes(base_path: str) -> list[BaseRoute]:
    async def console(request: Request) -> Response:
        return _page("index.html", _CONSOLE_POLICY, base_path)

    async def graphiql(request: Request) -> Response:
        return _page("graphiql.html", _GRAPHIQL_POLICY, base_path)

    addresses = ["/", *(f"/{view}{rest}" for view in VIEWS for rest in ("", "/{rest:path}"))]
    routes: list[BaseRoute] = [Route(address, console) for address in addresses]
    routes.append(Route("/graphiql", graphiql))
    # Browser fetches these from its own origin. They are the same for everyone, so any origin may.
    anywhere = Middleware(CORSMiddleware, allow_origins=["*"], allow_headers=["*"])
    files = [Route("/guide.html", _guide), Route("/crewmind.grass", _style)]
    routes.append(Mount("/neo4j", routes=files, middleware=[anywhere]))
    if STATIC.exists():
        routes.append(Mount("/assets", GZipMiddleware(_Assets(directory=STATIC / "assets"), compresslevel=1)))
    return routes


async def _guide(request: Request) -> Response:
    return HTMLResponse(browser.guide(), headers=_HEADERS | {"Content-Security-Policy": _GUIDE_POLICY})


async def _style(request: Request) -> Response:
    return Response(browser.style_sheet(), media_type="application/octet-stream", headers=_HEADERS)


def _page(name: str, policy: str, base_path: str) -> Response:
    """The build names its assets relatively, and a view's address may be of any depth."""
    if not (STATIC / name).exists():
        return PlainTextResponse("The console is not built. Run `scripts/install`, and start again.", 503)
    headers = _HEADERS | {"Content-Security-Policy": policy, "Cache-Control": "no-cache"}
    page = (STATIC / name).read_text("utf-8").replace('"./assets/', f'"{base_path}/assets/')
    return HTMLResponse(page, headers=headers)


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        """An asset's name holds its digest, so a browser may keep it for good."""
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS | {"Cache-Control": "public, max-age=31536000, immutable"})
        return response
