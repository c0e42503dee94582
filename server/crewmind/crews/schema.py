"""Crews, agents, keys and spaces in GraphQL."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Counted, Shown, View
from crewmind.core import space_settings
from crewmind.core.arguments import AgentName, IdempotencyKey, SpaceName, arg
from crewmind.core.errors import NotFound
from crewmind.core.inputs import Id
from crewmind.core.schema import doc, fields_like, resolves, stored
from crewmind.crews import agents as crews
from crewmind.crews import keys, spaces
from crewmind.crews.agents import Crews
from crewmind.crews.keys import Keys
from crewmind.crews.spaces import Permission, Spaces
from crewmind_graph import agents as agent_records
from crewmind_graph import spaces as space_records
from crewmind_graph.agents import Role
from crewmind_graph.memories import Kind
from crewmind_graph.spaces import SpaceType

strawberry.enum(Kind, description="What sort of memory it is.")
strawberry.enum(Permission, description="What an agent may do in a team space.")
strawberry.enum(
    Role,
    description="READER recalls. MEMBER also writes, and changes what it wrote. CURATOR also reviews, and changes "
    "anything in the common spaces that it reads. AUDITOR reads and audits. ADMIN does all of it and manages agents.",
)
strawberry.enum(SpaceType, description="Who a space is for.")


@strawberry.type(description="A group of agents that share memory. Nothing crosses between crews.")
class Crew(Shown[agent_records.Crew]):
    id: strawberry.ID = stored("Its id.")
    name: str = stored("Its name, which need not be unique.")


@strawberry.type(description="One of an agent's keys. The key itself is shown only when it is issued.")
class Key(Shown[agent_records.Key]):
    id: strawberry.ID = stored("Its id.")
    created_at: datetime = stored("When it was issued.")
    revoked_at: datetime | None = stored("When it was revoked, if it was.")


@strawberry.type(description="A member of a crew.")
class Agent(Counted[agent_records.Agent]):
    id: strawberry.ID = stored("Its id.")
    name: str = stored("Unique within the crew.")
    role: Role = stored("What it may do.")
    trust: float = stored("From 0 to 1, set by an admin. Policies and recall's confidence weigh it.")
    disabled: bool = stored("Whether its keys are refused.")
    is_operator: bool = stored("Whether it may create crews.", at="operator")
    created_at: datetime = stored("When it joined.")

    @classmethod
    async def load(cls, view: View, id: str) -> "Agent":
        agent = view.caller.agent if id == view.caller.id else await view.load(view.services[Crews].members_by_id, id)
        if agent is None:
            raise NotFound("The agent")
        return cls(view, agent)

    @resolves("Its crew.")
    async def crew(self) -> Crew:
        return Crew(self.view, await self.view.services[Crews].crew_of(self.record))

    @resolves("Its keys, oldest first. For itself and for admins.")
    async def keys(self) -> list[Key]:
        return Key.all_of(self.view, await self.view.services[Keys].keys_of(self.view.caller, self.record))


@strawberry.type(description="An agent with a new key.")
class IssuedKey(Shown[keys.IssuedKey]):
    agent: Agent = stored("Whose it is.", Agent)
    key: str = stored("The key. It is stored hashed, so keep it.")


@strawberry.type(description="What a common space asks of whatever enters it.")
class Policy(Shown[space_records.Space]):
    min_independent_sources: int = stored("The fewest independent sources.")
    min_trust: float = stored("The lowest trust.")
    require_review: bool = stored("Whether a curator must approve.")


@strawberry.type(description="How long a space keeps one kind of memory.")
class Retention:
    kind: Kind = doc("The kind.")
    days: float = doc("Days from the write. Pinned memories stay.")


SpaceSettings = strawberry.type(
    fields_like(space_settings.SpaceSettings, {"retention": list[Retention]}),
    description="A space's thresholds for the memory lifecycle.",
)


@strawberry.type(description="An agent's access to a space.")
class Grant:
    agent: Agent = doc("The agent.")
    permission: Permission = doc("What it may do there, as far as its role allows.")


@strawberry.type(description="Where memories live. A memory is visible to those who can read its space.")
class Space(Counted[space_records.Space]):
    id: strawberry.ID = stored("Its id.")
    name: str = stored('"private", "shared" or a team space\'s name.')
    type: SpaceType = stored("Who it is for.")
    owner: Agent | None = stored("The agent whose private space it is.", Agent.load)

    @classmethod
    def readable(cls, view: View, id: str) -> "Space":
        return cls(view, view.caller.spaces[id])

    @classmethod
    async def load(cls, view: View, id: str) -> "Space | None":
        space = await view.load(view.services[Spaces].spaces_by_id, id)
        return cls(view, space) if space else None

    @resolves("What the caller may do there.")
    def permission(self) -> Permission:
        return spaces.permission_in(self.view.caller, self.record)

    @resolves("Null for a private space.")
    def policy(self) -> Policy | None:
        return None if self.record.type is SpaceType.PRIVATE else Policy(self.view, self.record)

    @resolves("Its thresholds for the memory lifecycle.", SpaceSettings)
    def settings(self) -> space_settings.SpaceSettings:
        return space_settings.settings_of(self.record)

    @resolves("Who can read it.")
    async def grants(self) -> list[Grant]:
        found = await self.view.services[Spaces].grants_of(self.record)
        return [Grant(agent=Agent(self.view, agent), permission=permission) for agent, permission in found]


NewName = Annotated[str, arg("Its name.")]


@strawberry.type
class CrewQueries:
    @resolves("The agent whose key this is.")
    def viewer(self, view: View) -> Agent:
        return Agent(view, view.caller.agent)

    @resolves("The crew's agents, by name.")
    async def agents(self, view: View) -> list[Agent]:
        return Agent.all_of(view, await view.services[Crews].members(view.caller))

    @resolves("The spaces that the caller can read, and for an admin the team spaces that it only manages.")
    async def spaces(self, view: View) -> list[Space]:
        return Space.all_of(view, await view.services[Spaces].list_spaces(view.caller))


@strawberry.type
class CrewMutations:
    @resolves("Operator only. Returns the new crew's first admin.")
    async def create_crew(self, view: View, name: NewName, idempotency_key: IdempotencyKey = None) -> IssuedKey:
        return IssuedKey(view, await view.services[Crews].create_crew(view.caller, name, idempotency_key))

    @resolves("Admin only. CONFLICT if the crew has an agent of that name.")
    async def create_agent(
        self,
        view: View,
        name: NewName,
        role: Annotated[Role, arg("What it may do.")] = Role.MEMBER,
        idempotency_key: IdempotencyKey = None,
    ) -> IssuedKey:
        return IssuedKey(view, await view.services[Crews].create_agent(view.caller, name, role, idempotency_key))

    @resolves("Admin only. Takes effect on the agent's next request.")
    async def update_agent(self, view: View, agent: AgentName, change: crews.AgentChange) -> Agent:
        return Agent(view, await view.services[Crews].change_agent(view.caller, agent, change))

    @resolves("Issues a new key and revokes the agent's others. Only an admin may do so for another agent.")
    async def rotate_key(
        self,
        view: View,
        agent: Annotated[str | None, arg("The agent's name. The caller by default.")] = None,
        keep_old: Annotated[bool, arg("Leave the other keys working, until it is repeated without this.")] = False,
        idempotency_key: IdempotencyKey = None,
    ) -> IssuedKey:
        return IssuedKey(view, await view.services[Keys].rotate_key(view.caller, agent, keep_old, idempotency_key))

    @resolves("Revokes an agent's keys, and returns how many. Only an admin may do so for another agent.")
    async def revoke_keys(
        self,
        view: View,
        agent: AgentName,
        key_id: Annotated[Id | None, arg("Only this key. All by default.")] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> int:
        return await view.services[Keys].revoke_keys(view.caller, agent, key_id, idempotency_key)

    @resolves("Admin only. Makes a team space, in which the caller can write.")
    async def create_space(self, view: View, name: NewName, idempotency_key: IdempotencyKey = None) -> Space:
        return Space(view, await view.services[Spaces].create_space(view.caller, name, idempotency_key))

    @resolves("Admin only. Grants or withdraws an agent's access to a team space.")
    async def set_access(
        self, view: View, space: SpaceName, agent: AgentName, permission: Annotated[Permission, arg("What it may do.")]
    ) -> Space:
        return Space(view, await view.services[Spaces].set_access(view.caller, space, agent, permission))

    @resolves("Admin only. Applies to what enters from now on.")
    async def set_policy(
        self, view: View, space: SpaceName, policy: Annotated[spaces.PolicyChange, arg("What to change.")]
    ) -> Space:
        return Space(view, await view.services[Spaces].set_policy(view.caller, space, policy))

    @resolves("An agent sets its private space's, and an admin a common space's.")
    async def set_space_settings(
        self, view: View, space: SpaceName, settings: Annotated[space_settings.SpaceSettings, arg("What to change.")]
    ) -> Space:
        return Space(view, await view.services[Spaces].set_settings(view.caller, space, settings))
