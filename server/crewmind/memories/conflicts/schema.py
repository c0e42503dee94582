"""Conflicts in GraphQL."""

from typing import Annotated

import strawberry

from crewmind.auth.view import View
from crewmind.core.arguments import First, IdempotencyKey, arg
from crewmind.core.inputs import Id
from crewmind.core.schema import doc, extends, resolves
from crewmind.memories.conflicts.service import Conflicts
from crewmind.memories.schema import Memory, along, deliver, deliver_own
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
    async def conflicts(self, view: View, first: First = 50) -> list[Conflict]:
        found = await view.services[Conflicts].open_conflicts(view.caller, first)
        pairs = [(deliver(view, [newer, older], Via.LIST), probability) for newer, older, probability in found]
        return [Conflict(newer=newer, older=older, probability=probability) for (newer, older), probability in pairs]


@strawberry.type
class ConflictMutations:
    @resolves("Says that two flagged memories both stand. To resolve a real conflict, revise or retract one.")
    async def dismiss_conflict(
        self,
        view: View,
        id: Annotated[Id, arg("One of them, which the caller may change.")],
        other: Annotated[Id, arg("The other.")],
        idempotency_key: IdempotencyKey = None,
    ) -> Memory:
        return deliver_own(view, await view.services[Conflicts].dismiss(view.caller, id, other, idempotency_key))


@extends(Memory, "Readable memories that appear to contradict this one.")
async def conflicts(root: Memory) -> list[Memory]:
    return await along(root, lineage.CONFLICTS, only_active=True)
