"""Linking memories that appear to contradict or update each other. Only an agent ever retires one."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import required
from crewmind.conflicts.contradiction import NEAR, contradictions
from crewmind.kit.clock import Clock
from crewmind.kit.errors import Damaged, NotFound
from crewmind.kit.inputs import PageSize, checked
from crewmind.kit.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.text.statements import statements
from crewmind.policy.claims import LONGEST_JUDGED
from crewmind.policy.updates import Said, clash
from crewmind.policy.weighing import Claim, Weigher
from crewmind.runtime.chores import Chore, Worker
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import conflicts, memories, search, spaces
from crewmind_graph.database import Database
from crewmind_graph.memories import Kind, Memory, Origin, Status
from crewmind_graph.scope import Filter, Scope, Selection

NEIGHBOURS = 6
BATCH = 20
RELATED = 0.2
"""The least calibrated similarity of an update to what it outdates. They may share only a name."""
LONGEST_LINKED = 300
"""A longer memory says other things too, so it is never outdated as a whole."""


class _Neighbour(NamedTuple):
    memory: Memory
    text: str
    similarity: float


class _Found(NamedTuple):
    """In each pair the newer comes first."""

    conflicts: list[tuple[str, str, float]]
    updates: list[tuple[str, str]]


def is_checkable(text: str) -> bool:
    return len(text) <= LONGEST_JUDGED and not text.rstrip().endswith("?")


@service
class Conflicts(Worker):
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring
    analyser: Analyser
    cross_encoders: CrossEncoders
    texts: Texts
    weigher: Weigher

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        return [Chore(conflicts.UNCHECKED, self._check_all, BATCH, gives_way=True)]

    async def contradicted_by(
        self, claim: Claim, readable: Sequence[str], subject: str, speaker: str | None
    ) -> list[tuple[Memory, float]]:
        return await self._contradicting(claim, await self._neighbours(claim, readable, subject, speaker, None))

    async def open_conflicts(self, caller: Caller, first: int) -> list[tuple[Memory, Memory, float]]:
        return await conflicts.open_pairs(self.database, caller.scope(self.clock()), checked(PageSize, first, "first"))

    async def dismiss(self, caller: Caller, id: str, other: str, idempotency_key: str | None) -> Memory:
        """Says that both stand. It takes the right to change the first."""
        caller.require_writer()
        ticket = Ticket.of(self.keyring, caller, idempotency_key, "dismissConflict", id, other)

        async def work(commit: Commit, caller: Caller) -> Memory:
            memory, *_ = await required(commit.tx, caller, commit.now, [id, other])
            caller.require_change(memory)
            if await ticket.is_repeat(commit.tx, id):
                return memory
            if not await conflicts.dismiss(commit.tx, id, other):
                raise NotFound("A conflict between the two memories")
            commit.record(Action.CONFLICT_DISMISSED, caller.id, memory=id, space=memory.space, target=other)
            return memory

        return await self.writer.run(caller, work)

    async def _check_all(self, batch: Sequence[Memory]) -> int:
        readable = {}
        for author in {memory.author for memory in batch}:
            readable[author] = [space.id for space in await spaces.of_agent(self.database, author)]
        found = _Found([], [])
        for memory in batch:
            if memory.status is Status.ACTIVE and not memory.held_for and memory.expires_at > self.clock():
                with suppress(NotFound, Damaged):  # Erased since the batch was read, or its text is lost.
                    await self._check(memory, readable[memory.author], found)

        async def work(commit: Commit) -> None:
            await conflicts.record(commit.tx, [memory.id for memory in batch], found.conflicts, commit.now)
            await conflicts.link_updates(commit.tx, found.updates)

        await self.writer.maintain(batch[0].crew, work)
        return len(found.conflicts)

    async def _check(self, memory: Memory, readable: Sequence[str], found: _Found) -> None:
        # What people say in passing is held against the crew's facts, not against other talk.
        kinds = [Kind.SEMANTIC, Kind.PROCEDURAL] if memory.position is not None else None
        claim = await self.weigher.stored_claim(self.database, memory.id)
        neighbours = await self._neighbours(claim, readable, memory.subject, memory.speaker, kinds)
        for other, probability in await self._contradicting(claim, neighbours):
            older, newer = sorted((memory, other), key=lambda each: each.created_at)
            found.conflicts.append((newer.id, older.id, probability))
        if len(claim.text) <= LONGEST_LINKED:
            # Trust can change, so it is weighed when the link is read.
            own = Said(memory, statements(claim.text, memory.speaker), trust=1)
            for other, text, _ in neighbours:
                both = len(text) <= LONGEST_LINKED and clash(own, Said(other, statements(text, other.speaker), 1))
                if both and both.is_update:
                    found.updates.append((both.newer.memory.id, both.older.memory.id))

    async def _neighbours(
        self, claim: Claim, readable: Sequence[str], subject: str, speaker: str | None, kinds: Sequence[Kind] | None
    ) -> list[_Neighbour]:
        if not is_checkable(claim.text):
            return []
        scope = Scope(tuple(readable), subject, self.clock())
        near = await search.nearest(self.database, Selection(scope, Filter(kinds=kinds)), claim.vector, NEIGHBOURS + 1)
        similarity = {id: self.analyser.embedder.calibrate(cosine) for id, cosine in near.items()}
        close = [id for id in near if similarity[id] >= RELATED]
        others = [
            other
            for other in ((await memories.fetch(self.database, scope, close)).values() if close else ())
            # Two people may each say "I live in..." and both be right.
            if other.origin is not Origin.SUMMARY and not (speaker and other.speaker and other.speaker != speaker)
        ]
        return [_Neighbour(other, text, similarity[other.id]) for other, text in await self.texts.without_lost(others)]

    async def _contradicting(self, claim: Claim, neighbours: Sequence[_Neighbour]) -> list[tuple[Memory, float]]:
        judged = [each for each in neighbours if each.similarity >= NEAR]
        verdicts = await contradictions(self.cross_encoders, claim.text, [each.text for each in judged])
        return [(each.memory, verdict) for each, verdict in zip(judged, verdicts, strict=True) if verdict]
