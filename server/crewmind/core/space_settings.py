"""A space's thresholds for the memory lifecycle."""

from functools import lru_cache
from typing import Annotated

from pydantic import Field

from crewmind.core.inputs import Input, Share
from crewmind_graph.memories import Kind
from crewmind_graph.spaces import Space

Days = Annotated[float, Field(gt=0, le=36_500)]


class Retention(Input, title="RetentionInput"):
    """How long a space keeps one kind of memory."""

    kind: Kind = Field(description="The kind.")
    days: Days = Field(description="Days from the write.")


class SpaceSettings(Input, title="SpaceSettingsInput"):
    """A space's thresholds for the memory lifecycle. What is left out stays as it is."""

    fold_after_tokens: int = Field(
        8_000,
        ge=50,
        description="A live session's oldest turns are folded into a summary once the unfolded ones pass this many "
        "tokens.",
    )
    keep_above: Share = Field(
        0.3,
        description="`observe` gives a turn that scores below this no importance, so that it ranks low and is "
        "archived first.",
    )
    passing_seconds: int = Field(
        0,
        ge=0,
        description="How long a turn that scores below `keepAbove` lasts. With 0, the default, it does not expire.",
    )
    pattern_episodes: int = Field(
        3, ge=2, le=20, description="A fact that recurs in this many episodes becomes a semantic memory."
    )
    archive_after_days: Days = Field(
        30, description="The archiver leaves a memory hot for this many days since its last use."
    )
    archive_below_importance: Share = Field(
        0.25, description="The archiver moves only memories whose current importance is at most this."
    )
    rehydrate_after_reads: int = Field(3, ge=1, description="An archived memory turns hot again after this many uses.")
    escalate_below: Share = Field(
        0.25, description="A recall escalates below this confidence. The highest of the spaces searched applies."
    )
    mask_secrets: bool = Field(
        True, description="Whether well-known credentials are masked on their way in. A private space never masks."
    )
    retention: tuple[Retention, ...] = Field(
        (), max_length=len(Kind), description="Kinds that are removed after a time. None by default."
    )


def settings_of(space: Space) -> SpaceSettings:
    return _parsed(space.settings)


@lru_cache(maxsize=1024)
def _parsed(stored: str) -> SpaceSettings:
    return SpaceSettings.model_validate_json(stored)
