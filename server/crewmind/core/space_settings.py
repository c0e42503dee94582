"""A space's thresholds for the memory lifecycle."""

from functools import lru_cache
from typing import Annotated

from pydantic import Field

from crewmind.core.inputs import Input, Share
from crewmind_graph.memories import Kind
from crewmind_graph.spaces import Space

Days = Annotated[float, Field(gt=0, le=36_500)]


class Retention(Input):
    kind: Kind
    days: Days


class SpaceSettings(Input):
    fold_after_tokens: int = Field(8_000, ge=50)
    keep_above: Share = 0.3
    passing_seconds: int = Field(0, ge=0)
    pattern_episodes: int = Field(3, ge=2, le=20)
    archive_after_days: Days = 30
    archive_below_importance: Share = 0.25
    rehydrate_after_reads: int = Field(3, ge=1)
    escalate_below: Share = 0.25
    mask_secrets: bool = True
    retention: tuple[Retention, ...] = Field((), max_length=len(Kind))


def settings_of(space: Space) -> SpaceSettings:
    return _parsed(space.settings)


@lru_cache(maxsize=1024)
def _parsed(stored: str) -> SpaceSettings:
    return SpaceSettings.model_validate_json(stored)
