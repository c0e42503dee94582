"""The only code that differs between the two clients: how to wait for the network.

The client is written once, as coroutines. Over `Blocking` they never suspend, so `finish` runs them with no event loop.
asyncio and websockets are imported on first use, since most programs need neither.
"""

import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, cast

import httpx

from crewmind_client.errors import InvalidInput
from crewmind_client.loopback import is_local

Result = TypeVar("Result")
Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


def http_client(url: str, kind: type[Http], direct: Callable[..., Any]) -> Http:
    """Given a transport, httpx leaves the environment's proxies alone. Otherwise it sets up all of them at once."""
    if is_local(url):
        # Reading the authorities' certificates takes longer than a request, and plain HTTP needs none.
        trusted = httpx.URL(url).scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return kind(transport=direct(verify=trusted))
    try:
        return kind()
    except (ImportError, ValueError) as error:
        raise InvalidInput(f"The proxy that the environment names cannot be used. {error}") from error


def _socket_options(url: str) -> dict[str, Any]:
    direct = {"proxy": None} if is_local(url) else {}
    return {"subprotocols": ["graphql-transport-ws"], "max_size": 2**26, **direct}


@dataclass(frozen=True)
class Socket:
    send: Callable[[str], Awaitable[None]]
    receive: Callable[[], Awaitable[str | bytes]]


class Transport(Protocol):
    async def send(self, request: httpx.Request) -> httpx.Response: ...
    async def sleep(self, seconds: float) -> None: ...
    def socket(self, url: str) -> AbstractAsyncContextManager[Socket]: ...
    async def close(self) -> None: ...


@dataclass(frozen=True)
class Awaiting:
    http: httpx.AsyncClient

    async def send(self, request: httpx.Request) -> httpx.Response:
        return await self.http.send(request)

    async def sleep(self, seconds: float) -> None:
        import asyncio

        await asyncio.sleep(seconds)

    @asynccontextmanager
    async def socket(self, url: str) -> AsyncIterator[Socket]:
        from websockets.asyncio.client import connect

        async with connect(url, **_socket_options(url)) as socket:
            yield Socket(socket.send, socket.recv)

    async def close(self) -> None:
        await self.http.aclose()


@dataclass(frozen=True)
class Blocking:
    http: httpx.Client

    async def send(self, request: httpx.Request) -> httpx.Response:
        return self.http.send(request)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)  # noqa: ASYNC251

    @asynccontextmanager
    async def socket(self, url: str) -> AsyncIterator[Socket]:
        from websockets.sync.client import connect

        with connect(url, **_socket_options(url)) as socket:

            async def send(message: str) -> None:
                socket.send(message)

            async def receive() -> str | bytes:
                message: str | bytes = socket.recv()
                return message

            yield Socket(send, receive)

    async def close(self) -> None:
        self.http.close()


def finish(work: Awaitable[Result]) -> Result:
    try:
        cast("Coroutine[Any, Any, Result]", work).send(None)
    except StopIteration as done:
        return cast("Result", done.value)
    raise RuntimeError("A call of the blocking client waited for an event loop.")
