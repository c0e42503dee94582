"""Takes raw conversation turns and stores each as the storage policy decides."""

import asyncio
from typing import Annotated

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import readable_session
from crewmind.kit import limits
from crewmind.kit.inputs import Content, Input, LocalTime, Name, at_most
from crewmind.kit.services import service
from crewmind.memories.inputs import MemoryInput
from crewmind.memories.pasted import own_words
from crewmind.memories.remember import MemoryWriter
from crewmind.policy.space_settings import settings_of
from crewmind.sessions.storage_policy import Decision, decide
from crewmind_graph.database import Database
from crewmind_graph.memories import Kind, Memory
from crewmind_graph.speakers import TurnRole, role_of

ONLY_RECALLED = "[recalled memories]"
"""Stands for a turn that held nothing else."""


class Turn(Input):
    content: Content
    speaker: Name | None = None
    role: TurnRole | None = None
    occurred_at: LocalTime | None = None
    idempotency_key: Name | None = None
    identity: Name | None = None


class Conversation(Input):
    turns: Annotated[list[Turn], at_most(limits.BATCH, "items")]
    session_id: str | None = None
    space: Name | None = None
    subject: Name | None = None


@service
class Observer:
    database: Database
    memory_writer: MemoryWriter

    async def observe(self, caller: Caller, conversation: Conversation) -> list[tuple[Decision, Memory]]:
        """A low score only ranks and archives a turn, unless the space has chosen to let such turns expire."""
        caller.require_writer()
        if conversation.session_id is None:
            space = caller.space(conversation.space or "private")
        else:
            space = caller.spaces[(await readable_session(self.database, caller, conversation.session_id)).space]
        settings = settings_of(space)
        judged = await asyncio.to_thread(lambda: [_judged(turn, settings.keep_above) for turn in conversation.turns])
        inputs = [
            MemoryInput(
                **turn.model_dump(),
                **conversation.model_dump(exclude={"turns"}),
                kind=decision.kind,
                category=decision.category,
                importance=decision.score if decision.keep else 0,
                ttl_seconds=None if decision.keep else settings.passing_seconds or None,
            )
            for turn, decision in judged
        ]
        stored = await self.memory_writer.remember(caller, inputs)
        return [(decision, memory) for (_, decision), memory in zip(judged, stored, strict=True)]


def _judged(turn: Turn, keep_above: float) -> tuple[Turn, Decision]:
    """The turn without any recalled text that was pasted into it, and what is to be done with it."""
    said, role = own_words(turn.content), role_of(turn.role, turn.speaker)
    decision = decide(said, keep_above, role) if said else Decision(False, Kind.WORKING, 0, None, [])
    if said != turn.content:
        decision.reasons.append("The recalled memories pasted into it are left out.")
    return turn.model_copy(update={"content": said or ONLY_RECALLED}), decision
