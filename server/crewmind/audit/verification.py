"""Checking a crew's chain of events against the graph."""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from pydantic import ValidationError

from crewmind.audit.chain import Anchor, Broken, ChainHead, leaf_of
from crewmind.audit.receipt_check import ReceiptCheck
from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core import merkle
from crewmind.core.services import service
from crewmind.store.actions import Action
from crewmind.store.receipt_chains import ReceiptChains
from crewmind.store.receipts import Receipts
from crewmind.store.seal import matches_seal
from crewmind.store.writer import Commit, Writer, chain_hash
from crewmind_graph import agents, erasure, events
from crewmind_graph.agents import Role
from crewmind_graph.database import Database, Row, Runner
from crewmind_graph.events import Event
from crewmind_graph.memories import Memory, Status

STEP = 1_000


@dataclass(frozen=True)
class AuditCheck:
    events: int
    receipts: int
    head: ChainHead | None
    problem: Broken | None


@dataclass
class Walk:
    """What has been found sound of a crew's chain."""

    crew: str
    leaves: list[bytes] = field(default_factory=list)
    last_hash: str = ""
    anchors: dict[str, dict[int, Anchor]] = field(default_factory=lambda: defaultdict(dict))
    """By agent, and by the number of the receipt that each vouches for."""

    def add(self, event: Event) -> None:
        self.leaves.append(leaf_of(self.crew, event.seq, event))
        self.last_hash = event.hash
        if event.action == Action.READS_ANCHORED:
            for agent, (number, hash) in json.loads(event.detail or "")["heads"].items():
                # A second anchor for one number shows that the chain was cut and has grown again. The first holds.
                self.anchors[agent].setdefault(number, Anchor(event.seq, hash))

    def head(self) -> ChainHead:
        return ChainHead(sequence=len(self.leaves), hash=self.last_hash, root=merkle.root(self.leaves).hex())


@service
class Verifier:
    database: Database
    writer: Writer
    receipts: Receipts
    receipt_chains: ReceiptChains
    receipt_check: ReceiptCheck
    keyring: Keyring

    async def verify(self, caller: Caller, earlier: ChainHead | None) -> AuditCheck:
        """Stops at the first problem. Only a head that was kept elsewhere can show that the tail was cut."""
        caller.require(Role.AUDITOR)
        await self.receipts.hand_in(caller.crew)
        await self.anchor(caller.crew)
        walk, receipts = Walk(caller.crew), 0
        try:
            async for sound in self.sound_events(walk, earlier):
                await self.check_memories(caller.crew, [event for event in sound if event.digest])
            if forged := await events.unrecorded_memory(self.database, caller.crew):
                raise Broken("No event wrote this memory.", memory=forged)
            for agent in await agents.of_crew(self.database, caller.crew):
                async for _ in self.receipt_check.sound(agent, walk.anchors[agent.id]):
                    receipts += 1
        except Broken as problem:
            return AuditCheck(len(walk.leaves), receipts, None, problem)
        return AuditCheck(len(walk.leaves), receipts, walk.head(), None)

    async def anchor(self, crew: str) -> None:
        """So that the head covers every read so far. No event can be added where one stands in its place already."""
        if not await self._runs_past_head(crew, (await events.head(self.database, crew)).seq):
            await self.receipt_chains.anchor(crew)

    async def sound_events(self, walk: Walk, earlier: ChainHead | None) -> AsyncIterator[list[Event]]:
        """All of the chain, some at a time. Raises `Broken` after the last that is sound."""
        head = await events.head(self.database, walk.crew)
        while (last := len(walk.leaves)) < head.seq:
            rows = await events.stored_after(self.database, walk.crew, last, min(STEP, head.seq - last))
            sound = []
            try:
                for row in rows or [{}]:
                    sound.append(self._next(walk, row, earlier))
            except Broken:
                yield sound  # A memory that one of these wrote may be an earlier problem.
                raise
            yield sound
        if walk.last_hash != head.head or await self._runs_past_head(walk.crew, last):
            raise Broken("The crew's head does not match its last event.", last)
        if earlier and earlier.sequence > last:
            raise Broken(f"The chain ends at event {last}, before the head that was given.", last + 1)
        if earlier and earlier.root and earlier.root != merkle.root(walk.leaves[: earlier.sequence]).hex():
            raise Broken(f"The events up to {earlier.sequence} do not have the root that was given.", earlier.sequence)

    def _next(self, walk: Walk, row: Row, earlier: ChainHead | None) -> Event:
        expected = len(walk.leaves) + 1
        if row.get("seq") != expected:
            raise Broken(f"Event {expected} is missing.", expected)
        try:
            event = Event.model_validate(row)
        except ValidationError:
            raise Broken(f"Event {expected} has been edited.", expected) from None
        if event.hash != chain_hash(self.keyring, walk.last_hash, event):
            raise Broken(f"Event {expected} has been edited or moved.", expected)
        if earlier and earlier.sequence == expected and earlier.hash != event.hash:
            raise Broken(f"Event {expected} is not the head that was given.", expected)
        walk.add(event)
        return event

    async def check_memories(self, crew: str, writes: Sequence[Event]) -> None:
        """Raises `Broken` unless the memory of each is as its events say."""

        async def again(suspect: Event, commit: Commit) -> list[tuple[Event, str]]:
            return await self._altered(commit.tx, [suspect])

        for suspect, _ in await self._altered(self.database, writes):
            # Looked at again under the lock, since a commit may have landed in mid-read.
            for event, fault in await self.writer.maintain(crew, partial(again, suspect)):
                raise Broken(f"The memory that event {event.seq} wrote {fault}.", event.seq, event.memory)

    async def _altered(self, runner: Runner, writes: Sequence[Event]) -> list[tuple[Event, str]]:
        stored = await events.stored_memories(runner, [event.memory or "" for event in writes])
        return [(event, fault) for event in writes if (fault := self._fault(stored[event.memory or ""]))]

    def _fault(self, row: Row) -> str | None:
        if row["status"] == erasure.ERASED:
            return None if row["memory"] is None else "was erased, and is back"
        if row["memory"] is None:
            return "has been removed"
        try:
            memory = Memory.model_validate(row["memory"])
        except ValidationError:
            return "has been edited"
        if not matches_seal(self.keyring, memory, row["parents"], str(row["digest"])):
            return "has been edited"
        # A large retraction withholds a memory before it records that. Nothing is freed before it is recorded.
        status = row["recorded"] if row["recorded"] and memory.is_tainted else memory.status
        if status != row["status"] or row["inForce"] != (status == Status.ACTIVE):
            return "has had its status changed"
        return None

    async def _runs_past_head(self, crew: str, last: int) -> bool:
        """Events are read first: a commit that lands meanwhile moves the head with them."""
        beyond = await events.stored_after(self.database, crew, last, 1)

        async def head(commit: Commit) -> int:
            return (await events.head(commit.tx, crew)).seq

        return bool(beyond) and await self.writer.maintain(crew, head) == last
