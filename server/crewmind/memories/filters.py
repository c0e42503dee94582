"""Turns a caller's filter into a selection within its scope."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import readable_session
from crewmind.core import limits
from crewmind.core.arguments import arg
from crewmind.core.clock import Clock
from crewmind.core.inputs import Id, Input, Instant, Name, Names, Sources, at_most
from crewmind.core.services import service
from crewmind.policy.sources import source_keys
from crewmind_graph import agents
from crewmind_graph.database import Database
from crewmind_graph.memories import Kind, Status, Tier
from crewmind_graph.scope import Filter, Selection

_FEW = at_most(limits.LIST_ITEMS, "items")


class MemoryFilter(Input):
    """Fields combine with AND. A missing field does not filter; an empty list matches nothing."""

    kinds: Annotated[list[Kind], _FEW] | None = Field(None, description="Any of these kinds.")
    spaces: Names | None = Field(None, description="Any of these spaces, by name.")
    session_id: Id | None = Field(None, description="In this session.")
    subject: Name | None = Field(None, description="About this subject.")
    tags: Names | None = Field(None, description="Any of these tags.")
    categories: Names | None = Field(None, description="Any of these categories.")
    authors: Names | None = Field(None, description="Written by any of these agents, by name.")
    sources: Sources | None = Field(None, description="Citing any of these sources.")
    statuses: Annotated[list[Status], _FEW] | None = Field(
        None, description="Any of these statuses. A list has only ACTIVE ones by default."
    )
    tiers: Annotated[list[Tier], _FEW] | None = Field(None, description="Any of these tiers.")
    occurred_after: Instant | None = Field(None, description="Happened at this time or later.")
    occurred_before: Instant | None = Field(None, description="Happened before this time.")
    stale: bool | None = Field(None, description="Whether a source of it has been revised.")
    needs_review: bool | None = Field(None, description="Whether a source of it has been erased.")


FilterArgument = Annotated[MemoryFilter, arg("Which memories to consider.")]
NO_FILTER = MemoryFilter()


@service
class Filters:
    clock: Clock
    database: Database

    async def select(
        self, caller: Caller, wanted: MemoryFilter, as_of: datetime | None = None
    ) -> tuple[Caller, Selection]:
        """Also returns the caller as it reads from there on: a filter's subject or session limits every hop."""
        if wanted.session_id is not None:
            session = await readable_session(self.database, caller, wanted.session_id)
            caller = caller.reading_for(session.subject or None)
        if caller.subject is None:
            caller = caller.reading_for(wanted.subject)
        authors = None
        if wanted.authors is not None:
            authors = [agent.id for agent in await agents.by_names(self.database, caller.crew, wanted.authors)]
        filter = Filter(
            **wanted.model_dump(exclude={"spaces", "session_id", "authors", "sources"}),
            spaces=None if wanted.spaces is None else [caller.space(name).id for name in wanted.spaces],
            session=wanted.session_id,
            authors=authors,
            sources=None if wanted.sources is None else list(source_keys(caller.crew, wanted.sources)),
        )
        return caller, Selection(caller.scope(self.clock()), filter, as_of, wanted.session_id)
