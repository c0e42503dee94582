"""Following what changes."""

from collections.abc import AsyncGenerator
from datetime import datetime
from functools import partial
from typing import Annotated

import strawberry

from crewmind.audit.changes import feed
from crewmind.audit.changes.feed import Feed
from crewmind.auth.throttle import Throttle
from crewmind.auth.view import Shown, View
from crewmind.core.arguments import First, arg
from crewmind.core.schema import resolves, stored
from crewmind.crews.schema import Agent
from crewmind.memories.schema import Memory, deliver_one
from crewmind.promotion.schema import Promotion
from crewmind.store.actions import Action
from crewmind.store.receipts import Via


@strawberry.type(description="Something that happened to a memory or a promotion that the caller may see.")
class Change(Shown[feed.Change]):
    cursor: str = stored("Subscribe `after` it to go on from here.")
    action: Action = stored("What happened.", at="event.action")
    at: datetime = stored("When.", at="event.at")
    agent: Agent | None = stored("Who did it. Null for the server itself.", Agent.load, at="event.actor")
    memory: Memory | None = stored("The memory as it stands now.", partial(deliver_one, via=Via.SUBSCRIPTION))
    promotion: Promotion | None = stored("The promotion as it stands now.", Promotion)

    @resolves("The memory's id, also where it has been erased. Null for a promotion, or another's private one.")
    def memory_id(self) -> strawberry.ID | None:
        id = self.record.event.memory
        return strawberry.ID(id) if id and not self.record.promotion else None


@strawberry.type
class ChangeQueries:
    @resolves("A cursor for this moment. Take it before a read, and a subscription `after` it misses nothing since.")
    async def change_cursor(self, view: View) -> str:
        return await view.services[Feed].current_cursor(view.caller)

    @resolves("The latest changes that the caller may see, latest first.")
    async def recent_changes(self, view: View, first: First = 20) -> list[Change]:
        return Change.all_of(view, await view.services[Feed].recent_changes(view.caller, first))

    @resolves(
        "What other agents have added, revised, withdrawn or erased since the caller last looked, oldest first, "
        "without small talk. A first look gives the latest. Each confined subject has a place of its own."
    )
    async def unseen_changes(
        self,
        view: View,
        after: Annotated[str | None, arg("Records that the caller has seen all up to this cursor.")] = None,
        first: First = 20,
    ) -> list[Change]:
        return Change.all_of(view, await view.services[Feed].unseen_changes(view.caller, after, first))


@strawberry.type(description="Over a WebSocket at /graphql, with the protocol graphql-transport-ws.")
class Subscription:
    @resolves("Writes, revisions, promotions, retractions, quarantines, releases and erasures, in commit order.")
    async def changes(
        self,
        view: View,
        after: Annotated[str | None, arg("A change's cursor, or `changeCursor`. From now on by default.")] = None,
        actions: Annotated[list[Action] | None, arg("Only these. RECHECK_ANSWERED comes only if named.")] = None,
    ) -> AsyncGenerator[Change, None]:
        with view.services[Throttle].subscription(view.caller.key_hash):
            async for change in view.services[Feed].follow(view.caller, after, actions):
                yield Change(View(view.services, change.caller), change)
