"""Decay, retention and the archive in GraphQL."""

from typing import Annotated

import strawberry

from crewmind.auth.view import View
from crewmind.core import limits
from crewmind.core.arguments import SpaceName, arg
from crewmind.core.clock import Clock
from crewmind.core.inputs import Id, at_most, parsed
from crewmind.core.schema import extends, resolves
from crewmind.core.space_settings import Retention, SpaceSettings
from crewmind.lifecycle import decay
from crewmind.lifecycle.expiry import Expiry
from crewmind.lifecycle.tiers import Archiver
from crewmind.memories.schema import Memory

AnyIds = Annotated[list[Id], at_most(limits.IDS, "items"), arg("The memories' ids.")]
"""There may be none."""


@strawberry.type
class LifecycleQueries:
    @resolves("How many memories a retention would remove at once, with their versions. For whoever may set it.")
    async def retention_preview(
        self, view: View, space: SpaceName, retention: Annotated[list[Retention], arg("As for `setSpaceSettings`.")]
    ) -> int:
        settings = parsed(SpaceSettings, {"retention": retention})
        return await view.services[Expiry].preview(view.caller, space, settings)


@strawberry.type
class LifecycleMutations:
    @resolves("Moves memories' text to the cold store now, and returns how many were still hot.")
    async def archive(self, view: View, ids: AnyIds) -> int:
        return await view.services[Archiver].archive(view.caller, ids)


@extends(Memory, "Its importance after decay since its last use.")
def current_importance(root: Memory) -> float:
    return decay.current_importance(root.record, root.view.services[Clock]())


@extends(Memory, "From 0 to 1, by the outcomes reported for it. 0.5 with none.")
def standing(root: Memory) -> float:
    return decay.standing(root.record)
