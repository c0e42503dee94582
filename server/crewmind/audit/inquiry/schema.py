"""An auditor's questions."""

from datetime import datetime
from typing import Annotated, Any, TypeVar

import strawberry

from crewmind.audit.coverage import Coverage
from crewmind.audit.inquiry import holdings, reads
from crewmind.audit.inquiry.asking import Answer, Asking
from crewmind.audit.inquiry.beliefs import Beliefs
from crewmind.audit.inquiry.knowledge import Knowledge
from crewmind.audit.inquiry.reads import ReadsAndActs
from crewmind.audit.period import period_of
from crewmind.audit.records import Record
from crewmind.audit.schema import AuditedMemory, Event, Receipt
from crewmind.auth.view import Counted, Shown, View
from crewmind.core import schema as core_schema
from crewmind.core.arguments import After, AgentName, First, Since, Until, WholeSite, arg
from crewmind.core.inputs import Instant, Name, SearchText, Share, Source
from crewmind.core.schema import PageInfo, doc, resolves, stored
from crewmind.crews.schema import Agent, Space
from crewmind.recall.context.profile import ProfileLine
from crewmind.store.texts import Texts
from crewmind_graph import beliefs, erasure, events, memories
from crewmind_graph.beliefs import Weakness
from crewmind_graph.memories import Kind, Status

Node = TypeVar("Node")


@strawberry.type(description="Whether the receipts behind an answer are all there.")
class ReceiptCoverage(Shown[Coverage]):
    complete: bool = stored("Whether the server knows of no read that could be missing from this page.")
    aged_out_until: datetime | None = stored("Receipts that this answer needs have aged out, up to this time.")
    may_be_missing: bool = stored("A process died with receipts or did not hand them in, or memories were imported.")
    notes: list[str] = stored("The same in words. Empty if it is complete.")


@strawberry.type(description="One page of an answer to an auditor.")
class Connection(core_schema.Connection[Node]):
    coverage: ReceiptCoverage = doc("Whether reads may be missing from it.")


def _connection(view: View, answer: Answer[Any], nodes: list[Node]) -> Connection[Node]:
    return Connection(nodes=nodes, page_info=PageInfo.of(answer.page), coverage=ReceiptCoverage(view, answer.coverage))


def _status(recorded: str | None) -> Status | None:
    return None if recorded is None or recorded == erasure.ERASED else Status(recorded)


@strawberry.type(description="One agent's reads of one memory in a period.")
class SubjectRead(Shown[reads.PeriodReads]):
    memory: AuditedMemory = doc("The memory.")
    first_at: datetime | None = stored("The first that is known. Null if any read then has aged out: it may have.")
    last_at: datetime | None = stored("The last that is known.")
    times: int | None = stored("How many. Null where receipts have aged out.")
    agent: Agent = stored("Who was given it.", Agent.load)


@strawberry.type(description="An active memory of a common space that has little behind it.")
class WeakBelief(Shown[beliefs.WeakBelief]):
    memory: AuditedMemory = doc("The memory.")
    weaknesses: list[Weakness] = stored("What it lacks.")
    reads: int = stored("How often it has been given, other than in audits and exports.")
    outside_sources: int = stored("How many sources it and its clean ancestors cite.")
    trust: float = stored("That of the most trusted who said it, or who began its lineage if that is lower.")


@strawberry.type(description="A memory of a common space whose status at the end of a period is not that at its start.")
class BeliefChange:
    memory: AuditedMemory | None = doc("Null where it is gone without a stub.")
    before: Status | None = doc("Null if it had not been written.")
    after: Status | None = doc("Null if it had been erased or had expired.")
    event: Event = doc("What last changed it in the period.")

    @classmethod
    def of(cls, view: View, shift: beliefs.Shift, record: Record | None) -> "BeliefChange":
        before, after = _status(shift.before), _status(shift.event.status)
        memory = AuditedMemory(view, record) if record else None
        return cls(memory=memory, before=before, after=after, event=Event(view, shift.event))


@strawberry.type(description="One thing that an agent did, or one of its reads.")
class Activity:
    at: datetime = doc("When.")
    event: Event | None = doc("What it did. Null for a read.")
    read: Receipt | None = doc("What it was given. Null for an event.")
    memories: list[AuditedMemory] = doc(f"The event's memory, or a read's first {reads.SHOWN_OF_A_READ}.")

    @classmethod
    def of(cls, view: View, act: reads.Act) -> "Activity":
        what, memories = act.what, AuditedMemory.all_of(view, act.memories)
        if isinstance(what, events.Event):
            return cls(at=what.at, event=Event(view, what), read=None, memories=memories)
        return cls(at=what.at, event=None, read=Receipt(view, what), memories=memories)


@strawberry.type(description="A memory that is shown to an auditor who could not otherwise read it.")
class DisclosedMemory(Counted[memories.Memory]):
    id: strawberry.ID = stored("Its id.")
    kind: Kind = stored("What sort of memory it is.")
    status: Status = stored("Whether it is in force.")
    occurred_at: datetime = stored("When it happened.")
    speaker: str | None = stored("Who said it.")
    session_id: strawberry.ID | None = stored("The session that it is in.", at="session")
    author: Agent = stored("Who wrote it.", Agent.load)
    space: Space | None = stored("Where it lives.", Space.load)

    @resolves("Its text, or a notice that it is unavailable.")
    async def content(self) -> str:
        return await self.view.services[Texts].shown(self.record)


@strawberry.type(description="A line of a profile, as an auditor is shown it.")
class DisclosedLine(Counted[ProfileLine]):
    text: str = stored("Exactly as it stands in the memory.", at="assertion.text")
    category: str = stored("What sort of line it is.", at="assertion.fact.category")
    disputed: bool = stored("Whether another line contradicts it.", at="is_disputed")
    memory: DisclosedMemory = stored("Where it was said.", DisclosedMemory)


@strawberry.type(description="What `export` with `wholeCrew` gives of a subject, and `eraseSubject` destroys.")
class Holdings(Shown[holdings.Tally]):
    memory_count: int = stored("How many memories are about it, in every space and of every status.")
    private_count: int = stored("How many of them the caller cannot read.")
    session_count: int = stored("How many sessions are about it, in every space.")

    @resolves("Those that the caller cannot read, latest first. Showing each is logged.")
    async def private(self, first: First = 50, after: After = None) -> core_schema.Connection[DisclosedMemory]:
        view = self.view
        page = await view.services[holdings.Holdings].disclose(view.caller, self.record.subject, first, after)
        return core_schema.connection(page, DisclosedMemory.all_of(view, page.items))

    @resolves("Its profile, from every space. Showing a line that the caller cannot read is logged.")
    async def profile(self) -> list[DisclosedLine]:
        lines = await self.view.services[holdings.Holdings].profile(self.view.caller, self.record.subject)
        return DisclosedLine.all_of(self.view, lines)


@strawberry.type
class InquiryQueries:
    @resolves("Auditor only. What the crew holds about a subject, in every space.")
    async def holdings(self, view: View, subject: Annotated[Name, arg("The subject.")]) -> Holdings:
        return Holdings(view, await view.services[holdings.Holdings].tally(view.caller, subject))

    @resolves("Auditor only. What an agent had written or been given by then, each with the status that it had then.")
    async def known_to(
        self,
        view: View,
        how: Asking,
        agent: AgentName,
        at: Annotated[Instant, arg("By this time.")],
        run: Annotated[
            Name | None, arg("Only in this run: its name in `Crewmind-Run` or digest, or a session's id.")
        ] = None,
    ) -> Connection[AuditedMemory]:
        answer = await view.services[Knowledge].known_to(view.caller, agent, at, run, how)
        return _connection(view, answer, AuditedMemory.all_of(view, answer.items))

    @resolves("Auditor only. What cites a source or descends from something that does, in every space, latest first.")
    async def source_impact(
        self,
        view: View,
        how: Asking,
        source: Annotated[Source, arg("As it is cited. A host's name alone, such as example.com, means all its site.")],
        whole_site: WholeSite = False,
    ) -> Connection[AuditedMemory]:
        answer = await view.services[Knowledge].source_impact(view.caller, source, whole_site, how)
        return _connection(view, answer, AuditedMemory.all_of(view, answer.items))

    @resolves("Auditor only. What has all of some words, whatever its status, latest first.")
    async def traceable(
        self,
        view: View,
        how: Asking,
        text: Annotated[
            SearchText, arg("The words. Without `showPrivate`, only the caller's own spaces are searched.")
        ],
    ) -> Connection[AuditedMemory]:
        answer = await view.services[Knowledge].traceable(view.caller, text, how)
        return _connection(view, answer, AuditedMemory.all_of(view, answer.items))

    @resolves("Auditor only. Who was given which of a subject's memories in a period, latest first.")
    async def subject_reads(
        self,
        view: View,
        how: Asking,
        subject: Annotated[Name, arg("The subject.")],
        since: Since = None,
        until: Until = None,
    ) -> Connection[SubjectRead]:
        answer = await view.services[ReadsAndActs].about(view.caller, subject, period_of(since, until), how)
        nodes = [SubjectRead(view, read, memory=AuditedMemory(view, record)) for read, record in answer.items]
        return _connection(view, answer, nodes)

    @resolves("Auditor only. Beliefs with no outside source, only one, or only an author of low trust, by reads.")
    async def weak_beliefs(
        self,
        view: View,
        how: Asking,
        weaknesses: Annotated[list[Weakness] | None, arg("Only those that have any of these.")] = None,
        trust_below: Annotated[Share, arg("Trust is low below this.")] = 0.5,
    ) -> Connection[WeakBelief]:
        wanted = list(Weakness) if weaknesses is None else weaknesses
        answer = await view.services[Beliefs].weak(view.caller, wanted, trust_below, how)
        nodes = [WeakBelief(view, each, memory=AuditedMemory(view, own)) for each, own in answer.items]
        return _connection(view, answer, nodes)

    @resolves("Auditor only. What changed in what the crew believes between two times, latest first.")
    async def belief_changes(
        self, view: View, how: Asking, since: Since = None, until: Until = None
    ) -> Connection[BeliefChange]:
        answer = await view.services[Beliefs].changes(view.caller, period_of(since, until), how)
        return _connection(view, answer, [BeliefChange.of(view, shift, record) for shift, record in answer.items])

    @resolves("Auditor only. What an agent did and read in a period, and to what or whom, latest first.")
    async def activity(
        self, view: View, how: Asking, agent: AgentName, since: Since = None, until: Until = None
    ) -> Connection[Activity]:
        answer = await view.services[ReadsAndActs].of_agent(view.caller, agent, period_of(since, until), how)
        return _connection(view, answer, [Activity.of(view, act) for act in answer.items])
