"""Crews, agents, keys and spaces."""

from collections.abc import Sequence
from typing import Unpack

from crewmind_client import operations
from crewmind_client.api import Api
from crewmind_client.enums import Permission, Role
from crewmind_client.errors import NotFound
from crewmind_client.inputs import PolicyChange, RetentionRule, SettingsChange
from crewmind_client.models import Agent, IssuedKey, Key, Space


class Access(Api):
    async def viewer(self) -> Agent:
        """The agent whose key this is."""
        return await self._connection.call(operations.VIEWER)

    async def agents(self) -> list[Agent]:
        """The crew's agents."""
        return await self._connection.call(operations.AGENTS)

    async def keys(self, agent: str | None = None) -> list[Key]:
        """This agent's keys or, as an admin, a named agent's."""
        if agent is None:
            return await self._connection.call(operations.OWN_KEYS)
        for holder in await self._connection.call(operations.ALL_KEYS):
            if holder.name == agent:
                return holder.keys
        raise NotFound(f"The agent {agent!r} was not found.")

    async def spaces(self) -> list[Space]:
        """The spaces that this agent can read, with who else can."""
        return await self._connection.call(operations.SPACES)

    async def create_crew(self, name: str, *, idempotency_key: str | None = None) -> IssuedKey:
        """As the operator, makes a crew and returns its first admin."""
        return await self._connection.call(operations.CREATE_CREW, name=name, idempotency_key=idempotency_key)

    async def create_agent(self, name: str, role: Role = "MEMBER", *, idempotency_key: str | None = None) -> IssuedKey:
        """As an admin, adds an agent."""
        return await self._connection.call(
            operations.CREATE_AGENT, name=name, role=role, idempotency_key=idempotency_key
        )

    async def update_agent(
        self, agent: str, *, role: Role | None = None, trust: float | None = None, disabled: bool | None = None
    ) -> Agent:
        """As an admin, changes an agent's role or trust, or disables it."""
        return await self._connection.call(
            operations.UPDATE_AGENT, agent=agent, role=role, trust=trust, disabled=disabled
        )

    async def rotate_key(
        self, agent: str | None = None, *, keep_old: bool = False, idempotency_key: str | None = None
    ) -> IssuedKey:
        """Issues a new key and revokes the others. For your own, `keep_old` lets a lost answer be asked for again."""
        return await self._connection.call(
            operations.ROTATE_KEY, agent=agent, keep_old=keep_old, idempotency_key=idempotency_key
        )

    async def revoke_keys(self, agent: str, key_id: str | None = None, *, idempotency_key: str | None = None) -> int:
        """Revokes one of an agent's keys or all, and returns how many."""
        return await self._connection.call(
            operations.REVOKE_KEYS, agent=agent, key_id=key_id, idempotency_key=idempotency_key
        )

    async def create_space(self, name: str, *, idempotency_key: str | None = None) -> Space:
        """As an admin, makes a team space."""
        return await self._connection.call(operations.CREATE_SPACE, name=name, idempotency_key=idempotency_key)

    async def set_access(self, space: str, agent: str, permission: Permission) -> Space:
        """As an admin, grants or withdraws access to a team space."""
        return await self._connection.call(operations.SET_ACCESS, space=space, agent=agent, permission=permission)

    async def set_policy(self, space: str, **policy: Unpack[PolicyChange]) -> Space:
        """As an admin, changes what a common space asks of whatever enters it."""
        return await self._connection.call(operations.SET_POLICY, space=space, policy=policy)

    async def set_space_settings(self, space: str, **settings: Unpack[SettingsChange]) -> Space:
        """Changes a space's thresholds for the memory lifecycle."""
        return await self._connection.call(operations.SET_SPACE_SETTINGS, space=space, settings=settings)

    async def preview_retention(self, space: str, retention: Sequence[RetentionRule]) -> int:
        """How many memories a space would lose at once if it were given this retention."""
        return await self._connection.call(operations.RETENTION_PREVIEW, space=space, retention=retention)
