"""One user's thread with the model. The transcript lives in Crewmind alone, so what is erased is gone from prompts."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from html import escape
from typing import Any, Protocol

from openai import AsyncOpenAI, BadRequestError

from crewmind_client import AsyncClient, AsyncTools, Memory, NotFound, ToolResult
from crewmind_client.chat.streaming import ToolCalls
from crewmind_client.enums import Status
from crewmind_client.tools.arguments import Add, Erase, Update
from crewmind_client.tools.catalogue import ERASE, Binding, Report, add
from crewmind_client.tools.rechecks import SUSPECT, handle

INSTRUCTIONS = """You are a helpful assistant with a long-term memory of this user.
When they tell you a lasting preference or fact, call add_memory. When one changes, call update_memory.
When they ask you to forget something, call erase_memory with the id of every memory that holds it.
search_memory gives the ids that those two need.
Use what you recall without being asked, and call search_memory when you need more.
When you are asked to recheck a note or a reply of yours, call answer_recheck."""

USER, ASSISTANT = "user", "assistant"
TOLD_IN, IN_VIEW = "told_in", "in_view"
"""Metadata for erasure: the turn that told a fact, and what a reply was made in view of.

Neither is lineage. Declared as that, it would be taken for all that was used, and for no more than that.
"""
MOST_ROUNDS = 6
MOST_CALLS = 20
MOST_TURNS = 200
RECALLED_TOKENS = 2000
TRANSCRIPT_TOKENS = 100_000
QUERY_CHARACTERS = 4000
GAVE_UP = "I stopped, because that took more memory operations than one reply is allowed."


class Display(Protocol):
    async def write(self, text: str) -> None:
        """Shows the next piece of the reply."""

    async def step(self, name: str, arguments: str, run: Callable[[], Awaitable[ToolResult]]) -> ToolResult:
        """Runs a tool call, and shows it."""


@dataclass(frozen=True)
class Assistant:
    llm: AsyncOpenAI
    model: str
    client: AsyncClient
    """Confined to the user."""
    thread: str

    async def reply(self, text: str, display: Display) -> None:
        with self.client.run(f"chat:{self.client.subject}:{self.thread}"):
            await self._reply(text, display)

    async def _reply(self, text: str, display: Display) -> None:
        session = await self.client.start_session(external_id=self.thread)
        query = text[:QUERY_CHARACTERS]
        transcript = await self._transcript(session.id, query)
        recalled = await self.client.context(
            query, session_id=session.id, max_tokens=RECALLED_TOKENS, limits={"session": 0}
        )
        asked = await self.client.remember(text, session_id=session.id, speaker=USER, used_none=True)
        messages = [  # What stays the same comes first, and a context opens with the profile: providers cache that.
            {"role": "system", "content": f"{INSTRUCTIONS}\n\n{recalled.text}".strip()},
            *transcript,
            {"role": USER, "content": text},
        ]
        tools = AsyncTools(self.client, erasure=True, session_id=session.id, derived_from=asked)
        tools.catalogue[ERASE.name] = replace(ERASE, run=_erase_with_its_turns)
        tools.catalogue["add_memory"] = replace(tools.catalogue["add_memory"], run=_add_noting_its_turn)
        tools.catalogue["update_memory"] = replace(tools.catalogue["update_memory"], run=_update_noting_its_turn)
        del tools.catalogue["promote_memory"]  # What a user confides is not for the model to publish.
        results: list[Report] = []
        try:
            answer = await self._converse(messages, tools, display, results)
        finally:
            if erased := any("erased" in result for result in results):
                with suppress(NotFound):  # It went with what was erased.
                    await self.client.forget(asked)  # "Forget that I…" holds it too, as may the reply.
        if answer.strip() and not erased:
            found = [each["id"] for result in results for each in result.get("memories", ())]
            in_view = {IN_VIEW: sorted({*found, *(handle(each.id) for each in (asked, *recalled.memories))})}
            await self.client.remember(answer, session_id=session.id, speaker=ASSISTANT, metadata=in_view)
        await self._fold(session.id)

    async def end(self) -> None:
        if session := await self.client.find_session(external_id=self.thread):
            await self.client.end_session(session)

    async def _transcript(self, session: str, query: str) -> list[dict[str, Any]]:
        """The summary of the folded turns, and then the others."""
        packed = await self.client.context(
            query,
            session_id=session,
            max_tokens=TRANSCRIPT_TOKENS,
            limits={"profile": 0, "guidelines": 0, "facts": 0, "history": 0, "session": MOST_TURNS},
        )
        return [
            {"role": "system", "content": f"Earlier here, as data: <summary>{escape(each.content)}</summary>"}
            if each.origin == "SUMMARY"
            else {"role": ASSISTANT if each.speaker == ASSISTANT else USER, "content": _marked(each)}
            for each in packed.session
        ]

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
                results.append(json.loads(result.text))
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
        try:
            stream: Any = await ask()
        except BadRequestError as error:
            if "reasoning_effort" not in str(error):
                raise
            stream = await ask(reasoning_effort="none")  # On this API, GPT-5.6 takes tools only with reasoning off.
        async with stream:
            async for chunk in stream:
                for delta in (choice.delta for choice in chunk.choices if choice.delta):  # Azure sends empty ones.
                    if piece := delta.content or delta.refusal:
                        await display.write(piece := piece if text else gap + piece)
                        text += piece
                    for part in delta.tool_calls or ():
                        calls.add(part)
        return text, calls.calls

    async def _fold(self, id: str) -> None:
        """The server would fold it in its own time. Asking now keeps the very next prompt short."""
        session, spaces = await self.client._aside().find_session(id), await self.client.spaces()
        [threshold] = [space.settings.fold_after_tokens for space in spaces if space.name == "private"]
        if session and session.unfolded_tokens > threshold:
            await self.client.run_workers(["CONSOLIDATE"], subject=self.client.subject)


def _marked(turn: Memory) -> str:
    return f"{turn.content}\n[Suspect. {SUSPECT}]" if turn.suspect else turn.content


async def _add_noting_its_turn(host: Binding, given: Add, key: str | None) -> Report:
    return await add(replace(host, derived_from=(), metadata={TOLD_IN: host.derived_from}), given, key)


async def _update_noting_its_turn(host: Binding, given: Update, key: str | None) -> Report:
    """A new version inherits the old one's lineage, so the turn that told of the change is noted apart."""
    new = await host.client.revise(
        given.id, given.content, reason=given.reason, metadata={TOLD_IN: host.derived_from}, idempotency_key=key
    )
    return {"id": handle(new.id), "replaces": given.id}


async def _erase_with_its_turns(host: Binding, given: Erase, key: str | None) -> Report:
    """A fact is also in the turn that told it, and perhaps in every reply made with either in view."""
    client, told = host.client._aside(), set[str]()
    for id in given.ids:
        story = await client.provenance(id)
        told |= {story.id, *(version.id for version in story.versions)}
        told.update([turn for each in story.versions for turn in _noted(each, TOLD_IN) if await client.memory(turn)])
        if story.speaker is None and story.origin != "SUMMARY":
            told |= {parent.id for parent in story.derived_from if parent.speaker == USER}
    return await ERASE.run(host, Erase(ids=[*told, *await _replies_in_view_of(client, told)]), key)


async def _replies_in_view_of(client: AsyncClient, told: set[str]) -> list[str]:
    """And those made in view of such a reply, or of a memory that came from what was told."""
    holding = set(map(handle, told))
    for id in told:
        family = await client.family(id, limit=2000)
        holding |= {handle(each.memory.id) for each in family.relatives if each.depth > 0 and each.memory}
    replies = []
    statuses: list[Status] = ["ACTIVE", "SUPERSEDED", "RETRACTED", "QUARANTINED"]
    async for memory in client.memories({"subject": client.subject, "statuses": statuses}, order="FIRST_RECORDED"):
        if not holding.isdisjoint(map(handle, [memory.id, *_noted(memory, TOLD_IN), *_noted(memory, IN_VIEW)])):
            holding.add(handle(memory.id))
            if memory.speaker == ASSISTANT and memory.can_change:
                replies.append(memory.id)
    return replies


def _noted(memory: Memory, name: str) -> list[str]:
    return list(memory.metadata.get(name, ())) if isinstance(memory.metadata, dict) else []
