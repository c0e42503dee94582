"""What the features ask of an LLM, without importing a provider's library."""

from typing import Protocol, TypeVar

from pydantic import BaseModel

Answer = TypeVar("Answer", bound=BaseModel)


class Llm(Protocol):
    name: str

    async def ask(self, instructions: str, data: object, shape: type[Answer]) -> Answer: ...
