"""Operations on crews, agents, keys and spaces."""

from typing import Annotated

import strawberry

from crewmind.api.access_types import SETTINGS, Agent, IssuedKey, Space
from crewmind.api.enums import Kind, Permission, Role
from crewmind.api.fields import AgentName, IdempotencyKey, SpaceName, arg, doc, given, optional, plain, resolves
from crewmind.api.view import Info
from crewmind.crews import agents as crews
from crewmind.crews import spaces
from crewmind.crews.agents import Crews
from crewmind.crews.keys import Keys
from crewmind.crews.spaces import Spaces
from crewmind.kit.inputs import parsed
from crewmind.policy.space_settings import SpaceSettings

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
    retention: list[RetentionInput] | None = optional(SETTINGS["retention"])


@strawberry.type
class AccessQueries:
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
class AccessMutations:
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
        keep_old: Annotated[bool, arg("Leave the other keys working, for a changeover.")] = False,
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
    ) -> int:
        return await info.context.view.services[Keys].revoke_keys(info.context.view.caller, agent, key_id)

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
        view, change = info.context.view, parsed(SpaceSettings, plain(settings), "settings")
        return Space.of(view, await view.services[Spaces].set_settings(view.caller, space, change))
