"""The agents and spaces that an import names. It makes those that are missing, and leaves the others as they are."""

from crewmind.auth.caller import Caller
from crewmind.core.errors import InvalidInput
from crewmind.core.ids import new_id
from crewmind.crews.agents import enrol
from crewmind.crews.spaces import Permission, add_team_space, set_grant
from crewmind.store.actions import Action
from crewmind.store.writer import Commit
from crewmind.transfer.lines import AgentLine, SpaceLine
from crewmind_graph import agents, spaces, transfer
from crewmind_graph.agents import Agent
from crewmind_graph.spaces import Space, SpaceType

_POLICY = {"min_independent_sources", "min_trust", "require_review"}


class CrewSetup:
    def __init__(self, commit: Commit, caller: Caller) -> None:
        self._commit = commit
        self._caller = caller

    async def load(self) -> None:
        tx, crew = self._commit.tx, self._caller.crew
        self._agents = {agent.name: agent.id for agent in await agents.of_crew(tx, crew)}
        self._spaces = {(space.name, space.owner): space for space in await spaces.of_crew(tx, crew)}

    @property
    def spaces(self) -> dict[str, Space]:
        """By id."""
        return {space.id: space for space in self._spaces.values()}

    def agent(self, name: str) -> str:
        if name not in self._agents:
            raise InvalidInput(f"no earlier line has the agent {name!r}.")
        return self._agents[name]

    def space(self, name: str, owner: str | None) -> str:
        if (space := self._spaces.get((name, owner and self.agent(owner)))) is None:
            raise InvalidInput(f"no earlier line has the space {name!r}.")
        return space.id

    async def add_agent(self, line: AgentLine) -> bool:
        """It gets no key until an admin issues one."""
        if line.name in self._agents:
            return False
        fields = line.model_dump(exclude={"type"})
        agent = Agent(id=new_id(), crew=self._caller.crew, created_at=self._commit.tick(), **fields)
        self._spaces["private", agent.id] = await enrol(
            self._commit, self._caller.id, agent, self._caller.space("shared")
        )
        self._agents[agent.name] = agent.id
        return True

    async def add_space(self, line: SpaceLine) -> bool:
        """One that exists takes the line's policy and settings only if it is empty and has none of its own."""
        tx, key = self._commit.tx, (line.space, line.owner and self.agent(line.owner))
        is_new = key not in self._spaces
        space = await self._create(line) if is_new else self._spaces[key]
        rules = line.model_dump(include=_POLICY) if space.type is not SpaceType.PRIVATE else {}
        ruled = space.model_copy(update=rules | {"settings": line.settings.model_dump_json(exclude_defaults=True)})
        untouched = not space.is_gated and space.settings == "{}"
        if ruled != space and untouched and not await transfer.holds_memories(tx, space.id):
            await spaces.update(tx, space := ruled)
            detail = rules | line.settings.model_dump(mode="json", exclude_defaults=True)
            self._commit.record(Action.SETTINGS_SET, self._caller.id, space=space.id, detail=detail)
        self._spaces[key] = space
        return is_new

    async def _create(self, line: SpaceLine) -> Space:
        space = await add_team_space(self._commit, self._caller.id, line.space)
        for name, access in line.grants.items():
            await set_grant(self._commit, self._caller.id, space.id, self.agent(name), Permission(access))
        return space
