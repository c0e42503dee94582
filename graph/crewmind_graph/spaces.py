"""Spaces, their rules, and who may use them."""

from collections.abc import Sequence
from enum import StrEnum

from crewmind_graph.database import Runner
from crewmind_graph.records import Record, project


class SpaceType(StrEnum):
    PRIVATE = "PRIVATE"
    TEAM = "TEAM"
    SHARED = "SHARED"


class Space(Record):
    id: str
    crew: str
    name: str
    type: SpaceType
    owner: str | None = None
    min_independent_sources: int = 1
    min_trust: float = 0.0
    require_review: bool = False
    settings: str = "{}"
    """JSON: the lifecycle settings that differ from the defaults."""

    @property
    def is_gated(self) -> bool:
        """Whether its policy can refuse a clean memory."""
        return self.min_independent_sources > 1 or self.min_trust > 0 or self.require_review


async def create(tx: Runner, space: Space) -> None:
    await tx.run(
        "MATCH (c:Crew {id: $space.crew}) CREATE (s:Space)-[:BELONGS_TO]->(c) SET s = $space", space=space.properties()
    )


async def update(tx: Runner, space: Space) -> None:
    await tx.run("MATCH (s:Space {id: $space.id}) SET s += $space", space=space.properties())


async def by_ids(runner: Runner, ids: Sequence[str]) -> dict[str, Space]:
    return {each.id: each for each in await _spaces(runner, "UNWIND $ids AS id MATCH (s:Space {id: id})", ids=ids)}


async def by_id(runner: Runner, id: str) -> Space:
    return (await by_ids(runner, [id]))[id]


async def of_crew(runner: Runner, crew: str | None) -> list[Space]:
    """None stands for every crew."""
    return await _spaces(runner, _of(crew), crew=crew)


async def common(runner: Runner, crew: str) -> list[Space]:
    return await _spaces(runner, "MATCH (s:Space {crew: $crew}) WHERE s.type IN ['SHARED', 'TEAM']", crew=crew)


async def of_agent(runner: Runner, agent: str) -> list[Space]:
    return await _spaces(runner, "MATCH (:Agent {id: $agent})-[:CAN_ACCESS]->(s)", agent=agent)


async def once_readable(runner: Runner, agents: Sequence[str]) -> list[str]:
    """Every space that the agents can have read from: their own, and their crew's common ones."""
    return await runner.column(
        """UNWIND $agents AS id MATCH (a:Agent {id: id})
           CALL (a) {
               MATCH (a)-[:CAN_ACCESS]->(s) RETURN s
               UNION
               MATCH (s:Space {crew: a.crew, type: 'TEAM'}) RETURN s
           }
           RETURN DISTINCT s.id AS id""",
        agents=agents,
    )


async def with_retention(runner: Runner, crew: str | None) -> list[Space]:
    return await _spaces(runner, f"{_of(crew)} WHERE s.settings CONTAINS $key", crew=crew, key='"retention"')


def _of(crew: str | None) -> str:
    return "MATCH (s:Space)" if crew is None else "MATCH (s:Space {crew: $crew})"


async def _spaces(runner: Runner, match: str, **parameters: object) -> list[Space]:
    return await runner.records(Space, f"{match} RETURN {project(Space, 's')} AS space ORDER BY s.name", **parameters)


async def grant(tx: Runner, space: str, agent: str, write: bool) -> None:
    await tx.run(
        "MATCH (s:Space {id: $space}), (a:Agent {id: $agent}) MERGE (a)-[g:CAN_ACCESS]->(s) SET g.write = $write",
        space=space,
        agent=agent,
        write=write,
    )


async def withdraw(tx: Runner, space: str, agent: str) -> None:
    await tx.run("MATCH (:Agent {id: $agent})-[g:CAN_ACCESS]->(:Space {id: $space}) DELETE g", space=space, agent=agent)


async def grants(runner: Runner, space: str) -> dict[str, bool]:
    """Whether each agent that can read the space can also write there."""
    return await runner.mapping(
        "MATCH (:Space {id: $space})<-[g:CAN_ACCESS]-(a) RETURN a.id AS agent, g.write AS write ORDER BY a.name",
        space=space,
    )
