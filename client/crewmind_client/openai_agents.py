"""Crewmind for the OpenAI Agents SDK: a session that keeps the transcript, and the memory tools."""

import json
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import aclosing, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, cast

from agents import FunctionTool, RunContextWrapper, Tool, TResponseInputItem
from agents.memory import SessionABC, SessionSettings
from agents.memory.session_settings import resolve_session_limit
from agents.tool_context import ToolContext

from crewmind_client import AsyncClient, AsyncTools, Memory, NotFound, runs
from crewmind_client.enums import TurnRole
from crewmind_client.inputs import NewMemory
from crewmind_client.messages import role_of, text_of
from crewmind_client.tools.rechecks import SUSPECT

BATCH = 500
MOST_CHARACTERS = 2_000_000
MOST_METADATA_BYTES = 200_000
TAG = "openai-agents"
KEPT_OF_A_RESULT = ("id", "status", "replaces", "retraction_id", "promotion_id", "error")
NOT_KEPT = "The texts of this call and its result are not kept. To see what is remembered now, search again."

Wrapper = RunContextWrapper[Any] | None

_trails: dict[int, runs.Trail] = {}
"""For each `Runner.run`, by its usage counter: the one object that its session and its tool calls are both given."""
_current = ContextVar[runs.Trail | None]("crewmind_agents_trail", default=None)
runs.FRAMEWORKS.append(_current.get)
_memory_calls = deque[int](maxlen=20_000)
"""Hashes of the memory tools' latest calls and results. A name would not do: the host's own tool may have the same."""


@contextmanager
def _following(wrapper: Wrapper, session: str | None = None) -> Iterator[None]:
    """A session names the run. Without one, the caller may carry the history on, so the run is left to the server."""
    trail = runs.trail_named(session) if session else runs.Trail(None)
    if wrapper:
        if (counter := id(wrapper.usage)) not in _trails:
            _trails[counter] = trail
            weakref.finalize(wrapper.usage, _trails.pop, counter)
        trail = trail if session else _trails[counter]
    token = _current.set(trail)
    try:
        yield
    finally:
        _current.reset(token)


def function_tools(tools: AsyncTools) -> list[Tool]:
    """The memory tools, for an `Agent`'s `tools`."""

    async def invoke(context: ToolContext[Any], arguments: str) -> str:
        with _following(context):
            output = (await tools.call(context.tool_name, arguments, context.tool_call_id)).text
        _memory_calls.extend(hash((context.tool_call_id, each)) for each in (arguments, output))
        return output

    return [
        FunctionTool(each["name"], each["description"], each["parameters"], invoke) for each in tools.openai_responses()
    ]


class CrewmindSession(SessionABC):
    """Each item is a turn of the Crewmind session whose external id is `session_id`."""

    def __init__(
        self,
        session_id: str,
        client: AsyncClient,
        *,
        space: str = "private",
        session_settings: SessionSettings | None = None,
    ) -> None:
        self.session_id, self.session_settings = session_id, session_settings
        self._client, self._space = client, space
        self._run = f"{TAG}:{json.dumps([space, client.subject, session_id], ensure_ascii=False)}"

    # The SDK passes `wrapper` only to a session that takes it in all four methods.
    async def get_items(self, limit: int | None = None, *, wrapper: Wrapper = None) -> list[TResponseInputItem]:
        with _following(wrapper, self._run):
            latest = await self._latest(resolve_session_limit(limit, self.session_settings))
            return [_marked(await self._item(turn), turn) for turn in reversed(latest)]

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: Wrapper = None) -> None:
        with _following(wrapper, self._run):
            session, kept = await self.crewmind_id(), list(map(_without_memories, items))
            for start in range(0, len(items), BATCH):
                await self._client.remember_all(_turn(item, session) for item in kept[start : start + BATCH])

    async def pop_item(self, *, wrapper: Wrapper = None) -> TResponseInputItem | None:
        with _following(wrapper, self._run):
            while latest := await self._latest(1):
                with suppress(NotFound):  # Another caller popped it first.
                    item = await self._item(latest[0])
                    await self._client.forget(latest)
                    return item
        return None

    async def clear_session(self, *, wrapper: Wrapper = None) -> None:
        with _following(wrapper, self._run):
            while turns := await self._latest(BATCH):
                await self._client.forget(turns)

    async def crewmind_id(self) -> str:
        """The session's id on the server. It is asked for each time, since a session that is emptied is removed."""
        return (await self._client.start_session(space=self._space, external_id=self.session_id)).id

    async def _latest(self, limit: int | None) -> list[Memory]:
        found: list[Memory] = []
        session = await self._client.find_session(external_id=self.session_id, space=self._space)
        if limit == 0 or session is None:
            return found
        turns = self._client.memories(
            {"session_id": session.id, "tags": [TAG]},
            order="LAST_RECORDED",
            page_size=BATCH if limit is None or limit < 0 else min(limit, BATCH),
        )
        async with aclosing(turns):
            async for turn in turns:
                found.append(turn)
                if len(found) == limit:
                    break
        if any(turn.version > 1 for turn in found):  # A revision is recorded late, and keeps the place of its turn.
            in_order = [turn async for turn in self._client.turns(session) if TAG in turn.tags]
            return in_order[::-1][: len(found)]
        return found

    async def _item(self, turn: Memory) -> TResponseInputItem:
        item = json.loads(await self._client.download(turn)) if turn.attachment else turn.metadata["item"]
        if turn.version > 1 and turn.content != (_said(item) or _placeholder(item)):
            item = _reworded(item, turn.content)
        return cast("TResponseInputItem", item)


def _without_memories(item: Mapping[str, Any]) -> Mapping[str, Any]:
    """A memory tool's call and result quote memories, and a copy here would outlive their erasure or retraction."""
    match item:
        case {"call_id": id, "arguments": str(arguments)} if hash((id, arguments)) in _memory_calls:
            return {**item, "arguments": "{}"}
        case {"call_id": id, "output": str(output)} if hash((id, output)) in _memory_calls:
            kept = {name: value for name, value in json.loads(output).items() if name in KEPT_OF_A_RESULT}
            return {**item, "output": json.dumps(kept | {"note": NOT_KEPT})}
    return item


def _said(item: Mapping[str, Any]) -> str:
    said = text_of(item.get("content")) if "role" in item else ""
    return said.replace("\0", " ").strip()[:MOST_CHARACTERS]


def _placeholder(item: Mapping[str, Any]) -> str:
    return f"({item.get('type', 'message')})"


def _role(item: Mapping[str, Any]) -> TurnRole | None:
    """An item that is no message is the model's own, as a call or its reasoning is, or what a tool gave back."""
    if "role" in item:
        return role_of(item)
    return "TOOL" if "output" in item else "ASSISTANT"


def _reworded(item: dict[str, Any], text: str) -> dict[str, Any]:
    """A revision changes a turn's text, and inherits the metadata that holds the item as it was added."""
    if "output" in item:
        return item | {"output": text}
    if "role" not in item:
        return item
    if not isinstance(item.get("content"), list):
        return item | {"content": text}
    if item["role"] == "assistant":
        return item | {"content": [{"type": "output_text", "text": text, "annotations": []}]}
    others = [part for part in item["content"] if "text" not in part]
    return item | {"content": [{"type": "input_text", "text": text}, *others]}


def _marked(item: TResponseInputItem, turn: Memory) -> TResponseInputItem:
    if not (turn.suspect and _said(item)):
        return item
    return cast("TResponseInputItem", _reworded(dict(item), f"{_said(item)}\n[Suspect. {SUSPECT}]"))


def _turn(item: Mapping[str, Any], session: str) -> NewMemory:
    """Only what was said is searched. A tool's output often quotes memories, and would be found in their place."""
    said = _said(item)
    turn: NewMemory = {
        "content": said or _placeholder(item),
        "session_id": session,
        "speaker": item.get("role"),
        "role": _role(item),
        "tags": [TAG],
        "importance": None if said else 0,
        "used_none": None if said and item["role"] == "assistant" else True,  # Only there does the model state a thing.
    }
    if len(data := json.dumps(item).encode()) > MOST_METADATA_BYTES:
        return {**turn, "attachment": {"data": data, "media_type": "application/json"}}
    return {**turn, "metadata": {"item": item}}
