"""Takes raw conversation turns and stores each as the storage policy decides."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Annotated

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import readable_session
from crewmind.core import limits
from crewmind.core.clock import Clock
from crewmind.core.errors import Unavailable
from crewmind.core.inputs import Content, Id, Input, LocalTime, Name, at_most
from crewmind.core.services import service
from crewmind.core.space_settings import settings_of
from crewmind.memories.inputs import MemoryInput, require_batch_size
from crewmind.memories.pasted import own_words
from crewmind.memories.remember import MemoryWriter
from crewmind.nlp.reader import Reader, Reading
from crewmind.nlp.text.own_text import last_question
from crewmind.policy.masking import masked_for
from crewmind.reading.readings import Readings
from crewmind.sessions.storage_policy import Decision, decide
from crewmind_graph.database import Database
from crewmind_graph.memories import Kind, Memory
from crewmind_graph.readings import Place
from crewmind_graph.speakers import TurnRole, is_program, role_of

READ_AT_ONCE = 200_000
"""Characters of one call."""
ONLY_RECALLED = "[recalled memories]"
"""Stands for a turn that held nothing else."""


class Turn(Input, title="TurnInput"):
    """One turn of a conversation, as it was said."""

    content: Content = Field(description="Its text.")
    speaker: Name | None = Field(None, description="Who said it.")
    role: TurnRole | None = Field(None, description="Whose words they are. By default, what `speaker` implies.")
    occurred_at: LocalTime | None = Field(None, description="When. Now by default.")
    idempotency_key: Name | None = Field(None, description="As in `MemoryInput`.")
    identity: Name | None = Field(None, description="As in `MemoryInput`.")


class Conversation(Input):
    turns: Annotated[list[Turn], at_most(limits.BATCH, "items")] = Field(description="What was said.")
    session_id: Id | None = Field(None, description="The session that they belong to.")
    space: Name | None = Field(None, description="The session's space inside a session, otherwise private.")
    subject: Name | None = Field(None, description="Whom they are about.")


@service
class Observer:
    clock: Clock
    database: Database
    memory_writer: MemoryWriter
    reader: Reader
    readings: Readings

    async def observe(self, caller: Caller, conversation: Conversation) -> list[tuple[Decision, Memory]]:
        """A low score only ranks and archives a turn, unless the space has chosen to let such turns expire."""
        caller.require_writer()
        require_batch_size((turn.content for turn in conversation.turns), "turns")
        id = conversation.session_id
        session = None if id is None else await readable_session(self.database, caller, id)
        space = caller.spaces[session.space] if session else caller.space(conversation.space or "private")
        settings = settings_of(space)
        said = await asyncio.to_thread(lambda: [own_words(turn.content) for turn in conversation.turns])
        texts = await asyncio.to_thread(masked_for, space, said)
        subject, next_turn = conversation.subject or caller.confined_to or "", session.turns if session else None
        place = Place(space.id, subject, caller.id, self.clock(), id or "", next_turn)
        readings = await self._read(conversation.turns, texts, place)
        decisions = await asyncio.to_thread(
            lambda: [
                _decided(*each, settings.keep_above) for each in zip(conversation.turns, said, readings, strict=True)
            ]
        )
        inputs = [
            MemoryInput(
                **turn.model_dump() | {"content": text or ONLY_RECALLED},
                **conversation.model_dump(exclude={"turns"}),
                kind=decision.kind,
                category=decision.category,
                importance=decision.score if decision.keep else 0,
                ttl_seconds=None if decision.keep else settings.passing_seconds or None,
            )
            for turn, text, decision in zip(conversation.turns, said, decisions, strict=True)
        ]
        stored = await self.memory_writer.remember(caller, inputs, readings=readings)
        return list(zip(decisions, stored, strict=True))

    async def _read(self, turns: Sequence[Turn], texts: Sequence[str], place: Place) -> list[Reading | None]:
        """Each person's turn, as it will be stored. What cannot be read now, or is too much, is left to the worker."""
        readings: list[Reading | None] = []
        for n, (turn, text, total) in enumerate(zip(turns, texts, accumulate(map(len, texts)), strict=True)):
            role = role_of(turn.role, turn.speaker)
            readings.append(None if is_program(role) else Reading(None))
            if is_program(role) or total - len(text) > READ_AT_ONCE or not self.reader.is_ready:
                continue
            if n:
                is_anothers = (turns[n - 1].speaker, turns[n - 1].role) != (turn.speaker, turn.role)
                question = last_question(texts[n - 1]) if is_anothers else ""
            else:
                question = await self.readings.question_before(place, turn.speaker, role)
            with suppress(Unavailable):  # The worker reports the fault.
                readings[n] = await self.reader.read_locally(text, question)
        return readings


def _decided(turn: Turn, said: str, reading: Reading | None, keep_above: float) -> Decision:
    """`said` is the turn without any recalled text that was pasted into it."""
    facts = reading.facts or () if reading else ()
    decision = decide(said, facts, keep_above) if said else Decision(False, Kind.WORKING, 0, None, [])
    if said != turn.content:
        decision.reasons.append("The recalled memories pasted into it are left out.")
    return decision
