"""`conversations.json` of ChatGPT's export. A conversation is a tree, of which the user sees one branch."""

import re
from collections.abc import Iterator
from typing import Any

from crewmind.transfer.files.formats.shapes import Shape, branch, shaped
from crewmind.transfer.files.rows import Row, turn
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.parts import ABANDONED, INSTRUCTIONS, MEDIA, THINKING, TOOLS

NAME = "ChatGPT's conversations"

_CITATION = re.compile(" ?\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[^【】†]*†[^【】]*】")


class Author(Shape):
    role: str


class Content(Shape):
    content_type: str = "text"
    parts: list[Any] = []


class Reference(Shape):
    matched_text: str = ""
    alt: str = ""


class Metadata(Shape):
    is_visually_hidden_from_conversation: bool = False
    is_thinking_preamble_message: bool = False
    content_references: list[Reference] = []


class Message(Shape):
    author: Author
    content: Content = Content()
    metadata: Metadata = Metadata()
    create_time: float | str = 0
    recipient: str = "all"


class Node(Shape):
    message: Message | None = None
    parent: str | None = None


class Conversation(Shape):
    id: str = ""
    conversation_id: str = ""
    create_time: float | str = 0
    current_node: str = ""
    mapping: dict[str, Node] = {}


def recognises(item: dict[str, Any]) -> bool:
    return isinstance(item.get("mapping"), dict) and ("current_node" in item or "create_time" in item)


def read(source: Source) -> Iterator[Row]:
    for place, value, _ in source.records():
        chat = shaped(Conversation, place, value)
        parents = {id: node.parent for id, node in chat.mapping.items()}
        inner = set(parents.values())
        last_leaf = next((id for id in reversed(parents) if id not in inner), None)
        shown = branch(parents, chat.current_node if chat.current_node in parents else last_leaf)
        source.leave_out(ABANDONED, len(parents) - len(shown))
        session, time = chat.conversation_id or chat.id or f"chatgpt-{chat.create_time}", chat.create_time
        for id in shown:
            if message := chat.mapping[id].message:
                time, text = message.create_time or time, _said(source, message)
                speaker, origin = message.author.role, f"{session} {id}"
                yield from turn(source, place, session, text, time or None, speaker=speaker, origin=origin)


def _said(source: Source, message: Message) -> str:
    if reason := _why_unsaid(message):
        source.leave_out(reason)
        return ""
    parts = [each.get("text") if isinstance(each, dict) else each for each in message.content.parts]  # Speech has text.
    said = [each for each in parts if isinstance(each, str)]
    source.leave_out(MEDIA, len(parts) - len(said))
    text = "\n".join(said)
    for reference in message.metadata.content_references:  # A name or a link, which the page draws in the mark's place.
        if reference.matched_text.startswith("\ue200") and reference.alt:
            text = text.replace(reference.matched_text, reference.alt)
    return _CITATION.sub("", text)


def _why_unsaid(message: Message) -> str | None:
    kind, role = message.content.content_type, message.author.role
    if role == "system" or message.metadata.is_visually_hidden_from_conversation or kind.endswith("editable_context"):
        return INSTRUCTIONS
    if kind in ("thoughts", "reasoning_recap") or message.metadata.is_thinking_preamble_message:
        return THINKING
    if role == "tool" or message.recipient != "all" or kind not in ("text", "multimodal_text"):
        return TOOLS
    return None
