"""A Letta agent file: the newer kind, with `agents` and `blocks`, and the older, which is one agent."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from crewmind.transfer.files.formats.shapes import Part, Shape, shaped, texts
from crewmind.transfer.files.rows import Row, row, turn
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.parts import EVENTS, INSTRUCTIONS, THINKING, TOOLS

NAME = "a Letta agent file"


class Block(Shape):
    label: str = ""
    value: str = ""


class Function(Shape):
    name: str = ""
    arguments: Any = None


class Call(Shape):
    function: Function = Function()


class Message(Shape):
    role: str
    content: str | list[Part] = ""
    text: str = ""
    tool_calls: list[Call] = []
    created_at: str | None = None


class Agent(Shape):
    name: str = "agent"
    agent_type: str = ""
    core_memory: list[Block] = []
    memory_blocks: list[Block] = []
    messages: list[Message] = []


class File(Shape):
    agents: list[Agent]
    blocks: list[Block] = []
    files: list[Any] = []


def recognises(item: dict[str, Any]) -> bool:
    return "core_memory" in item or {"agents", "blocks"} <= item.keys()


def unwrapped(value: Any) -> Any:
    """Letta writes JSON inside strings: its events, its tools' arguments, and at times the whole file."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(json.dumps(json.loads(value, strict=False), ensure_ascii=False).encode(errors="replace"))
    return value


def read(source: Source) -> Iterator[Row]:
    for place, wrapped, _ in source.records():
        value = unwrapped(wrapped)
        file = shaped(File, place, value if isinstance(value, dict) and "agents" in value else {"agents": [value]})
        source.leave_out("agents' settings, tools and variables", len(file.agents))
        source.leave_out("files", len(file.files))
        for block in (
            *file.blocks,
            *(each for agent in file.agents for each in agent.core_memory + agent.memory_blocks),
        ):
            if block.value.strip():
                yield row(
                    place, content=block.value.strip(), category=block.label, tags=[block.label] if block.label else []
                )
        for agent in file.agents:
            for number, message in enumerate(agent.messages, 1):
                session = f"{agent.name}-{agent.messages[0].created_at or 'letta'}"  # Its id is agent-0 in every file.
                text, own = _said(source, agent, message), f"{place}, message {number}"
                yield from turn(source, own, session, text, message.created_at, speaker=message.role)


def _said(source: Source, agent: Agent, message: Message) -> str:
    if message.role not in ("user", "assistant"):
        source.leave_out(INSTRUCTIONS if message.role == "system" else TOOLS)
        return ""
    text = "\n".join(texts(source, message.content or message.text))
    if message.role == "user":
        packed = unwrapped(text)
        if not (isinstance(packed, dict) and {"type", "time"} <= packed.keys()):
            return text
        source.leave_out(EVENTS, packed["type"] != "user_message")
        return str(packed.get("message", "")) if packed["type"] == "user_message" else ""
    sent = [unwrapped(each.function.arguments) for each in message.tool_calls if each.function.name == "send_message"]
    source.leave_out(TOOLS, len(message.tool_calls) - len(sent))
    if not sent and (agent.agent_type == "letta_v1_agent" or not message.tool_calls):
        return text
    source.leave_out(THINKING, bool(text))  # The other kinds of agent speak only through the tool.
    return "\n".join(str(each.get("message", "")) for each in sent if isinstance(each, dict))
