"""Keeps one crew's shards in step with its events, whichever process recorded them."""

import asyncio
from collections.abc import Iterable, Sequence

from crewmind.recall.resident.shard import Shard
from crewmind.store.actions import Action
from crewmind.store.writer import Commit
from crewmind_graph import events, indexed
from crewmind_graph.agents import Position
from crewmind_graph.database import Database
from crewmind_graph.erasure import ERASED
from crewmind_graph.events import Event
from crewmind_graph.indexed import Indexed, Place

MOST_BEHIND = 500
"""Memories that a request may wait for. Further behind, the shards are loaded afresh."""
_COMMITS_KEPT = 20


class TooFarBehind(Exception):
    pass


class Follower:
    def __init__(self, database: Database, dimensions: int, crew: str, position: Position) -> None:
        self.shards: dict[Place, Shard] = {}
        self.seq = position.seq
        """Every event up to this one has been applied."""
        self.tasks_ended = position.tasks_ended
        self._database = database
        self._dimensions = dimensions
        self._crew = crew
        self._catching_up = asyncio.Lock()
        self._own: dict[int, tuple[int, Sequence[Indexed]]] = {}
        """What this process's commits added, and their last events, by the event before their first."""

    async def adopt(self, shards: dict[Place, Shard], loaded_from: int) -> None:
        """Goes back to where their loading began. It does the others no harm to be told of an event twice."""
        async with self._catching_up:
            self.seq = min(self.seq, loaded_from)
            self.shards = shards | self.shards

    def note(self, commit: Commit) -> list[Shard]:
        """Takes this process's own commit with no query, if it only adds. Returns the shards that grew."""
        of_memories = [each for each in commit.events if each.memory or each.action == Action.SESSION_ENDED]
        if commit.events and len(of_memories) == len(commit.written):
            self._own[commit.events[0].seq - 1] = (commit.events[-1].seq, commit.written)
        return self._take_own()

    async def catch_up(self, seq: int) -> list[Shard]:
        """Afterwards the shards hold all that had been acknowledged up to that event. Returns those that changed."""
        async with self._catching_up:
            if (after := self.seq) >= seq:
                return []
            if seq - after > MOST_BEHIND:
                raise TooFarBehind
            found = await events.page(self._database, self._crew, after=after, up_to=seq, limit=MOST_BEHIND)
            ids = list(self._concerned(found))
            if len(ids) > MOST_BEHIND:
                raise TooFarBehind
            memories = await indexed.read(self._database, ids, self._dimensions) if ids else []
            gone = set(ids) - {memory.id for memory in memories}
            changed = [*self._put(memories), *self._remove(gone)]
            self.seq = max(self.seq, _last_whole(after, found, gone))
            return changed + self._take_own()

    def _take_own(self) -> list[Shard]:
        grown = []
        while self.seq in self._own:
            self.seq, written = self._own.pop(self.seq)
            grown += self._put(written)
        self._own = {after: self._own[after] for after in sorted(self._own)[-_COMMITS_KEPT:] if after > self.seq}
        return grown

    def _concerned(self, found: Sequence[Event]) -> dict[str, None]:
        """The memories that the events may have changed. Ending a session changes the kind of its turns."""
        ended = [each.target or "" for each in found if each.action == Action.SESSION_ENDED]
        turns = (id for session in ended for shard in self.shards.values() for id in shard.turns_of(session))
        return dict.fromkeys([*(each.memory for each in found if each.memory), *turns])

    def _put(self, memories: Iterable[Indexed]) -> list[Shard]:
        changed = []
        for memory in memories:
            for subject in (None, memory.facets.subject):
                if (shard := self.shards.get(Place(memory.space, subject))) and shard.put(memory):
                    changed.append(shard)
        return changed

    def _remove(self, ids: set[str]) -> list[Shard]:
        return [shard for shard in self.shards.values() for id in ids & shard.members.keys() if shard.remove(id)]


def _last_whole(after: int, found: Sequence[Event], gone: set[str]) -> int:
    """Neo4j shows a commit's new head before its indexes have the rest. What is not whole yet is read again later."""
    awaited = gone - {each.memory for each in found if each.status == ERASED}
    for event in found:
        if event.seq != after + 1 or (event.digest and event.memory in awaited):
            break
        after = event.seq
    return after
