"""Offers the tools to a model, and runs each of its calls at most once."""

import asyncio
import hashlib
import json
import threading
from collections.abc import Collection, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, ValidationError

from crewmind_client.blocking import Client
from crewmind_client.client import AsyncClient
from crewmind_client.errors import CrewmindError, InvalidInput
from crewmind_client.references import References, ids_of
from crewmind_client.tools import rechecks, spaces
from crewmind_client.tools.arguments import json_schema
from crewmind_client.tools.catalogue import ANSWER, ERASE, TOOLS, Binding
from crewmind_client.transport import finish

Given = str | Mapping[str, Any] | None
ToolCall = BaseModel | Mapping[str, Any]

REMEMBERED_CALLS = 1000

_NEXT_STEPS = {
    "INVALID_INPUT": "Correct the arguments and call again.",
    "LIMIT_EXCEEDED": "Send less, or split it over several calls.",
    "NOT_FOUND": "Use only ids and names that a tool has returned. search_memory finds current ids.",
    "FORBIDDEN": "The same call will be refused again. Do as the message says, or tell the user.",
    "CONFLICT": "It has changed since you read it. explain_memory shows its current version.",
    "PARTLY_DONE": "The change was made. Do not make it again.",
    "UNAUTHENTICATED": "Tell the user that memory needs a valid key. Calling again will not help.",
}
_OTHERWISE = "Memory could not be reached, which does not mean that it is empty. Tell the user, or try again later."


@dataclass(frozen=True)
class ToolResult:
    text: str
    """JSON, for the model."""
    is_error: bool = False


class _Dispatcher:
    def __init__(self, binding: Binding, erasure: bool, other_spaces: Collection[str] | None) -> None:
        self._binding = replace(binding, erasure=erasure)
        self._open_spaces = spaces.open_spaces(binding, other_spaces)
        self.catalogue = {tool.name: tool for tool in (*TOOLS, *([ERASE] if erasure else []))}
        self._asks_rechecks = True
        self._calls: dict[str, Future[ToolResult]] = {}
        self._lock = threading.Lock()

    def openai(self) -> list[Any]:
        """The `tools` of a Chat Completions request, in strict mode."""
        return [{"type": each.pop("type"), "function": each} for each in self.openai_responses()]

    def openai_responses(self) -> list[Any]:
        """The `tools` of a Responses request, in strict mode."""
        return [
            {"type": "function", "name": name, "description": tool.description, "strict": True}
            | {"parameters": json_schema(tool.arguments, strict=True)}
            for name, tool in self.catalogue.items()
        ]

    def anthropic(self) -> list[Any]:
        """The `tools` of a Messages request."""
        return [
            {"name": name, "description": tool.description, "input_schema": json_schema(tool.arguments, strict=False)}
            for name, tool in self.catalogue.items()
        ]

    async def _call(self, name: str, given: Given, call_id: str | None) -> ToolResult:
        if not call_id or (name in self.catalogue and self.catalogue[name].effect == "reads"):
            return await self._run(name, given, None)
        # Some providers number their calls from 0 in every reply, so the id alone does not tell two calls apart.
        host = self._binding
        bound = (host.space, host.session_id, host.derived_from)
        identity = json.dumps([call_id, name, given, *bound], sort_keys=True, default=repr)
        key, mine = hashlib.sha256(identity.encode()).hexdigest(), Future[ToolResult]()
        mine.set_running_or_notify_cancel()  # So that a waiter who gives up cannot cancel it for the others.
        with self._lock:
            first = self._calls.setdefault(key, mine)
            if len(self._calls) > REMEMBERED_CALLS:
                del self._calls[next(iter(self._calls))]
        if first is not mine:
            return await self._wait(first)
        result = _failure("UNAVAILABLE", "The call was interrupted, and may or may not have taken effect.")
        try:
            result = await self._run(name, given, key)
            return result
        finally:
            mine.set_result(result)
            if result.is_error:  # It may be tried again: its idempotency key keeps it from taking effect twice.
                with self._lock:
                    self._calls.pop(key, None)

    async def _wait(self, first: Future[ToolResult]) -> ToolResult:
        return first.result()

    async def _run(self, name: str, given: Given, key: str | None) -> ToolResult:
        if (tool := self.catalogue.get(name)) is None:
            return _failure(InvalidInput.code, f"There is no tool {name!r}. There are: {', '.join(self.catalogue)}.")
        try:
            if isinstance(given, str):
                arguments = tool.arguments.model_validate_json(given.strip() or "{}")
            else:
                arguments = tool.arguments.model_validate(dict(given) if isinstance(given, Mapping) else given or {})
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg']}" for each in error.errors())
            return _failure(InvalidInput.code, "; ".join(problems))
        try:
            await spaces.require_open(self._binding, arguments, self._open_spaces)
            report = await tool.run(self._binding, arguments, key)
        except CrewmindError as error:
            return _failure(error.code, str(error))
        if self._asks_rechecks and "context" not in report:  # A context has them in its text, within its budget.
            report |= await rechecks.pending(self._binding.client)
        return ToolResult(json.dumps(report, ensure_ascii=False))

    async def _answer(self, call: ToolCall) -> dict[str, Any]:
        match call.model_dump() if isinstance(call, BaseModel) else call:
            case {"type": "tool_use", "id": id, "name": name, "input": given}:
                result = await self._call(name, given, id)
                return {"type": "tool_result", "tool_use_id": id, "content": result.text, "is_error": result.is_error}
            case {"type": "function_call", "call_id": id, "name": name, "arguments": given}:
                output = (await self._call(name, given, id)).text
                return {"type": "function_call_output", "call_id": id, "output": output}
            case {"id": id, "function": {"name": name, "arguments": given}}:
                return {"role": "tool", "tool_call_id": id, "content": (await self._call(name, given, id)).text}
        raise InvalidInput("Expected one tool call from OpenAI's or Anthropic's API.")


def _failure(code: str, message: str) -> ToolResult:
    report = {"error": code, "message": message, "next": _NEXT_STEPS.get(code, _OTHERWISE)}
    return ToolResult(json.dumps(report), is_error=True)


def _bind(client: AsyncClient, subject: str | None, space: str, session: str | None, parents: References) -> Binding:
    return Binding(client if subject is None else client.for_subject(subject), space, session, ids_of(parents))


class Tools(_Dispatcher):
    """The memory tools for one agent, and for one subject if that is given.

    `space` is where writes go by default. `other_spaces` are the common spaces that the model may choose instead: by
    default any, but none for a subject. `erasure` adds the tool that erases, `session_id` is the conversation that
    contexts and token counts are for, and every memory added derives from `derived_from`.
    """

    def __init__(
        self,
        client: Client,
        *,
        subject: str | None = None,
        space: str = "private",
        other_spaces: Collection[str] | None = None,
        erasure: bool = False,
        session_id: str | None = None,
        derived_from: References = (),
    ) -> None:
        super().__init__(_bind(client._core, subject, space, session_id, derived_from), erasure, other_spaces)

    def call(self, name: str, arguments: Given = None, call_id: str | None = None) -> ToolResult:
        """Runs a tool. A repeat of a call with an id returns the first result. A failure is a result too."""
        return finish(self._call(name, arguments, call_id))

    def answer(self, call: ToolCall) -> Any:
        """Runs a call as OpenAI or Anthropic sent it, and returns the result as that API takes it."""
        return finish(self._answer(call))


def answer_recheck(client: Client, arguments: Mapping[str, Any]) -> str:
    """That one tool, for a framework's memory, which chooses itself which rechecks to ask."""
    tools = Tools(client)
    tools._open_spaces = None  # A correction goes where the framework put the note.
    tools._asks_rechecks = False
    return tools.call(ANSWER.name, arguments).text


class AsyncTools(_Dispatcher):
    """`Tools`, for an `AsyncClient`."""

    def __init__(
        self,
        client: AsyncClient,
        *,
        subject: str | None = None,
        space: str = "private",
        other_spaces: Collection[str] | None = None,
        erasure: bool = False,
        session_id: str | None = None,
        derived_from: References = (),
    ) -> None:
        super().__init__(_bind(client, subject, space, session_id, derived_from), erasure, other_spaces)

    async def call(self, name: str, arguments: Given = None, call_id: str | None = None) -> ToolResult:
        return await self._call(name, arguments, call_id)

    async def answer(self, call: ToolCall) -> Any:
        return await self._answer(call)

    async def _wait(self, first: Future[ToolResult]) -> ToolResult:
        return await asyncio.wrap_future(first)
