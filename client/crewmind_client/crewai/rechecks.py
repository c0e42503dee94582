"""Shows CrewAI's agents which memories are suspect, and gives them the tool that answers a recheck."""

from typing import Any

from crewai.memory.types import MemoryMatch
from crewai.tools import memory_tools
from crewai.tools.base_tool import BaseTool
from pydantic import BaseModel, Field

from crewmind_client import Client
from crewmind_client.crewai.tasks import whole_memory
from crewmind_client.tools.arguments import Answer
from crewmind_client.tools.catalogue import ANSWER
from crewmind_client.tools.dispatch import answer_recheck
from crewmind_client.tools.rechecks import SUSPECT


class CrewmindMatch(MemoryMatch):
    """`format` is what CrewAI puts in a prompt, or in its search tool's result."""

    suspect: bool = False
    count: int = 1
    outdated: bool = False
    disputed: bool = False
    rechecks: str = ""

    def format(self) -> str:
        lines = [
            super().format(),
            self.count > 1 and f"  said {self.count} times",
            self.outdated and "  outdated: A later memory gives another value.",
            self.disputed and "  disputed: Another memory disagrees with it.",
            self.suspect and f"  suspect: {SUSPECT}",
            self.rechecks,
        ]
        return "\n".join(line for line in lines if line)


class AnswerRecheckTool(BaseTool):
    name: str = ANSWER.name
    description: str = ANSWER.description
    args_schema: type[BaseModel] = Answer
    client: Any = Field(None, exclude=True, repr=False)

    def _run(self, **arguments: Any) -> str:
        return answer_recheck(self.client, arguments)


def offer_the_answering_tool() -> None:
    """CrewAI lets a memory bring no tools of its own, so the function that makes its two is wrapped."""
    create = memory_tools.create_memory_tools

    def with_answering(memory: Any) -> list[BaseTool]:
        client = getattr(getattr(whole_memory(memory), "_storage", None), "client", None)
        can_answer = isinstance(client, Client) and not memory.read_only
        return [*create(memory), *([AnswerRecheckTool(client=client)] if can_answer else [])]

    memory_tools.create_memory_tools = with_answering
