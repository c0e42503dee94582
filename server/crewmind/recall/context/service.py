"""Everything that an agent's next prompt needs, in one call."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import readable_session
from crewmind.core import limits
from crewmind.core.arguments import ForSubject, Query
from crewmind.core.clock import Clock
from crewmind.core.errors import InvalidInput
from crewmind.core.inputs import Id, Input, Instant, at_most, checked, up_to
from crewmind.core.services import service
from crewmind.crews.agents import Crews
from crewmind.memories.filters import NO_FILTER, FilterArgument, Filters
from crewmind.memories.frame import Section
from crewmind.nlp.models.tokens import TokenCounter
from crewmind.recall.confidence import Confidence
from crewmind.recall.context.alerts import Alerter, Alerts
from crewmind.recall.context.gathering import Gathered, Gatherer, SectionLimits
from crewmind.recall.context.packing import PROFILE_SHARE, Alert, Packed, pack, pack_alerts, pack_profile
from crewmind.recall.context.profile import Profiles
from crewmind.recall.context.quoting import Quoter, section_of
from crewmind.recall.search import Searcher
from crewmind.recall.service import judge
from crewmind.sessions.service import Sessions
from crewmind_graph import sessions
from crewmind_graph.database import Database
from crewmind_graph.memories import Kind, Memory
from crewmind_graph.sessions import Session

_Counted = Annotated[str, at_most(limits.CONTENT_CHARACTERS, "characters")]


class ContextRequest(Input):
    query: Query
    subject: ForSubject = None
    session_id: Id | None = Field(None, description="The current session, which also gives the subject.")
    max_tokens: Annotated[int, Field(ge=1), up_to(limits.CONTEXT_TOKENS)] = Field(
        2000, description="The most tokens that `text` may have."
    )
    filter: FilterArgument = NO_FILTER
    limits: SectionLimits = Field(SectionLimits(), description="The most memories in each section.")
    with_handles: bool = Field(False, description="Give each memory's handle in `text`, at about eight tokens each.")
    skip_run_since: Instant | None = Field(
        None, description="Recall nothing that this run has written from then on, as its prompt still holds it."
    )


@dataclass(frozen=True)
class Context:
    caller: Caller
    packed: Packed
    sections: Mapping[Section, Sequence[Memory]]
    alerts: Alerts
    alerted: Sequence[Memory]
    """What its alerts quote."""
    confidence: Confidence


@service
class Contexts:
    clock: Clock
    database: Database
    tokens: TokenCounter
    alerter: Alerter
    crews: Crews
    filters: Filters
    gatherer: Gatherer
    profiles: Profiles
    searcher: Searcher
    sessions: Sessions

    async def build_context(self, caller: Caller, request: ContextRequest) -> Context:
        session, subject = None, request.subject or request.filter.subject
        if (session_id := request.session_id or request.filter.session_id) is not None:
            session = await readable_session(self.database, caller, session_id)
            if request.subject and session.subject not in ("", request.subject):
                raise InvalidInput("subject must be left out or be the session's.")
            subject = session.subject or subject
        caller, selection = await self.filters.select(caller.reading_for(subject or ""), request.filter)
        caller = replace(caller, session=request.session_id)
        selection = replace(selection, held_for=session_id)
        search, lines, alerts, (current, passed_over) = await asyncio.gather(
            self.searcher.prepare(selection, caller, request.query),
            self.profiles.within(selection),
            self.alerter.alerts_for(caller),
            self._current(caller, session, request.limits.session),
        )
        search = replace(search, own_run=search.own_run._replace(held_since=request.skip_run_since))
        found = await self.gatherer.gather(search, request.limits, lines, current, request.max_tokens)
        others = list({memory.author for memory in found.memories} - {caller.id})
        authors = await self.crews.members_by_id(caller, others)
        quoter = Quoter({agent.id: agent.name for agent in (caller.agent, *authors.values())}, request.with_handles)
        packed, alerted = await asyncio.to_thread(
            self._pack, quoter, found, alerts, len(lines), passed_over + found.unavailable, request.max_tokens
        )
        kept = {quote.memory.id for quote in packed.quotes}
        quoted = [memory for alert in alerted for memory in alert.quoted if memory.id not in kept]
        confidence = judge(search, [hit for hit in found.by_relevance if hit.memory.id in kept])
        return Context(caller, packed, _sections(packed, found), alerts, quoted, confidence)

    def _pack(
        self, quoter: Quoter, found: Gathered, alerts: Alerts, lines: int, passed_over: int, budget: int
    ) -> tuple[Packed, list[Alert]]:
        count = self.tokens.count_recurring
        profile = pack_profile(quoter.profile(found.profile), budget, count)
        room = budget - (int(PROFILE_SHARE * budget) if profile else 0)
        notice, alerted = pack_alerts(alerts.offered, alerts.unquoted, room, count)
        offered = {
            Section.SESSION: quoter.session(found.session),
            Section.GUIDELINES: quoter.recalled(found.guidelines, {}),
            Section.FACTS: quoter.recalled(found.recalled, found.neighbours),
        }
        return pack(profile, notice, offered, passed_over + lines - len(profile), budget, count), alerted

    async def count_tokens(self, text: str) -> int:
        return await asyncio.to_thread(self.tokens.count, checked(_Counted, text, "text"))

    async def _current(self, caller: Caller, session: Session | None, limit: int) -> tuple[list[Memory], int]:
        """The latest turns and the running summary, most wanted first, and how many unfolded turns are left out."""
        if not session:
            return [], 0
        scope = caller.scope(self.clock())
        turns, summaries = await asyncio.gather(
            sessions.turns(self.database, scope, session.id, 0, session.turns, limit, newest_first=True),
            self.sessions.summaries_of(caller, [session.id]),
        )
        oldest = (turns[-1].position or 0) if turns else session.turns
        summary = summaries.get(session.id)
        if not summary or not limit or (len(turns) < limit and summary.kind is not Kind.WORKING):
            return turns, oldest if len(turns) == limit else 0
        unfolded = [
            turn for turn in turns if (turn.position or 0) >= session.folded or summary.kind is not Kind.WORKING
        ]
        wanted = [*unfolded[:2], summary, *unfolded[2:]]
        return wanted[:limit], max(0, oldest - session.folded) + len(wanted[limit:])


def _sections(packed: Packed, found: Gathered) -> dict[Section, list[Memory]]:
    """Each quoted memory once, under its own sort, wherever the text has it. The session's are in their order."""
    quoted = {quote.memory.id: quote.memory for quote in packed.quotes}
    current = [quoted.pop(hit.memory.id) for hit in found.session if hit.memory.id in quoted]
    sections = {section: list[Memory]() for section in Section}
    for memory in quoted.values():
        sections[section_of(memory)].append(memory)
    return sections | {Section.SESSION: sorted(current, key=lambda each: (each.position is not None, each.position))}
