"""What agents report about how things went."""

from enum import StrEnum

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import readable_session, required
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.nlp.models.language import Llm
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.writer import Commit, Writer
from crewmind_graph import lifecycle, memories, sessions
from crewmind_graph.memories import Memory
from crewmind_graph.sessions import Session


class Outcome(StrEnum):
    SUCCESS = "SUCCESS"
    FAILURE = "FAILURE"


@service
class Outcomes:
    writer: Writer
    keyring: Keyring
    llm: Llm | None

    async def report_memory(self, caller: Caller, id: str, outcome: Outcome, key: str | None) -> Memory:
        ticket = Ticket.of(self.keyring, caller, key, "reportOutcome", id, outcome)

        async def work(commit: Commit, caller: Caller) -> Memory:
            caller.require_writer()
            [memory] = await required(commit.tx, caller, commit.now, [id])
            caller.require_subject(memory.subject)
            if not await ticket.earlier(commit.tx):
                await lifecycle.report_outcome(commit.tx, caller.id, [id], new_id(), outcome is Outcome.SUCCESS)
                await ticket.keep(commit.tx, id)
                commit.record(
                    Action.OUTCOME_REPORTED, caller.id, memory=id, space=memory.space, detail={"outcome": outcome}
                )
            return (await required(commit.tx, caller, commit.now, [id]))[0]

        return await self.writer.run(caller, work)

    async def report_session(self, caller: Caller, id: str, outcome: Outcome) -> Session:
        async def work(commit: Commit, caller: Caller) -> Session:
            session = await readable_session(commit.tx, caller, id)
            caller.require_write(caller.spaces[session.space], session.subject)
            return await self.judge_session(commit, caller, session, outcome)

        return await self.writer.run(caller, work)

    async def judge_session(self, commit: Commit, caller: Caller, session: Session, outcome: Outcome) -> Session:
        """The outcome also counts, once, for each procedure that the session's turns derive from."""
        followed = await lifecycle.procedures_followed(commit.tx, session.id)
        readable = await memories.fetch(commit.tx, caller.scope(commit.now), followed)
        judged = [id for id, procedure in readable.items() if caller.confined_to in (None, procedure.subject)]
        await lifecycle.report_outcome(commit.tx, caller.id, judged, session.id, outcome is Outcome.SUCCESS)
        may_teach = self.llm and session.ended_at and outcome is Outcome.SUCCESS and session.outcome != outcome
        session = session.model_copy(update={"outcome": outcome, "due": session.due or ("llm" if may_teach else None)})
        await sessions.save(commit.tx, [session])
        detail: dict[str, object] = {"outcome": outcome}
        commit.record(Action.OUTCOME_REPORTED, caller.id, space=session.space, target=session.id, detail=detail)
        return session
