"""Whose words a turn holds: a person's, or a program's."""

import re
from enum import StrEnum
from functools import lru_cache


class TurnRole(StrEnum):
    USER = "USER"
    ASSISTANT = "ASSISTANT"
    TOOL = "TOOL"
    SYSTEM = "SYSTEM"


_NAMES = {
    TurnRole.USER: {"user", "human", "customer"},
    TurnRole.ASSISTANT: {"assistant", "ai", "bot", "chatbot", "model", "llm", "agent"},
    TurnRole.TOOL: {"tool", "tools", "function", "observation", "ipython"},
    TurnRole.SYSTEM: {"system", "developer"},
}
_MODEL = re.compile(
    r"(?:\w+/)?(?:claude|(?:chat)?gpt|gemini|copilot|codex|llama|mistral|deepseek|grok|qwen)"
    r"(?:[ _-]?(?:code|opus|sonnet|haiku|\d.*)|-.*)?",
    re.IGNORECASE,
)
_REMARK = re.compile(r"(?<=\S) *[(\[].*")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@lru_cache(maxsize=1_000)
def role_of(given: TurnRole | None, speaker: str | None) -> TurnRole | None:
    """The role that was given, or the one that a speaker such as `User`, `gpt-4o` or `search_tool` implies."""
    if given or not speaker:
        return given
    speaker = _REMARK.sub("", speaker).strip()  # "Jane (Developer)" is Jane.
    if _MODEL.fullmatch(speaker):
        return TurnRole.ASSISTANT
    parts = _WORD.findall(speaker)
    first = [] if parts[:1] == ["Ai"] else parts[:1]  # It is also a given name.
    for word in map(str.lower, (speaker, *parts[1:][-1:], *first)):
        for role, names in _NAMES.items():
            if word in names:
                return role
    return None


_PEOPLE = (None, TurnRole.USER)


def is_program(role: TurnRole | None) -> bool:
    return role not in _PEOPLE
