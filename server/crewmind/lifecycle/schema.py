"""Ending sessions, observing, outcomes, the archive and the workers."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.api.enums import Job, Kind, Outcome
from crewmind.auth.view import Info
from crewmind.kit.inputs import parsed
from crewmind.kit.schema import IdempotencyKey, MemoryId, MemoryIds, SessionId, arg, doc, given, optional, resolves
from crewmind.lifecycle.tiers import Archiver
from crewmind.memories.schema import Memory, Session, deliver_written
from crewmind.ops.workers import run_for
from crewmind.runtime.workers import Workers
from crewmind.sessions import observation
from crewmind.sessions.consolidation import Consolidation
from crewmind.sessions.observation import Observer
from crewmind.sessions.outcomes import Outcomes

HowItWent = Annotated[Outcome, arg("How it went.")]


@strawberry.input(description="One turn of a conversation, as it was said.")
class TurnInput:
    content: str = doc("Its text.")
    speaker: str | None = optional("Who said it.")
    occurred_at: datetime | None = optional("When. Now by default.")
    idempotency_key: str | None = optional("As in `MemoryInput`.")


@strawberry.type(description="What the storage policy made of a turn.")
class Observation:
    kept: bool = doc("Whether it is kept long term. If not, it is working memory until `passingSeconds` have gone.")
    kind: Kind = doc("What it was stored as.")
    score: float = doc("How much it seemed worth keeping, from 0 to 1.")
    reasons: list[str] = doc("Why.")
    memory: Memory = doc("The memory.")


@strawberry.type(description="How a kind of background work is doing, over all server processes.")
class Worker:
    name: Job = doc("The work.")
    last_run_at: datetime | None = doc("When it last ran, to within half a minute.")
    last_error: str | None = doc("Why that run failed, if it did.")


@strawberry.type(description="One run of a worker.")
class WorkerRun:
    name: Job = doc("The work.")
    changed: int = doc("How many things it changed.")
    error: str | None = doc("Why it failed, if it did.")


@strawberry.type
class LifecycleQueries:
    @resolves("The background workers.")
    async def workers(self, info: Info) -> list[Worker]:
        found = await info.context.view.services[Workers].health()
        return [Worker(name=Job(each.name), last_run_at=each.last_run_at, last_error=each.last_error) for each in found]


@strawberry.type
class LifecycleMutations:
    @resolves("Turns its working memories episodic and summarises it. Ending it again changes nothing.")
    async def end_session(
        self, info: Info, id: SessionId, outcome: Annotated[Outcome | None, arg("How it went.")] = None
    ) -> Session:
        view = info.context.view
        return Session.of(view, await view.services[Consolidation].end_session(view.caller, id, outcome))

    @resolves("Stores raw turns as the space's storage policy decides. Results are in input order.")
    async def observe(
        self,
        info: Info,
        turns: Annotated[list[TurnInput], arg("What was said.")],
        session_id: Annotated[strawberry.ID | None, arg("The session that they belong to.")] = None,
        space: Annotated[str | None, arg("The session's space inside a session, otherwise private.")] = None,
        subject: Annotated[str | None, arg("Whom they are about.")] = None,
    ) -> list[Observation]:
        view, where = info.context.view, given(session_id=session_id, space=space, subject=subject)
        found = await view.services[Observer].observe(
            view.caller, parsed(observation.Conversation, given(turns=turns) | where)
        )
        memories = deliver_written(view, [memory for _, memory in found])
        return [
            Observation(kept=made.keep, kind=made.kind, score=made.score, reasons=made.reasons, memory=memory)
            for (made, _), memory in zip(found, memories, strict=True)
        ]

    @resolves("Says how acting on a memory went. It moves the memory's standing.")
    async def report_outcome(
        self, info: Info, id: MemoryId, outcome: HowItWent, idempotency_key: IdempotencyKey = None
    ) -> Memory:
        view = info.context.view
        return deliver_written(
            view, [await view.services[Outcomes].report_memory(view.caller, id, outcome, idempotency_key)]
        )[0]

    @resolves("Says how a session went. It counts once for each procedure that the session's turns derive from.")
    async def report_session_outcome(self, info: Info, id: SessionId, outcome: HowItWent) -> Session:
        view = info.context.view
        return Session.of(view, await view.services[Outcomes].report_session(view.caller, id, outcome))

    @resolves("Moves memories' text to the cold store now, and returns how many were still hot.")
    async def archive(self, info: Info, ids: MemoryIds) -> int:
        return await info.context.view.services[Archiver].archive(info.context.view.caller, list(ids))

    @resolves("Runs background work now: in all of an admin's crew, or where any other writer can write.")
    async def run_workers(
        self,
        info: Info,
        names: Annotated[list[Job] | None, arg("Which. All by default.")] = None,
        subject: Annotated[str | None, arg("Only for this subject.")] = None,
    ) -> list[WorkerRun]:
        runs = await run_for(info.context.view.services[Workers], info.context.view.caller, names, subject)
        return [WorkerRun(name=run.job, changed=run.changed, error=run.error) for run in runs]
