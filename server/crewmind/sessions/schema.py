"""Sessions, observation and outcomes in GraphQL."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Counted, Shown, View
from crewmind.core.arguments import After, First, IdempotencyKey, MemoryId, SpaceName, arg
from crewmind.core.inputs import Id, Name
from crewmind.core.schema import Connection, PageInfo, connection, doc, extends, resolves, stored
from crewmind.crews.schema import Agent, Space
from crewmind.memories.schema import Memory, along, deliver, deliver_one, deliver_own, deliver_written
from crewmind.sessions.consolidation import Consolidation
from crewmind.sessions.observation import Conversation, Observer
from crewmind.sessions.outcomes import Outcome, Outcomes
from crewmind.sessions.service import Sessions
from crewmind.sessions.storage_policy import Decision
from crewmind.store.receipts import Via
from crewmind_graph import lineage
from crewmind_graph import sessions as session_records
from crewmind_graph.facts import Category
from crewmind_graph.memories import Kind

strawberry.enum(Outcome, description="How it went.")

SessionId = Annotated[Id, arg("The session's id.")]
HowItWent = Annotated[Outcome, arg("How it went.")]


@strawberry.type(description="One page of a session's turns.")
class TurnConnection:
    nodes: list[Memory] = doc("The turns on this page.")
    page_info: PageInfo = doc("Where this page ends.")


@strawberry.type(description="A conversation or task: turns in order, in one space and about one subject.")
class Session(Counted[session_records.Session]):
    id: strawberry.ID = stored("Its id.")
    external_id: str | None = stored("The caller's own id for it.")
    subject: str | None = stored("Whom it is about.")
    started_at: datetime = stored("When it began.")
    last_write_at: datetime = stored("When its last turn arrived.")
    ended_at: datetime | None = stored("When it ended. A later write reopens it.")
    outcome: Outcome | None = stored("How it went, if that was reported.")
    unfolded_tokens: int = stored("The tokens in its turns that no summary covers yet.")
    space: Space = stored("Where its turns live.", Space.readable)
    agent: Agent = stored("Who began it.", Agent.load)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.view = self.view.narrowed(self.view.caller.reading_for(self.record.subject or None))

    @resolves("Its active turns, in the order that they arrived.")
    async def turns(self, first: First = 100, after: After = None) -> TurnConnection:
        page = await self.view.services[Sessions].turns_of(self.view.caller, self.record, first, after)
        return TurnConnection(nodes=deliver(self.view, page.items, Via.LIST), page_info=PageInfo.of(page))

    @resolves("The summary made when it ended.")
    async def episode(self) -> Memory | None:
        return await self._summary(Kind.EPISODIC)

    @resolves("The summary of its oldest turns, while it is live and past its token threshold.")
    async def running_summary(self) -> Memory | None:
        return await self._summary(Kind.WORKING)

    async def _summary(self, kind: Kind) -> Memory | None:
        summary = await self.view.load(self.view.services[Sessions].summaries_of, self.record.id)
        return deliver_one(self.view, summary if summary and summary.kind is kind else None, Via.TRAVERSAL)


@strawberry.type(description="What the storage policy made of a turn.")
class Observation(Shown[Decision]):
    kept: bool = stored(
        "Whether it scored `keepAbove`. If not, it has no importance, and lasts as `passingSeconds` says.", at="keep"
    )
    kind: Kind = stored("What it was stored as.")
    score: float = stored("How much it seemed worth keeping, from 0 to 1.")
    reasons: list[str] = stored("Why.")
    memory: Memory = doc("The memory.")

    @resolves("Whether its speaker asks that something be forgotten, or not be kept. `forgetFact` does that.")
    def asks_to_forget(self) -> bool:
        return any(fact.category is Category.FORGET for fact in self.memory.record.facts or ())


@strawberry.type
class SessionQueries:
    @resolves("A session by its id, or by the caller's own id for it. Null if there is none that the caller may read.")
    async def session(
        self,
        view: View,
        id: Annotated[Id | None, arg("The session's id.")] = None,
        external_id: Annotated[str | None, arg("The id that was given to `startSession`.")] = None,
        space: Annotated[str, arg("Where to look for the external id.")] = "private",
        subject: Annotated[Name | None, arg("Whose it is, where several have that external id.")] = None,
    ) -> Session | None:
        session = await view.services[Sessions].find_session(view.caller, id, external_id, space, subject)
        return Session(view, session) if session else None

    @resolves("The readable sessions, latest first.")
    async def sessions(
        self,
        view: View,
        subject: Annotated[Name | None, arg("Only those about this subject.")] = None,
        first: First = 50,
        after: After = None,
    ) -> Connection[Session]:
        page = await view.services[Sessions].list_sessions(view.caller, subject, first, after)
        return connection(page, Session.all_of(view, page.items))


@strawberry.type
class SessionMutations:
    @resolves("In a common space, it takes turns from all who can write there.")
    async def start_session(
        self,
        view: View,
        space: SpaceName = "private",
        subject: Annotated[Name | None, arg("Whom it is about.")] = None,
        external_id: Annotated[
            Name | None, arg("Your own id for it. If the space and subject have that one already, it is returned.")
        ] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Session:
        session = await view.services[Sessions].start_session(view.caller, space, subject, external_id, idempotency_key)
        return Session(view, session)

    @resolves("Turns its working memories episodic and summarises it. Ending it again changes nothing.")
    async def end_session(
        self, view: View, id: SessionId, outcome: Annotated[Outcome | None, arg("How it went.")] = None
    ) -> Session:
        return Session(view, await view.services[Consolidation].end_session(view.caller, id, outcome))

    @resolves("Stores raw turns as the space's storage policy decides. Results are in input order.")
    async def observe(self, view: View, conversation: Conversation) -> list[Observation]:
        found = await view.services[Observer].observe(view.caller, conversation)
        memories = deliver_written(view, [memory for _, memory in found])
        return [Observation(view, made, memory=memory) for (made, _), memory in zip(found, memories, strict=True)]

    @resolves("Says how acting on a memory went. It moves the memory's standing.")
    async def report_outcome(
        self, view: View, id: MemoryId, outcome: HowItWent, idempotency_key: IdempotencyKey = None
    ) -> Memory:
        return deliver_own(view, await view.services[Outcomes].report_memory(view.caller, id, outcome, idempotency_key))

    @resolves("Says how a session went. It counts once for each procedure that the session's turns derive from.")
    async def report_session_outcome(self, view: View, id: SessionId, outcome: HowItWent) -> Session:
        return Session(view, await view.services[Outcomes].report_session(view.caller, id, outcome))


@extends(Memory, "The session that it belongs to.")
async def session(root: Memory) -> Session | None:
    session = await root.view.load(root.view.services[Sessions].by_ids, root.record.session)
    return Session(root.view, session) if session else None


@extends(Memory, "The turns just before and after it in its session.")
async def adjacent_turns(root: Memory) -> list[Memory]:
    return await along(root, lineage.ADJACENT_TURNS, only_active=True)
