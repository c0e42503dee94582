"""Tool calls, put together from the pieces in which a model streams them."""

import uuid
from typing import Any

from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall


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
