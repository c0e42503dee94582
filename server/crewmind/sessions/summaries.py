"""Keeps each session's summary in step with its turns.

A session has one line of summary versions: running summaries while it is live, and an episode once it has ended.
"""

import asyncio
import logging
from collections.abc import Sequence
from datetime import datetime

from crewmind.core.clock import Clock
from crewmind.core.errors import Unavailable
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.core.space_settings import settings_of
from crewmind.core.telemetry import Telemetry
from crewmind.nlp.analyser import Analyser
from crewmind.nlp.models.language import Llm
from crewmind.nlp.models.tokens import TokenCounter
from crewmind.policy.gate import Gate
from crewmind.sessions.extracts import extract
from crewmind.store.status import all_active
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import sessions, spaces
from crewmind_graph.database import Database, Runner
from crewmind_graph.insertion import Analysis, Entry
from crewmind_graph.memories import Kind, Memory, Origin, Status
from crewmind_graph.records import NEVER
from crewmind_graph.scope import Scope
from crewmind_graph.sessions import Session

log = logging.getLogger(__name__)

MOST_SOURCES = 1_000
"""A longer session is summarised in steps, each from the summary so far and this many more turns."""


def own_scope(session: Session, now: datetime) -> Scope:
    return Scope((session.space,), session.subject, now)


@service
class Summaries:
    clock: Clock
    database: Database
    writer: Writer
    telemetry: Telemetry
    analyser: Analyser
    tokens: TokenCounter
    llm: Llm | None
    gate: Gate
    texts: Texts

    async def lasting_turns(self, session: Session, start: int, end: int) -> list[Memory]:
        turns = await sessions.turns(
            self.database, own_scope(session, self.clock()), session.id, start, end, end - start
        )
        return [turn for turn in turns if turn.importance or turn.expires_at == NEVER]

    async def latest(self, runner: Runner, session: Session) -> Memory | None:
        return (await sessions.summaries(runner, own_scope(session, self.clock()), [session.id])).get(session.id)

    async def put_summary(self, commit: Commit, session: Session, entry: Entry) -> None:
        if previous := await self.latest(commit.tx, session):
            entry.replaces = previous
            entry.change(version=previous.version + 1)
        await self.gate.admit(commit, [entry], await spaces.by_ids(commit.tx, [session.space]))

    async def refresh(self, id: str) -> bool:
        """Makes the summary that the session is due, if any. Safe to run twice, or in two processes at once."""
        for _ in range(3):
            session = (await sessions.by_ids(self.database, [id])).get(id)
            if session is None or session.due != "summary":
                return False
            if await self._summarise(session):
                return True
        return False

    async def refresh_soon(self, ids: Sequence[str]) -> None:
        """After a commit that changed turns. What is not done here stays due, for the worker."""
        for id in ids[:20]:
            try:
                await self.refresh(id)
            except Unavailable as error:
                log.warning("A session's summary is left for the worker: %s", error)

    async def _summarise(self, session: Session) -> bool:
        previous = await self.latest(self.database, session)
        last, folded_tokens = (
            (session.turns, session.unfolded_tokens) if session.ended_at else await self._fold(session)
        )
        sources, end = await self._sources(session, previous, last)
        is_last_step = end >= last
        folded_tokens = folded_tokens if is_last_step else 0
        texts = [(source.speaker, text) for source, text in await self.texts.without_lost(sources)]
        text = await asyncio.to_thread(extract, texts)
        analysis = await self.analyser.analyse_one(text) if text else None

        async def work(commit: Commit) -> bool:
            if (current := await still_stands(commit, session)) is None:
                return False
            if analysis:
                if not await all_active(commit, sources):
                    return False
                kind = Kind.EPISODIC if session.ended_at and is_last_step else Kind.WORKING
                entry = made_from(commit, session, sources, text, analysis, kind=kind, origin=Origin.SUMMARY)
                await self.put_summary(commit, session, entry)
            next_work = "llm" if self.llm and analysis and session.ended_at else None
            done = {
                "summary_changes": session.changes,
                "folded": end,
                "unfolded_tokens": max(0, current.unfolded_tokens - folded_tokens),
                "due": next_work if is_last_step else "summary",
                "llm_failures": 0,
            }
            await sessions.save(commit.tx, [current.model_copy(update=done)])
            return True

        if stored := await self.writer.maintain(session.crew, work):
            self.telemetry.tokens_saved.inc(max(0, folded_tokens - self.tokens.count(text)))
        return stored

    async def _sources(self, session: Session, previous: Memory | None, last: int) -> tuple[list[Memory], int]:
        """What the next summary is made from, and the position at which that ends."""
        is_sound = session.changes == session.summary_changes and (not previous or previous.status is Status.ACTIVE)
        if session.ended_at and session.turns <= MOST_SOURCES:
            return await self.lasting_turns(session, 0, last), last
        start = session.folded if is_sound and (previous or session.turns > MOST_SOURCES) else 0
        end = min(last, start + MOST_SOURCES)
        fresh = await self.lasting_turns(session, start, end)  # Each turn is folded once.
        if previous and is_sound and (fresh or session.ended_at):
            return [previous, *fresh], end
        return fresh, end

    async def _fold(self, session: Session) -> tuple[int, int]:
        """How far to fold so that half the threshold is left, and how many tokens that takes off the count."""
        threshold = settings_of(await spaces.by_id(self.database, session.space)).fold_after_tokens
        if session.unfolded_tokens <= threshold:
            return session.folded, 0
        scope = own_scope(session, self.clock())
        turns = await sessions.turns(
            self.database, scope, session.id, session.folded, session.turns, MOST_SOURCES, newest_first=True
        )
        end, kept = session.turns, 0
        for turn in turns:
            tokens = await asyncio.to_thread(self.tokens.count, await self.texts.unless_lost(turn) or "")
            if kept + tokens > threshold // 2 and end < session.turns:
                break
            end, kept = turn.position or 0, kept + tokens
        return end, session.unfolded_tokens - min(kept, threshold)


def made_from(
    commit: Commit, session: Session, sources: Sequence[Memory], text: str, analysis: Analysis, **fields: object
) -> Entry:
    """Something made automatically stays where its sources are, and is hidden as soon as one of them expires."""
    memory = Memory.model_validate(
        {
            "id": new_id(),
            "crew": session.crew,
            "space": session.space,
            "author": session.agent,
            "content": text,
            "subject": session.subject,
            "session": session.id,
            "held_for": session.id if any(source.held_for for source in sources) else "",
            "occurred_at": max(source.occurred_at for source in sources),
            "created_at": commit.tick(),
            "expires_at": min(source.expires_at for source in sources),
            "confidence": min(source.confidence for source in sources),
        }
        | fields
    )
    return Entry(memory, analysis, {source.id: {} for source in sources})


async def still_stands(commit: Commit, session: Session) -> Session | None:
    """The session as it is now, if a summary begun from this earlier reading of it may be stored."""
    now = (await sessions.by_ids(commit.tx, [session.id])).get(session.id)
    watched = ("changes", "ended_at", "summary_changes", "folded", "due")
    return now if now and all(getattr(now, name) == getattr(session, name) for name in watched) else None
