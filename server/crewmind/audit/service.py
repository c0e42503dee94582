"""Reading a crew's events and receipts."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, TypeAdapter

from crewmind.audit.period import ALWAYS, period_of
from crewmind.auth.caller import Caller
from crewmind.core import paging
from crewmind.core.arguments import Since, Until
from crewmind.core.errors import NotFound
from crewmind.core.inputs import Id, Input, Name, checked
from crewmind.core.paging import Page
from crewmind.core.services import service
from crewmind.store.actions import Action
from crewmind.store.receipts import Receipts
from crewmind_graph import agents, events, inquiries
from crewmind_graph.agents import Agent, Role
from crewmind_graph.database import Database, Runner
from crewmind_graph.events import Event
from crewmind_graph.receipts import Receipt

_SEQUENCE = TypeAdapter[int](paging.Ordinal)


class EventFilter(Input):
    """Fields combine with AND."""

    agent: Name | None = Field(None, description="Done by this agent, by name.")
    memory: Id | None = Field(None, description="Concerning this memory.")
    actions: Annotated[list[Action], Field(max_length=100)] | None = Field(None, description="Any of these actions.")
    since: Since = None
    until: Until = None


@service
class AuditLog:
    database: Database
    receipts: Receipts

    async def list_events(
        self, caller: Caller, wanted: EventFilter, newest_first: bool, first: int, after: str | None
    ) -> Page[Event]:
        caller.require(Role.AUDITOR)
        period_of(wanted.since, wanted.until)
        found = await events.page(
            self.database,
            caller.crew,
            after=None if after is None else paging.read_cursor(after, _SEQUENCE),
            limit=first + 1,
            newest_first=newest_first,
            actor=wanted.agent and (await named_agent(self.database, caller, wanted.agent)).id,
            memory=wanted.memory,
            actions=wanted.actions,
            since=wanted.since,
            until=wanted.until,
        )
        return paging.cut(found, first, lambda event: event.seq)

    async def list_receipts(self, caller: Caller, agent: str, first: int, after: str | None) -> Page[Receipt]:
        caller.require(Role.AUDITOR)
        id = (await named_agent(self.database, caller, agent)).id
        await self.receipts.flush()
        found = await inquiries.receipts_of(self.database, id, ALWAYS, (paging.time_cursor(after), 0), first + 1)
        return paging.cut(found, first, lambda receipt: receipt.at)

    async def first_receipts(self, caller: Caller, reads: Sequence[str]) -> dict[str, Receipt]:
        """A read is an agent's id and a memory's, with a space between. Only an auditor learns of others' runs."""
        if not caller.is_auditor:
            return {}
        found = await inquiries.first_receipts(self.database, [read.split() for read in reads])
        return {read: receipt for read, receipt in zip(reads, found, strict=True) if receipt}


async def named_agent(runner: Runner, caller: Caller, name: str) -> Agent:
    if agent := await agents.by_name(runner, caller.crew, checked(Name, name, "agent")):
        return agent
    raise NotFound(f"The agent {name!r}")
