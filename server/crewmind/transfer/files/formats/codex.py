"""A rollout of Codex, from ~/.codex/sessions."""

from collections.abc import Iterator
from typing import Any

from crewmind.transfer.files.projects import hosted_rows
from crewmind.transfer.files.rows import Row
from crewmind.transfer.files.source import Source
from crewmind_client.hooks.hosts.codex import HOST, is_bare_meta

NAME = "a Codex rollout"


def recognises(item: dict[str, Any]) -> bool:
    is_line = "payload" in item and item.get("type") in ("session_meta", "response_item", "event_msg")
    return is_line or is_bare_meta(item)


def read(source: Source) -> Iterator[Row]:
    return hosted_rows(source, HOST)
