"""Checking, issuing and revoking keys."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring, key_hash, new_key
from crewmind.auth.lookup import managed_agent
from crewmind.core.errors import Conflict, NotFound
from crewmind.core.home import Home, read_secret
from crewmind.core.ids import new_id
from crewmind.core.services import service
from crewmind.core.settings import Settings
from crewmind.store.actions import Action
from crewmind.store.idempotency import Ticket
from crewmind.store.ledger import Ledger
from crewmind.store.writer import Commit, Writer
from crewmind_graph import agents
from crewmind_graph.agents import Agent, Key, Role
from crewmind_graph.database import Database, Runner
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.local.files import write_private

log = logging.getLogger(__name__)


class IssuedKey(NamedTuple):
    agent: Agent
    key: str


@service
class Keys:
    settings: Settings
    database: Database
    writer: Writer
    keyring: Keyring
    ledger: Ledger

    def secret_for(self, key_id: str, idempotency_key: str | None) -> str:
        """A repeat must return the same key, which is stored nowhere, so it comes from what only the caller holds."""
        return new_key() if idempotency_key is None else f"cm_{self.keyring.digest('key', key_id, idempotency_key)}"

    async def issued_before(self, tx: Runner, ticket: Ticket, idempotency_key: str | None) -> IssuedKey | None:
        if (key_id := await ticket.earlier(tx)) is None:
            return None
        secret = self.secret_for(key_id, idempotency_key)
        if (access := await agents.access(tx, key_hash(secret))) is None:
            raise NotFound("The key that this idempotency key made")
        return IssuedKey(access.agent, secret)

    async def rotate_key(
        self, caller: Caller, name: str | None, keep_old: bool, idempotency_key: str | None
    ) -> IssuedKey:
        """A repeat without `keep_old` ends a changeover, so an agent can hold its new key before it loses the old."""
        ticket = Ticket.of(self.keyring, caller, idempotency_key, "rotateKey", name)

        async def work(commit: Commit, caller: Caller) -> IssuedKey:
            caller.require_unconfined()
            agent = (
                caller.agent
                if name in (None, caller.agent.name)
                else await managed_agent(commit.tx, caller, name or "")
            )
            if issued := await self.issued_before(commit.tx, ticket, idempotency_key):
                old = (await ticket.earlier_answer(commit.tx) or "").split()
            else:
                old = list(await agents.working_hashes(commit.tx, agent.id))
                await ticket.keep(commit.tx, key_id := new_id(), " ".join(old))
                issued = await add_key(commit, caller.id, agent, key_id, self.secret_for(key_id, idempotency_key))
            if not keep_old:
                working = await agents.working_hashes(commit.tx, agent.id)
                await revoke(commit, caller.id, agent.id, [id for id in old if id in working])
            return issued

        issued = await self.writer.run(caller, work)
        if issued.agent.operator:
            await self._update_key_file(issued.key)
        await self.ledger.try_listing(caller.crew)
        return issued

    async def revoke_keys(self, caller: Caller, name: str, key_id: str | None, idempotency_key: str | None) -> int:
        """One of the agent's keys, or all of them."""
        ticket = Ticket.of(self.keyring, caller, idempotency_key, "revokeKeys", name, key_id)

        async def work(commit: Commit, caller: Caller) -> int:
            caller.require_unconfined()
            agent = caller.agent if name == caller.agent.name else await managed_agent(commit.tx, caller, name)
            if earlier := await ticket.earlier_answer(commit.tx):
                return int(earlier)
            working = list(await agents.working_hashes(commit.tx, agent.id))
            chosen = [id for id in working if key_id in (None, id)]
            if key_id is not None and not chosen:
                raise NotFound("The key")
            if agent.id == caller.id and caller.is_admin and chosen == working:
                raise Conflict("An admin cannot revoke its own last key. Rotate it instead.")
            await revoke(commit, caller.id, agent.id, chosen)
            await ticket.keep(commit.tx, agent.id, str(len(chosen)))
            return len(chosen)

        count = await self.writer.run(caller, work)
        await self.ledger.try_listing(caller.crew)
        return count

    async def keys_of(self, caller: Caller, agent: Agent) -> list[Key]:
        if agent.id != caller.id:
            caller.require(Role.ADMIN)
        return await agents.keys_of(self.database, agent.id)

    async def _update_key_file(self, key: str) -> None:
        """The command line reads the operator's key from the home. A failure must not keep the key from the caller."""
        file = Home(self.settings.home).admin_key
        try:
            if not await agents.access(self.database, key_hash(read_secret(file))):
                write_private(file, key)
        except (OSError, DatabaseUnavailable) as error:
            log.warning("%s does not have the operator's new key: %s", file, error)


async def add_key(commit: Commit, actor: str | None, agent: Agent, key_id: str, secret: str) -> IssuedKey:
    await agents.add_key(commit.tx, Key(id=key_id, agent=agent.id, created_at=commit.tick()), key_hash(secret))
    commit.record(Action.KEY_ISSUED, actor, target=agent.id, detail={"key": key_id})
    return IssuedKey(agent, secret)


async def revoke(commit: Commit, actor: str | None, agent: str, ids: Sequence[str]) -> None:
    await agents.revoke_keys(commit.tx, ids, commit.tick())
    for id in ids:
        commit.record(Action.KEY_REVOKED, actor, target=agent, detail={"key": id})
