"""Reads messages as chat APIs give them."""

from collections.abc import Mapping
from typing import Any, TypeAlias, cast

from pydantic import BaseModel

from crewmind_client.enums import TurnRole
from crewmind_client.errors import InvalidInput
from crewmind_client.inputs import NewTurn

Message: TypeAlias = str | NewTurn | Mapping[str, Any] | BaseModel
"""A text, a turn, or a message of OpenAI's or Anthropic's API."""

PROMPT_ROLES = ("system", "developer")
_ROLES: dict[str, TurnRole] = {
    "user": "USER",
    "human": "USER",
    "assistant": "ASSISTANT",
    "ai": "ASSISTANT",
    "model": "ASSISTANT",
    "tool": "TOOL",
    "function": "TOOL",
    "system": "SYSTEM",
    "developer": "SYSTEM",
}
_SILENT = ("tool_calls", "function_call", "refusal", "audio")
"""What a message may have in place of content."""
_ABOUT = {"role", "type", "id", "name", "status", "tool_call_id", *NewTurn.__annotations__, *_SILENT}


def role_of(message: Mapping[str, Any]) -> TurnRole | None:
    """It is sent beside the speaker, since a name such as `planner` or `dana` implies none."""
    return _ROLES.get(str(message.get("role")).lower())


def text_of(content: str | list[Any] | None) -> str:
    """A message's content is a text, a list of parts of which some are text, or nothing."""
    if isinstance(content, str):
        return content
    return "\n".join(part if isinstance(part, str) else part.get("text") or "" for part in content or ()).strip()


def as_turn(message: Message) -> NewTurn | None:
    """None for a message in which nobody says anything, such as a tool call or the system prompt."""
    if isinstance(message, str):
        return {"content": message}
    fields: Mapping[str, Any] = message.model_dump() if isinstance(message, BaseModel) else message
    if "role" not in fields and str(fields.get("type")) in _ROLES:  # As LangChain has it.
        fields = {**fields, "role": fields["type"]}
    if "role" not in fields:  # The Responses API has items with only a type, such as tool calls and reasoning.
        is_said = "type" not in fields or any(isinstance(fields.get(name), str) for name in ("content", "text"))
        return cast("NewTurn", fields) if is_said else None
    text = text_of(fields.get("content"))
    if fields.get("content") is None and not any(map(fields.get, _SILENT)):
        _refuse_unknown_keys(fields)
    if fields["role"] in PROMPT_ROLES or not text.strip():
        return None
    return {
        "content": text,
        "speaker": fields.get("speaker") or fields.get("name") or fields["role"],
        "role": role_of(fields),
        "occurred_at": fields.get("occurred_at"),
        "idempotency_key": fields.get("idempotency_key"),
        "identity": fields.get("identity"),
    }


def _refuse_unknown_keys(fields: Mapping[str, Any]) -> None:
    if unknown := [repr(name) for name, value in fields.items() if value and name not in _ABOUT]:
        raise InvalidInput(f"A message has the unknown key {', '.join(unknown)}, and no 'content' with its text.")
