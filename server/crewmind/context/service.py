"""Everything that an agent's next prompt needs, in one call."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import readable_session
from crewmind.context.alerts import Alerter, Alerts
from crewmind.context.packing import Quote, pack, pack_alerts
from crewmind.kit import limits
from crewmind.kit.clock import Clock
from crewmind.kit.errors import InvalidInput
from crewmind.kit.ids import handle
from crewmind.kit.inputs import Input, Name, SearchText, at_most, checked, up_to
from crewmind.kit.services import service
from crewmind.lifecycle.decay import current_importance, standing
from crewmind.memories.filters import Filters, MemoryFilter
from crewmind.memories.frame import Section
from crewmind.memories.reading import MemoryReader
from crewmind.nlp.models.tokens import TokenCounter
from crewmind.recall.confidence import Confidence
from crewmind.recall.search import Hit, Search, Searcher
from crewmind.recall.service import judge
from crewmind.sessions.service import Sessions
from crewmind.store.texts import Texts
from crewmind_graph import agents, lineage, sessions
from crewmind_graph.database import Database
from crewmind_graph.memories import Kind, Memory, Origin, Status
from crewmind_graph.sessions import Session

IMPORTANCE_SHARE = 0.1
"""How far decayed importance may move a memory against its relevance."""

_KINDS = {
    Section.GUIDELINES: [Kind.PROCEDURAL],
    Section.FACTS: [Kind.SEMANTIC, Kind.PERCEPTUAL],
    Section.HISTORY: [Kind.EPISODIC, Kind.WORKING],
}

Limit = Annotated[int, Field(ge=0), up_to(limits.HITS)]
_Counted = Annotated[str, at_most(limits.CONTENT_CHARACTERS, "characters")]


class SectionLimits(Input):
    guidelines: Limit = 5
    facts: Limit = 20
    history: Limit = 30
    session: Limit = 30


class ContextRequest(Input):
    query: SearchText
    subject: Name | None = None
    session_id: str | None = None
    max_tokens: Annotated[int, Field(ge=1), up_to(limits.CONTEXT_TOKENS)] = 2000
    filter: MemoryFilter = MemoryFilter()
    limits: SectionLimits = SectionLimits()


@dataclass(frozen=True)
class Context:
    caller: Caller
    text: str
    tokens: int
    sections: Mapping[Section, Sequence[Memory]]
    omitted: int
    alerts: Alerts
    alerted: Sequence[Memory]
    """What the text quotes before its sections."""
    confidence: Confidence


@service
class Contexts:
    clock: Clock
    database: Database
    tokens: TokenCounter
    alerter: Alerter
    filters: Filters
    memory_reader: MemoryReader
    searcher: Searcher
    sessions: Sessions
    texts: Texts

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
        search = await self.searcher.prepare(selection, request.query, expand=True, exact=False)

        current, passed_over = await self._current(caller, session, request.limits.session) if session else ([], 0)
        shown = {memory.id for memory in current}
        caps = {section: getattr(request.limits, section.lower()) for section in _KINDS}
        found = await asyncio.gather(*(_find(search.only(_KINDS[each]), limit, shown) for each, limit in caps.items()))
        once = await self.memory_reader.distinct([hit.memory for own in found for hit in own])
        hits = {
            section: [hit for hit in own if hit.memory.id in once] for section, own in zip(caps, found, strict=True)
        }
        offered = {section: _ordered(section, own, selection.scope.now) for section, own in hits.items()}
        offered[Section.SESSION] = current

        memories = {memory.id: memory for own in offered.values() for memory in own}
        quotes, alerts = await asyncio.gather(self._quotes(caller, offered), self.alerter.alerts_for(caller))
        passed_over += sum(len(own) - len(quotes[section]) for section, own in offered.items())  # Unavailable.
        budget, count = request.max_tokens, self.tokens.count
        notice, alerted = await asyncio.to_thread(pack_alerts, alerts.offered, alerts.unquoted, budget, count)
        packed = await asyncio.to_thread(pack, quotes, passed_over, notice, budget, count)
        sections = {section: [memories[quote.id] for quote in own] for section, own in packed.sections.items()}
        kept = {quote.id for own in packed.sections.values() for quote in own}
        judged = sorted(
            (hit for own in found for hit in own if hit.memory.id in kept), key=lambda hit: -hit.ranked.score
        )
        quoted = [memory for alert in alerted for memory in alert.quoted if memory.id not in kept]
        confidence = judge(search, judged)
        return Context(caller, packed.text, packed.tokens, sections, packed.omitted, alerts, quoted, confidence)

    async def count_tokens(self, text: str) -> int:
        return await asyncio.to_thread(self.tokens.count, checked(_Counted, text, "text"))

    async def _current(self, caller: Caller, session: Session, limit: int) -> tuple[list[Memory], int]:
        """The latest turns and the running summary, most wanted first, and how many unfolded turns are left out."""
        scope = caller.scope(self.clock())
        turns = await sessions.turns(self.database, scope, session.id, 0, session.turns, limit, newest_first=True)
        oldest = (turns[-1].position or 0) if turns else session.turns
        summary = (await self.sessions.summaries_of(caller, [session.id])).get(session.id)
        if not summary or not limit or (len(turns) < limit and summary.kind is not Kind.WORKING):
            return turns, oldest if len(turns) == limit else 0
        unfolded = [
            turn for turn in turns if (turn.position or 0) >= session.folded or summary.kind is not Kind.WORKING
        ]
        wanted = [*unfolded[:2], summary, *unfolded[2:]]
        return wanted[:limit], max(0, oldest - session.folded) + len(wanted[limit:])

    async def _quotes(self, caller: Caller, offered: Mapping[Section, Sequence[Memory]]) -> dict[Section, list[Quote]]:
        memories = [memory for own in offered.values() for memory in own]
        authors, conflicts, texts = await asyncio.gather(
            agents.by_ids(self.database, caller.crew, list({memory.author for memory in memories})),
            self.memory_reader.related(caller, [memory.id for memory in memories], lineage.CONFLICTS),
            asyncio.gather(*(self.texts.if_available(memory) for memory in memories)),
        )
        names = {agent.id: agent.name for agent in authors}
        text = {memory.id: each for memory, each in zip(memories, texts, strict=True) if each}

        def quote(section: Section, rank: int, memory: Memory) -> Quote:
            marks = {
                "speaker": "" if text[memory.id].startswith(f"{memory.speaker}:") else memory.speaker,
                "conflicts": " ".join(handle(each.id) for each in conflicts[memory.id] if each.status is Status.ACTIVE),
                "suspect": memory.suspect and "true",
                "stale": memory.stale and "true",
                "summary": memory.origin is Origin.SUMMARY and "true",
                "model": memory.written_by_model,
            }
            place = rank if section is not Section.SESSION else -1 if memory.position is None else memory.position
            given = {name: value for name, value in marks.items() if value}
            return Quote(memory.id, text[memory.id], names[memory.author], memory.occurred_at, given, place)

        return {
            section: [quote(section, rank, memory) for rank, memory in enumerate(own) if memory.id in text]
            for section, own in offered.items()
        }


async def _find(search: Search, limit: int, shown: set[str]) -> list[Hit]:
    if not limit:
        return []
    _, hits = await search.run(limit + len(shown))
    return [hit for hit in hits if hit.memory.id not in shown][:limit]


def _ordered(section: Section, hits: Sequence[Hit], now: datetime) -> list[Memory]:
    def worth(hit: Hit) -> tuple[float, float]:
        weighted = hit.ranked.score * (1 + IMPORTANCE_SHARE * current_importance(hit.memory, now))
        return standing(hit.memory) if section is Section.GUIDELINES else 0, weighted

    return [hit.memory for hit in sorted(hits, key=worth, reverse=True)]
