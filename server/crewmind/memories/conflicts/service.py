"""Listing and dismissing the conflicts that the judge has found. Only an agent ever retires a memory."""

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import required
from crewmind.core.clock import Clock
from crewmind.core.errors import NotFound
from crewmind.core.services import service
from crewmind.nlp.claims import SURE
from crewmind.nlp.facts import as_one_if_short, statements
from crewmind.nlp.judge import Judge
from crewmind.reading.comparison import MOST_FACTS, NEIGHBOURS
from crewmind.reading.neighbours import Neighbours
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.writer import Commit, Writer
from crewmind_graph import conflicts
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.scope import Scope, Selection


@service
class Conflicts:
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring
    judge: Judge
    neighbours: Neighbours

    async def contradicted_by(self, text: str, space: str, subject: str, speaker: str | None) -> list[Memory]:
        """What would no longer hold in the space, beside a text that is not stored there yet."""

        def is_same_voice(other: Memory) -> bool:
            return None in (speaker, other.speaker) or speaker == other.speaker

        selection, found = Selection(Scope((space,), subject, self.clock())), {}
        for fact in as_one_if_short(statements(text, speaker), text)[:MOST_FACTS]:
            near = await self.neighbours.nearest(fact.of(text), selection, is_same_voice, NEIGHBOURS)
            verdicts = await self.judge.compare_locally([(each.text, fact.of(text)) for each in near])
            for each, verdict in zip(near, verdicts, strict=True):
                if verdict.differs >= SURE:
                    found[each.memory.id] = each.memory
        return list(found.values())

    async def open_conflicts(self, caller: Caller, first: int) -> list[tuple[Memory, Memory, float]]:
        return await conflicts.open_pairs(self.database, caller.scope(self.clock()), first)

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
