"""The ledger of withdrawals. It lives in the object store, so that restoring an older database cannot forget one.

Every withdrawal has an event, so the ledger follows each crew's audit chain, from its start, and copies what concerns
it into sealed pages. A page holds ids, digests and settings, and nothing that a caller wrote.
"""

import json
import logging
import sys
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from crewmind.auth.keyring import Keyring
from crewmind.core.errors import CannotStart, Unavailable
from crewmind.core.services import service
from crewmind.store.actions import Action
from crewmind.store.objects import ObjectStore
from crewmind_client.hooks.identities import SECTION_REMOVED
from crewmind_graph import agents, erasure_records, events, requests, tasks, withdrawals
from crewmind_graph.database import Database
from crewmind_graph.erasure_records import ErasureRecord
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.events import Event
from crewmind_graph.withdrawals import Bookmark, ListedRetraction

log = logging.getLogger(__name__)

FOLDER = "withdrawals"
EVENTS_AT_ONCE = 10_000
STEPS_IN_A_REQUEST = 10
"""The sweep keeps up with the chain, so only a home that has just been upgraded is further behind."""

# What raises access is listed too, as it cancels an earlier withdrawal.
_ACCESS = (Action.AGENT_CHANGED, Action.ACCESS_CHANGED, Action.POLICY_SET, Action.SETTINGS_SET)
_RETRACTIONS = (Action.RETRACTION_MADE, Action.RETRACTION_LIFTED, Action.RETRACTION_UNDONE, Action.RECHECK_ANSWERED)
_TAINTS = (Action.MEMORY_RETRACTED, Action.MEMORY_QUARANTINED)
_LISTED = (*_ACCESS, *_RETRACTIONS, *_TAINTS, Action.KEY_REVOKED, Action.MEMORY_ERASED)


class AccessChange(BaseModel):
    """Of an agent, of a space, or with both, of a grant."""

    seq: int
    agent: str | None
    space: str | None
    values: dict[str, Any]


class Revocation(BaseModel):
    agent: str
    revoked: list[str]
    kept: dict[str, str]
    """The hashes of the keys that the agent was left with, by id. Without them a restore would lock it out."""


class Page(BaseModel):
    crew: str
    era: int
    seq: int
    access: list[AccessChange] = []
    revocations: list[Revocation] = []
    retractions: list[ListedRetraction] = []
    erased: list[str] = []
    spent: dict[str, str] = {}
    """The keyed digests of the erased memories' identities, each with its memory."""
    erasures: list[ErasureRecord] = []

    @property
    def is_empty(self) -> bool:
        return not (self.access or self.revocations or self.retractions or self.erased or self.erasures)


@service
class Ledger:
    database: Database
    objects: ObjectStore
    keyring: Keyring

    async def try_listing(self, crew: str) -> None:
        """After a withdrawal. That has been committed, so a failure here must not hide it from the caller."""
        try:
            await self.bring_up_to_date(crew, STEPS_IN_A_REQUEST)
        except (Unavailable, DatabaseUnavailable) as error:
            log.warning("A withdrawal is listed at the next sweep: %s", error)

    async def bring_up_to_date(self, crew: str | None = None, most_steps: int = sys.maxsize) -> None:
        """None stands for every crew."""
        bookmarks = {each.crew: each for each in await withdrawals.bookmarks(self.database, crew)}
        # Only these records say that a whole subject was erased.
        for record in await erasure_records.not_in_ledger(self.database):
            if bookmark := bookmarks.get(record.crew):
                await self._write(Page(crew=bookmark.crew, era=bookmark.era, seq=bookmark.seq, erasures=[record]))
                await erasure_records.mark_in_ledger(self.database, record.id)
        behind = [each for each in bookmarks.values() if each.seq < each.head or each.unmarked]
        while behind and most_steps:  # Crews take turns.
            moved = [await self._copy_events(each) for each in behind]
            behind, most_steps = [each for each in moved if each.seq < each.head], most_steps - 1

    async def pages(self, crew: str) -> list[Page]:
        """Oldest first."""
        pages = []
        for key in await self.objects.keys(f"{FOLDER}/{crew}"):
            data = await self.objects.read(key, "A page of the ledger")
            if key != self._key(crew, data):
                raise CannotStart(
                    f"The object {key} is damaged, so a restore could bring back what it lists as withdrawn. "
                    "Put back a sound copy, or delete it to restore without it."
                )
            pages.append(Page.model_validate_json(data))
        return sorted(pages, key=lambda page: (page.era, page.seq))

    async def _copy_events(self, bookmark: Bookmark) -> Bookmark:
        """Two processes may copy the same ones, which does no harm."""
        moved = bookmark.model_copy(update={"seq": min(bookmark.seq + EVENTS_AT_ONCE, bookmark.head)})
        found = await events.page(
            self.database, bookmark.crew, after=bookmark.seq, up_to=moved.seq, limit=EVENTS_AT_ONCE, actions=_LISTED
        )
        running = await tasks.of_crew(self.database, moved.crew)
        # A taint may widen a retraction, unless it is a task's that only records what has been marked and listed.
        widened = set(_targets(found, _TAINTS)) - {task.retraction for task in running if task.marked}
        changed = {*_targets(found, _RETRACTIONS), *widened, *bookmark.unmarked}
        unmarked = {task.retraction for task in running if not task.marked} & changed
        # From the graph, since a memory that is tainted already gets no second event.
        listed = [
            await withdrawals.listed_retraction(self.database, id, SECTION_REMOVED) for id in sorted(changed - unmarked)
        ]
        moved = moved.model_copy(update={"unmarked": sorted(unmarked)})
        erased = [each.memory for each in found if each.action == Action.MEMORY_ERASED and each.memory]
        page = Page(
            crew=moved.crew,
            era=moved.era,
            seq=moved.seq,
            # Only a restore changes access with no actor, and it repeats what is listed already.
            access=[_access_change(each) for each in found if each.action in _ACCESS and each.actor],
            revocations=[await self._revocation(agent) for agent in _targets(found, [Action.KEY_REVOKED])],
            retractions=list(filter(None, listed)),
            erased=erased,
            spent=await requests.made(self.database, erased) if erased else {},
        )
        if not page.is_empty:
            await self._write(page)
        await withdrawals.move_bookmark(self.database, moved)
        return moved

    async def _revocation(self, agent: str) -> Revocation:
        kept = await agents.working_hashes(self.database, agent)
        revoked = [key.id for key in await agents.keys_of(self.database, agent) if key.revoked_at]
        return Revocation(agent=agent, revoked=revoked, kept=kept)

    async def _write(self, page: Page) -> None:
        data = page.model_dump_json(exclude_defaults=True).encode()
        await self.objects.write(self._key(page.crew, data), data, "A page of the ledger")

    def _key(self, crew: str, data: bytes) -> str:
        """A page's name is its seal, so whoever can write to the store cannot add a key by forging one."""
        return f"{FOLDER}/{crew}/{self.keyring.digest('ledger', crew, data.decode(errors='replace'))}"


def subject_digest(keyring: Keyring, salt: str, subject: str) -> str:
    """How the ledger knows an erased subject without naming it."""
    return keyring.digest("subject", salt, subject)


def _targets(found: Sequence[Event], actions: Sequence[Action]) -> list[str]:
    return sorted({each.target for each in found if each.action in actions and each.target})


def _access_change(event: Event) -> AccessChange:
    return AccessChange(seq=event.seq, agent=event.target, space=event.space, values=json.loads(event.detail or "{}"))
