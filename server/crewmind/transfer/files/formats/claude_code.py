"""A session of Claude Code, from ~/.claude/projects."""

from collections.abc import Iterator
from typing import Any

from crewmind.transfer.files.projects import hosted_rows
from crewmind.transfer.files.rows import Row
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.hosts.claude_code import HOST

NAME = "a Claude Code session"


def recognises(item: dict[str, Any]) -> bool:
    return "leafUuid" in item or ("sessionId" in item and isinstance(item.get("message"), dict) and "type" in item)


def read(source: Source) -> Iterator[Row]:
    return hosted_rows(source, HOST)
