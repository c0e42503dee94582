"""Following what changes, over a WebSocket that is opened again wherever it broke off."""

import json
from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.enums import Action
from crewmind_client.errors import Unavailable, raised_by
from crewmind_client.models import Change
from crewmind_client.operation import as_json, as_variables
from crewmind_client.transport import Socket


class Changes(Api):
    async def change_cursor(self) -> str:
        """A cursor for this moment. `changes(after=cursor)` misses nothing since."""
        return await self._connection.call(operations.CHANGE_CURSOR)

    async def recent_changes(self, limit: int = 20) -> list[Change]:
        """The latest changes that this agent may see, latest first."""
        return await self._connection.call(operations.RECENT_CHANGES, first=limit)

    async def unseen_changes(self, *, after: str | None = None, limit: int = 20) -> list[Change]:
        """What others have done since this agent last looked. They come again until `after` is the last's cursor."""
        return await self._connection.call(operations.UNSEEN_CHANGES, after=after, first=limit)

    async def changes(
        self, *, after: str | None = None, actions: Sequence[Action] | None = None
    ) -> AsyncGenerator[Change, None]:
        """Each change that this agent may see, once and in order, from a cursor or from when iteration begins."""
        from websockets.exceptions import WebSocketException  # See transport.py.

        connection, failures = self._connection, 0
        cursor = after or await self.change_cursor()
        while True:
            try:
                async with connection.transport.socket(f"ws{connection.url.removeprefix('http')}/graphql") as socket:
                    await socket.send(as_json({"type": "connection_init", "payload": connection.headers}))
                    await _expect(socket, "connection_ack")
                    failures = 0
                    variables = as_variables({"after": cursor, "actions": actions})
                    payload = {"query": operations.CHANGES.document, "variables": variables}
                    await socket.send(as_json({"type": "subscribe", "id": "1", "payload": payload}))
                    while True:
                        change = operations.CHANGES.read((await _expect(socket, "next"))["data"])
                        cursor = change.cursor
                        yield change
            except (OSError, WebSocketException, Unavailable) as error:
                await self.change_cursor()  # A refused socket gives no reason. A request does, if the key is at fault.
                if failures >= connection.retries:
                    raise Unavailable(f"The subscription at {connection.url} cannot be kept open: {error}") from error
            await connection.back_off(failures)
            failures += 1


async def _expect(socket: Socket, wanted: str) -> Mapping[str, Any]:
    while True:
        message = json.loads(await socket.receive())
        kind, payload = message["type"], message.get("payload") or {}
        if errors := payload if kind == "error" else payload.get("errors"):
            raise raised_by(errors[0])
        if kind == wanted:
            return dict(payload)
        if kind == "complete":
            raise Unavailable("The server ended it.")
        if kind == "ping":
            await socket.send(as_json({"type": "pong"}))
