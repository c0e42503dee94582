"""Has the judge compare each memory's facts with those near them, and links the memories. It retires none."""

import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from crewmind.kit.clock import Clock
from crewmind.kit.errors import Unavailable
from crewmind.kit.services import service
from crewmind.nlp.judge import Judge
from crewmind.nlp.models.cross_encoders import Pair, Verdict
from crewmind.policy.claims import LONGEST_JUDGED, normalised
from crewmind.policy.facts import compared_facts, span_of
from crewmind.policy.updates import LIKELY, SURE, among_neighbours, are_two_voices, in_voices, is_old_news
from crewmind.reading.neighbours import Neighbours
from crewmind.reading.readings import Readings, Telling
from crewmind.runtime.chores import Chore, Worker
from crewmind.store.texts import Texts
from crewmind.store.writer import Writer
from crewmind_graph import conflicts, spaces
from crewmind_graph.conflicts import Edge, LinkType
from crewmind_graph.database import Database
from crewmind_graph.facts import IN_A_PROFILE, Category
from crewmind_graph.memories import Memory, Status
from crewmind_graph.records import token
from crewmind_graph.scope import Scope, Selection
from crewmind_graph.speakers import is_program

log = logging.getLogger(__name__)

BATCH = 10
NEIGHBOURS = 4
MOST_FACTS = 12
"""Of one memory, those of a profile first."""
ALLOWANCE, REGAINED_A_SECOND = 40, 0.5
"""How many memories of one subject the requests may check ahead of the worker. After a bulk load they would crawl."""
MOST_FOR_A_REQUEST = 20
MOST_ALLOWANCES = 10_000

_Compare = Callable[[Sequence[Pair]], Awaitable[list[Verdict]]]


class _Judged(NamedTuple):
    earlier: Telling
    later: Telling
    chance: float
    """That the two cannot both hold."""
    tells_of_change: bool


@service
class Comparer(Worker):
    clock: Clock
    database: Database
    writer: Writer
    judge: Judge
    neighbours: Neighbours
    readings: Readings
    texts: Texts

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        return [Chore(conflicts.UNCHECKED, self._work, BATCH, gives_way=True)]

    async def catch_up(self, needed: Sequence[Memory]) -> bool:
        """Checks those that the worker has not, so that a caller sees its own write. True if any was linked."""
        waiting = [memory for memory in needed if memory.unchecked_since][:MOST_FOR_A_REQUEST]
        due = list(filter(self._is_allowed, waiting))
        if not (due and self.judge.cross_encoders.can_judge_soon and self.readings.reader.is_ready):
            return False
        try:
            edges = await self._edges(await self.readings.read(due), self.judge.compare_locally)
        except Unavailable as error:
            log.warning("Updates are marked once the worker can run: %s", error)
            return False
        await self._record(due, edges, is_final=not self.judge.consultant.name)
        return bool(edges)

    async def _work(self, batch: Sequence[Memory]) -> int:
        read = await self.readings.read_by_llm(await self.readings.read(batch))
        edges = await self._edges(read, self.judge.compare)
        await self._record(batch, edges, is_final=True)
        return sum(edge.type is not LinkType.MAY_UPDATE for edge in edges)

    async def _record(self, batch: Sequence[Memory], edges: Sequence[Edge], is_final: bool) -> None:
        checked = [memory.id for memory in batch if is_final]
        await self.writer.maintain(
            batch[0].crew, lambda commit: conflicts.record(commit.tx, checked, edges, commit.now)
        )

    async def _edges(self, batch: Sequence[Memory], compare: _Compare) -> list[Edge]:
        judged, now = [], self.clock()
        in_force = [each for each in batch if each.status is Status.ACTIVE and each.expires_at > now]
        for memory, text in await self.texts.without_lost(each for each in in_force if not each.held_for):
            for pairs in await self._pairs(memory, text):
                judged += await self._judged(pairs, compare)
        return list(_edges_of(judged))

    async def _judged(self, pairs: Sequence[tuple[Telling, Telling]], compare: _Compare) -> list[_Judged]:
        verdicts, judged = await compare([_as_asked(*pair) for pair in pairs]), []
        chances = among_neighbours(verdict.differs for verdict in verdicts)
        for (earlier, later), verdict, chance in zip(pairs, verdicts, chances, strict=True):
            parts = await self._changed_parts(earlier, later) if chance >= SURE else [earlier]
            judged += [_Judged(part, later, chance, verdict.updates > verdict.contradicts) for part in parts]
        return judged

    async def _changed_parts(self, earlier: Telling, later: Telling) -> list[Telling]:
        """Of a note that was compared whole, the sentences that no longer hold, if the judge can tell."""
        start, whole = earlier.fact.start, span_of(earlier.fact)
        parts = [
            earlier._replace(fact=fact, words=earlier.words[fact.start - start : fact.end - start])
            for fact in earlier.memory.facts or ()
            if whole.overlaps(span_of(fact)) and span_of(fact) != whole and fact.start >= start
        ]
        verdicts = await self.judge.compare_locally([_as_asked(part, later) for part in parts])
        return [part for part, verdict in zip(parts, verdicts, strict=True) if verdict.differs >= LIKELY] or [earlier]

    async def _pairs(self, memory: Memory, text: str) -> list[list[tuple[Telling, Telling]]]:
        """Each of its facts with the nearest that its author may read, the earlier of the two first."""
        facts = sorted(compared_facts(memory, text), key=lambda fact: fact.category is Category.STATEMENT)[:MOST_FACTS]
        readable = tuple(space.id for space in await spaces.of_agent(self.database, memory.author)) if facts else ()
        selection, pairs = Selection(Scope(readable, memory.subject, self.clock())), []
        for own in await self.readings.tellings([(memory, text, facts)]):

            def is_wanted(other: Memory, words: str = normalised(own.text)) -> bool:
                is_repeat = other.id == memory.id or normalised(other.content or "") == words
                return is_program(other.spoken_as) == is_program(memory.spoken_as) and not is_repeat

            near = await self.neighbours.nearest(own.text, selection, is_wanted, NEIGHBOURS)
            in_order = (
                (own, other) if own.memory.chronology < other.memory.chronology else (other, own) for other in near
            )
            pairs.append([pair for pair in in_order if _may_clash(*pair)])
        return pairs

    def _is_allowed(self, memory: Memory) -> bool:
        key, now = token(memory.crew, memory.subject), time.monotonic()
        left, at = self._allowances.pop(key, (ALLOWANCE, now))
        left = min(left + REGAINED_A_SECOND * (now - at), ALLOWANCE)
        if len(self._allowances) >= MOST_ALLOWANCES:
            del self._allowances[next(iter(self._allowances))]
        self._allowances[key] = left - (left >= 1), now
        return left >= 1

    @cached_property
    def _allowances(self) -> dict[str, tuple[float, float]]:
        return {}


def _may_clash(earlier: Telling, later: Telling) -> bool:
    """Two people may each say "I live in..." and both be right."""
    is_personal = earlier.fact.category in IN_A_PROFILE or later.fact.category in IN_A_PROFILE
    return not (
        max(len(earlier.text), len(later.text)) > LONGEST_JUDGED
        or normalised(earlier.text) == normalised(later.text)
        or earlier.fact.category is Category.FORGET
        or (is_personal and are_two_voices(earlier.memory, later.memory))
        or is_old_news(earlier.memory, earlier.text, later.memory, later.text)
    )


def _as_asked(earlier: Telling, later: Telling) -> Pair:
    return in_voices(earlier.text, later.text, are_two_voices(earlier.memory, later.memory))


def _edges_of(judged: Sequence[_Judged]) -> Iterator[Edge]:
    """One for each two memories: of their sure verdicts if there are any, and else of the likely ones."""
    by_memories: dict[tuple[str, str], list[_Judged]] = defaultdict(list)
    for each in judged:
        if each.chance >= LIKELY:
            by_memories[each.later.memory.id, each.earlier.memory.id].append(each)
    for (newer, older), own in by_memories.items():
        best, type = max(own, key=lambda each: each.chance), LinkType.MAY_UPDATE
        if best.chance >= SURE:
            is_change = best.tells_of_change and best.earlier.memory.subject == best.later.memory.subject
            type = LinkType.UPDATES if is_change else LinkType.CONTRADICTS
            own = [each for each in own if each.chance >= SURE]
        newer_facts = [at for each in own for at in span_of(each.later.fact)]
        older_facts = [at for each in own for at in span_of(each.earlier.fact)]
        yield Edge(newer, older, type, best.chance, newer_facts, older_facts)
