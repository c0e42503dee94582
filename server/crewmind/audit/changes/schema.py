"""Following what changes."""

from collections.abc import AsyncGenerator
from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.audit.changes import feed
from crewmind.audit.changes.feed import Feed
from crewmind.auth.throttle import Throttle
from crewmind.auth.view import Info, View
from crewmind.core.schema import First, arg, doc, resolves
from crewmind.crews.schema import Agent
from crewmind.memories.schema import Memory, deliver_one
from crewmind.promotion.schema import Promotion
from crewmind.store.actions import Action
from crewmind.store.receipts import Via


@strawberry.type(description="Something that happened to a memory or a promotion that the caller may see.")
class Change:
    view: strawberry.Private[View]
    record: strawberry.Private[feed.Change]
    cursor: str = doc("Subscribe `after` it to go on from here.")
    action: Action = doc("What happened.")
    at: datetime = doc("When.")

    @classmethod
    def of(cls, view: View, change: feed.Change) -> "Change":
        event = change.event
        return cls(view=view, record=change, cursor=change.cursor, action=Action(event.action), at=event.at)

    @resolves("Who did it. Null for the server itself.")
    async def agent(self) -> Agent | None:
        return await Agent.load_if_any(self.view, self.record.event.actor)

    @resolves("The memory's id, also where it has been erased. Null for a promotion, or another's private one.")
    def memory_id(self) -> strawberry.ID | None:
        id = self.record.event.memory
        return strawberry.ID(id) if id and not self.record.promotion else None

    @resolves("The memory as it stands now.")
    def memory(self) -> Memory | None:
        return deliver_one(self.view, self.record.memory, Via.SUBSCRIPTION)

    @resolves("The promotion as it stands now.")
    def promotion(self) -> Promotion | None:
        return Promotion.of(self.view, self.record.promotion) if self.record.promotion else None


@strawberry.type
class ChangeQueries:
    @resolves("A cursor for this moment. Take it before a read, and a subscription `after` it misses nothing since.")
    async def change_cursor(self, info: Info) -> str:
        return await info.context.view.services[Feed].current_cursor(info.context.view.caller)

    @resolves("The latest changes that the caller may see, latest first.")
    async def recent_changes(self, info: Info, first: First = 20) -> list[Change]:
        view = info.context.view
        return [Change.of(view, change) for change in await view.services[Feed].recent_changes(view.caller, first)]

    @resolves(
        "What other agents have added, revised, withdrawn or erased since the caller last looked, oldest first, "
        "without small talk. A first look gives the latest. Each confined subject has a place of its own."
    )
    async def unseen_changes(
        self,
        info: Info,
        after: Annotated[str | None, arg("Records that the caller has seen all up to this cursor.")] = None,
        first: First = 20,
    ) -> list[Change]:
        view = info.context.view
        changes = await view.services[Feed].unseen_changes(view.caller, after, first)
        return [Change.of(view, change) for change in changes]


@strawberry.type(description="Over a WebSocket at /graphql, with the protocol graphql-transport-ws.")
class Subscription:
    @strawberry.subscription(  # type: ignore[untyped-decorator]
        description="Writes, revisions, promotions, retractions, quarantines, releases and erasures, in commit order."
    )
    async def changes(
        self,
        info: Info,
        after: Annotated[str | None, arg("A change's cursor, or `changeCursor`. From now on by default.")] = None,
        actions: Annotated[list[Action] | None, arg("Only these. RECHECK_ANSWERED comes only if named.")] = None,
    ) -> AsyncGenerator[Change, None]:
        services = info.context.view.services
        with services[Throttle].subscription(info.context.view.caller.key_hash):
            async for change in services[Feed].follow(info.context.view.caller, after, actions):
                yield Change.of(View(services, change.caller), change)
