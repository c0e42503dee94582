"""Crews, their agents and the agents' keys."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from crewmind_graph.database import Runner
from crewmind_graph.records import Record, project
from crewmind_graph.spaces import Space


class Role(StrEnum):
    READER = "READER"
    MEMBER = "MEMBER"
    CURATOR = "CURATOR"
    AUDITOR = "AUDITOR"
    ADMIN = "ADMIN"

    @property
    def writes(self) -> bool:
        return self in (Role.MEMBER, Role.CURATOR, Role.ADMIN)


class Crew(Record):
    id: str
    name: str


class Agent(Record):
    id: str
    crew: str
    name: str
    role: Role
    created_at: datetime
    trust: float = 1.0
    disabled: bool = False
    operator: bool = False


class Key(Record):
    id: str
    agent: str
    created_at: datetime
    revoked_at: datetime | None = None


class Position(Record):
    """How far a crew has come. Large work changes memories that no event names, so it is told of apart."""

    seq: int
    tasks_ended: int
    has_tasks: bool


POSITION = """{
    seq: crew.seq, tasksEnded: coalesce(crew.tasksEnded, 0),
    hasTasks: EXISTS { MATCH (task:Task {crew: crew.id}) WHERE NOT coalesce(task.inEvents, false) }
}"""


class Access(Record):
    """What a working key opens."""

    key_hash: str
    agent: Agent
    spaces: list[Space]
    writable: list[str]
    position: Position


ACCESS = f"""COLLECT {{
    UNWIND $hashes AS hash
    MATCH (key:Key {{hash: hash}})-[:AUTHENTICATES]->(agent)-[:MEMBER_OF]->(crew)
    WHERE key.revokedAt IS NULL AND NOT agent.disabled
    RETURN {{
        keyHash: hash, agent: {project(Agent, "agent")}, position: {POSITION},
        spaces: [(agent)-[:CAN_ACCESS]->(space) | {project(Space, "space")}],
        writable: [(agent)-[:CAN_ACCESS {{write: true}}]->(space) | space.id]
    }}
}}"""


async def access(runner: Runner, key_hash: str) -> Access | None:
    return (await accesses(runner, [key_hash])).get(key_hash)


async def accesses(runner: Runner, key_hashes: Sequence[str]) -> dict[str, Access]:
    found = (await runner.run(f"RETURN {ACCESS} AS found", hashes=key_hashes))[0]["found"]
    return {each["keyHash"]: Access.model_validate(each) for each in found}


async def positions(runner: Runner, crews: Sequence[str]) -> dict[str, Position]:
    rows = await runner.run(f"UNWIND $ids AS id MATCH (crew:Crew {{id: id}}) RETURN id, {POSITION} AS at", ids=crews)
    return {row["id"]: Position.model_validate(row["at"]) for row in rows}


async def create_crew(tx: Runner, crew: Crew) -> None:
    await tx.run("CREATE (c:Crew {seq: 0, head: ''}) SET c += $crew", crew=crew.properties())


async def crew(runner: Runner, id: str) -> Crew:
    rows = await runner.run(f"MATCH (c:Crew {{id: $id}}) RETURN {project(Crew, 'c')} AS crew", id=id)
    return Crew.model_validate(rows[0]["crew"])


async def lock_operator(tx: Runner) -> Agent | None:
    """The operator, with a lock that keeps two first starts from each making one."""
    rows = await tx.run(
        f"""MATCH (f:Format {{name: 'crewmind'}}) SET f.locked = true REMOVE f.locked
            WITH f MATCH (a:Agent {{id: f.operator}}) RETURN {project(Agent, "a")} AS agent"""
    )
    return Agent.model_validate(rows[0]["agent"]) if rows else None


async def create(tx: Runner, agent: Agent) -> None:
    await tx.run(
        "MATCH (c:Crew {id: $agent.crew}) CREATE (a:Agent)-[:MEMBER_OF]->(c) SET a = $agent", agent=agent.properties()
    )


async def update(tx: Runner, agent: Agent) -> None:
    await tx.run("MATCH (a:Agent {id: $agent.id}) SET a += $agent", agent=agent.properties())


async def by_ids(runner: Runner, crew: str, ids: Sequence[str]) -> list[Agent]:
    return await _agents(
        runner, "UNWIND $ids AS id MATCH (a:Agent {id: id}) WITH a WHERE a.crew = $crew", crew, ids=ids
    )


async def by_name(runner: Runner, crew: str, name: str) -> Agent | None:
    return next(iter(await by_names(runner, crew, [name])), None)


async def by_names(runner: Runner, crew: str, names: Sequence[str]) -> list[Agent]:
    return await _agents(runner, "UNWIND $names AS name MATCH (a:Agent {crew: $crew, name: name})", crew, names=names)


async def of_crew(runner: Runner, crew: str) -> list[Agent]:
    return await _agents(runner, "MATCH (:Crew {id: $crew})<-[:MEMBER_OF]-(a)", crew)


async def _agents(runner: Runner, match: str, crew: str, **parameters: object) -> list[Agent]:
    return await runner.records(
        Agent, f"{match} RETURN {project(Agent, 'a')} AS agent ORDER BY a.name", crew=crew, **parameters
    )


async def add_key(tx: Runner, key: Key, key_hash: str) -> None:
    await tx.run(
        """MATCH (a:Agent {id: $key.agent})
           CREATE (k:Key {hash: $hash, name: 'key'})-[:AUTHENTICATES]->(a) SET k += $key""",
        key=key.properties(),
        hash=key_hash,
    )


async def keys_of(runner: Runner, agent: str) -> list[Key]:
    return await runner.records(
        Key,
        f"MATCH (:Agent {{id: $agent}})<-[:AUTHENTICATES]-(k) RETURN {project(Key, 'k')} AS key ORDER BY k.createdAt",
        agent=agent,
    )


async def working_hashes(runner: Runner, agent: str) -> dict[str, str]:
    """Of the agent's keys that have not been revoked, by id."""
    return await runner.mapping(
        "MATCH (:Agent {id: $agent})<-[:AUTHENTICATES]-(k) WHERE k.revokedAt IS NULL RETURN k.id AS id, k.hash AS hash",
        agent=agent,
    )


async def revoke_keys(tx: Runner, ids: Sequence[str], at: datetime) -> None:
    await tx.run(
        "UNWIND $ids AS id MATCH (k:Key {id: id}) SET k.revokedAt = coalesce(k.revokedAt, $at)", ids=ids, at=at
    )
