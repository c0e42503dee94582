"""Conflicts in GraphQL."""

from typing import Annotated

import strawberry

from crewmind.auth.view import Info
from crewmind.core.schema import First, IdempotencyKey, arg, doc, extends, resolves
from crewmind.memories.conflicts.service import Conflicts
from crewmind.memories.schema import Memory, along, deliver, deliver_written
from crewmind.store.receipts import Via
from crewmind_graph import lineage


@strawberry.type(description="Two active memories that appear to contradict each other.")
class Conflict:
    newer: Memory = doc("The one recorded later.")
    older: Memory = doc("The one recorded earlier.")
    probability: float = doc("How sure the model was.")


@strawberry.type
class ConflictQueries:
    @resolves("The open conflicts between readable memories, latest first.")
    async def conflicts(self, info: Info, first: First = 50) -> list[Conflict]:
        view, found = (
            info.context.view,
            await info.context.view.services[Conflicts].open_conflicts(info.context.view.caller, first),
        )
        pairs = [(deliver(view, [newer, older], Via.LIST), probability) for newer, older, probability in found]
        return [Conflict(newer=newer, older=older, probability=probability) for (newer, older), probability in pairs]


@strawberry.type
class ConflictMutations:
    @resolves("Says that two flagged memories both stand. To resolve a real conflict, revise or retract one.")
    async def dismiss_conflict(
        self,
        info: Info,
        id: Annotated[strawberry.ID, arg("One of them, which the caller may change.")],
        other: Annotated[strawberry.ID, arg("The other.")],
        idempotency_key: IdempotencyKey = None,
    ) -> Memory:
        view = info.context.view
        return deliver_written(view, [await view.services[Conflicts].dismiss(view.caller, id, other, idempotency_key)])[
            0
        ]


@extends(Memory, "Readable memories that appear to contradict this one.")
async def conflicts(root: Memory) -> list[Memory]:
    return await along(root, lineage.CONFLICTS, only_active=True)
