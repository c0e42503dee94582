"""Erasing memories, or all about one subject, for good."""

from collections.abc import Awaitable, Callable, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import NamedTuple

from pydantic import TypeAdapter

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import required
from crewmind.core.clock import Clock
from crewmind.core.errors import InvalidInput
from crewmind.core.ids import new_id
from crewmind.core.names import lookalike
from crewmind.core.services import service
from crewmind.core.settings import Settings
from crewmind.lifecycle.erasure.eraser import Eraser
from crewmind.lifecycle.erasure.extent import ErasureRequest, Extent, extent_of
from crewmind.lifecycle.erasure.removal import Remover, erase_now
from crewmind.policy.weighing import Weigher
from crewmind.sessions.summaries import Summaries
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.ledger import Ledger
from crewmind.store.receipts import Receipts
from crewmind.store.tasks import add_task
from crewmind.store.writer import Commit, Writer
from crewmind_graph import erasure, tasks
from crewmind_graph.agents import Role
from crewmind_graph.database import Database, Runner
from crewmind_graph.tasks import MARK_STEP, STEP, Task, TaskKind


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


_RECEIPT = TypeAdapter(Erasure)


async def _store_nothing(commit: Commit, caller: Caller) -> None:
    pass


class Rest(NamedTuple):
    """What stays when only parts of memories are erased."""

    store: Callable[[Commit, Caller], Awaitable[None]] = _store_nothing
    """It runs in the commit that begins the erasure."""
    doubtful: Set[str] = frozenset()
    """Memories that may have those parts too, which the receipt names."""


_NOTHING = Rest()


@service
class Erasures:
    settings: Settings
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring
    receipts: Receipts
    eraser: Eraser
    remover: Remover
    ledger: Ledger
    summaries: Summaries
    weigher: Weigher

    async def forget(
        self, caller: Caller, ids: list[str], with_derived: bool, dry_run: bool, idempotency_key: str | None
    ) -> Erasure:
        caller.require_writer()
        request = ErasureRequest(crew=caller.crew, ids=ids, with_derived=with_derived, curated=caller.curated)
        return await self._carry_out(caller, request, dry_run, self._ticket(caller, request, dry_run, idempotency_key))

    async def erase_subject(
        self, caller: Caller, subject: str, with_derived: bool, dry_run: bool, idempotency_key: str | None
    ) -> Erasure:
        caller.require_role(Role.ADMIN)
        request = ErasureRequest(crew=caller.crew, subject=subject, with_derived=with_derived, curated=caller.curated)
        return await self._carry_out(caller, request, dry_run, self._ticket(caller, request, dry_run, idempotency_key))

    async def forget_parts(self, caller: Caller, ids: list[str], rest: Rest, dry_run: bool, ticket: Ticket) -> Erasure:
        request = ErasureRequest(crew=caller.crew, ids=ids, with_derived=False, curated=caller.curated)
        return await self._carry_out(caller, request, dry_run, ticket, rest)

    async def repeated(self, caller: Caller, ticket: Ticket) -> Erasure | None:
        earlier = await ticket.earlier_answer(self.database)
        return await self._completed(caller, _RECEIPT.validate_json(earlier)) if earlier else None

    def still_on_disk(self, receipt: Erasure) -> list[str]:
        """Where its text can still be found by someone who reads files, and what removes it."""
        if self.settings.neo4j_uri:
            database = "until the database is backed up and restored into an empty one"
        else:
            hours = self.settings.erased_text_hours
            database = f"for up to {hours:g} hours while the server runs, or until `crewmind compact` is run"
        return [
            f"Neo4j's files hold deleted text {database}.",
            *["The object store holds cold text and attachments until it can be reached again."]
            * receipt.objects_pending,
            "Backups and exports made before now hold it until they are deleted.",
        ]

    def _ticket(self, caller: Caller, request: ErasureRequest, dry_run: bool, key: str | None) -> Ticket:
        return Ticket.of(
            self.keyring, caller, None if dry_run else key, "erase", request.model_dump(exclude={"curated"})
        )

    async def _carry_out(
        self, caller: Caller, request: ErasureRequest, dry_run: bool, ticket: Ticket, rest: Rest = _NOTHING
    ) -> Erasure:
        if earlier := await self.repeated(caller, ticket):
            return earlier
        request = request.model_copy(update={"within": caller.confined_to})
        await _authorise(self.database, caller, request, self.clock())
        chosen = await self.eraser.chosen(self.database, request)
        if not chosen and request.subject and caller.confined_to is None:
            _refuse_misspelling(request.subject, await erasure.subjects(self.database, caller.crew))
        is_small = False
        if dry_run or len(chosen) <= STEP:
            extent = await extent_of(self.database, self.weigher, request, chosen)
            if dry_run:
                return replace(
                    await _receipt(self.database, caller, new_id(), self.clock(), extent, rest), dry_run=True
                )
            is_small = len(extent.kept) <= MARK_STEP and await tasks.fits_one_step(self.database, list(extent.gone))
        await self.receipts.flush()  # So that a stub keeps who had been given it.
        receipt = await (self._erase_at_once if is_small else self._erase_in_steps)(caller, request, ticket, rest)
        return await self._completed(caller, receipt)

    async def _completed(self, caller: Caller, receipt: Erasure) -> Erasure:
        await self.ledger.try_listing(caller.crew)
        return replace(receipt, objects_pending=not await self.remover.try_deleting_objects())

    async def _erase_at_once(self, caller: Caller, request: ErasureRequest, ticket: Ticket, rest: Rest) -> Erasure:
        async def work(commit: Commit, caller: Caller) -> tuple[Erasure, list[str]]:
            if earlier := await ticket.earlier_answer(commit.tx):
                return _RECEIPT.validate_json(earlier), []
            await _authorise(commit.tx, caller, request, commit.tick())
            current = request.model_copy(update={"curated": caller.curated})
            extent = await extent_of(commit.tx, self.weigher, current, await self.eraser.chosen(commit.tx, request))
            await rest.store(commit, caller)
            receipt = await _receipt(commit.tx, caller, new_id(), commit.now, extent, rest)
            await _keep(ticket, receipt, commit, caller)
            return receipt, await erase_now(commit, receipt.id, caller.id, extent.gone, extent.kept, request.subject)

        receipt, changed_sessions = await self.writer.run(caller, work)
        await self.summaries.refresh_soon(changed_sessions)
        return receipt

    async def _erase_in_steps(self, caller: Caller, request: ErasureRequest, ticket: Ticket, rest: Rest) -> Erasure:
        id = new_id()

        async def begin(commit: Commit, caller: Caller) -> Task:
            await _authorise(commit.tx, caller, request, commit.tick())
            await rest.store(commit, caller)
            commit.record(Action.ERASURE_MADE, caller.id, target=id)
            return await add_task(commit, TaskKind.ERASURE, id, caller.id, plan=request.model_dump_json())

        async with self.eraser.marking(id):
            task = await self.writer.run(caller, begin)
            extent = await self.eraser.hide_all(task, request)
            receipt = await _receipt(self.database, caller, id, task.created_at, extent, rest)
            await self.eraser.note_marked(task, len(extent.gone))
        await self.writer.run(caller, partial(_keep, ticket, receipt))
        await self.eraser.finish_if_small(id)
        return receipt


async def _keep(ticket: Ticket, receipt: Erasure, commit: Commit, caller: Caller) -> None:
    """A repeat finds nothing left to count, so it is given this receipt."""
    if not await ticket.earlier(commit.tx):
        await ticket.keep(commit.tx, receipt.id, _RECEIPT.dump_json(receipt).decode())


async def _authorise(runner: Runner, caller: Caller, request: ErasureRequest, now: datetime) -> None:
    if request.subject is None:
        for memory in await required(runner, caller, now, request.ids):
            caller.require_change(memory)
    else:
        caller.require_role(Role.ADMIN)
        caller.require_subject(request.subject)
    if request.with_derived:
        caller.require(Role.ADMIN)


def _refuse_misspelling(subject: str, known: Sequence[str]) -> None:
    """Or the caller would be told that all is erased, while all of it stays."""
    if subject not in known and (other := lookalike(subject, known)):
        raise InvalidInput(f"matches nothing, but the crew has the subject {other!r}.", field="subject")


async def _receipt(runner: Runner, caller: Caller, id: str, at: datetime, extent: Extent, rest: Rest) -> Erasure:
    extent = Extent(extent.gone, extent.kept | (rest.doubtful - extent.gone))
    readable = await erasure.readability(runner, caller.scope(at), [*extent.gone, *extent.kept])
    erased, review = ([each for each in ids if readable.get(each)] for ids in extent)
    # An admin answers for erasure in every space, so only its receipt counts what it cannot read.
    if caller.is_admin:
        return Erasure(id, at, erased, len(extent.gone), review, len(extent.kept))
    return Erasure(id, at, erased, len(erased), review, len(review))
