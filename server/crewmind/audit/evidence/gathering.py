"""What goes into a bundle about a memory, a retraction, an agent's period or an erasure."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from crewmind.audit.coverage import Coverage, Coverages
from crewmind.audit.evidence.documents import Topic
from crewmind.audit.period import ALWAYS
from crewmind.audit.records import Record, Records
from crewmind.audit.service import named_agent
from crewmind.audit.story import MOST_RELATIVES, Findings, Stories
from crewmind.auth.caller import Caller
from crewmind.core import limits
from crewmind.core.clock import Clock
from crewmind.core.errors import Conflict, LimitExceeded, NotFound, Unavailable
from crewmind.core.services import service
from crewmind.retraction.service import seen_retraction
from crewmind.store.actions import Action
from crewmind.store.ledger import Ledger
from crewmind.store.writer import CLOCK_SKEW
from crewmind_graph import events, inquiries, tasks
from crewmind_graph.database import Database
from crewmind_graph.events import Event
from crewmind_graph.inquiries import Period
from crewmind_graph.receipts import Receipt
from crewmind_graph.records import NEVER


@dataclass(frozen=True)
class Case:
    topic: Topic
    id: str
    findings: Findings
    concerns: Callable[[Event], bool]
    """Which events belong to it, beside those of its memories."""
    coverage: Coverage = field(default_factory=Coverage)
    omitted: int = 0
    read: Sequence[Record] = ()
    """The memories whose receipts belong to it."""
    period: Period | None = None
    unchained: Sequence[Receipt] = ()


def require_room(count: int) -> None:
    if count > limits.EVIDENCE_RECORDS:
        problem = f"The bundle would have over {limits.EVIDENCE_RECORDS:,} events or receipts. Ask for less."
        raise LimitExceeded(problem, limit=limits.EVIDENCE_RECORDS)


@service
class Cases:
    clock: Clock
    database: Database
    records: Records
    coverages: Coverages
    stories: Stories
    ledger: Ledger

    async def of_memory(self, caller: Caller, id: str, show_private: bool) -> Case:
        story = await self.stories.story_of(caller, id, show_private)
        coverage = await self.coverages.measure(caller.crew, ALWAYS._replace(since=story.memory.created_at))
        decisions = {each.id for each in story.promotions} | {each.id for each in story.retractions}
        return Case(
            Topic.MEMORY,
            id,
            story.findings,
            concerns=lambda event: event.target in decisions and event.memory is None,
            coverage=coverage,
            omitted=story.omitted,
            read=[story.memory],
        )

    async def of_retraction(self, caller: Caller, id: str, show_private: bool) -> Case:
        retraction = await seen_retraction(self.database, caller, self.clock(), id)
        await self._require_finished(caller, id)
        reached = await inquiries.reached_by(self.database, id)
        links = await inquiries.exposures_under(self.database, id, list(reached)[:MOST_RELATIVES])
        ids = list(dict.fromkeys([*reached, *filter(None, [retraction.correction]), *(link.memory for link in links)]))
        coverage = await self.coverages.measure(caller.crew, ALWAYS)
        found = await self.records.load(caller, ids[:MOST_RELATIVES], show_private, id)
        findings = Findings(
            memories=list(found.values()),
            with_readers=list(found.values()),
            exposures=[link for link in links if link.memory in found and link.cause in found],
            retractions=[retraction],
            covered=[each for each in found if reached.get(each)],
        )
        return Case(
            Topic.RETRACTION,
            id,
            findings,
            concerns=lambda event: event.target == id,
            coverage=coverage,
            omitted=len(ids[MOST_RELATIVES:]),
            read=[record for record in found.values() if record.id in reached],
        )

    async def of_agent(self, caller: Caller, name: str, asked: Period, show_private: bool) -> Case:
        agent = await named_agent(self.database, caller, name)
        # A bundle says that the agent read nothing else in its period, which it cannot say of the future.
        until = min(asked.until, self.clock())
        period = Period(min(max(asked.since, agent.created_at - CLOCK_SKEW), until), until)
        coverage = await self.coverages.measure(caller.crew, period, agent.id)
        done = await inquiries.events_by(self.database, agent.id, period, (NEVER, 0), limits.EVIDENCE_RECORDS + 1)
        reads = await inquiries.receipts_of(self.database, agent.id, period, (NEVER, 0), limits.EVIDENCE_RECORDS + 1)
        require_room(max(len(done), len(reads)))
        acted_on = [event.memory for event in done if event.memory]
        ids = list(dict.fromkeys([*acted_on, *(id for read in reads for id in read.memories)]))
        found = list((await self.records.load(caller, ids[:MOST_RELATIVES], show_private, agent.id)).values())
        return Case(
            Topic.AGENT,
            agent.id,
            Findings(memories=found),
            concerns=lambda event: event.actor == agent.id and period.since <= event.at < period.until,
            coverage=coverage,
            omitted=len(ids[MOST_RELATIVES:]),
            period=period,
            unchained=[read for read in reversed(reads) if read.number is None],
        )

    async def of_erasure(self, caller: Caller, id: str) -> Case:
        """It has only stubs. Even what outlived the erasure may quote what went."""
        all_made = await events.page(self.database, caller.crew, after=None, limit=2**31, actions=[Action.ERASURE_MADE])
        if (made := next((event for event in all_made if event.target == id), None)) is None:
            raise NotFound("The erasure")
        await self._require_finished(caller, id)
        erased = await self._erased_by(made)
        stubs = await self.records.load(caller, erased[:MOST_RELATIVES], show_private=False)
        found, gone = [stub for stub in stubs.values() if stub.kind is None], set(erased)
        return Case(
            Topic.ERASURE,
            id,
            Findings(memories=found),
            concerns=lambda event: event.seq == made.seq or (event.memory in gone and event.status is not None),
        )

    async def _erased_by(self, made: Event) -> list[str]:
        """A small erasure's events follow it, at the same moment. Only the ledger lists what a large one took."""
        if made.detail:
            count = json.loads(made.detail)["memories"]
            found = await events.page(
                self.database,
                made.crew,
                after=made.seq,
                up_to=made.seq + count,
                limit=count,
                actions=[Action.MEMORY_ERASED],
            )
            erased = [event.memory for event in found if event.memory and event.at == made.at]
            if len(erased) == count:
                return erased
        await self.ledger.try_listing(made.crew)
        for page in await self.ledger.pages(made.crew):
            for record in page.erasures:
                if record.id == made.target:
                    return sorted(record.memories)
        raise Unavailable("The ledger in the object store does not list that erasure.")

    async def _require_finished(self, caller: Caller, id: str) -> None:
        if any(id in (task.id, task.retraction) for task in await tasks.of_crew(self.database, caller.crew)):
            raise Conflict("It is still being carried out. Ask again once `tasks` no longer lists it.")
