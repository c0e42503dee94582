"""Checking, issuing and revoking keys."""

from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import key_hash, new_key
from crewmind.auth.lookup import managed_agent
from crewmind.core import Core
from crewmind.crews import revocations
from crewmind.kit.errors import Conflict, NotFound
from crewmind.kit.ids import new_id
from crewmind.kit.inputs import Name, checked
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.writer import Commit
from crewmind_graph import agents
from crewmind_graph.agents import Agent, Key, Role
from crewmind_graph.database import Runner


class IssuedKey(NamedTuple):
    agent: Agent
    key: str


async def authenticate(core: Core, key: str, subject: str | None) -> Caller:
    """Asks the database every time, so that a change takes effect on the next request in every process."""
    access = await core.authenticator.access(key_hash(key))
    return Caller.of(access, subject if subject is None else checked(Name, subject, "The header Crewmind-Subject"))


async def refreshed(core: Core, caller: Caller) -> Caller:
    return Caller.of(await core.authenticator.access(caller.key_hash), caller.confined_to)


def secret_for(core: Core, key_id: str, idempotency_key: str | None) -> str:
    """A repeat must return the same key, which is stored nowhere. So it is derived from what only the caller holds."""
    return new_key() if idempotency_key is None else f"cm_{core.keyring.digest('key', key_id, idempotency_key)}"


async def add_key(commit: Commit, actor: str | None, agent: Agent, key_id: str, secret: str) -> IssuedKey:
    await agents.add_key(commit.tx, Key(id=key_id, agent=agent.id, created_at=commit.tick()), key_hash(secret))
    commit.record(Action.KEY_ISSUED, actor, target=agent.id, detail={"key": key_id})
    return IssuedKey(agent, secret)


async def issued_before(core: Core, tx: Runner, ticket: Ticket, idempotency_key: str | None) -> IssuedKey | None:
    if (key_id := await ticket.earlier(tx)) is None:
        return None
    secret = secret_for(core, key_id, idempotency_key)
    if (access := await agents.access(tx, key_hash(secret))) is None:
        raise NotFound("The key that this idempotency key made")
    return IssuedKey(access.agent, secret)


async def rotate_key(
    core: Core, caller: Caller, name: str | None, keep_old: bool, idempotency_key: str | None
) -> IssuedKey:
    ticket = Ticket.of(core.keyring, caller, idempotency_key, "rotateKey", name, keep_old)

    async def work(commit: Commit, caller: Caller) -> IssuedKey:
        caller.require_unconfined()
        agent = (
            caller.agent if name in (None, caller.agent.name) else await managed_agent(commit.tx, caller, name or "")
        )
        if earlier := await issued_before(core, commit.tx, ticket, idempotency_key):
            return earlier
        old = [] if keep_old else list(await agents.working_hashes(commit.tx, agent.id))
        await ticket.keep(commit.tx, key_id := new_id())
        issued = await add_key(commit, caller.id, agent, key_id, secret_for(core, key_id, idempotency_key))
        await revocations.revoke(core.keyring, commit, caller.id, agent.id, old)
        return issued

    issued = await core.writer.run(caller, work)
    await revocations.try_listing(core)
    return issued


async def revoke_keys(core: Core, caller: Caller, name: str, key_id: str | None) -> int:
    """One of the agent's keys, or all of them."""

    async def work(commit: Commit, caller: Caller) -> int:
        caller.require_unconfined()
        agent = caller.agent if name == caller.agent.name else await managed_agent(commit.tx, caller, name)
        working = list(await agents.working_hashes(commit.tx, agent.id))
        chosen = [id for id in working if key_id in (None, id)]
        if key_id is not None and not chosen:
            raise NotFound("The key")
        if agent.id == caller.id and caller.is_admin and chosen == working:
            raise Conflict("An admin cannot revoke its own last key. Rotate it instead.")
        await revocations.revoke(core.keyring, commit, caller.id, agent.id, chosen)
        return len(chosen)

    count = await core.writer.run(caller, work)
    await revocations.try_listing(core)
    return count


async def keys_of(core: Core, caller: Caller, agent: Agent) -> list[Key]:
    if agent.id != caller.id:
        caller.require(Role.ADMIN)
    return await agents.keys_of(core.database, agent.id)
