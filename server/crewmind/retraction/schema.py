"""Retraction and release in GraphQL."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Shown, View
from crewmind.core import limits
from crewmind.core.arguments import After, First, IdempotencyKey, MemoryIds, arg
from crewmind.core.inputs import Content, Id, parsed
from crewmind.core.schema import Connection, PageInfo, connection, doc, extends, resolves, stored
from crewmind.crews.schema import Agent
from crewmind.memories.reading import MemoryReader
from crewmind.memories.schema import Memory, along, deliver, deliver_readable, deliver_written, load_own
from crewmind.retraction import service as retraction
from crewmind.retraction.reach import Reach
from crewmind.retraction.rechecks import Answer, Rechecks
from crewmind.retraction.release import Releases
from crewmind.retraction.service import Part, Retractions
from crewmind.store.receipts import Via
from crewmind_graph import lineage, questions
from crewmind_graph import memories as records

strawberry.enum(
    Part,
    name="RetractionPart",
    description="The quarantined are RESTATED, or else DECLARED, which includes what failed a recheck. "
    "WITHIN_REACH is all else that the receipts allow, which only curators and auditors can list. "
    "HELD_BY_OTHERS is what this retraction has let go of, and another still covers. "
    "REPLACED is what it has let go of, and a correction or a later version has superseded.",
)

RetractionId = Annotated[Id, arg("The retraction's id.")]
StillHolds = Annotated[bool, arg("Yes clears it. No quarantines it, and its readers are asked next.")]


@strawberry.type(description="An answer that the configured LLM suggests. It decides nothing.")
class Draft(Shown[questions.Draft]):
    still_holds: bool = stored("The answer.")
    reason: str = stored("Why.")
    correction: str | None = stored("With a no, the text that might replace it.")


@strawberry.type(description="A question to a memory's author: does it still hold?")
class Recheck(Shown[records.Memory]):
    id: strawberry.ID = stored("For `answerRecheck`. It is the memory's id.")
    memory: Memory = doc("The memory in question.")

    @classmethod
    def asking(cls, view: View, memories: Sequence[records.Memory]) -> list["Recheck"]:
        return [cls(view, memory.record, memory=memory) for memory in deliver(view, memories, Via.REVIEW)]

    @resolves("What was retracted, quarantined or revised, as far as the caller may read it.")
    async def because(self) -> list[Memory]:
        causes = await self.view.load(self.view.services[Rechecks].reasons, self.record.id)
        return deliver(self.view, causes or [], Via.REVIEW)

    @resolves("Null with no LLM, until a worker has asked it, or where the caller cannot read the cause.")
    async def draft(self) -> Draft | None:
        found = await self.view.load(self.view.services[Rechecks].drafts, self.record.id)
        return Draft(self.view, found) if found else None


@strawberry.type(description="An agent that has yet to answer.")
class Awaited:
    agent: Agent = doc("The agent.")
    rechecks: int = doc("How many of its memories are in question now.")
    overdue: int = doc("How many of those have been left to a curator.")


@strawberry.type(description="One page of a part of a retraction's reach.")
class ReachPage:
    nodes: list[Memory] = doc("Those that the caller can read, oldest first.")
    page_info: PageInfo = doc("Where this page ends.")


def _count(view: View, ids: Sequence[str]) -> int:
    return len(ids)


@strawberry.type(description="A retraction and its reach. Its counts and readers span all spaces.")
class Retraction(Shown[Reach]):
    created_at: datetime = stored("When it was made.", at="retraction.created_at")
    undone_at: datetime | None = stored("When it was undone, if it was.", at="retraction.undone_at")
    retracted_count: int = stored("How many memories it retracts, earlier versions included.", _count, at="retracted")
    quarantined_count: int = stored(
        "How many it holds in quarantine: descendants, restatements, and what failed a recheck.",
        _count,
        at="quarantined",
    )
    agent: Agent = stored("Who made it.", Agent.load, at="retraction.agent")
    correction: Memory | None = stored(
        "The clean version that was written with it.", load_own, at="retraction.correction"
    )

    @resolves("Its id. Null for a dry run.")
    def id(self) -> strawberry.ID | None:
        return None if self.record.dry_run else strawberry.ID(self.record.retraction.id)

    @resolves("Null where the caller cannot read what it retracts, or that has been erased.")
    async def reason(self) -> str | None:
        return await self.view.services[Retractions].reason_of(self.view.caller, self.record.retraction)

    @resolves("The agents that were given any memory that it covers, by any read.")
    async def exposed_agents(self) -> list[Agent]:
        ids = await self.view.services[Retractions].exposed_agents(self.record)
        return list(await asyncio.gather(*(Agent.load(self.view, id) for id in ids)))

    @resolves(
        "False if a server process did not hand in its receipts in time, or died with some, so readers may be missing."
    )
    async def exposure_complete(self) -> bool:
        return await self.view.services[Retractions].exposure_complete(self.record)

    @resolves("The retracted memories that the caller can read.")
    async def retracted(self, first: First = limits.PAGE) -> list[Memory]:
        return await deliver_readable(self.view, self.record.retracted, first)

    @resolves("The quarantined memories that the caller can read, oldest first.")
    async def quarantined(self, first: First = limits.PAGE) -> list[Memory]:
        return await deliver_readable(self.view, self.record.quarantined, first)

    @resolves("How many of the quarantined said its claim again.")
    async def restated_count(self) -> int:
        return len(await self.view.services[Retractions].restated(self.record))

    @resolves("Those of them that the caller can read.")
    async def restated(self, first: First = limits.PAGE) -> list[Memory]:
        return await deliver_readable(self.view, await self.view.services[Retractions].restated(self.record), first)

    @resolves("How many memories are suspect through it now.")
    async def suspect_count(self) -> int:
        return len(await self.view.services[Retractions].part_of(self.record, Part.SUSPECT))

    @resolves("Those of them that the caller can read, oldest first.")
    async def suspects(self, first: First = limits.PAGE) -> list[Memory]:
        ids = await self.view.services[Retractions].part_of(self.record, Part.SUSPECT)
        return await deliver_readable(self.view, ids, first, Via.REVIEW)

    @resolves("How many others may rest on it by the receipts. They are not marked, and nobody is asked yet.")
    async def within_reach_count(self) -> int:
        return len(await self.view.services[Retractions].part_of(self.record, Part.WITHIN_REACH))

    @resolves("How many that it has released, or covered until it was undone, another retraction still covers.")
    async def held_by_others_count(self) -> int:
        return len(await self.view.services[Retractions].part_of(self.record, Part.HELD_BY_OTHERS))

    @resolves("All of one part of its reach, by pages. For a dry run's next page, make the dry run again.")
    async def reached(
        self, part: Annotated[Part, arg("Which part.")], first: First = 50, after: After = None
    ) -> ReachPage:
        view, ids = self.view, await self.view.services[Retractions].part_of(self.record, part)
        shown = ids if part is not Part.WITHIN_REACH or _oversees(view) else []
        page = await view.services[MemoryReader].page_of(view.caller, shown, first, after)
        via = Via.REVIEW if part in (Part.SUSPECT, Part.WITHIN_REACH) else Via.LIST
        return ReachPage(nodes=deliver(view, page.items, via), page_info=PageInfo.of(page))

    @resolves("The rechecks that it is waiting for, as far as the caller can read their memories, likeliest first.")
    async def rechecks(self, first: First = limits.PAGE) -> list[Recheck]:
        view, asked = self.view, await self.view.services[Rechecks].open_questions(self.record.retraction)
        found = await view.services[Rechecks].readable(view.caller, [each.memory for each in asked], first)
        return Recheck.asking(view, found)

    @resolves("Who has yet to answer, in every space.")
    async def awaited(self) -> list[Awaited]:
        asked = await self.view.services[Rechecks].open_questions(self.record.retraction)
        found = Counter(each.author for each in asked).most_common()
        overdue = Counter(each.author for each in asked if each.is_overdue)
        agents = await asyncio.gather(*(Agent.load(self.view, id) for id, _ in found))
        return [
            Awaited(agent=agent, rechecks=count, overdue=overdue[id])
            for agent, (id, count) in zip(agents, found, strict=True)
        ]


@strawberry.type
class RetractionQueries:
    @resolves("Null unless the caller made it, can read something that it covers or once did, or is an auditor.")
    async def retraction(self, view: View, id: RetractionId) -> Retraction | None:
        reach = await view.services[Retractions].find_retraction(view.caller, id)
        return Retraction(view, reach) if reach else None

    @resolves("The retractions that the caller may see, latest first.")
    async def retractions(self, view: View, first: First = 50, after: After = None) -> Connection[Retraction]:
        page = await view.services[Retractions].list_retractions(view.caller, first, after)
        return connection(page, Retraction.all_of(view, page.items))

    @resolves("For a curator, the retractions with rechecks that their authors have not settled in time.")
    async def overdue_retractions(self, view: View) -> list[Retraction]:
        return Retraction.all_of(view, await view.services[Rechecks].overdue(view.caller))

    @resolves(
        "What the caller is asked about its own memories, likeliest first. Answering one may bring or remove others."
    )
    async def rechecks(self, view: View, first: First = 50) -> list[Recheck]:
        return Recheck.asking(view, await view.services[Rechecks].asked_of(view.caller, first))


@strawberry.type
class RetractionMutations:
    @resolves(
        "Retracts a memory with its earlier versions, and quarantines all that derives from them, in every space."
    )
    async def retract(self, view: View, request: retraction.MemoryRetraction) -> Retraction:
        return Retraction(view, await view.services[Retractions].retract(view.caller, request))

    @resolves("Curator only. Quarantines what cites a source, in every space, now and from now on.")
    async def retract_source(self, view: View, request: retraction.SourceRetraction) -> Retraction:
        return Retraction(view, await view.services[Retractions].retract_source(view.caller, request))

    @resolves("Admin only. Retracts all that one agent wrote in a period, in every space.")
    async def retract_agent(self, view: View, request: retraction.AgentRetraction) -> Retraction:
        return Retraction(view, await view.services[Retractions].retract_agent(view.caller, request))

    @resolves(
        "Clears one retraction's quarantine from memories that the caller may change. Their space's policy applies."
    )
    async def release(
        self, view: View, retraction_id: RetractionId, ids: MemoryIds, idempotency_key: IdempotencyKey = None
    ) -> list[Memory]:
        released = await view.services[Releases].release(view.caller, retraction_id, ids, idempotency_key)
        return deliver_written(view, released)

    @resolves("Clears all of a retraction's taint, and no other's.")
    async def undo_retraction(self, view: View, id: RetractionId) -> Retraction:
        return Retraction(view, await view.services[Releases].undo_retraction(view.caller, id))

    @resolves("For the memory's author, or a curator of its space. Returns the memory as it stands, or its correction.")
    async def answer_recheck(
        self,
        view: View,
        id: Annotated[Id, arg("The recheck's id.")],
        still_holds: StillHolds,
        correction: Annotated[Content | None, arg("With a no: a new version, which starts clean.")] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Memory:
        answer = Answer(ids=[id], still_holds=still_holds, correction=correction, idempotency_key=idempotency_key)
        return deliver(view, await view.services[Rechecks].answer(view.caller, answer), Via.REVIEW)[0]

    @resolves("Gives one answer to several rechecks, all or none.")
    async def answer_rechecks(
        self,
        view: View,
        ids: Annotated[list[Id], arg("The rechecks' ids.")],
        still_holds: StillHolds,
        only_open: Annotated[bool, arg("Leave as it is what has been answered meanwhile, even with a no.")] = False,
        idempotency_key: IdempotencyKey = None,
    ) -> list[Memory]:
        how = {"only_open": only_open, "idempotency_key": idempotency_key}
        answer = parsed(Answer, {"ids": ids, "still_holds": still_holds} | how)
        return deliver(view, await view.services[Rechecks].answer(view.caller, answer), Via.REVIEW)

    @resolves("Curator only. Makes suspects of all that is within a retraction's reach, in every space.")
    async def ask_within_reach(self, view: View, retraction_id: RetractionId) -> Retraction:
        return Retraction(view, await view.services[Rechecks].ask_within_reach(view.caller, retraction_id))

    @resolves("Curator only. Quarantines all of a retraction's suspects, in every space, without asking.")
    async def quarantine_suspects(
        self,
        view: View,
        retraction_id: RetractionId,
        within_reach: Annotated[bool, arg("Also all that is within its reach.")] = False,
        idempotency_key: IdempotencyKey = None,
    ) -> Retraction:
        rechecks = view.services[Rechecks]
        reach = await rechecks.quarantine_suspects(view.caller, retraction_id, within_reach, idempotency_key)
        return Retraction(view, reach)


@extends(Memory, "The retractions that cover it now.")
async def retractions(root: Memory) -> list[Retraction]:
    return Retraction.all_of(root.view, await root.view.services[Retractions].retractions_covering(root.record))


@extends(Memory, "It may well rest on something now tainted, and awaits a recheck. Its status stays ACTIVE.")
def suspect(root: Memory) -> bool:
    return root.record.suspect and not root.record.is_tainted


@extends(Memory, "Not suspect, but the receipts allow that it rests on something tainted. Null for a member or reader.")
def within_reach(root: Memory) -> bool | None:
    return root.record.within_reach and not root.record.is_tainted if _oversees(root.view) else None


def _oversees(view: View) -> bool:
    return view.caller.is_auditor or bool(view.caller.curated)


@extends(Memory, "What it is suspect for having been exposed to, as far as the caller may read that.")
async def exposed_to(root: Memory) -> list[Memory]:
    return await along(root, lineage.EXPOSED_TO)


@extends(Memory, "What is suspect for having been exposed to it, as far as the caller may read that.")
async def exposed(root: Memory) -> list[Memory]:
    return await along(root, lineage.EXPOSED)


@extends(Memory, "What it had been exposed to when its recheck was answered, as far as the caller may read that.")
async def rechecked_against(root: Memory) -> list[Memory]:
    return await along(root, lineage.RECHECKED_AGAINST)


@extends(Memory, "What was exposed to it and has been answered for, as far as the caller may read that.")
async def rechecked(root: Memory) -> list[Memory]:
    return await along(root, lineage.RECHECKED)
