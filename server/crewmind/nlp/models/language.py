"""What the features ask of an LLM, without importing a provider's library."""

import asyncio
import logging
import time
from typing import Protocol, TypeVar

from pydantic import BaseModel

from crewmind.core.errors import Unavailable, UnusableAnswer

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 20
REST_SECONDS = 60

Answer = TypeVar("Answer", bound=BaseModel)


class Llm(Protocol):
    name: str

    async def ask(self, instructions: str, data: object, shape: type[Answer]) -> Answer: ...


class OptionalLlm:
    """The LLM, if there is one, for work that a local model can do instead. One that is down or slow gets a rest."""

    def __init__(self, llm: Llm | None) -> None:
        self.name = llm.name if llm else ""
        self._llm = llm
        self._rests_until = 0.0

    async def ask(self, instructions: str, data: object, shape: type[Answer]) -> Answer | None:
        if self._llm is None or time.monotonic() < self._rests_until:
            return None
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                return await self._llm.ask(instructions, data, shape)
        except (Unavailable, UnusableAnswer, TimeoutError) as error:
            log.warning("The local model takes the LLM's place: %s", str(error) or "It is too slow.")
            if not isinstance(error, UnusableAnswer):
                self._rests_until = time.monotonic() + REST_SECONDS
            return None
