"""Facts in GraphQL."""

import asyncio
from collections.abc import Awaitable
from datetime import datetime
from functools import cached_property
from typing import Annotated

import strawberry

from crewmind.auth.view import Info
from crewmind.erasure.schema import Erasure
from crewmind.facts.lookup import FactReader
from crewmind.facts.service import Facts, LineCorrection
from crewmind.facts.tellings import fact_id
from crewmind.kit.inputs import parsed
from crewmind.kit.schema import DryRun, IdempotencyKey, MemoryId, arg, doc, extends, given, resolves
from crewmind.memories.schema import Memory, deliver, deliver_written
from crewmind.reading.readings import Telling
from crewmind.retraction.schema import Reason, Retraction
from crewmind.retraction.service import FactRetraction
from crewmind.store.receipts import Via

FactId = Annotated[strawberry.ID, arg("The fact's id.")]


@strawberry.type(description="Someone or something that a fact is about.")
class Entity:
    name: str = doc("As the fact's writer gave it.")


@strawberry.type(description="One thing that a memory says.")
class Fact:
    telling: strawberry.Private[Telling]
    id: strawberry.ID = doc("Its id.")
    text: str = doc("Exactly as it stands in the memory.")
    question: str | None = doc("What the turn before asked, if the text means something only as its answer.")
    category: str = doc("instruction, preference, profile, fact, decision, statement, or forget for such a request.")
    memory: Memory = doc("The turn or note that says it.")
    head: Entity | None = doc("Whom or what it is about, if its writer stated that.")
    relation: str | None = doc("Such as OWNS, if its writer stated that.")
    tail: Entity | None = doc("The relation's other end, if its writer stated that.")
    valid_from: datetime = doc("When it was said.")
    corrected_by: str | None = doc("The name of the agent that corrected it to these words, if one did.")
    read_by: str | None = doc("The model that found it. Null where its writer or the sentence's end marked it out.")

    @classmethod
    def of(cls, memory: Memory, telling: Telling) -> "Fact":
        fact, record = telling.fact, telling.memory
        return cls(
            telling=telling,
            id=strawberry.ID(fact_id(record, fact)),
            text=telling.words,
            question=telling.question or None,
            category=fact.category,
            memory=memory,
            head=Entity(name=fact.head) if fact.head else None,
            relation=fact.relation,
            tail=Entity(name=fact.tail) if fact.tail else None,
            valid_from=record.occurred_at,
            corrected_by=fact.corrected_by,
            read_by=None if fact.is_given else record.read_by or None,
        )

    @cached_property
    def _update(self) -> Awaitable[Telling | None]:
        view = self.memory.view
        return asyncio.ensure_future(view.services[FactReader].outdated_by(view.caller, self.telling))

    @resolves("When the fact that outdates it was said.")
    async def valid_until(self) -> datetime | None:
        return later.memory.occurred_at if (later := await self._update) else None

    @resolves("The latest readable fact that updates it.")
    async def outdated_by(self) -> "Fact | None":
        later = await self._update
        return Fact.of(deliver(self.memory.view, [later.memory], Via.TRAVERSAL)[0], later) if later else None


@extends(Memory, "What it says, one thing at a time. A summary, a long document and a program's long turn have none.")
async def facts(root: Memory) -> list[Fact]:
    found = await root.view.services[FactReader].facts_of(root.record)
    root.view.budget.spend(len(found))
    return [Fact.of(root, each) for each in found]


@strawberry.type
class FactMutations:
    @resolves("Retracts each memory that surely tells the fact, and stores a version that has the rest of its text.")
    async def retract_fact(
        self,
        info: Info,
        id: FactId,
        reason: Reason,
        correction: Annotated[str | None, arg("Words to put in the fact's place.")] = None,
        dry_run: DryRun = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Retraction:
        view, how = info.context.view, given(reason=reason, dry_run=dry_run, idempotency_key=idempotency_key)
        request = parsed(FactRetraction, given(id=id, correction=correction) | how)
        return Retraction.of(view, await view.services[Facts].retract_fact(view.caller, request))

    @resolves(
        "Erases the fact for good wherever it is surely told. The rest of each text stays, as a memory with a new id. "
        "`forReview` also has the memories that may tell it, and those that the caller may not change."
    )
    async def forget_fact(
        self, info: Info, id: FactId, dry_run: DryRun = False, idempotency_key: IdempotencyKey = None
    ) -> Erasure:
        view = info.context.view
        return Erasure.of(view, await view.services[Facts].forget_fact(view.caller, id, dry_run, idempotency_key))

    @resolves("Revises each memory that surely tells a line of a profile, with that line replaced. Returns this one's.")
    async def correct_profile(
        self,
        info: Info,
        id: MemoryId,
        line: Annotated[str, arg("The line, exactly as `profile` gives it.")],
        text: Annotated[str, arg("What it should say.")],
        idempotency_key: IdempotencyKey = None,
    ) -> Memory:
        view, correction = info.context.view, given(id=id, line=line, text=text, idempotency_key=idempotency_key)
        request = parsed(LineCorrection, correction)
        return deliver_written(view, [await view.services[Facts].correct_line(view.caller, request)])[0]
