"""Keeps CrewAI's checkpoints from failing when an event arrives while one is written, as a memory's save does."""

from typing import Any

from crewai.state.event_record import EventRecord
from pydantic import BaseModel


def checkpoint_a_copy_of_the_events() -> None:
    """CrewAI serialises its record while other threads add to it, and pydantic panics if a dict grows meanwhile."""
    EventRecord.model_dump = _dump_a_copy


def _dump_a_copy(record: Any, **options: Any) -> dict[str, Any]:
    return BaseModel.model_dump(record.model_copy(update={"nodes": record.nodes.copy()}), **options)
