"""Makes a mutation safe to repeat."""

from dataclasses import dataclass

from crewmind.auth.caller import Caller
from crewmind.auth.keyring import Keyring
from crewmind.core.errors import Conflict, NotFound
from crewmind.core.inputs import Name, checked
from crewmind_graph import requests
from crewmind_graph.database import Runner
from crewmind_graph.requests import Request


@dataclass(frozen=True)
class Ticket:
    """An idempotency key with the input that came with it. Without a key it does nothing."""

    key: str | None
    fingerprint: str
    identity: str | None = None

    @classmethod
    def of(cls, keyring: Keyring, caller: Caller, key: str | None, *input: object) -> "Ticket":
        if key is None:
            return cls(None, "")
        checked(Name, key, "idempotencyKey")
        return cls(keyring.digest("request", caller.id, caller.confined_to, key), keyring.digest("input", key, *input))

    @classmethod
    def of_identity(cls, keyring: Keyring, space: str, subject: str, identity: str) -> "Ticket":
        """It holds for every agent that writes there, whatever else their input says."""
        return cls(keyring.digest("identity", space, subject, identity), requests.IDENTITY, identity)

    @property
    def made(self) -> str:
        return f"What this {'identity' if self.fingerprint == requests.IDENTITY else 'idempotency key'} made"

    def replay(self, earlier: Request | None) -> str | None:
        """The id of what the first call made, if there was one."""
        if earlier is None:
            return None
        if earlier.fingerprint is None:
            raise NotFound(self.made)
        if earlier.fingerprint != self.fingerprint:
            raise Conflict("This idempotencyKey was already used with other input.")
        return earlier.result

    def request(self, result: str, answer: str | None = None) -> list[Request]:
        if not self.key:
            return []
        return [
            Request(key=self.key, fingerprint=self.fingerprint, result=result, answer=answer, identity=self.identity)
        ]

    async def earlier(self, tx: Runner) -> str | None:
        return self.replay(await self._find(tx))

    async def earlier_answer(self, tx: Runner) -> str | None:
        earlier = await self._find(tx)
        return earlier.answer if earlier and self.replay(earlier) else None

    async def keep(self, tx: Runner, result: str, answer: str | None = None) -> None:
        await requests.add(tx, self.request(result, answer))

    async def is_repeat(self, tx: Runner, changed: str) -> bool:
        """For a change that makes nothing new. The first call's key is kept if its transaction commits."""
        if await self.earlier(tx):
            return True
        await self.keep(tx, changed)
        return False

    async def _find(self, tx: Runner) -> Request | None:
        return (await requests.find(tx, [self.key])).get(self.key) if self.key else None
