"""ShareGPT's conversations, as FastChat and LLaMA-Factory read them."""

from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, Field

from crewmind.transfer.files.formats.chats import Chats
from crewmind.transfer.files.formats.shapes import Shape, shaped
from crewmind.transfer.files.rows import Row
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.parts import INSTRUCTIONS, TOOLS

NAME = "ShareGPT's conversations"

_ROLES = {"human": "user"} | dict.fromkeys(("gpt", "chatgpt", "bing", "bard", "model"), "assistant")
_TOOLS = ("function_call", "observation", "function", "function_response", "tool")


class Message(Shape):
    role: str = Field(validation_alias=AliasChoices("from", "role"))
    value: str = Field("", validation_alias=AliasChoices("value", "content"))


class Conversation(Shape):
    id: str | None = None
    system: str = ""
    messages: list[Message] = Field(validation_alias=AliasChoices("conversations", "items"))


def recognises(item: dict[str, Any]) -> bool:
    messages = item.get("conversations") or item.get("items")
    return isinstance(messages, list) and isinstance(messages[0], dict) and not {"from", "role"}.isdisjoint(messages[0])


def read(source: Source) -> Iterator[Row]:
    chats = Chats(source)
    for place, value, _ in source.records():
        chat = shaped(Conversation, place, value)
        said = [
            (
                f"{place}, message {number}",
                {"role": _ROLES.get(each.role.strip().lower(), each.role), "content": each.value},
            )
            for number, each in enumerate(chat.messages, 1)
            if each.role not in _TOOLS
        ]
        source.leave_out(INSTRUCTIONS, bool(chat.system))
        source.leave_out(TOOLS, len(chat.messages) - len(said))
        yield from chats.read(said, {"id": chat.id})
