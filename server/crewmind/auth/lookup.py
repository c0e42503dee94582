"""Fetches what a caller names. What it may not read gets the same answer as what never existed."""

from collections.abc import Sequence
from datetime import datetime

from crewmind.auth.caller import Caller
from crewmind.core.errors import Forbidden, InvalidInput, NotFound
from crewmind.core.inputs import Name, checked
from crewmind_graph import agents, memories, sessions
from crewmind_graph.agents import Agent, Role
from crewmind_graph.database import Runner
from crewmind_graph.memories import Memory
from crewmind_graph.sessions import Session


async def required(runner: Runner, caller: Caller, now: datetime, ids: Sequence[str]) -> list[Memory]:
    """All of the memories, once each. An unreadable id gets the same error as one that never existed."""
    found = await memories.fetch(runner, caller.scope(now), ids)
    if len(found) < len(set(ids)):
        raise NotFound(
            "The memory" if len(ids) == 1 else f"The memory in ids[{[id in found for id in ids].index(False)}]"
        )
    return [found[id] for id in dict.fromkeys(ids)]


async def ids_of_handles(runner: Runner, caller: Caller, now: datetime, handles: Sequence[str]) -> dict[str, str]:
    """The whole id for each handle that names a readable memory. An unreadable one never makes a handle ambiguous."""
    found = await memories.ids_starting_with(runner, caller.scope(now), handles)
    for handle, ids in found.items():
        if len(ids) > 1:
            raise InvalidInput(f"The handle {handle} fits several memories. Use a whole id: {', '.join(sorted(ids))}.")
    return {handle: id for handle, [id] in found.items()}


async def sessions_by_id(runner: Runner, caller: Caller, ids: Sequence[str]) -> dict[str, Session]:
    found = await sessions.by_ids(runner, ids)
    return {id: session for id, session in found.items() if caller.sees(session.space, session.subject)}


async def readable_session(runner: Runner, caller: Caller, id: str) -> Session:
    if session := (await sessions_by_id(runner, caller, [id])).get(id):
        return session
    raise NotFound("The session")


async def managed_agent(runner: Runner, caller: Caller, name: str) -> Agent:
    """An agent whose role, trust and keys the caller may change."""
    caller.require(Role.ADMIN)
    if (agent := await agents.by_name(runner, caller.crew, checked(Name, name, "agent"))) is None:
        raise NotFound(f"The agent {name!r}")
    if agent.operator and not caller.agent.operator:
        raise Forbidden("Only the operator may manage the operator.")
    return agent
