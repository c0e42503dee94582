"""The prompts and replies at the end of a Claude Code or Codex transcript, for what no hook was told."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

Role = Literal["USER", "ASSISTANT", "SYSTEM"]

TAIL_BYTES = 4 * 2**20
_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_HOSTS_OWN = ("<", "[Request interrupted")
"""How a command's output, a reminder or a notice begins. They are filed as the user's."""


class Turn(NamedTuple):
    role: Role
    text: str


def turns_in(transcript: Path | None) -> list[Turn]:
    """Of the assistant's messages after a prompt only the last is taken, as the others narrate its tool calls."""
    turns: list[Turn] = []
    for record in _records(transcript) if transcript and transcript.is_file() else ():
        if (turn := _turn(record)) is None or not turn.text:
            continue
        if turns and turn.role == turns[-1].role == "ASSISTANT":
            turns.pop()
        turns.append(turn)
    return turns


def _records(transcript: Path) -> Iterator[Any]:
    with transcript.open("rb") as file:
        file.seek(max(0, transcript.stat().st_size - TAIL_BYTES))
        for line in file:
            try:
                yield json.loads(line)
            except ValueError:  # The first line may be cut, and the last half written.
                continue


def _turn(record: Any) -> Turn | None:
    match record:
        case {"type": "event_msg", "payload": {"type": "user_message", "message": str(text)}}:
            return Turn("USER", text.strip())
        case {"type": "event_msg", "payload": {"type": "agent_message", "message": str(text)}}:
            return Turn("ASSISTANT", text.strip())
        case dict() if any(record.get(flag) for flag in _NOT_SAID):
            return None
        case {"type": "assistant", "message": {"content": content}}:
            return Turn("ASSISTANT", "\n".join(_texts(content)))
        case {"type": "user", "message": {"content": content}}:
            return Turn("USER", "\n".join(text for text in _texts(content) if not text.startswith(_HOSTS_OWN)))
    return None


def _texts(content: Any) -> Iterator[str]:
    for block in content if isinstance(content, list) else [content]:
        match block:
            case str(text) | {"type": "text", "text": str(text)}:
                yield text.strip()
