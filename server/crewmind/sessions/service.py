"""Starting, finding and reading sessions."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import readable_session, sessions_by_id
from crewmind.core import paging
from crewmind.core.clock import Clock
from crewmind.core.errors import InvalidInput
from crewmind.core.ids import new_id
from crewmind.core.paging import Page
from crewmind.core.services import service
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.writer import Commit, Writer
from crewmind_graph import sessions
from crewmind_graph.database import Database
from crewmind_graph.memories import Memory
from crewmind_graph.sessions import Session

_POSITION = TypeAdapter[int](paging.Ordinal)


@service
class Sessions:
    clock: Clock
    database: Database
    writer: Writer
    keyring: Keyring

    async def start_session(
        self, caller: Caller, space_name: str, subject: str | None, external_id: str | None, key: str | None
    ) -> Session:
        """With an external id that the space and subject already have, returns that session."""
        about = subject or caller.confined_to or ""
        ticket = Ticket.of(self.keyring, caller, key, "startSession", space_name, about, external_id)

        async def work(commit: Commit, caller: Caller) -> Session:
            commit.changes_only = ()
            space = caller.space(space_name)
            caller.require_write(space, about)
            if id := await ticket.earlier(commit.tx):
                return await readable_session(commit.tx, caller, id)
            if external_id and (existing := await sessions.by_external_id(commit.tx, space.id, external_id, about)):
                return existing[0]
            now = commit.tick()
            session = Session(
                id=new_id(),
                crew=caller.crew,
                space=space.id,
                subject=about,
                agent=caller.id,
                started_at=now,
                last_write_at=now,
                external_id=external_id,
            )
            await sessions.create(commit.tx, session)
            await ticket.keep(commit.tx, session.id)
            commit.record(Action.SESSION_STARTED, caller.id, space=space.id, target=session.id)
            return session

        return await self.writer.run(caller, work)

    async def by_ids(self, caller: Caller, ids: Sequence[str]) -> dict[str, Session]:
        return await sessions_by_id(self.database, caller, ids)

    async def find_session(
        self, caller: Caller, id: str | None, external_id: str | None, space: str, subject: str | None
    ) -> Session | None:
        if id is not None and external_id is None:
            return (await sessions_by_id(self.database, caller, [id])).get(id)
        if id is not None or external_id is None:
            raise InvalidInput("Give either id or externalId.")
        about = caller.reading_for(subject).subject
        found = await sessions.by_external_id(self.database, caller.space(space).id, external_id, about)
        if len(found) > 1:
            raise InvalidInput("Several subjects have a session with this externalId: name the subject.")
        return next(iter(found), None)

    async def list_sessions(self, caller: Caller, subject: str | None, first: int, after: str | None) -> Page[Session]:
        scope = caller.reading_for(subject).scope(self.clock())
        limit = first + 1
        found = await sessions.page(self.database, scope, caller.crew, subject, paging.time_cursor(after), limit)
        return paging.cut(found, first, lambda session: session.started_at)

    async def turns_of(self, caller: Caller, session: Session, first: int, after: str | None) -> Page[Memory]:
        start = 0 if after is None else paging.read_cursor(after, _POSITION) + 1
        limit = first + 1
        found = await sessions.turns(self.database, caller.scope(self.clock()), session.id, start, session.turns, limit)
        return paging.cut(found, first, lambda turn: turn.position)

    async def summaries_of(self, caller: Caller, ids: Sequence[str]) -> dict[str, Memory]:
        """Each session's current summary, unless that is tainted."""
        found = await sessions.summaries(self.database, caller.scope(self.clock()), ids)
        return {id: summary for id, summary in found.items() if not summary.is_tainted}
