"""The changes that an agent may see, read from the crew's chain, so that none is missed whichever process made it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from typing import Annotated, NamedTuple

from pydantic import Field, TypeAdapter

from crewmind.auth.authenticator import Authenticator
from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core import paging
from crewmind.core.errors import InvalidInput
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.memories.reading import MemoryReader
from crewmind.promotion.review import may_follow
from crewmind.store.actions import Action
from crewmind.store.receipts import Receipts
from crewmind.store.runs import disguised
from crewmind.store.writer import Writer
from crewmind_graph import events, promotions
from crewmind_graph.database import Database
from crewmind_graph.events import Event
from crewmind_graph.memories import Memory, Origin, Status
from crewmind_graph.promotions import Promotion

POLL_SECONDS = 0.5
STEP = 200

_PROMOTIONS = (Action.PROMOTION_PENDING, Action.PROMOTION_ACCEPTED, Action.PROMOTION_REJECTED)
_REMOVALS = (Action.MEMORY_ERASED, Action.MEMORY_EXPIRED)
_WITHDRAWALS = (Action.MEMORY_RETRACTED, Action.MEMORY_QUARANTINED)
FOLLOWED = (
    *(Action.MEMORY_WRITTEN, Action.MEMORY_REVISED),
    *_WITHDRAWALS,
    Action.MEMORY_RELEASED,
    *_PROMOTIONS,
    *_REMOVALS,
    Action.RECHECK_OVERDUE,
)
_ON_REQUEST = (Action.RECHECK_ANSWERED,)
"""Followed only by a subscription that names them."""
_CURSOR = TypeAdapter[tuple[str, int]](tuple[str, Annotated[int, Field(ge=0, lt=2**96)]])


class Change(NamedTuple):
    caller: Caller
    """As it stood when the change was delivered."""
    cursor: str
    event: Event
    memory: Memory | None
    promotion: Promotion | None


@service
class Feed:
    database: Database
    authenticator: Authenticator
    writer: Writer
    keyring: Keyring
    receipts: Receipts
    memory_reader: MemoryReader

    async def current_cursor(self, caller: Caller) -> str:
        return self._cursor(caller, (await events.head(self.database, caller.crew)).seq)

    async def follow(
        self, caller: Caller, after: str | None, actions: Sequence[Action] | None
    ) -> AsyncIterator[Change]:
        """The key and its access are read again before each delivery."""
        last = self._sequence(caller, after or await self.current_cursor(caller))
        wanted = FOLLOWED if actions is None else [each for each in (*FOLLOWED, *_ON_REQUEST) if each in actions]
        while True:
            committed = self.writer.next_commit(caller.crew)
            head = await events.head(self.database, caller.crew)
            caller = await self.authenticator.refreshed(caller)
            found = []
            if head.seq > last:
                found = await events.page(
                    self.database, caller.crew, after=last, limit=STEP, actions=wanted, spaces=list(caller.spaces)
                )
            for event in found:
                for change in await self._visible(await self.authenticator.refreshed(caller), [event]):
                    await self.receipts.before_delivering(caller)
                    yield change
            last = max(last, found[-1].seq if found else 0, head.seq if len(found) < STEP else 0)
            if len(found) < STEP:
                with suppress(TimeoutError):
                    await asyncio.wait_for(committed.wait(), POLL_SECONDS)

    async def recent_changes(self, caller: Caller, first: int) -> list[Change]:
        return await self._collect(caller, first, lambda change: True)

    async def unseen_changes(self, caller: Caller, after: str | None, first: int) -> list[Change]:
        """The caller's place moves only past what it says it has seen, so an answer that is lost loses nothing."""
        head = (await events.head(self.database, caller.crew)).seq
        if after is not None:
            await self._catch_up(caller, min(self._sequence(caller, after), head))
        place = await events.caught_up_to(self.database, caller.id, disguised(self.keyring, caller.confined_to))
        changes = await self._collect(caller, first, _is_news, after=place)
        if not changes and place != head:
            await self._catch_up(caller, head)
        return sorted(changes, key=lambda change: change.event.seq)

    async def _catch_up(self, caller: Caller, sequence: int) -> None:
        subject = disguised(self.keyring, caller.confined_to)
        await self.database.transact(lambda tx: events.catch_up(tx, caller.id, subject, sequence))

    async def _collect(
        self, caller: Caller, most: int, is_wanted: Callable[[Change], bool], after: int | None = None
    ) -> list[Change]:
        """Onwards from an event, or else backwards from the latest."""
        changes: list[Change] = []
        position = after
        while len(changes) < most:
            found = await events.page(
                self.database,
                caller.crew,
                after=position,
                limit=max(most, 50),
                newest_first=after is None,
                actions=FOLLOWED,
                spaces=list(caller.spaces),
            )
            if not found:
                break
            changes += filter(is_wanted, await self._visible(caller, found))
            position = found[-1].seq
        return changes[:most]

    async def _visible(self, caller: Caller, found: Sequence[Event]) -> list[Change]:
        memories = await self.memory_reader.by_ids(
            caller, [each.memory or "" for each in found if each.action not in _PROMOTIONS]
        )
        proposals = await promotions.by_ids(
            self.database, [each.target or "" for each in found if each.action in _PROMOTIONS]
        )
        changes = []
        for event in found:
            memory, promotion = memories.get(event.memory or ""), proposals.get(event.target or "")
            if event.action in _PROMOTIONS:
                memory, shown = None, bool(promotion and may_follow(caller, promotion))
            elif event.action in _REMOVALS:  # Its subject has gone with it, so a confined caller is not told.
                shown = event.space in caller.spaces and caller.confined_to is None
            elif event.action == Action.RECHECK_OVERDUE:
                shown = event.space in caller.curated and bool(memory or not (event.memory or caller.confined_to))
            else:
                shown = memory is not None
            if shown:
                changes.append(Change(caller, self._cursor(caller, event.seq), event, memory, promotion))
        return changes

    def _cursor(self, caller: Caller, sequence: int) -> str:
        """Masked, since the gaps between sequence numbers would count what the caller may not see."""
        nonce = new_id()
        return paging.write_cursor((nonce, sequence ^ self._mask(caller, nonce)))

    def _sequence(self, caller: Caller, cursor: str) -> int:
        nonce, masked = paging.read_cursor(cursor, _CURSOR)
        if (sequence := masked ^ self._mask(caller, nonce)) >= 2**48:
            raise InvalidInput("after is not a cursor of this crew's changes.")
        return sequence

    def _mask(self, caller: Caller, nonce: str) -> int:
        return int(self.keyring.digest("cursor", caller.crew, nonce)[:24], 16)


def _is_news(change: Change) -> bool:
    """Another agent's doing. What has been replaced or withdrawn since is told once, by the later change."""
    event, memory = change.event, change.memory
    if event.actor in (None, change.caller.id) or event.action in _PROMOTIONS:
        return False
    if memory is None:
        return True
    if event.action in _WITHDRAWALS:
        return memory.is_tainted
    is_small_talk = memory.importance == 0 and event.action == Action.MEMORY_WRITTEN
    return memory.status is Status.ACTIVE and memory.origin is not Origin.SUMMARY and not is_small_talk
