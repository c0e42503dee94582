"""Retracts, corrects or forgets one fact wherever it was told, in one commit, and keeps the rest of each text."""

from collections.abc import Sequence
from functools import partial

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core.arguments import ChangedAt, IdempotencyKey, MemoryId
from crewmind.core.errors import InvalidInput
from crewmind.core.inputs import Content, Input, Reason
from crewmind.core.services import service
from crewmind.facts.editing import edited
from crewmind.facts.lookup import FactReader
from crewmind.facts.remainders import Remainders
from crewmind.facts.restatements import Restatements
from crewmind.lifecycle.erasure.service import Erasure, Erasures, Rest
from crewmind.nlp.facts import span_of
from crewmind.policy.masking import masked_for
from crewmind.promotion.revision.service import Edit, Revisions
from crewmind.reading.readings import CORRECTED, Assertion
from crewmind.retraction.reach import Reach
from crewmind.retraction.service import FactRetraction, Retractions
from crewmind.store.idempotency import Ticket
from crewmind.store.texts import Texts
from crewmind_graph.facts import Category, Fact
from crewmind_graph.memories import Memory
from crewmind_graph.records import token


class LineCorrection(Input):
    id: MemoryId
    line: Content = Field(description="The line, exactly as `profile` gives it.")
    text: Content = Field(description="What it should say.")
    reason: Reason | None = Field(None, description="Why it changed.")
    occurred_at: ChangedAt = None
    idempotency_key: IdempotencyKey = None


@service
class Facts:
    keyring: Keyring
    erasures: Erasures
    fact_reader: FactReader
    remainders: Remainders
    restatements: Restatements
    retractions: Retractions
    revisions: Revisions
    texts: Texts

    async def retract_fact(self, caller: Caller, request: FactRetraction) -> Reach:
        told = await self.fact_reader.by_id(caller, request.id)
        return await self.retractions.retract_edits(
            caller, request, await self._edits(caller, told, request.correction)
        )

    async def correct_line(self, caller: Caller, correction: LineCorrection) -> Memory:
        """The same correction is the same change, whether or not it has a key."""
        told, words = await self._line(caller, correction)
        said = correction.model_dump(mode="json", exclude_none=True, exclude={"idempotency_key"}).values()
        ticket = Ticket.of(self.keyring, caller, correction.idempotency_key or token(*said), "correctProfile", *said)
        edits, reason = await self._edits(caller, told, words), correction.reason or CORRECTED
        return await self.revisions.apply(caller, edits, reason, correction.occurred_at, ticket)

    async def forget_fact(self, caller: Caller, id: str, dry_run: bool, idempotency_key: str | None) -> Erasure:
        """An erasure cannot be undone, so what is doubtful stays, and is named for review."""
        ticket = Ticket.of(self.keyring, caller, None if dry_run else idempotency_key, "forgetFact", id)
        if earlier := await self.erasures.repeated(caller, ticket):
            return earlier
        told = await self.fact_reader.by_id(caller, id)
        _require_change(caller, told.memory)
        found = await self.restatements.of(caller, told, any_status=True)
        sure = [*found.sure, *found.requests]
        taken = [each for each in sure if caller.may_change(each.memory)]
        remainders = await self.remainders.prepare(caller, taken)
        keep = partial(self.remainders.store, remainders)
        ids, left = {each.memory.id for each in taken}, {each.memory.id for each in (*found.doubtful, *sure)}
        left |= {each.id for each in remainders if each.is_doubtful}
        return await self.erasures.forget_parts(caller, list(ids), Rest(keep, left - ids), dry_run, ticket)

    async def _line(self, caller: Caller, correction: LineCorrection) -> tuple[Assertion, str]:
        """The fact that is or has the line, or else any such words of the memory, and what is to stand there."""
        memory, line = await self.fact_reader.memory(caller, correction.id), correction.line
        own = await self.fact_reader.in_memory(memory)
        if assertion := next((each for each in own if line in (each.text, each.words)), None):
            return assertion, correction.text
        if assertion := next((each for each in own if line in each.words), None):
            return assertion, assertion.words.replace(line, correction.text, 1)
        if (start := (await self.texts.read(memory)).find(line)) < 0:
            raise InvalidInput("is not in the memory. Give it exactly as `profile` does.", field="line")
        fact = Fact(start=start, end=start + len(line), category=Category.PROFILE)
        return Assertion(memory, fact, line), correction.text

    async def _edits(self, caller: Caller, told: Assertion, correction: str | None) -> list[Edit]:
        """Of each memory that surely tells it and that the caller may change, the fact's own first."""
        _require_change(caller, told.memory)
        by_memory: dict[str, list[Assertion]] = {}
        for each in (await self.restatements.of(caller, told)).sure:
            if caller.may_change(each.memory) and (each is told or not each.memory.origin.is_automatic):
                by_memory.setdefault(each.memory.id, []).append(each)
        return [await self._edit(caller, own, correction or "") for own in by_memory.values()]

    async def _edit(self, caller: Caller, assertions: Sequence[Assertion], correction: str) -> Edit:
        memory, changed = assertions[0].memory, [each.fact for each in assertions]
        words = masked_for(caller.spaces[memory.space], correction).strip()
        text, facts = edited(await self.texts.read(memory), memory.facts or (), changed, words, caller.agent.name)
        return Edit(memory.id, text, facts, [span_of(each) for each in changed])


def _require_change(caller: Caller, memory: Memory) -> None:
    caller.require_writer()
    caller.require_change(memory)
