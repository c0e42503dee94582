"""`conversations.json` and `memories.json` of Claude.ai's export."""

from collections.abc import Iterator
from typing import Any

from crewmind.transfer.files.formats.notes import notes_in
from crewmind.transfer.files.formats.shapes import Keyword, Part, Shape, branch, shaped, texts
from crewmind.transfer.files.rows import Row, row, turn
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.parts import ABANDONED, MEDIA

NAME = "Claude.ai's export"


class Message(Shape):
    uuid: str = ""
    parent_message_uuid: str | None = None
    sender: Keyword
    text: str = ""
    content: list[Part] = []
    created_at: str | None = None
    attachments: list[Any] = []
    files: list[Any] = []


class Conversation(Shape):
    uuid: str
    created_at: str | None = None
    current_leaf_message_uuid: str = ""
    chat_messages: list[Message] = []


class Memories(Shape):
    conversations_memory: str = ""
    project_memories: dict[str, str] = {}


def recognises(item: dict[str, Any]) -> bool:
    return "chat_messages" in item or "conversations_memory" in item


def read(source: Source) -> Iterator[Row]:
    for place, value, _ in source.records():
        if isinstance(value, dict) and "conversations_memory" in value:
            kept = shaped(Memories, place, value)
            for document in (kept.conversations_memory, *kept.project_memories.values()):
                yield from (row(place, content=text) for _, text in notes_in(document))
            continue
        chat = shaped(Conversation, place, value)
        shown = _shown(chat)
        source.leave_out(ABANDONED, len(chat.chat_messages) - len(shown))
        for message in shown:
            # `text` repeats the parts, with the thinking and a placeholder for each tool. Old exports have only it.
            text = "\n\n".join(each.strip() for each in texts(source, message.content or message.text))
            source.leave_out(MEDIA, max(len(message.attachments), len(message.files)))
            speaker, time = (
                "user" if message.sender == "human" else message.sender,
                message.created_at or chat.created_at,
            )
            origin = message.uuid and f"{chat.uuid} {message.uuid}"
            yield from turn(source, place, chat.uuid, text, time, speaker=speaker, origin=origin or None)


def _shown(chat: Conversation) -> list[Message]:
    """An edit or a retry forks the conversation. Only newer exports say where."""
    by_id = {each.uuid: each for each in chat.chat_messages}
    if not any(each.parent_message_uuid in by_id for each in chat.chat_messages):
        return chat.chat_messages
    leaf = by_id.get(chat.current_leaf_message_uuid, chat.chat_messages[-1])
    parents: dict[str, str | None] = {}
    for message in chat.chat_messages:
        parents[message.uuid] = message.parent_message_uuid or next(reversed(parents), None)
    return [by_id[id] for id in branch(parents, leaf.uuid)]
