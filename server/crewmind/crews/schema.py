"""Crews, agents, keys and spaces in GraphQL."""

from datetime import datetime
from typing import Annotated

import strawberry

from crewmind.auth.view import Info, View
from crewmind.core.errors import NotFound
from crewmind.core.inputs import parsed
from crewmind.core.schema import (
    AgentName,
    IdempotencyKey,
    SpaceName,
    arg,
    doc,
    given,
    optional,
    plain,
    resolves,
    stored,
)
from crewmind.core.space_settings import SpaceSettings as SettingsChange
from crewmind.core.space_settings import settings_of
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
class Crew:
    id: strawberry.ID = doc("Its id.")
    name: str = doc("Its name, which need not be unique.")


@strawberry.type(description="One of an agent's keys. The key itself is shown only when it is issued.")
class Key:
    id: strawberry.ID = doc("Its id.")
    created_at: datetime = doc("When it was issued.")
    revoked_at: datetime | None = doc("When it was revoked, if it was.")


@strawberry.type(description="A member of a crew.")
class Agent:
    view: strawberry.Private[View]
    record: strawberry.Private[agent_records.Agent]
    id: strawberry.ID = stored("Its id.")
    name: str = stored("Unique within the crew.")
    role: Role = stored("What it may do.")
    trust: float = stored("From 0 to 1, set by an admin. Policies and recall's confidence weigh it.")
    disabled: bool = stored("Whether its keys are refused.")
    is_operator: bool = doc("Whether it may create crews.")
    created_at: datetime = stored("When it joined.")

    @classmethod
    def of(cls, view: View, agent: agent_records.Agent) -> "Agent":
        view.budget.spend(1)
        return cls(view=view, record=agent, is_operator=agent.operator)

    @classmethod
    async def load(cls, view: View, id: str) -> "Agent":
        if (
            agent := view.caller.agent
            if id == view.caller.id
            else await view.load(view.services[Crews].members_by_id, id)
        ) is None:
            raise NotFound("The agent")
        return cls.of(view, agent)

    @classmethod
    async def load_if_any(cls, view: View, id: str | None) -> "Agent | None":
        return await cls.load(view, id) if id else None

    @resolves("Its crew.")
    async def crew(self) -> Crew:
        crew = await self.view.services[Crews].crew_of(self.record)
        return Crew(id=strawberry.ID(crew.id), name=crew.name)

    @resolves("Its keys, oldest first. For itself and for admins.")
    async def keys(self) -> list[Key]:
        found = await self.view.services[Keys].keys_of(self.view.caller, self.record)
        return [Key(id=strawberry.ID(key.id), created_at=key.created_at, revoked_at=key.revoked_at) for key in found]


@strawberry.type(description="An agent with a new key.")
class IssuedKey:
    agent: Agent = doc("Whose it is.")
    key: str = doc("The key. It is stored hashed, so keep it.")

    @classmethod
    def of(cls, view: View, issued: keys.IssuedKey) -> "IssuedKey":
        return cls(agent=Agent.of(view, issued.agent), key=issued.key)


@strawberry.type(description="What a common space asks of whatever enters it.")
class Policy:
    min_independent_sources: int = doc("The fewest independent sources.")
    min_trust: float = doc("The lowest trust.")
    require_review: bool = doc("Whether a curator must approve.")


@strawberry.type(description="How long a space keeps one kind of memory.")
class Retention:
    kind: Kind = doc("The kind.")
    days: float = doc("Days from the write. Pinned memories stay.")


SETTINGS = {
    "fold": "A live session's oldest turns are folded into a summary once the unfolded ones pass this many tokens.",
    "keep": "`observe` gives a turn that scores below this no importance, so that it ranks low and is archived first.",
    "passing": "How long a turn that scores below `keepAbove` lasts. With 0, the default, it does not expire.",
    "pattern": "A fact that recurs in this many episodes becomes a semantic memory.",
    "after": "The archiver leaves a memory hot for this many days since its last use.",
    "below": "The archiver moves only memories whose current importance is at most this.",
    "rehydrate": "An archived memory turns hot again after this many uses.",
    "escalate": "A recall escalates below this confidence. The highest of the spaces searched applies.",
    "mask": "Whether well-known credentials are masked on their way in. A private space never masks.",
    "retention": "Kinds that are removed after a time. None by default.",
}


@strawberry.type(description="A space's thresholds for the memory lifecycle.")
class SpaceSettings:
    fold_after_tokens: int = doc(SETTINGS["fold"])
    keep_above: float = doc(SETTINGS["keep"])
    passing_seconds: int = doc(SETTINGS["passing"])
    pattern_episodes: int = doc(SETTINGS["pattern"])
    archive_after_days: float = doc(SETTINGS["after"])
    archive_below_importance: float = doc(SETTINGS["below"])
    rehydrate_after_reads: int = doc(SETTINGS["rehydrate"])
    escalate_below: float = doc(SETTINGS["escalate"])
    mask_secrets: bool = doc(SETTINGS["mask"])
    retention: list[Retention] = doc(SETTINGS["retention"])


@strawberry.type(description="An agent's access to a space.")
class Grant:
    agent: Agent = doc("The agent.")
    permission: Permission = doc("What it may do there, as far as its role allows.")


@strawberry.type(description="Where memories live. A memory is visible to those who can read its space.")
class Space:
    view: strawberry.Private[View]
    record: strawberry.Private[space_records.Space]
    id: strawberry.ID = stored("Its id.")
    name: str = stored('"private", "shared" or a team space\'s name.')
    type: SpaceType = stored("Who it is for.")

    @classmethod
    def of(cls, view: View, space: space_records.Space) -> "Space":
        view.budget.spend(1)
        return cls(view=view, record=space)

    @classmethod
    async def load(cls, view: View, id: str | None) -> "Space | None":
        space = await view.load(view.services[Spaces].spaces_by_id, id)
        return cls.of(view, space) if space else None

    @resolves("The agent whose private space it is.")
    async def owner(self) -> Agent | None:
        return await Agent.load_if_any(self.view, self.record.owner)

    @resolves("What the caller may do there.")
    def permission(self) -> Permission:
        return spaces.permission_in(self.view.caller, self.record)

    @resolves("Null for a private space.")
    def policy(self) -> Policy | None:
        space = self.record
        if space.type is SpaceType.PRIVATE:
            return None
        return Policy(
            min_independent_sources=space.min_independent_sources,
            min_trust=space.min_trust,
            require_review=space.require_review,
        )

    @resolves("Its thresholds for the memory lifecycle.")
    def settings(self) -> SpaceSettings:
        settings = settings_of(self.record)
        rules = [Retention(kind=rule.kind, days=rule.days) for rule in settings.retention]
        return SpaceSettings(**settings.model_dump(exclude={"retention"}), retention=rules)

    @resolves("Who can read it.")
    async def grants(self) -> list[Grant]:
        found = await self.view.services[Spaces].grants_of(self.record)
        return [Grant(agent=Agent.of(self.view, agent), permission=permission) for agent, permission in found]


NewName = Annotated[str, arg("Its name.")]


@strawberry.input(description="What a common space asks of whatever enters it. What is left out stays as it is.")
class PolicyInput:
    min_independent_sources: int | None = optional("The fewest independent sources. 1 at first.")
    min_trust: float | None = optional("The lowest trust, from 0 to 1. 0 at first.")
    require_review: bool | None = optional("Whether a curator must approve. Not at first.")


@strawberry.input(description="How long a space keeps one kind of memory.")
class RetentionInput:
    kind: Kind = doc("The kind.")
    days: float = doc("Days from the write.")


@strawberry.input(description="A space's thresholds for the memory lifecycle. What is left out stays as it is.")
class SpaceSettingsInput:
    fold_after_tokens: int | None = optional(SETTINGS["fold"])
    keep_above: float | None = optional(SETTINGS["keep"])
    passing_seconds: int | None = optional(SETTINGS["passing"])
    pattern_episodes: int | None = optional(SETTINGS["pattern"])
    archive_after_days: float | None = optional(SETTINGS["after"])
    archive_below_importance: float | None = optional(SETTINGS["below"])
    rehydrate_after_reads: int | None = optional(SETTINGS["rehydrate"])
    escalate_below: float | None = optional(SETTINGS["escalate"])
    mask_secrets: bool | None = optional(SETTINGS["mask"])
    retention: list[RetentionInput] | None = optional(SETTINGS["retention"])


@strawberry.type
class CrewQueries:
    @resolves("The agent whose key this is.")
    def viewer(self, info: Info) -> Agent:
        return Agent.of(info.context.view, info.context.view.caller.agent)

    @resolves("The crew's agents, by name.")
    async def agents(self, info: Info) -> list[Agent]:
        view = info.context.view
        return [Agent.of(view, agent) for agent in await view.services[Crews].members(view.caller)]

    @resolves("The spaces that the caller can read, and for an admin the team spaces that it only manages.")
    async def spaces(self, info: Info) -> list[Space]:
        view = info.context.view
        return [Space.of(view, space) for space in await view.services[Spaces].list_spaces(view.caller)]


@strawberry.type
class CrewMutations:
    @resolves("Operator only. Returns the new crew's first admin.")
    async def create_crew(self, info: Info, name: NewName, idempotency_key: IdempotencyKey = None) -> IssuedKey:
        view = info.context.view
        return IssuedKey.of(view, await view.services[Crews].create_crew(view.caller, name, idempotency_key))

    @resolves("Admin only. CONFLICT if the crew has an agent of that name.")
    async def create_agent(
        self,
        info: Info,
        name: NewName,
        role: Annotated[Role, arg("What it may do.")] = Role.MEMBER,
        idempotency_key: IdempotencyKey = None,
    ) -> IssuedKey:
        view = info.context.view
        return IssuedKey.of(view, await view.services[Crews].create_agent(view.caller, name, role, idempotency_key))

    @resolves("Admin only. Takes effect on the agent's next request.")
    async def update_agent(
        self,
        info: Info,
        agent: AgentName,
        role: Annotated[Role | None, arg("Its new role.")] = None,
        trust: Annotated[float | None, arg("Its new trust, from 0 to 1.")] = None,
        disabled: Annotated[bool | None, arg("Whether to refuse its keys.")] = None,
    ) -> Agent:
        view, change = info.context.view, parsed(crews.AgentChange, given(role=role, trust=trust, disabled=disabled))
        return Agent.of(view, await view.services[Crews].change_agent(view.caller, agent, change))

    @resolves("Issues a new key and revokes the agent's others. Only an admin may do so for another agent.")
    async def rotate_key(
        self,
        info: Info,
        agent: Annotated[str | None, arg("The agent's name. The caller by default.")] = None,
        keep_old: Annotated[bool, arg("Leave the other keys working, until it is repeated without this.")] = False,
        idempotency_key: IdempotencyKey = None,
    ) -> IssuedKey:
        view = info.context.view
        return IssuedKey.of(view, await view.services[Keys].rotate_key(view.caller, agent, keep_old, idempotency_key))

    @resolves("Revokes an agent's keys, and returns how many. Only an admin may do so for another agent.")
    async def revoke_keys(
        self,
        info: Info,
        agent: AgentName,
        key_id: Annotated[strawberry.ID | None, arg("Only this key. All by default.")] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> int:
        view = info.context.view
        return await view.services[Keys].revoke_keys(view.caller, agent, key_id, idempotency_key)

    @resolves("Admin only. Makes a team space, in which the caller can write.")
    async def create_space(self, info: Info, name: NewName, idempotency_key: IdempotencyKey = None) -> Space:
        view = info.context.view
        return Space.of(view, await view.services[Spaces].create_space(view.caller, name, idempotency_key))

    @resolves("Admin only. Grants or withdraws an agent's access to a team space.")
    async def set_access(
        self, info: Info, space: SpaceName, agent: AgentName, permission: Annotated[Permission, arg("What it may do.")]
    ) -> Space:
        view = info.context.view
        return Space.of(view, await view.services[Spaces].set_access(view.caller, space, agent, permission))

    @resolves("Admin only. Applies to what enters from now on.")
    async def set_policy(
        self, info: Info, space: SpaceName, policy: Annotated[PolicyInput, arg("What to change.")]
    ) -> Space:
        view, change = info.context.view, parsed(spaces.PolicyChange, plain(policy), "policy")
        return Space.of(view, await view.services[Spaces].set_policy(view.caller, space, change))

    @resolves("An agent sets its private space's, and an admin a common space's.")
    async def set_space_settings(
        self, info: Info, space: SpaceName, settings: Annotated[SpaceSettingsInput, arg("What to change.")]
    ) -> Space:
        view, change = info.context.view, parsed(SettingsChange, plain(settings), "settings")
        return Space.of(view, await view.services[Spaces].set_settings(view.caller, space, change))
