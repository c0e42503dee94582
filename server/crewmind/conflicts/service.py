"""Flagging memories that appear to contradict each other. Only an agent ever resolves one."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import required
from crewmind.conflicts.contradiction import NEAR, contradictions
from crewmind.kit.clock import Clock
from crewmind.kit.errors import Damaged, NotFound
from crewmind.kit.inputs import PageSize, checked
from crewmind.kit.services import service
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.policy.claims import LONGEST_JUDGED
from crewmind.policy.weighing import Claim, Weigher
from crewmind.runtime.chores import Chore, Worker
from crewmind.store.actions import Action
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import conflicts, memories, search, spaces
from crewmind_graph.database import Database
from crewmind_graph.memories import Kind, Memory, Origin, Status
from crewmind_graph.scope import Filter, Scope, Selection

NEIGHBOURS = 6
BATCH = 20


@service
class Conflicts(Worker):
    clock: Clock
    database: Database
    writer: Writer
    analyser: Analyser
    cross_encoders: CrossEncoders
    texts: Texts
    weigher: Weigher

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        return [Chore(conflicts.UNCHECKED, self._check_all, BATCH, gives_way=True)]

    async def contradicted_by(
        self,
        claim: Claim,
        readable: Sequence[str],
        subject: str,
        speaker: str | None,
        kinds: Sequence[Kind] | None = None,
    ) -> list[tuple[Memory, float]]:
        if len(claim.text) > LONGEST_JUDGED or claim.text.rstrip().endswith("?"):
            return []
        scope = Scope(tuple(readable), subject, self.clock())
        near = await search.nearest(self.database, Selection(scope, Filter(kinds=kinds)), claim.vector, NEIGHBOURS + 1)
        close = [id for id, cosine in near.items() if self.analyser.embedder.calibrate(cosine) >= NEAR]
        others = [
            other
            for other in ((await memories.fetch(self.database, scope, close)).values() if close else ())
            # Two people may each say "I live in..." and both be right.
            if other.origin is not Origin.SUMMARY and not (speaker and other.speaker and other.speaker != speaker)
        ]
        judged = await self.texts.without_lost(others)
        verdicts = await contradictions(self.cross_encoders, claim.text, [text for _, text in judged])
        return [(other, verdict) for (other, _), verdict in zip(judged, verdicts, strict=True) if verdict]

    async def open_conflicts(self, caller: Caller, first: int) -> list[tuple[Memory, Memory, float]]:
        return await conflicts.open_pairs(self.database, caller.scope(self.clock()), checked(PageSize, first, "first"))

    async def dismiss(self, caller: Caller, id: str, other: str) -> Memory:
        """Says that both stand. It takes the right to change the first."""
        caller.require_writer()

        async def work(commit: Commit, caller: Caller) -> Memory:
            memory, *_ = await required(commit.tx, caller, commit.now, [id, other])
            caller.require_change(memory)
            if not await conflicts.dismiss(commit.tx, id, other):
                raise NotFound("A conflict between the two memories")
            commit.record(Action.CONFLICT_DISMISSED, caller.id, memory=id, space=memory.space, target=other)
            return memory

        return await self.writer.run(caller, work)

    async def _check_all(self, batch: Sequence[Memory]) -> int:
        readable = {}
        for author in {memory.author for memory in batch}:
            readable[author] = [space.id for space in await spaces.of_agent(self.database, author)]
        pairs = []
        for memory in batch:
            if memory.status is Status.ACTIVE and not memory.held_for and memory.expires_at > self.clock():
                with suppress(NotFound, Damaged):  # Erased since the batch was read, or its text is lost.
                    pairs += await self._check(memory, readable[memory.author])
        ids = [memory.id for memory in batch]
        await self.writer.maintain(batch[0].crew, lambda commit: conflicts.record(commit.tx, ids, pairs, commit.now))
        return len(pairs)

    async def _check(self, memory: Memory, readable: Sequence[str]) -> list[tuple[str, str, float]]:
        """Each conflict as the newer memory, the older, and its probability."""
        # What people say in passing is held against the crew's facts, not against other talk.
        kinds = [Kind.SEMANTIC, Kind.PROCEDURAL] if memory.position is not None else None
        claim = await self.weigher.stored_claim(self.database, memory.id)
        pairs = []
        for other, probability in await self.contradicted_by(claim, readable, memory.subject, memory.speaker, kinds):
            older, newer = sorted((memory, other), key=lambda each: each.created_at)
            pairs.append((newer.id, older.id, probability))
        return pairs
