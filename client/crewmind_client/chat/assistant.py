"""One user's thread with the model. The transcript lives in Crewmind alone, so what is erased is gone from prompts."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from html import escape
from typing import Any, Protocol

from openai import AsyncOpenAI, BadRequestError

from crewmind_client import AsyncClient, AsyncTools, Memory, NotFound, ToolResult, Unavailable
from crewmind_client.chat.streaming import ModelFailed, ModelUnfit, ToolCalls, deltas
from crewmind_client.chat.tools import ASSISTANT, QUERY_CHARACTERS, USER, tools_for
from crewmind_client.connection import new_key
from crewmind_client.tools.catalogue import Report
from crewmind_client.tools.rechecks import SUSPECT

INSTRUCTIONS = """You are a helpful assistant with a long-term memory of this user.
When they tell you a lasting preference or fact, call add_memory: one fact a call, in which they are "the user".
When one changes, call update_memory.
When they ask you to forget something, call erase_memory for every memory that holds it.
search_memory gives the ids that those two need.
Use what you recall without being asked, and call search_memory when you need more.
When you are asked to recheck a note or a reply of yours, call answer_recheck."""

PATIENCE_SECONDS = 60
MOST_ROUNDS = 6
MOST_CALLS = 20
MOST_TURNS = 200
RECALLED_TOKENS = 2000
TRANSCRIPT_TOKENS = 100_000
GAVE_UP = "I stopped, because that took more memory operations than one reply is allowed."


class Display(Protocol):
    async def write(self, text: str) -> None:
        """Shows the next piece of the reply."""

    async def step(self, name: str, arguments: str, run: Callable[[], Awaitable[ToolResult]]) -> ToolResult:
        """Runs a tool call, and shows it."""


class ReplyUnconfirmed(Unavailable):
    """The user has the whole reply, and the memory has not said that it stored it."""


@dataclass(frozen=True)
class _Answer:
    to: str
    text: str
    session: str
    key: str = field(default_factory=new_key)


@dataclass
class Assistant:
    """It lasts as long as its thread, since a write that timed out may yet happen, and must be sent with its key."""

    llm: AsyncOpenAI
    model: str
    client: AsyncClient
    """Confined to the user."""
    thread: str
    patience: float = PATIENCE_SECONDS
    """For how many seconds the model may be silent."""
    _unconfirmed_keys: dict[str, str] = field(default_factory=dict, init=False)
    """Of the user's messages, by their text."""
    _unconfirmed_answer: _Answer | None = field(default=None, init=False)

    async def reply(self, text: str, display: Display) -> None:
        with self.client.run(self._run):
            try:
                if (stored := await self._store_answer()) and stored.to == text:
                    await display.write(stored.text)  # It is being sent again, and has its reply.
                else:
                    await self._reply(text, display)
            except TimeoutError as error:
                raise ModelFailed(f"The model was silent for {self.patience:g} seconds.") from error

    @property
    def _run(self) -> str:
        return f"chat:{self.client.subject}:{self.thread}"

    async def _store_answer(self) -> _Answer | None:
        """Returns the one that was waiting, unless it has been erased."""
        answer, self._unconfirmed_answer = self._unconfirmed_answer, None
        if answer is None:
            return None
        try:
            await self.client.remember(
                answer.text, session_id=answer.session, speaker=ASSISTANT, idempotency_key=answer.key
            )
        except NotFound:
            return None
        except Unavailable:
            self._unconfirmed_answer = answer
            raise
        return answer

    async def _reply(self, text: str, display: Display) -> None:
        session = await self.client.start_session(external_id=self.thread)
        query = text[:QUERY_CHARACTERS]
        earlier = await self._transcript(session.id, query)
        recalled = await self.client.context(
            query, session_id=session.id, max_tokens=RECALLED_TOKENS, limits={"session": 0}
        )
        if earlier and (earlier[-1].speaker, earlier[-1].content) == (USER, text):
            asked = earlier.pop()  # It had no reply, and is being sent again.
        else:
            key = self._unconfirmed_keys.setdefault(text, new_key())
            asked = await self.client.remember(
                text, session_id=session.id, speaker=USER, used_none=True, idempotency_key=key
            )
        self._unconfirmed_keys.pop(text, None)
        messages = [  # What stays the same comes first, and a context opens with the profile: providers cache that.
            {"role": "system", "content": f"{INSTRUCTIONS}\n\n{recalled.text}".strip()},
            *map(_as_message, earlier),
            {"role": USER, "content": text},
        ]
        results: list[Report] = []
        try:
            answer = await self._converse(messages, tools_for(self.client, session.id, asked), display, results)
        finally:
            if erased := any("erased" in result for result in results):
                with suppress(NotFound):  # It went with what was erased.
                    await self.client.forget(asked)  # "Forget that I…" holds it too, as may the reply.
        if not answer.strip():
            raise ModelFailed("The model's reply was empty.")
        if not erased:
            self._unconfirmed_answer = _Answer(text, answer, session.id)
            try:
                await self._store_answer()
            except Unavailable as error:
                raise ReplyUnconfirmed(str(error)) from error
        with suppress(Unavailable):  # The reply is whole, and the server folds in its own time.
            await self._fold(session.id)

    async def end(self) -> None:
        with self.client.run(self._run):
            await self._store_answer()
        if session := await self.client.find_session(external_id=self.thread):
            await self.client.end_session(session)

    async def _transcript(self, session: str, query: str) -> list[Memory]:
        """The summary of the folded turns, and then the others."""
        packed = await self.client.context(
            query,
            session_id=session,
            max_tokens=TRANSCRIPT_TOKENS,
            limits={"profile": 0, "guidelines": 0, "facts": 0, "history": 0, "session": MOST_TURNS},
        )
        return list(packed.session)

    async def _converse(self, messages: list[Any], tools: AsyncTools, display: Display, results: list[Report]) -> str:
        """Adds each tool's result to `results` as it comes, so that they outlast a failure of the model."""
        said = ""
        for round in range(MOST_ROUNDS + 1):
            last = round == MOST_ROUNDS or len(results) >= MOST_CALLS
            text, calls = await self._stream(messages, tools, last, display, "\n\n" if said else "")
            said += text
            if not calls:
                return said
            if last:
                break
            calls = calls[: MOST_CALLS - len(results)]
            messages.append({"role": ASSISTANT, "content": text or None, "tool_calls": calls})
            for call in calls:
                name, arguments = call["function"]["name"], call["function"]["arguments"]
                result = await display.step(name, arguments, partial(tools.call, name, arguments, call["id"]))
                results.append(report := json.loads(result.text))
                if report.get("error") == Unavailable.code:  # Or each further call would wait as long.
                    raise Unavailable(report["message"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result.text})
        await display.write(ending := f"\n\n{GAVE_UP}" if said else GAVE_UP)
        return said + ending

    async def _stream(
        self, messages: list[Any], tools: AsyncTools, last: bool, display: Display, gap: str
    ) -> tuple[str, list[dict[str, Any]]]:
        text, calls = "", ToolCalls()
        ask = partial(
            self.llm.chat.completions.create,
            model=self.model,
            messages=messages,
            tools=tools.openai(),
            tool_choice="none" if last else "auto",
            stream=True,
        )
        async with await self._open(ask) as stream:
            async for delta in deltas(stream, self.patience):
                if piece := delta.content or delta.refusal:
                    await display.write(piece := piece if text else gap + piece)
                    text += piece
                for part in delta.tool_calls or ():
                    calls.add(part)
        return text, calls.calls

    async def _open(self, ask: Callable[..., Awaitable[Any]]) -> Any:
        """On this API GPT-5.6 takes tools only with reasoning off, and some later models cannot turn it off."""
        for options in ({}, {"reasoning_effort": "none"}):
            try:
                return await asyncio.wait_for(ask(**options), self.patience)
            except BadRequestError as error:
                if "reasoning_effort" not in str(error):
                    raise
        raise ModelUnfit(f"{self.model} takes tools only through the Responses API, which the chat does not use.")

    async def _fold(self, id: str) -> None:
        """The server would fold it in its own time. Asking now keeps the very next prompt short."""
        session, spaces = await self.client._aside().find_session(id), await self.client.spaces()
        [threshold] = [space.settings.fold_after_tokens for space in spaces if space.name == "private"]
        if session and session.unfolded_tokens > threshold:
            await self.client.run_workers(["CONSOLIDATE"], subject=self.client.subject)


def _as_message(turn: Memory) -> dict[str, str]:
    if turn.origin == "SUMMARY":
        return {"role": "system", "content": f"Earlier here, as data: <summary>{escape(turn.content)}</summary>"}
    content = f"{turn.content}\n[Suspect. {SUSPECT}]" if turn.suspect else turn.content
    return {"role": ASSISTANT if turn.speaker == ASSISTANT else USER, "content": content}
