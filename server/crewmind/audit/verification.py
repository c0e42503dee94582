"""Checking a crew's chain of events against the graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import Field, ValidationError

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.kit.inputs import Input
from crewmind.kit.services import service
from crewmind.store.receipts import Receipts
from crewmind.store.seal import matches_seal
from crewmind.store.writer import Commit, Writer, chain_hash
from crewmind_graph import erasure, events
from crewmind_graph.agents import Role
from crewmind_graph.database import Database, Row, Runner
from crewmind_graph.events import Event
from crewmind_graph.memories import Memory, Status

STEP = 1_000


class ChainHead(Input):
    sequence: int = Field(ge=1)
    hash: str


@dataclass(frozen=True)
class Problem:
    sequence: int | None
    memory: str | None
    description: str


@dataclass(frozen=True)
class AuditCheck:
    events: int
    head: ChainHead | None
    problem: Problem | None


@service
class Verifier:
    database: Database
    writer: Writer
    receipts: Receipts
    keyring: Keyring

    async def verify(self, caller: Caller, earlier: ChainHead | None) -> AuditCheck:
        """Stops at the first problem. Only a head that was kept elsewhere can show that the tail was cut."""
        caller.require(Role.AUDITOR)
        head = await events.head(self.database, caller.crew)
        last, previous = 0, ""
        while last < head.seq:
            rows = await events.stored_after(self.database, caller.crew, last, min(STEP, head.seq - last))
            sound, problem = self._sound_prefix(rows, last, previous, earlier)
            if problem := await self._first_altered(caller.crew, sound) or problem:
                return AuditCheck(last + len(sound), None, problem)
            last, previous = sound[-1].seq, sound[-1].hash
        problem = None
        if previous != head.head or await self._runs_past_head(caller.crew, last):
            problem = Problem(last, None, "The crew's head does not match its last event.")
        elif earlier and earlier.sequence > last:
            problem = Problem(last + 1, None, f"The chain ends at event {last}, before the head that was given.")
        elif forged := await events.unrecorded_memory(self.database, caller.crew):
            problem = Problem(None, forged, "No event wrote this memory.")
        return AuditCheck(last, None if problem else ChainHead(sequence=last, hash=previous), problem)

    def _sound_prefix(
        self, rows: Sequence[Row], last: int, previous: str, earlier: ChainHead | None
    ) -> tuple[list[Event], Problem | None]:
        sound: list[Event] = []
        for expected, row in enumerate(rows or [{}], last + 1):
            if row.get("seq") != expected:
                return sound, Problem(expected, None, f"Event {expected} is missing.")
            try:
                event = Event.model_validate(row)
            except ValidationError:
                return sound, Problem(expected, None, f"Event {expected} has been edited.")
            if event.hash != chain_hash(self.keyring, previous, event):
                return sound, Problem(expected, None, f"Event {expected} has been edited or moved.")
            if earlier and earlier.sequence == expected and earlier.hash != event.hash:
                return sound, Problem(expected, None, f"Event {expected} is not the head that was given.")
            sound.append(event)
            previous = event.hash
        return sound, None

    async def _first_altered(self, crew: str, sound: Sequence[Event]) -> Problem | None:
        writes = [event for event in sound if event.digest]
        suspects = await self._altered(self.database, writes)

        async def again(suspect: Event, commit: Commit) -> list[tuple[Event, str]]:
            return await self._altered(commit.tx, [suspect])

        for suspect, _ in suspects:  # Looked at again under the lock, since a commit may have landed in mid-read.
            for event, description in await self.writer.maintain(crew, partial(again, suspect)):
                return Problem(event.seq, event.memory, f"The memory that event {event.seq} wrote {description}.")
        return None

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
