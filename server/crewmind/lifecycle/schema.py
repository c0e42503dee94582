"""Decay and the archive in GraphQL."""

import strawberry

from crewmind.auth.view import Info
from crewmind.kit.clock import Clock
from crewmind.kit.schema import MemoryIds, extends, resolves
from crewmind.lifecycle import decay
from crewmind.lifecycle.tiers import Archiver
from crewmind.memories.schema import Memory


@strawberry.type
class LifecycleMutations:
    @resolves("Moves memories' text to the cold store now, and returns how many were still hot.")
    async def archive(self, info: Info, ids: MemoryIds) -> int:
        return await info.context.view.services[Archiver].archive(info.context.view.caller, list(ids))


@extends(Memory, "Its importance after decay since its last use.")
def current_importance(root: Memory) -> float:
    return decay.current_importance(root.record, root.view.services[Clock]())


@extends(Memory, "From 0 to 1, by the outcomes reported for it. 0.5 with none.")
def standing(root: Memory) -> float:
    return decay.standing(root.record)
