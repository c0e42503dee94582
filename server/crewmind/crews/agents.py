"""Making crews, and managing their agents."""

from collections.abc import Sequence

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring, key_hash
from crewmind.auth.lookup import managed_agent
from crewmind.core.crew_cache import CrewCaches
from crewmind.core.errors import Conflict, Forbidden
from crewmind.core.ids import new_id
from crewmind.core.inputs import Input, NewName, Share, checked
from crewmind.core.names import lookalike
from crewmind.core.services import service
from crewmind.crews.keys import IssuedKey, Keys, add_key
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.ledger import Ledger
from crewmind.store.writer import Commit, Writer
from crewmind_graph import agents, migrations, spaces
from crewmind_graph.agents import Agent, Crew, Role
from crewmind_graph.database import Database, Transaction
from crewmind_graph.spaces import Space, SpaceType


class AgentChange(Input):
    role: Role | None = Field(None, description="Its new role.")
    trust: Share | None = Field(None, description="Its new trust, from 0 to 1.")
    disabled: bool | None = Field(None, description="Whether to refuse its keys.")


@service
class Crews:
    database: Database
    caches: CrewCaches
    writer: Writer
    keyring: Keyring
    keys: Keys
    ledger: Ledger

    async def admit_operator(self, key: str, is_new: bool) -> None:
        """On the first start, makes the crew `default` and its operator. Later, adds the key only if it is new."""

        async def found(tx: Transaction) -> Agent:
            if operator := await agents.lock_operator(tx):
                return operator
            issued = await self._found_crew(tx, "default", new_id(), key, operator=True)
            await migrations.update_format(tx, operator=issued.agent.id)
            return issued.agent

        async def add(commit: Commit) -> None:
            if not await agents.access(commit.tx, key_hash(key)):
                await add_key(commit, None, operator, new_id(), key)

        operator = await self.database.transact(found)
        if is_new:
            await self.writer.maintain(operator.crew, add)

    async def create_crew(self, caller: Caller, name: str, idempotency_key: str | None) -> IssuedKey:
        ticket = Ticket.of(self.keyring, caller, idempotency_key, "createCrew", name)

        async def work(commit: Commit, caller: Caller) -> IssuedKey:
            if not caller.agent.operator:
                raise Forbidden("Only the operator may create a crew.")
            caller.require(Role.ADMIN)
            trimmed = checked(NewName, name, "name")
            if earlier := await self.keys.issued_before(commit.tx, ticket, idempotency_key):
                return earlier
            await ticket.keep(commit.tx, key_id := new_id())
            issued = await self._found_crew(commit.tx, trimmed, key_id, self.keys.secret_for(key_id, idempotency_key))
            commit.record(Action.CREW_CREATED, caller.id, target=issued.agent.crew)
            return issued

        return await self.writer.run(caller, work)

    async def create_agent(self, caller: Caller, name: str, role: Role, idempotency_key: str | None) -> IssuedKey:
        ticket = Ticket.of(self.keyring, caller, idempotency_key, "createAgent", name, role)

        async def work(commit: Commit, caller: Caller) -> IssuedKey:
            caller.require(Role.ADMIN)
            trimmed = checked(NewName, name, "name")
            if earlier := await self.keys.issued_before(commit.tx, ticket, idempotency_key):
                return earlier
            if taken := lookalike(trimmed, (each.name for each in await agents.of_crew(commit.tx, caller.crew))):
                raise Conflict(f"The crew already has an agent named {taken!r}.")
            agent = Agent(id=new_id(), crew=caller.crew, name=trimmed, role=role, created_at=commit.tick())
            await enrol(commit, caller.id, agent, caller.space("shared"))
            await ticket.keep(commit.tx, key_id := new_id())
            return await add_key(commit, caller.id, agent, key_id, self.keys.secret_for(key_id, idempotency_key))

        return await self.writer.run(caller, work)

    async def change_agent(self, caller: Caller, name: str, change: AgentChange) -> Agent:
        changes = change.model_dump(exclude_none=True)

        async def work(commit: Commit, caller: Caller) -> Agent:
            agent = (await managed_agent(commit.tx, caller, name)).model_copy(update=changes)
            if agent.id == caller.id and (agent.disabled or agent.role is not Role.ADMIN):
                raise Conflict("An admin cannot disable or demote itself, so that a crew always has one.")
            await agents.update(commit.tx, agent)
            commit.record(Action.AGENT_CHANGED, caller.id, target=agent.id, detail=changes)
            return agent

        changed = await self.writer.run(caller, work)
        await self.ledger.try_listing(caller.crew)
        return changed

    async def crew_of(self, agent: Agent) -> Crew:
        return await agents.crew(self.database, agent.crew)

    async def members(self, caller: Caller) -> list[Agent]:
        return await agents.of_crew(self.database, caller.crew)

    async def members_by_id(self, caller: Caller, ids: Sequence[str]) -> dict[str, Agent]:
        async def read(missing: list[str]) -> dict[str, Agent]:
            return {agent.id: agent for agent in await agents.by_ids(self.database, caller.crew, missing)}

        return await self.caches.read_through(caller.crew, ids, read)

    async def _found_crew(
        self, tx: Transaction, name: str, key_id: str, secret: str, operator: bool = False
    ) -> IssuedKey:
        crew = Crew(id=new_id(), name=name)
        await agents.create_crew(tx, crew)
        commit = await self.writer.open_commit(tx, crew.id)
        shared = Space(id=new_id(), crew=crew.id, name="shared", type=SpaceType.SHARED)
        await spaces.create(tx, shared)
        commit.record(Action.CREW_CREATED, None, target=crew.id, space=shared.id)
        admin = Agent(
            id=new_id(), crew=crew.id, name="admin", role=Role.ADMIN, created_at=commit.tick(), operator=operator
        )
        await enrol(commit, None, admin, shared)
        issued = await add_key(commit, None, admin, key_id, secret)
        await commit.finish()
        return issued


async def enrol(commit: Commit, actor: str | None, agent: Agent, shared: Space) -> Space:
    """Returns its private space."""
    private = Space(id=new_id(), crew=agent.crew, name="private", type=SpaceType.PRIVATE, owner=agent.id)
    await agents.create(commit.tx, agent)
    await spaces.create(commit.tx, private)
    for space in (private, shared):
        await spaces.grant(commit.tx, space.id, agent.id, write=True)
    commit.record(Action.AGENT_CREATED, actor, target=agent.id, space=private.id, detail={"role": agent.role})
    return private
