"""Who is asking, and what they may do."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from crewmind.core.errors import Forbidden, NotFound, Unauthenticated
from crewmind_graph.agents import Access, Agent, Position, Role
from crewmind_graph.memories import Memory
from crewmind_graph.scope import Scope
from crewmind_graph.spaces import Space, SpaceType


@dataclass(frozen=True)
class Caller:
    """Made only from what a key opens. Every service takes one, and only it makes a caller's `Scope`."""

    key_hash: str
    agent: Agent
    spaces: Mapping[str, Space]
    writable: frozenset[str]
    position: Position
    """Its crew's, when the key was looked up."""
    confined_to: str | None
    """The subject that the request's header names."""
    subject: str | None
    """The subject that this read is for: "" for none, None for all."""
    run: str | None = None
    """The run that the request's header names."""
    session: str | None = None
    """The session that this read is for."""

    @classmethod
    def of(cls, access: Access | None, confined_to: str | None, run: str | None = None) -> "Caller":
        if access is None:
            raise Unauthenticated("The key is unknown or revoked, or its agent is disabled.")
        spaces = {space.id: space for space in access.spaces}
        writable = frozenset(access.writable)
        return cls(access.key_hash, access.agent, spaces, writable, access.position, confined_to, confined_to, run)

    @property
    def id(self) -> str:
        return self.agent.id

    @property
    def crew(self) -> str:
        return self.agent.crew

    @property
    def is_admin(self) -> bool:
        return self.agent.role is Role.ADMIN

    @property
    def is_auditor(self) -> bool:
        return self.agent.role in (Role.AUDITOR, Role.ADMIN) and self.confined_to is None

    @property
    def curated(self) -> list[str]:
        if self.agent.role not in (Role.CURATOR, Role.ADMIN):
            return []
        return [space.id for space in self.spaces.values() if space.type is not SpaceType.PRIVATE]

    def scope(self, now: datetime) -> Scope:
        return Scope(tuple(self.spaces), self.subject, now, self.crew)

    def sees(self, space: str, subject: str) -> bool:
        return space in self.spaces and (self.subject is None or subject in ("", self.subject))

    def reading_for(self, subject: str | None) -> "Caller":
        """The same caller, seeing only that subject's memories and those with none."""
        if subject is None or (subject == "" and self.confined_to):
            return self
        self.require_subject(subject)
        return replace(self, subject=subject)

    def space(self, name: str) -> Space:
        for space in self.spaces.values():
            if space.name == name:
                return space
        raise NotFound(f"The space {name[:80]!r}")

    def require(self, role: Role) -> None:
        """For what spans a crew. An admin has every role."""
        self.require_role(role)
        self.require_unconfined()

    def require_unconfined(self) -> None:
        if self.confined_to is not None:
            raise Forbidden("This cannot be done in a request that is confined to one subject.")

    def require_role(self, *roles: Role) -> None:
        if self.agent.role not in (*roles, Role.ADMIN):
            names = " or ".join(dict.fromkeys((*roles, Role.ADMIN)))
            raise Forbidden(f"This needs the role {names}; this agent is {self.agent.role}.")

    def require_writer(self) -> None:
        self.require_role(Role.MEMBER, Role.CURATOR)

    def require_subject(self, subject: str) -> None:
        if self.confined_to not in (None, subject):
            raise Forbidden("This request is confined to one subject, and this is not that subject's.")

    def require_write(self, space: Space, subject: str) -> None:
        self.require_writer()
        self.require_subject(subject)
        if space.id not in self.writable:
            raise Forbidden(f"This agent may read the space {space.name!r} but not write there.")

    def may_change(self, memory: Memory) -> bool:
        wrote = self.agent.role.writes and memory.author == self.id and memory.space in self.writable
        return (wrote or memory.space in self.curated) and self.confined_to in (None, memory.subject)

    def require_change(self, memory: Memory, hint: str = "") -> None:
        self.require_writer()
        self.require_subject(memory.subject)
        if not self.may_change(memory):
            raise Forbidden(
                f"Only a curator, or its author while it can write there, may change memory {memory.id}.{hint}"
            )
