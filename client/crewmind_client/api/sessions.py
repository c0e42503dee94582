"""Sessions and their turns, and the background work that consolidates them."""

from collections.abc import AsyncGenerator, Iterable, Sequence

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.connection import PAGE_SIZE, new_key
from crewmind_client.enums import Outcome, WorkerName
from crewmind_client.messages import Message, as_turn
from crewmind_client.models import Memory, Observation, Session, SessionDetails, Task, Worker, WorkerRun
from crewmind_client.references import Reference, id_of, listed


class Sessions(Api):
    async def start_session(
        self,
        *,
        space: str = "private",
        subject: str | None = None,
        external_id: str | None = None,
        idempotency_key: str | None = None,
    ) -> Session:
        """Starts a session, or returns the one that the space and subject already have with this external id."""
        return await self._connection.call(
            operations.START_SESSION,
            space=space,
            subject=subject,
            external_id=external_id,
            idempotency_key=idempotency_key,
        )

    async def end_session(self, session: Reference, outcome: Outcome | None = None) -> SessionDetails:
        """Turns its working memories episodic, and summarises it."""
        return await self._connection.call(operations.END_SESSION, id=id_of(session), outcome=outcome)

    async def report_session_outcome(self, session: Reference, outcome: Outcome) -> Session:
        """Says how a session went. It counts for each procedure that its turns derive from."""
        return await self._connection.call(operations.REPORT_SESSION_OUTCOME, id=id_of(session), outcome=outcome)

    async def observe(
        self,
        turns: Iterable[Message],
        *,
        session_id: str | None = None,
        space: str | None = None,
        subject: str | None = None,
    ) -> list[Observation]:
        """Stores raw turns, and lets the space's storage policy decide which to keep long term."""
        given = [turn for turn in map(as_turn, listed(turns, "turns")) if turn is not None]
        keyed = [{**each, "idempotency_key": new_key(each.get("idempotency_key"))} for each in given]
        return await self._connection.call(
            operations.OBSERVE, turns=keyed, session_id=session_id, space=space, subject=subject
        )

    async def find_session(
        self,
        session: Reference | None = None,
        *,
        external_id: str | None = None,
        space: str = "private",
        subject: str | None = None,
    ) -> SessionDetails | None:
        """A session with its summaries, by its id or by your own id for it."""
        id = None if session is None else id_of(session)
        return await self._connection.call(
            operations.SESSION, id=id, external_id=external_id, space=space, subject=subject
        )

    def sessions(self, *, subject: str | None = None, page_size: int = PAGE_SIZE) -> AsyncGenerator[Session, None]:
        """The readable sessions, latest first."""
        return self._connection.pages(operations.SESSIONS, subject=subject, first=page_size)

    def turns(self, session: Reference, *, page_size: int = PAGE_SIZE) -> AsyncGenerator[Memory, None]:
        """A session's active turns, in order."""
        return self._connection.pages(operations.TURNS, id=id_of(session), first=page_size)

    async def workers(self) -> list[Worker]:
        """How each kind of background work is doing."""
        return await self._connection.call(operations.WORKERS)

    async def tasks(self) -> list[Task]:
        """The large changes, such as a retraction, that the server is still carrying out."""
        return await self._connection.call(operations.TASKS)

    async def run_workers(
        self, names: Sequence[WorkerName] | None = None, *, subject: str | None = None
    ) -> list[WorkerRun]:
        """Runs background work now."""
        return await self._connection.call(operations.RUN_WORKERS, names=names, subject=subject)
