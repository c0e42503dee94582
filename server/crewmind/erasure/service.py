"""Erasing memories, or all about one subject, for good."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import required
from crewmind.erasure.ledger import subject_digest
from crewmind.erasure.removal import Remover, remove, with_entangled
from crewmind.kit.clock import Clock
from crewmind.kit.ids import new_id
from crewmind.kit.inputs import Ids, Name, checked
from crewmind.kit.services import service
from crewmind.policy.weighing import Weigher
from crewmind.runtime.settings import Settings
from crewmind.sessions.summaries import Summaries
from crewmind.store.actions import Action
from crewmind.store.receipts import Receipts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import erasure, erasure_records, lineage, memories
from crewmind_graph.agents import Role
from crewmind_graph.database import Database, Runner
from crewmind_graph.erasure_records import ErasureRecord
from crewmind_graph.memories import Origin


@dataclass(frozen=True)
class Erasure:
    id: str
    at: datetime
    erased: Sequence[str]
    """Only those that the caller could read."""
    erased_count: int
    for_review: Sequence[str]
    review_count: int
    dry_run: bool = False
    objects_pending: bool = False


Finder = Callable[[Runner, Caller, datetime], Awaitable[list[str]]]


@service
class Erasures:
    settings: Settings
    clock: Clock
    database: Database
    writer: Writer
    receipts: Receipts
    keyring: Keyring
    remover: Remover
    summaries: Summaries
    weigher: Weigher

    async def forget(self, caller: Caller, ids: list[str], with_derived: bool, dry_run: bool) -> Erasure:
        caller.require_writer()
        checked(Ids, ids, "ids")

        async def find(runner: Runner, caller: Caller, now: datetime) -> list[str]:
            for memory in await required(runner, caller, now, ids):
                caller.require_change(memory)
            return ids

        return await self._carry_out(caller, find, None, with_derived, dry_run)

    async def erase_subject(self, caller: Caller, subject: str, with_derived: bool, dry_run: bool) -> Erasure:
        async def find(runner: Runner, caller: Caller, now: datetime) -> list[str]:
            caller.require_role(Role.ADMIN)
            caller.require_subject(checked(Name, subject, "subject"))
            return await erasure.about(runner, caller.crew, subject)

        return await self._carry_out(caller, find, subject, with_derived, dry_run)

    def still_on_disk(self, receipt: Erasure) -> list[str]:
        """Where its text can still be found by someone who reads files, and what removes it."""
        if self.settings.neo4j_uri:
            database = "until the database is backed up and restored into an empty one"
        else:
            database = "until the server is next started, or `crewmind compact` is run"
        return [
            f"Neo4j's files hold deleted text {database}.",
            *["The object store holds cold text and attachments until it can be reached again."]
            * receipt.objects_pending,
            "Backups and exports made before now hold it until they are deleted.",
        ]

    async def _carry_out(
        self, caller: Caller, find: Finder, subject: str | None, with_derived: bool, dry_run: bool
    ) -> Erasure:
        async def plan(runner: Runner, caller: Caller, now: datetime) -> tuple[Erasure, set[str], list[str]]:
            chosen = await find(runner, caller, now)
            if with_derived:
                caller.require(Role.ADMIN)
            gone, kept = await self._reach(runner, caller, chosen, with_derived)
            readable = await memories.fetch(runner, caller.scope(now), [*gone, *kept])
            erased, review = [id for id in gone if id in readable], [id for id in kept if id in readable]
            # An admin answers for erasure in every space, so only its receipt counts what it cannot read.
            counts = (len(gone), len(kept)) if caller.is_admin else (len(erased), len(review))
            return Erasure(new_id(), now, erased, counts[0], review, counts[1], dry_run), gone, kept

        async def work(commit: Commit, caller: Caller) -> tuple[Erasure, list[str]]:
            receipt, gone, kept = await plan(commit.tx, caller, commit.tick())
            commit.record(Action.ERASURE_MADE, caller.id, target=receipt.id, detail={"memories": len(gone)})
            await lineage.flag(commit.tx, kept, needsReview=True)
            changed = await remove(commit, Action.MEMORY_ERASED, caller.id, gone)
            if subject is not None:
                await erasure.erase_subject(commit.tx, caller.crew, subject)
            digest = subject and subject_digest(self.keyring, receipt.id, subject)
            record = ErasureRecord(id=receipt.id, crew=caller.crew, at=receipt.at, memories=list(gone), subject=digest)
            await erasure_records.add(commit.tx, record)
            return receipt, changed

        if dry_run:
            return (await plan(self.database, caller, self.clock()))[0]
        await self.receipts.flush()  # So that a stub keeps who had been given it.
        receipt, changed = await self.writer.run(caller, work)
        await self.summaries.refresh_soon(changed)
        return replace(receipt, objects_pending=not await self.remover.try_deleting_objects())

    async def _reach(
        self, runner: Runner, caller: Caller, chosen: Sequence[str], with_derived: bool
    ) -> tuple[set[str], list[str]]:
        """What goes, and what agents built on it that stays."""
        gone = await with_entangled(runner, chosen, caller.curated)
        while True:
            quoting = await _quoting(runner, chosen, gone)
            copies = [copy for id, copy in (await lineage.copies(runner, quoting)).items() if id not in gone]
            more = [copy.id for copy in copies if not await self.weigher.survives(runner, caller.crew, copy, gone)]
            if not more:
                family = await lineage.descendants(runner, list(gone))
                kept = [id for id, relative in family.items() if relative.space and id not in gone]
                if not (with_derived and kept):
                    return gone, kept
                more = kept
            gone |= await with_entangled(runner, more)


async def _quoting(runner: Runner, chosen: Sequence[str], gone: set[str]) -> list[str]:
    """All but the versions of a summary that were made without any of the rest, whose copies therefore stay."""
    found = await memories.fetch_unchecked(runner, list(gone))
    summaries = {id: memory.session for id, memory in found.items() if memory.origin is Origin.SUMMARY}
    named = {summaries[id] for id in chosen if id in summaries}
    if not (bystanders := {id for id, session in summaries.items() if session not in named}):
        return list(gone)
    return list(gone.intersection(await lineage.descendants(runner, list(gone - bystanders))))
