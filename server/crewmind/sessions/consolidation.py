"""Ending sessions, on request or when they have gone quiet, and ageing working memory."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from functools import partial
from itertools import groupby

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import readable_session
from crewmind.kit.clock import Clock
from crewmind.kit.errors import Unavailable
from crewmind.kit.services import service
from crewmind.lifecycle.target import Target
from crewmind.runtime.settings import Settings
from crewmind.sessions.outcomes import Outcome, Outcomes
from crewmind.sessions.summaries import Summaries
from crewmind.store.actions import Action
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lifecycle, sessions
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.sessions import Session


@service
class Consolidation:
    settings: Settings
    clock: Clock
    database: Database
    writer: Writer
    outcomes: Outcomes
    summaries: Summaries

    async def end_session(self, caller: Caller, id: str, outcome: Outcome | None) -> Session:
        async def work(commit: Commit, caller: Caller) -> None:
            session = await readable_session(commit.tx, caller, id)
            caller.require_write(caller.spaces[session.space], session.subject)
            if outcome:
                session = await self.outcomes.judge_session(commit, caller, session, outcome)
            await _end(commit, caller.id, session)

        await self.writer.run(caller, work)
        await self.summaries.refresh_soon([id])
        return await readable_session(self.database, caller, id)

    async def consolidate(self, target: Target) -> int:
        quiet_since = self.clock() - timedelta(seconds=self.settings.session_idle_seconds)

        async def end_if_still_idle(id: str, commit: Commit) -> int:
            session = (await sessions.by_ids(commit.tx, [id])).get(id)
            return bool(session and session.last_write_at <= quiet_since and await _end(commit, None, session))

        done = 0
        for session in await sessions.idle(self.database, quiet_since, *target):
            done += await self.writer.maintain(session.crew, partial(end_if_still_idle, session.id))
        while loose := await lifecycle.loose_working(self.database, quiet_since, *target):
            done += await in_each_crew(self.writer, loose, _age)
        failure = None
        for session in await sessions.due(self.database, "summary", *target):
            try:
                done += await self.summaries.refresh(session.id)
            except Unavailable as error:  # One session's lost cold text must not hold up the others.
                failure = error
        if failure:
            raise failure
        return done


async def in_each_crew(
    writer: Writer, memories: Sequence[Memory], work: Callable[[Sequence[Memory], Commit], Awaitable[int]]
) -> int:
    by_crew = groupby(sorted(memories, key=lambda memory: memory.crew), key=lambda memory: memory.crew)
    return sum([await writer.maintain(crew, partial(work, list(own))) for crew, own in by_crew])


async def _end(commit: Commit, actor: str | None, session: Session) -> bool:
    if session.ended_at:
        return False
    await sessions.age(commit.tx, session.id)
    await sessions.save(commit.tx, [session.model_copy(update={"ended_at": commit.tick(), "due": "summary"})])
    commit.record(Action.SESSION_ENDED, actor, space=session.space, target=session.id)
    return True


async def _age(memories: Sequence[Memory], commit: Commit) -> int:
    spaces = {memory.id: memory.space for memory in memories}
    aged = await lifecycle.age(commit.tx, list(spaces))
    for id in aged:
        commit.record(Action.MEMORY_AGED, None, memory=id, space=spaces[id])
    return len(aged)
