"""A model's reply, put together from the pieces in which it is streamed."""

import asyncio
import json
import uuid
from collections.abc import AsyncIterator
from typing import Any

from openai import AsyncStream
from openai.types.chat.chat_completion_chunk import ChatCompletionChunk, ChoiceDelta, ChoiceDeltaToolCall


class ModelFailed(Exception):
    """Its message is fit to show, as it quotes nothing that the endpoint sent."""


class ModelUnfit(ModelFailed):
    """No message would fare better with this model."""


async def deltas(stream: AsyncStream[ChatCompletionChunk], patience: float) -> AsyncIterator[ChoiceDelta]:
    """Reads the events itself, since the openai package takes a stream that is cut short for one that has ended."""
    events, has_ended = _events(stream), False
    while (data := await asyncio.wait_for(anext(events, None), patience)) is not None:
        if data == b"[DONE]":
            return
        for choice in _chunk(data).choices or ():
            if choice.delta:  # Azure sends empty ones.
                yield choice.delta
            if choice.finish_reason in ("length", "content_filter"):
                raise ModelFailed("The model's endpoint cut the reply short.")
            has_ended = has_ended or bool(choice.finish_reason)
    if not has_ended:
        raise ModelFailed("The model's reply broke off.")


async def _events(stream: AsyncStream[ChatCompletionChunk]) -> AsyncIterator[bytes]:
    """Their data. Comments that only keep the connection open are passed over, and so count as silence."""
    rest = b""
    try:
        async for piece in stream.response.aiter_bytes():
            *lines, rest = (rest + piece).split(b"\n")
            for line in lines:
                if line.startswith(b"data:") and (data := line.removeprefix(b"data:").strip()):
                    yield data
    except Exception as error:  # Which HTTP library raises it depends on the package's version.
        raise ModelFailed("The model's reply broke off.") from error


def _chunk(data: bytes) -> ChatCompletionChunk:
    try:
        fields = dict(json.loads(data))
    except (ValueError, TypeError) as error:
        raise ModelFailed("The model's endpoint sent something that is no reply.") from error
    if fields.get("error"):
        raise ModelFailed("The model's endpoint reported an error in mid-reply.")
    return ChatCompletionChunk.construct(**fields)


class ToolCalls:
    def __init__(self) -> None:
        self.calls: list[dict[str, Any]] = []
        self._by_index: dict[int | None, dict[str, Any]] = {}

    def add(self, piece: ChoiceDeltaToolCall) -> None:
        """Gemini may give no index. A new id then begins a call, and a piece with none goes on with the last."""
        call = self._by_index.get(piece.index)
        if call is None or (piece.id and piece.id != call["id"] and piece.function and piece.function.name):
            call = {"id": piece.id or uuid.uuid4().hex, "type": "function", "function": {"name": "", "arguments": ""}}
            self._by_index[piece.index] = call
            self.calls.append(call)
        if piece.function:
            call["function"]["name"] += piece.function.name or ""
            call["function"]["arguments"] += piece.function.arguments or ""
        # Gemini refuses the next request unless its thought signature, in `extra_content`, comes back.
        call.update({name: value for name, value in (piece.model_extra or {}).items() if value is not None})
