"""Team spaces, grants, and each space's policy and settings."""

import json
from collections.abc import Sequence
from enum import StrEnum

from pydantic import Field

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.auth.lookup import managed_agent
from crewmind.core import limits
from crewmind.core.errors import Conflict, InvalidInput, LimitExceeded, NotFound
from crewmind.core.ids import new_id
from crewmind.core.inputs import Input, NewName, Share, checked
from crewmind.core.services import service
from crewmind.core.space_settings import SpaceSettings
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.ledger import Ledger
from crewmind.store.writer import Commit, Writer
from crewmind_graph import agents, spaces
from crewmind_graph.agents import Agent, Role
from crewmind_graph.database import Database, Runner
from crewmind_graph.spaces import Space, SpaceType


class Permission(StrEnum):
    NONE = "NONE"
    READ = "READ"
    WRITE = "WRITE"


class PolicyChange(Input, title="PolicyInput"):
    """What a common space asks of whatever enters it. What is left out stays as it is."""

    min_independent_sources: int | None = Field(None, ge=1, description="The fewest independent sources. 1 at first.")
    min_trust: Share | None = Field(None, description="The lowest trust, from 0 to 1. 0 at first.")
    require_review: bool | None = Field(None, description="Whether a curator must approve. Not at first.")


@service
class Spaces:
    database: Database
    writer: Writer
    keyring: Keyring
    ledger: Ledger

    async def list_spaces(self, caller: Caller) -> list[Space]:
        """The caller's own. An admin also sees the team spaces that it manages without reading."""
        managed = await spaces.common(self.database, caller.crew) if caller.is_admin else []
        found = {space.id: space for space in (*caller.spaces.values(), *managed)}
        return sorted(found.values(), key=lambda space: (space.type is SpaceType.TEAM, space.name))

    async def spaces_by_id(self, caller: Caller, ids: Sequence[str]) -> dict[str, Space]:
        """Those that the caller reads, or audits."""
        audited = await spaces.by_ids(self.database, ids) if caller.is_auditor else {}
        return {id: space for id, space in audited.items() if space.crew == caller.crew} | dict(caller.spaces)

    async def grants_of(self, space: Space) -> list[tuple[Agent, Permission]]:
        grants = await spaces.grants(self.database, space.id)
        holders = await agents.by_ids(self.database, space.crew, list(grants))
        return [(agent, Permission.WRITE if grants[agent.id] else Permission.READ) for agent in holders]

    async def create_space(self, caller: Caller, name: str, idempotency_key: str | None) -> Space:
        ticket = Ticket.of(self.keyring, caller, idempotency_key, "createSpace", name)

        async def work(commit: Commit, caller: Caller) -> Space:
            caller.require(Role.ADMIN)
            trimmed = checked(NewName, name, "name")
            existing = await spaces.common(commit.tx, caller.crew)
            if id := await ticket.earlier(commit.tx):
                return next(space for space in existing if space.id == id)
            if trimmed == "private" or any(space.name == trimmed for space in existing):
                raise Conflict(f"The crew already has a space named {trimmed!r}.")
            space = await add_team_space(commit, caller.id, trimmed)
            await spaces.grant(commit.tx, space.id, caller.id, write=True)
            await ticket.keep(commit.tx, space.id)
            return space

        return await self.writer.run(caller, work)

    async def set_access(self, caller: Caller, name: str, agent_name: str, permission: Permission) -> Space:
        async def work(commit: Commit, caller: Caller) -> Space:
            space = await _managed_space(commit.tx, caller, name)
            agent = await managed_agent(commit.tx, caller, agent_name)
            if space.type is not SpaceType.TEAM:
                raise InvalidInput("Only a team space takes grants: the whole crew has the shared space.")
            await set_grant(commit, caller.id, space.id, agent.id, permission)
            return space

        changed = await self.writer.run(caller, work)
        await self.ledger.try_listing(caller.crew)
        return changed

    async def set_policy(self, caller: Caller, name: str, change: PolicyChange) -> Space:
        changes = change.model_dump(exclude_none=True)

        async def work(commit: Commit, caller: Caller) -> Space:
            space = (await _managed_space(commit.tx, caller, name)).model_copy(update=changes)
            if space.type is SpaceType.PRIVATE:
                raise InvalidInput("A private space has no policy.")
            await spaces.update(commit.tx, space)
            commit.record(Action.POLICY_SET, caller.id, space=space.id, detail=changes)
            return space

        changed = await self.writer.run(caller, work)
        await self.ledger.try_listing(caller.crew)
        return changed

    async def set_settings(self, caller: Caller, name: str, change: SpaceSettings) -> Space:
        """Changes only the settings that are given."""
        changes = change.model_dump(mode="json", exclude_unset=True)

        async def work(commit: Commit, caller: Caller) -> Space:
            space = await configurable_space(commit.tx, caller, name)
            space = space.model_copy(update={"settings": json.dumps(json.loads(space.settings) | changes)})
            await spaces.update(commit.tx, space)
            commit.record(Action.SETTINGS_SET, caller.id, space=space.id, detail=changes)
            return space

        return await self.writer.run(caller, work)


async def add_team_space(commit: Commit, actor: str, name: str) -> Space:
    if len(await spaces.common(commit.tx, commit.crew)) > limits.TEAM_SPACES:  # One of them is the shared space.
        raise LimitExceeded(f"A crew may have {limits.TEAM_SPACES} team spaces.", limit=limits.TEAM_SPACES)
    space = Space(id=new_id(), crew=commit.crew, name=name, type=SpaceType.TEAM)
    await spaces.create(commit.tx, space)
    commit.record(Action.SPACE_CREATED, actor, space=space.id)
    return space


async def set_grant(commit: Commit, actor: str | None, space: str, agent: str, permission: Permission) -> None:
    if permission is Permission.NONE:
        await spaces.withdraw(commit.tx, space, agent)
    else:
        await spaces.grant(commit.tx, space, agent, write=permission is Permission.WRITE)
    commit.record(Action.ACCESS_CHANGED, actor, space=space, target=agent, detail={"access": permission})


def permission_in(caller: Caller, space: Space) -> Permission:
    if space.id in caller.writable and caller.agent.role.writes:
        return Permission.WRITE
    return Permission.READ if space.id in caller.spaces else Permission.NONE


async def configurable_space(runner: Runner, caller: Caller, name: str) -> Space:
    """A writer sets its own private space, and an admin the common ones."""
    if name != "private":
        return await _managed_space(runner, caller, name)
    caller.require_writer()
    caller.require_unconfined()
    return caller.space(name)


async def _managed_space(runner: Runner, caller: Caller, name: str) -> Space:
    caller.require(Role.ADMIN)
    for space in (caller.space("private"), *await spaces.common(runner, caller.crew)):
        if space.name == name:
            return space
    raise NotFound(f"The space {name[:80]!r}")
