"""Applies the ledger to a database that nothing serves yet, in transactions of a bounded size."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import zip_longest

from more_itertools import chunked

from crewmind.auth.keyring import Keyring
from crewmind.core.clock import Clock
from crewmind.core.telemetry import Telemetry
from crewmind.crews.keys import IssuedKey
from crewmind.lifecycle.erasure.removal import erase_again, with_entangled
from crewmind.ops.withdrawn import access
from crewmind.ops.withdrawn.reading import Withdrawn, first_format_pages
from crewmind.retraction.spreading import cover_again, expose_later
from crewmind.store.actions import Action
from crewmind.store.ledger import Ledger, subject_digest
from crewmind.store.writer import Commit, Writer
from crewmind_graph import agents, erasure, lineage, requests, retractions, withdrawals
from crewmind_graph.agents import Role
from crewmind_graph.database import Database
from crewmind_graph.records import NEVER
from crewmind_graph.retractions import Retraction
from crewmind_graph.tasks import MARK_STEP, STEP
from crewmind_graph.withdrawals import ListedRetraction


@dataclass
class Reapplied:
    erased: int = 0
    tainted: int = 0
    restricted: int = 0
    """Agents, grants and policies."""
    revoked: int = 0
    new_admins: list[IssuedKey] = field(default_factory=list)


async def reapply(ledger: Ledger, made_at: datetime) -> Reapplied:
    """`ledger` is on the restored database, and `made_at` is when its backup was made."""
    database, keyring, done = ledger.database, ledger.keyring, Reapplied()
    await ledger.bring_up_to_date()  # The backup may know of a change that the store does not.
    first_pages = await first_format_pages(ledger.objects, keyring)
    writer = Writer(database, keyring, Clock(), Telemetry())
    for bookmark in await withdrawals.bookmarks(database):
        pages = [*first_pages.get(bookmark.crew, ()), *await ledger.pages(bookmark.crew)]
        await _Reapplying(database, writer, keyring, bookmark.crew, made_at, done).run(Withdrawn.of(pages))
        era = max([bookmark.era, *(page.era for page in pages)]) + 1
        await withdrawals.move_bookmark(database, bookmark.model_copy(update={"era": era}))
    return done


@dataclass(frozen=True)
class _Reapplying:
    database: Database
    writer: Writer
    keyring: Keyring
    crew: str
    made_at: datetime
    done: Reapplied

    async def run(self, listed: Withdrawn) -> None:
        """Retractions go before erasures, which may take away the lineage that they follow."""
        maintain = partial(self.writer.maintain, self.crew)
        for (agent, space), values in listed.access.items():
            self.done.restricted += await maintain(partial(access.restrict, agent, space, values))
        for revocation in listed.revocations.values():
            self.done.revoked += await maintain(partial(access.revoke_again, revocation))
        if admin := await maintain(access.ensure_admin):
            self.done.new_admins.append(admin)
        known = await retractions.by_ids(self.database, listed.retractions)
        for id, each in listed.retractions.items():
            if not (each.retraction.undone_at or (id in known and known[id].undone_at)):
                await self._retract(each, is_new=id not in known)
        await self._erase(listed)
        for keys in chunked(listed.spent, STEP):  # What was both written and erased after the backup stays out too.
            await requests.spend(self.database, {key: listed.spent[key] for key in keys})

    async def _retract(self, listed: ListedRetraction, is_new: bool) -> None:
        retraction, quarantined = listed.retraction, listed.quarantined
        if is_new:
            reached = await self._reach(listed)
            present = await self._present(reached)
            if not (present or retraction.source):
                return
            quarantined = reached - listed.retracted
            await self.writer.maintain(self.crew, partial(_create, retraction, len(present)))
        covered = []
        for batch in chunked(listed.retracted | quarantined, STEP):
            cover = partial(cover_again, actor=None, retraction=retraction.id, ids=batch, retracted=listed.retracted)
            covered += await self.writer.maintain(self.crew, cover)
        if covered:  # The server does the task, from the backup's receipts, once it has started.
            self.done.tainted += len(await self._present(covered))
            await self.writer.maintain(
                self.crew, lambda commit: expose_later(commit, retraction.id, covered, listed.retracted)
            )

    async def _reach(self, listed: ListedRetraction) -> set[str]:
        """More than is listed, where the backup has descendants that were gone by the time of the retraction."""
        source = listed.retraction.source
        citing = set(await retractions.citing(self.database, [source])) if source else set()
        reached = listed.retracted | listed.quarantined | (citing - listed.spared)
        for id, relative in (await lineage.descendants(self.database, reached)).items():
            if id not in listed.spared and not reached.isdisjoint(relative.parents):
                reached.add(id)
        return reached

    async def _erase(self, listed: Withdrawn) -> None:
        made = await withdrawals.erasures_made(self.database, self.crew)
        missed = [record for id, record in listed.subject_erasures.items() if id not in made]
        subjects = await erasure.subjects(self.database, self.crew) if missed else []
        for record in missed:
            named = [each for each in subjects if subject_digest(self.keyring, record.id, each) == record.subject]
            # By subject and not by id, for the memories that had expired before the erasure.
            before = NEVER if self.made_at < record.at else record.at
            ids = [id for each in named for id in await erasure.about(self.database, self.crew, each, True, before)]
            await self._remove(ids)
            await self.writer.maintain(self.crew, partial(_erase_subjects, record.id, named))
        await self._remove(await self._present(listed.erased))

    async def _present(self, ids: Collection[str]) -> list[str]:
        return [id for batch in chunked(ids, STEP) for id in await withdrawals.present(self.database, batch)]

    async def _remove(self, ids: Collection[str]) -> None:
        """The ledger lists the copies that went too, so none is weighed again."""
        gone = set[str]()
        for batch in chunked(ids, STEP):
            gone |= await with_entangled(self.database, set(batch) - gone)
        kept = await lineage.descendant_ids(self.database, gone) - gone
        for some_gone, some_kept in zip_longest(chunked(gone, STEP), chunked(kept, MARK_STEP), fillvalue=()):
            await self.writer.maintain(self.crew, partial(erase_again, actor=None, gone=some_gone, kept=some_kept))
        self.done.erased += len(gone)


async def _create(listed: Retraction, size: int, commit: Commit) -> None:
    """If its maker joined after the backup, an admin answers for it."""
    members = await agents.of_crew(commit.tx, commit.crew)
    admin = next(each.id for each in members if each.role is Role.ADMIN and not each.disabled)
    maker = listed.agent if any(each.id == listed.agent for each in members) else admin
    commit.tick()
    commit.record(Action.RETRACTION_MADE, None, target=listed.id, detail={"memories": size})
    await retractions.create(commit.tx, listed.model_copy(update={"agent": maker, "correction": None}))


async def _erase_subjects(id: str, subjects: Sequence[str], commit: Commit) -> None:
    """The event has the listed erasure's id, so that no later restore applies that again."""
    commit.tick()
    commit.record(Action.ERASURE_MADE, None, target=id)
    for subject in subjects:
        await erasure.erase_subject(commit.tx, commit.crew, subject)
