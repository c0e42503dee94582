"""The Chainlit pages: login, streaming and steps."""

import asyncio
import json
import logging
import re
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated

import chainlit as cl
import uvicorn
from chainlit.auth import get_current_user, reuseable_oauth
from chainlit.config import config_translation_dir
from chainlit.server import app
from fastapi import Depends, HTTPException
from openai import AsyncOpenAI, OpenAIError
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from crewmind_client import AsyncClient, CrewmindError, ToolResult, Unavailable
from crewmind_client.chat.assistant import Assistant
from crewmind_client.chat.logins import Pacer
from crewmind_client.chat.notices import NO_MEMORY, WRONG_LOGIN, notice_of
from crewmind_client.chat.streaming import ModelFailed
from crewmind_client.chat.users import Users

log = logging.getLogger(__name__)

MEMORY_SECONDS = 15
"""For each of two tries."""
LOGIN_ENDED = "This login has ended. Reload the page, and log in again."

_OUTSIDE_LINK = re.compile(rb'<link\b[^>]*href="https://[^>]*>')
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


class _Reply:
    def __init__(self) -> None:
        self.message = cl.Message(content="")

    async def write(self, text: str) -> None:
        await self.message.stream_token(text)

    async def step(self, name: str, arguments: str, run: Callable[[], Awaitable[ToolResult]]) -> ToolResult:
        async with cl.Step(name=name, type="tool", language="json", show_input="json") as step:
            step.input = arguments
            result = await run()
            is_down = result.is_error and json.loads(result.text).get("error") == Unavailable.code
            step.output, step.is_error = NO_MEMORY if is_down else result.text, result.is_error
        return result


def serve(listener: socket.socket, llm: AsyncOpenAI, model: str, users: Users, patience: float) -> None:
    client, pacer = AsyncClient(timeout=MEMORY_SECONDS, retries=1), Pacer()

    def is_current(user: cl.User) -> bool:
        stamp = users.stamp(user.identifier)
        return stamp is not None and user.metadata.get("stamp") == stamp

    async def current_user(token: Annotated[str, Depends(reuseable_oauth)]) -> cl.User:
        user: cl.User = await get_current_user(token)
        if not is_current(user):
            raise HTTPException(401, LOGIN_ENDED)
        return user

    def assistant() -> Assistant:
        session = cl.context.session
        new = Assistant(llm, model, client.for_subject(session.user.identifier), session.thread_id, patience)
        kept: Assistant = cl.user_session.get("assistant", new)
        cl.user_session.set("assistant", kept)
        return kept

    @cl.password_auth_callback
    async def log_in(name: str, password: str) -> cl.User | None:
        if (seconds := pacer.wait_for(name)) is None:
            return None
        await asyncio.sleep(seconds)
        stamp = users.stamp(name)  # First, so that a password which is changed meanwhile ends this login too.
        if not await asyncio.to_thread(users.accepts, name, password):
            return None
        pacer.clear(name)
        return cl.User(identifier=name, metadata={"stamp": stamp})

    @cl.on_message
    async def on_message(message: cl.Message) -> None:
        if not is_current(cl.context.session.user):  # Its socket outlives the login.
            await cl.ErrorMessage(content=LOGIN_ENDED).send()
            return
        reply = _Reply()
        try:
            await assistant().reply(message.content, reply)
        except (CrewmindError, ModelFailed, OpenAIError) as error:
            if isinstance(error, CrewmindError):
                log.warning("The memory failed: %s", error)
            await cl.ErrorMessage(content=notice_of(error)).send()
        finally:
            if reply.message.content:
                await reply.message.send()

    @cl.on_chat_end
    async def on_chat_end() -> None:
        await assistant().end()

    app.dependency_overrides[get_current_user] = current_user
    app.user_middleware.append(Middleware(BaseHTTPMiddleware, _keep_to_this_host))  # Innermost: before compression.
    app.add_exception_handler(401, _refuse_in_words)
    _ask_for_a_name()
    logging.getLogger().setLevel(logging.WARNING)
    host, port = listener.getsockname()[:2]
    print(f"The chat is at http://{f'[{host}]' if ':' in host else host}:{port}", flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)).run([listener])


def _ask_for_a_name() -> None:
    """Chainlit's login form asks for an email address."""
    file = Path(config_translation_dir) / "en-US.json"
    words = json.loads(file.read_bytes())
    words["auth"]["login"]["form"]["email"] = {"label": "Name", "required": "A name is required", "placeholder": " "}
    file.write_text(json.dumps(words))


def _refuse_in_words(request: Request, error: Exception) -> Response:
    """Chainlit's page shows the `detail`, which for a wrong password is a code."""
    detail = getattr(error, "detail", "")
    return JSONResponse({"detail": WRONG_LOGIN if detail == "credentialssignin" else detail}, 401)


async def _keep_to_this_host(request: Request, inner: Callable[[Request], Awaitable[Response]]) -> Response:
    """Chainlit's page fetches fonts from elsewhere, and an image in a reply could carry memories off in its URL."""
    response = await inner(request)
    if not response.headers.get("content-type", "").startswith("text/html"):
        return response
    page = b"".join([chunk async for chunk in response.body_iterator])  # type: ignore[attr-defined]
    return HTMLResponse(_OUTSIDE_LINK.sub(b"", page), response.status_code, {"Content-Security-Policy": _POLICY})
