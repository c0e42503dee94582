"""Ending sessions, on request or when they have gone quiet, and ageing working memory."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from crewmind.auth.caller import Caller
from crewmind.auth.lookup import readable_session
from crewmind.core.chores import Chore, Worker
from crewmind.core.clock import Clock
from crewmind.core.services import service
from crewmind.core.settings import Settings
from crewmind.sessions.outcomes import Outcome, Outcomes
from crewmind.sessions.summaries import Summaries
from crewmind.store.actions import Action
from crewmind.store.tasks import TaskWorker, add_task
from crewmind.store.writer import CLOCK_SKEW, Commit, Writer
from crewmind_graph import lifecycle, sessions
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.sessions import Session
from crewmind_graph.tasks import Task, TaskKind


@service
class TurnAger(TaskWorker):
    """Turns the rest of a long session's working memories episodic."""

    kind = TaskKind.SESSION_END

    async def step(self, commit: Commit, task: Task) -> int:
        return await _age_turns(commit, task.id, task.total)


@service
class Consolidation(Worker):
    settings: Settings
    clock: Clock
    database: Database
    writer: Writer
    outcomes: Outcomes
    summaries: Summaries
    turn_ager: TurnAger

    async def end_session(self, caller: Caller, id: str, outcome: Outcome | None) -> Session:
        async def work(commit: Commit, caller: Caller) -> None:
            session = await readable_session(commit.tx, caller, id)
            caller.require_write(caller.spaces[session.space], session.subject)
            if outcome:
                session = await self.outcomes.judge_session(commit, caller, session, outcome)
            await _end(commit, caller.id, session)

        await self.writer.run(caller, work)
        await self.turn_ager.finish_if_small(id)
        await self.summaries.refresh_soon([id])
        return await readable_session(self.database, caller, id)

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        quiet_since = self.clock() - timedelta(seconds=self.settings.session_idle_seconds)
        return [
            Chore(sessions.idle(quiet_since), partial(self._end_idle, quiet_since), batch=1),
            Chore(sessions.dated_after(self.clock() + CLOCK_SKEW), partial(self._end_idle, quiet_since), batch=1),
            Chore(lifecycle.loose_working(quiet_since), self._age),
            Chore(sessions.due("summary"), self._summarise, batch=5),
        ]

    async def _end_idle(self, quiet_since: datetime, idle: Sequence[Session]) -> int:
        async def work(commit: Commit) -> int:
            current = await sessions.by_ids(commit.tx, [session.id for session in idle])
            return sum(
                [
                    await _end(commit, None, each)
                    for each in current.values()
                    if not quiet_since < each.last_write_at <= commit.now
                ]
            )

        return await self.writer.maintain(idle[0].crew, work)

    async def _age(self, memories: Sequence[Memory]) -> int:
        spaces = {memory.id: memory.space for memory in memories}

        async def work(commit: Commit) -> int:
            aged = await lifecycle.age(commit.tx, list(spaces))
            for id in aged:
                commit.record(Action.MEMORY_AGED, None, memory=id, space=spaces[id])
            return len(aged)

        return await self.writer.maintain(memories[0].crew, work)

    async def _summarise(self, due: Sequence[Session]) -> int:
        return sum([await self.summaries.refresh(session.id) for session in due])


async def _end(commit: Commit, actor: str | None, session: Session) -> bool:
    if session.ended_at:
        return False
    await sessions.save(commit.tx, [session.model_copy(update={"ended_at": commit.tick(), "due": "summary"})])
    commit.record(Action.SESSION_ENDED, actor, space=session.space, target=session.id)
    aged = await _age_turns(commit, session.id, session.turns)
    if aged < session.turns and await sessions.next_working(commit.tx, session.id, session.turns):
        await add_task(commit, TaskKind.SESSION_END, session.id, actor, marked=True, total=session.turns, done=aged)
    return True


async def _age_turns(commit: Commit, session: str, end: int) -> int:
    return len(await lifecycle.age(commit.tx, await sessions.next_working(commit.tx, session, end)))
