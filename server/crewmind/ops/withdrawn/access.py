"""Agents, grants, policies and keys: each ends up as the stricter of what the backup and the ledger say."""

from collections.abc import Callable, Mapping
from typing import Any

from crewmind.auth.keyring import new_key
from crewmind.core.ids import new_id
from crewmind.crews.agents import enrol
from crewmind.crews.keys import IssuedKey, add_key, revoke
from crewmind.crews.spaces import Permission, set_grant
from crewmind.store.actions import Action
from crewmind.store.ledger import Revocation
from crewmind.store.writer import Commit
from crewmind_graph import agents, spaces
from crewmind_graph.agents import Agent, Key, Role
from crewmind_graph.records import Record
from crewmind_graph.spaces import SpaceType

_INCLUDED = {
    Role.READER: [Role.READER],
    Role.MEMBER: [Role.MEMBER, Role.READER],
    Role.CURATOR: [Role.CURATOR, Role.MEMBER, Role.READER],
    Role.AUDITOR: [Role.AUDITOR, Role.READER],
    Role.ADMIN: [Role.ADMIN, Role.CURATOR, Role.AUDITOR, Role.MEMBER, Role.READER],
}
"""The roles that can do nothing which each cannot, strongest first."""


def common_role(one: str, other: str) -> Role:
    return next(role for role in _INCLUDED[Role(one)] if role in _INCLUDED[Role(other)])


_STRICTER: dict[str, Callable[[Any, Any], Any]] = {
    "role": common_role,
    "trust": min,
    "disabled": max,
    "min_independent_sources": max,
    "min_trust": max,
    "require_review": max,
}


async def restrict(agent: str | None, space: str | None, listed: Mapping[str, Any], commit: Commit) -> bool:
    """Returns whether anything changed."""
    if agent and space:
        return await _restrict_grant(commit, agent, space, Permission(listed["access"]))
    for member in await agents.by_ids(commit.tx, commit.crew, [agent] if agent else []):
        if changes := _tightened(member, listed):
            await agents.update(commit.tx, member.model_copy(update=changes))
            commit.record(Action.AGENT_CHANGED, None, target=agent, detail=changes)
            return True
    for place in (await spaces.by_ids(commit.tx, [space] if space else [])).values():
        if changes := _tightened(place, listed):
            await spaces.update(commit.tx, place.model_copy(update=changes))
            commit.record(Action.POLICY_SET, None, space=space, detail=changes)
            return True
    return False


def _tightened(record: Record, listed: Mapping[str, Any]) -> dict[str, object]:
    stricter = {name: _STRICTER[name](getattr(record, name), listed[name]) for name in listed if name in _STRICTER}
    return {name: value for name, value in stricter.items() if value != getattr(record, name)}


async def _restrict_grant(commit: Commit, agent: str, space: str, listed: Permission) -> bool:
    writes = (await spaces.grants(commit.tx, space)).get(agent)
    is_stricter = (listed is Permission.NONE and writes is not None) or (listed is Permission.READ and bool(writes))
    if is_stricter:
        await set_grant(commit, None, space, agent, listed)
    return is_stricter


async def revoke_again(listed: Revocation, commit: Commit) -> int:
    """Returns how many keys it revoked."""
    keys = {key.id: key for key in await agents.keys_of(commit.tx, listed.agent)}
    if revived := [id for id in listed.revoked if id in keys and keys[id].revoked_at is None]:
        await revoke(commit, None, listed.agent, revived)
        for id in sorted(listed.kept.keys() - keys.keys()):
            await agents.add_key(commit.tx, Key(id=id, agent=listed.agent, created_at=commit.tick()), listed.kept[id])
            commit.record(Action.KEY_ISSUED, None, target=listed.agent, detail={"key": id})
    return len(revived)


async def ensure_admin(commit: Commit) -> IssuedKey | None:
    """The admin who shut out all of the backup's may be newer than it. The crew then gets a new one."""
    for member in await agents.of_crew(commit.tx, commit.crew):
        is_admin = member.role is Role.ADMIN and not member.disabled
        if is_admin and (member.operator or await agents.working_hashes(commit.tx, member.id)):
            return None
    [shared] = [each for each in await spaces.common(commit.tx, commit.crew) if each.type is SpaceType.SHARED]
    id = new_id()
    admin = Agent(id=id, crew=commit.crew, name=f"admin-{id[:6]}", role=Role.ADMIN, created_at=commit.tick())
    await enrol(commit, None, admin, shared)
    return await add_key(commit, None, admin, new_id(), new_key())
