"""Facts and entities in GraphQL."""

import asyncio
from collections.abc import Awaitable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Annotated

import strawberry

from crewmind.auth.view import Shown, View
from crewmind.core.arguments import DryRun, FactId, ForSubject, IdempotencyKey, arg
from crewmind.core.inputs import HitCount, Instant, Name
from crewmind.core.schema import doc, extends, resolves, stored
from crewmind.facts.entities import Dated, Entities
from crewmind.facts.lookup import FactReader
from crewmind.facts.service import Facts, LineCorrection
from crewmind.lifecycle.erasure.schema import Erasure
from crewmind.memories.filters import NO_FILTER, FilterArgument
from crewmind.memories.schema import Memory, deliver, deliver_own
from crewmind.nlp.facts import fact_id
from crewmind.reading import names
from crewmind.reading.readings import Assertion
from crewmind.reading.updates import Clash
from crewmind.retraction.schema import Retraction
from crewmind.retraction.service import FactRetraction
from crewmind.store.receipts import Receipts, Via

FirstFacts = Annotated[HitCount, arg("How many to return.")]


@strawberry.type(description="Someone or something that memories name. It shows only what readable ones in force say.")
class Entity:
    view: strawberry.Private[View]
    subject: strawberry.Private[str]
    name: str = doc("In a fact, as it is written there. From `entity`, the fullest of its names.")

    @cached_property
    def _known(self) -> Awaitable[names.Entity | None]:
        return asyncio.ensure_future(self.view.load(self.view.services[Entities].resolve, self.name, self.subject))

    async def known(self) -> names.Entity:
        return await self._known or names.Entity(frozenset())

    @resolves("PERSON, ORG, PLACE or THING.")
    async def type(self) -> str | None:
        return (await self.known()).type

    @resolves("Its other names: those that a memory joins to it, and short forms that fit no other.")
    async def aliases(self) -> list[str]:
        known = await self.known()
        self.view.services[Receipts].record(self.view.caller, known.joined_by, Via.TRAVERSAL)
        return [each for each in known.names if names.name_key(each) != names.name_key(self.name)]

    @resolves("Those that hold now, or at that time: relations, then other states, then events, the latest first.")
    async def facts(
        self, at: Annotated[Instant | None, arg("When they held. Now by default.")] = None, first: FirstFacts = 50
    ) -> list["Fact"]:
        entities = self.view.services[Entities]
        return self._shown(await entities.holding(self.view.caller, self.subject, await self.known(), at, first))

    @resolves("Those that held once, and have been updated since.")
    async def former_facts(self, first: FirstFacts = 50) -> list["Fact"]:
        entities = self.view.services[Entities]
        return self._shown(await entities.ended(self.view.caller, self.subject, await self.known(), first))

    def _shown(self, found: Sequence[Dated]) -> list["Fact"]:
        memories = deliver(self.view, [each.assertion.memory for each in found], Via.RECALL)
        return [
            Fact(self.view, each.assertion, memory=memory, dated=each)
            for memory, each in zip(memories, found, strict=True)
        ]


@strawberry.type(description="One thing that a memory says.")
class Fact(Shown[Assertion]):
    dated: strawberry.Private[Dated | None] = None
    text: str = stored("Exactly as it stands in the memory.", at="words")
    question: str | None = stored("What the turn before asked, if the text means something only as its answer.")
    category: str = stored(
        "instruction, preference, profile, fact, decision, statement, or forget for such a request.", at="fact.category"
    )
    memory: Memory = doc("The turn or note that says it.")
    relation: str | None = stored(
        "Such as OWNS, MEMBER_OF, REPORTS_TO, DEPENDS_ON, PART_OF, LOCATED_IN or SAME_AS.", at="fact.relation"
    )
    valid_from: datetime = stored("When it was said.", at="memory.occurred_at")
    corrected_by: str | None = stored(
        "The name of the agent that corrected it to these words, if one did.", at="fact.corrected_by"
    )

    @resolves("Its id.")
    def id(self) -> strawberry.ID:
        return strawberry.ID(fact_id(self.record.memory, self.record.fact))

    @resolves("The first end of its relation.")
    def head(self) -> Entity | None:
        return self._entity(self.record.fact.head)

    @resolves("The relation's other end.")
    def tail(self) -> Entity | None:
        return self._entity(self.record.fact.tail)

    def _entity(self, name: str | None) -> Entity | None:
        return Entity(view=self.view, subject=self.record.memory.subject, name=name) if name else None

    @resolves("The model that found it. Null where its writer or the sentence's end marked it out.")
    def read_by(self) -> str | None:
        fact, memory = self.record.fact, self.record.memory
        return memory.tagged_by if fact.is_read else None if fact.is_given else memory.read_by or None

    @cached_property
    def _read_update(self) -> Awaitable[Clash | None]:
        return asyncio.ensure_future(self.view.services[FactReader].update_of(self.view.caller, self.record))

    async def update(self) -> Clash | None:
        return self.dated.update if self.dated else await self._read_update

    @resolves("When the fact that outdates it was said.")
    async def valid_until(self) -> datetime | None:
        return update.newer.memory.occurred_at if (update := await self.update()) else None

    @resolves("The first readable fact that updated it.")
    async def outdated_by(self) -> "Fact | None":
        update = await self.update()
        later = await self.view.services[FactReader].newer_fact(self.record, update) if update else None
        return Fact(self.view, later, memory=deliver(self.view, [later.memory], Via.TRAVERSAL)[0]) if later else None


@extends(Memory, "What it says, one thing at a time. A summary, a long document and a program's long turn have none.")
async def facts(root: Memory) -> list[Fact]:
    found = await root.view.services[FactReader].facts_of(root.record)
    root.view.budget.spend(len(found))
    return [Fact(root.view, each, memory=root) for each in found]


@extends(Memory, "The names and codes that it mentions. For a long document, its runs of capitals and its identifiers.")
async def entities(root: Memory) -> list[str]:
    return await root.view.load(root.view.services[Entities].names_in, root.record.id) or []


@strawberry.type
class EntityQueries:
    @resolves("A person, organisation, place or thing. Null if no readable memory in force names it.")
    async def entity(
        self,
        view: View,
        name: Annotated[Name, arg("Any of its names, in any case.")],
        subject: Annotated[
            Name | None, arg("Also read that subject's memories. By default only those with none.")
        ] = None,
    ) -> Entity | None:
        view = view.narrowed(await view.services[Entities].reader_for(view.caller, subject))
        asked = Entity(view=view, subject="", name=name)
        if not (known := await asked.known()).names:
            return None
        asked.name = known.names[0]
        return asked

    @resolves("The memories that mention a name or identifier, or one of its aliases: those about it first.")
    async def about_entity(
        self,
        view: View,
        name: Annotated[Name, arg("In any case, with or without accents.")],
        subject: ForSubject = None,
        filter: FilterArgument = NO_FILTER,
        limit: Annotated[HitCount, arg("The most to return.")] = 20,
    ) -> list[Memory]:
        caller, found = await view.services[Entities].mentioning(view.caller, name, subject, filter, limit)
        return deliver(view.narrowed(caller), found, Via.RECALL)


@strawberry.type
class FactMutations:
    @resolves("Retracts each memory that surely tells the fact, and stores a version that has the rest of its text.")
    async def retract_fact(self, view: View, request: FactRetraction) -> Retraction:
        return Retraction(view, await view.services[Facts].retract_fact(view.caller, request))

    @resolves(
        "Erases the fact for good wherever it is surely told. The rest of each text stays, as a memory with a new id. "
        "`forReview` also has the memories that may tell it, and those that the caller may not change."
    )
    async def forget_fact(
        self, view: View, id: FactId, dry_run: DryRun = False, idempotency_key: IdempotencyKey = None
    ) -> Erasure:
        return Erasure(view, await view.services[Facts].forget_fact(view.caller, id, dry_run, idempotency_key))

    @resolves("Revises each memory that surely tells a line of a profile, with that line replaced. Returns this one's.")
    async def correct_profile(self, view: View, correction: LineCorrection) -> Memory:
        return deliver_own(view, await view.services[Facts].correct_line(view.caller, correction))
