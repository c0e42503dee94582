"""The scopes that are resident: lent to searches, kept up to date, and held to a budget."""

import logging
from collections import OrderedDict
from collections.abc import Iterable

from crewmind.core.telemetry import Telemetry
from crewmind.recall.resident.follower import Follower, TooFarBehind
from crewmind.recall.resident.loading import LARGEST_SHARE, Loader
from crewmind.recall.resident.retriever import ResidentRetriever
from crewmind.recall.resident.shard import Shard
from crewmind.store.writer import Commit
from crewmind_graph import agents
from crewmind_graph.agents import Position
from crewmind_graph.database import Database
from crewmind_graph.errors import DatabaseUnavailable
from crewmind_graph.indexed import Place
from crewmind_graph.scope import Selection

log = logging.getLogger(__name__)


class Residents:
    def __init__(self, database: Database, telemetry: Telemetry, dimensions: int, budget: int) -> None:
        self._database = database
        self._telemetry = telemetry
        self._dimensions = dimensions
        self._budget = budget
        self._followers: dict[str, Follower] = {}
        self._held: OrderedDict[Shard, tuple[str, Place, int]] = OrderedDict()
        """Each with its crew, place and bytes. The least recently used is first."""
        self._bytes = 0
        self._loader = Loader(database, dimensions, budget, self._adopt)

    async def retriever(self, crew: str, position: Position, selection: Selection) -> ResidentRetriever | None:
        """None if Neo4j's indexes must answer. It never waits for a scope to load."""
        if not self._budget or selection.as_of or selection.needs_scan:
            return None
        subjects = [None] if selection.scope.subject is None else list(dict.fromkeys(["", selection.scope.subject]))
        places = [Place(space, subject) for space in selection.spaces for subject in subjects]
        follower = await self._caught_up(crew, position)
        if missing := [place for place in places if not (follower and place in follower.shards)]:
            if not position.has_tasks:
                self._loader.note_demand(crew, missing)
            return None
        if not follower:
            return None
        shards = [follower.shards[place] for place in places]
        for shard in shards:
            self._held.move_to_end(shard)
        return ResidentRetriever(shards)

    def note(self, commit: Commit) -> None:
        if follower := self._followers.get(commit.crew):
            try:
                self._weigh(follower.note(commit))
            except Exception:
                self._drop_crew(commit.crew)  # Its shards may hold half of the commit.
                raise

    async def follow_all(self) -> None:
        """So that what is erased also leaves the shards that nobody asks."""
        applied = {crew: follower.seq for crew, follower in self._followers.items()}
        for crew, position in (await agents.positions(self._database, list(applied)) if applied else {}).items():
            if position.seq < applied[crew]:  # The database has been restored.
                self._drop_crew(crew)
            await self._caught_up(crew, position)

    async def close(self) -> None:
        await self._loader.close()

    async def _caught_up(self, crew: str, position: Position) -> Follower | None:
        if not (follower := self._followers.get(crew)):
            return None
        if position.tasks_ended > follower.tasks_ended or (
            position.has_tasks and position.tasks_ended == follower.tasks_ended
        ):
            self._drop_crew(crew)
        elif follower.seq < position.seq:
            try:
                with self._telemetry.stage("catch up"):
                    self._weigh(await follower.catch_up(position.seq))
            except TooFarBehind:
                self._drop_crew(crew)
            except DatabaseUnavailable:
                raise
            except Exception as error:  # A damaged row must not stop the recalls that Neo4j can answer.
                log.warning("A resident index could not catch up: %s", type(error).__name__)
                self._drop_crew(crew)
        return follower if self._followers.get(crew) is follower and not position.has_tasks else None

    async def _adopt(self, crew: str, position: Position, shards: dict[Place, Shard]) -> None:
        follower = self._followers.get(crew) or Follower(self._database, self._dimensions, crew, position)
        if follower.tasks_ended == position.tasks_ended:
            await follower.adopt(shards, position.seq)
            if self._followers.setdefault(crew, follower) is follower:
                self._hold(crew, follower)

    # The budget

    def _hold(self, crew: str, follower: Follower) -> None:
        new = {shard: place for place, shard in follower.shards.items() if shard not in self._held}
        for shard, place in new.items():
            self._held[shard] = (crew, place, 0)
        self._weigh(new)

    def _weigh(self, shards: Iterable[Shard]) -> None:
        for shard in self._held.keys() & shards:
            crew, place, before = self._held[shard]
            self._held[shard] = (crew, place, shard.bytes)
            self._bytes += shard.bytes - before
            if shard.bytes > LARGEST_SHARE * self._budget:
                self._evict(shard)
        while self._bytes > self._budget:
            self._evict(next(iter(self._held)))
        self._telemetry.resident_bytes.set(self._bytes)

    def _evict(self, shard: Shard) -> None:
        crew, place, size = self._held.pop(shard)
        self._bytes -= size
        del self._followers[crew].shards[place]
        if not self._followers[crew].shards:
            del self._followers[crew]
        self._telemetry.evictions.inc()
        self._telemetry.resident_bytes.set(self._bytes)

    def _drop_crew(self, crew: str) -> None:
        for shard in list(self._followers[crew].shards.values()) if crew in self._followers else ():
            self._evict(shard)
