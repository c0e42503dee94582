"""Has the judge compare each memory's facts with those near them, and links the memories. It retires none."""

import logging
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from cachetools import LRUCache

from crewmind.core.chores import Chore, Worker
from crewmind.core.clock import Clock
from crewmind.core.errors import Unavailable
from crewmind.core.services import service
from crewmind.nlp.claims import LONGEST_JUDGED, SURE, normalised
from crewmind.nlp.facts import compared_facts, span_of
from crewmind.nlp.judge import Judge
from crewmind.nlp.models.cross_encoders import Pair, Verdict
from crewmind.reading.directory import Directory
from crewmind.reading.names import Naming, key_at, name_key
from crewmind.reading.neighbours import Neighbours
from crewmind.reading.readings import Assertion, Readings, in_order
from crewmind.reading.rivals import Rival, Rivals
from crewmind.reading.tagging import Tagging
from crewmind.reading.updates import (
    LIKELY,
    RIVALS_ODDS,
    among_neighbours,
    are_two_voices,
    in_voices,
    is_old_news,
    odds_by_relations,
    with_odds,
)
from crewmind.store.texts import Texts
from crewmind.store.writer import Commit, Writer
from crewmind_graph import conflicts, entities, spaces
from crewmind_graph.conflicts import Edge, LinkType
from crewmind_graph.database import Database
from crewmind_graph.facts import IN_A_PROFILE, Category
from crewmind_graph.memories import Memory, Status
from crewmind_graph.records import token
from crewmind_graph.relations import End
from crewmind_graph.scope import Scope, Selection
from crewmind_graph.speakers import is_program

log = logging.getLogger(__name__)

BATCH = 10
NEIGHBOURS = 4
MOST_FACTS = 12
"""Of one memory, those of a profile first."""
ALLOWANCE, REGAINED_A_SECOND = 60, 0.1
"""How many facts of one subject the requests may check ahead of the worker. After a bulk load they would crawl."""
MOST_FOR_A_REQUEST = 20
MOST_ALLOWANCES = 10_000

_Pair = tuple[Assertion, Assertion]
_Compare = Callable[[Sequence[Pair]], Awaitable[list[Verdict]]]


class _Judged(NamedTuple):
    earlier: Assertion
    later: Assertion
    chance: float
    """That the two cannot both hold."""
    tells_of_change: bool


@service
class Comparer(Worker):
    clock: Clock
    database: Database
    writer: Writer
    directory: Directory
    judge: Judge
    neighbours: Neighbours
    readings: Readings
    rivals: Rivals
    tagging: Tagging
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
            edges = await self._edges(await self.tagging.tag(due), self.judge.compare_locally)
        except Unavailable as error:
            log.warning("Updates are marked once the worker can run: %s", error)
            return False
        await self._record(due, edges, is_final=not self.judge.llm.name)
        return bool(edges)

    async def _work(self, batch: Sequence[Memory]) -> int:
        read = await self.readings.read_by_llm(await self.tagging.tag(batch))
        edges = await self._edges(read, self.judge.compare)
        await self._record(batch, edges, is_final=True)
        return sum(edge.type is not LinkType.MAY_UPDATE for edge in edges)

    async def _record(self, batch: Sequence[Memory], edges: Sequence[Edge], is_final: bool) -> None:
        async def work(commit: Commit) -> None:
            checked = [memory.id for memory in batch if is_final]
            commit.changes_only = await conflicts.record(commit.tx, checked, edges, commit.now)

        await self.writer.maintain(batch[0].crew, work)

    async def _edges(self, batch: Sequence[Memory], compare: _Compare) -> list[Edge]:
        """Each is compared with what its author may read."""
        judged, now = [], self.clock()
        in_force = [each for each in batch if each.status is Status.ACTIVE and each.expires_at > now and each.facts]
        names = await entities.names_in(self.database, [each.id for each in in_force])
        readable = {id: await spaces.of_agent(self.database, id) for id in {each.author for each in in_force}}
        for memory, text in await self.texts.without_lost(each for each in in_force if not each.held_for):
            selection = Selection(Scope(tuple(space.id for space in readable[memory.author]), memory.subject, now))
            own = names.get(memory.id, [])
            related = (key_at(fact, end) for fact in memory.relations or () for end in End)
            known = await self.directory.resolve(selection, {*map(name_key, own), *related})
            naming = Naming(own, known)
            for pairs in await self._pairs(memory, text, selection, naming):
                judged += await self._judged(pairs, compare, naming)
            judged += await self._judged_rivals(await self.rivals.of(memory, text, selection, known), compare, naming)
        return list(_edges_of(judged))

    async def _judged(self, pairs: Sequence[_Pair], compare: _Compare, naming: Naming) -> list[_Judged]:
        verdicts, judged = await compare([_as_asked(*pair, naming) for pair in pairs]), []
        odds = (odds_by_relations(earlier.memory, span_of(earlier.fact), later.memory) for earlier, later in pairs)
        chances = among_neighbours(map(with_odds, (verdict.differs for verdict in verdicts), odds))
        for (earlier, later), verdict, chance in zip(pairs, verdicts, chances, strict=True):
            parts = await self._changed_parts(earlier, later, naming) if chance >= SURE else [earlier]
            judged += [_Judged(part, later, chance, verdict.updates > verdict.contradicts) for part in parts]
        return judged

    async def _judged_rivals(self, rivals: Sequence[Rival], compare: _Compare, naming: Naming) -> list[_Judged]:
        rivals = [each for each in rivals if each.is_certain or _are_comparable(each.earlier.memory, each.later.memory)]
        doubtful = [each for each in rivals if not each.is_certain and _may_clash(each.earlier, each.later)]
        verdicts = await compare([_as_asked(each.earlier, each.later, naming) for each in doubtful])
        return [_Judged(each.earlier, each.later, 1.0, True) for each in rivals if each.is_certain] + [
            _Judged(
                each.earlier, each.later, with_odds(verdict.differs, RIVALS_ODDS), verdict.updates > verdict.contradicts
            )
            for each, verdict in zip(doubtful, verdicts, strict=True)
        ]

    async def _changed_parts(self, earlier: Assertion, later: Assertion, naming: Naming) -> list[Assertion]:
        """Of a note that was compared whole, the sentences that no longer hold, if the judge can tell."""
        start, whole = earlier.fact.start, span_of(earlier.fact)
        parts = [
            earlier._replace(fact=fact, words=earlier.words[fact.start - start : fact.end - start])
            for fact in earlier.memory.facts or ()
            if whole.overlaps(span_of(fact)) and span_of(fact) != whole and fact.start >= start
        ]
        verdicts = await self.judge.compare_locally([_as_asked(part, later, naming) for part in parts])
        return [part for part, verdict in zip(parts, verdicts, strict=True) if verdict.differs >= LIKELY] or [earlier]

    async def _pairs(self, memory: Memory, text: str, selection: Selection, naming: Naming) -> list[list[_Pair]]:
        """Each of its facts with the nearest that it may clash with, the earlier of the two first."""

        def may_have(other: Memory) -> bool:
            is_repeat = other.id == memory.id or normalised(other.content or "") == normalised(text)
            return _are_comparable(memory, other) and not is_repeat

        def is_wanted(own: Assertion, other: Assertion) -> bool:
            return _may_clash(*in_order(own, other))

        facts = sorted(compared_facts(memory, text), key=lambda fact: fact.category is Category.STATEMENT)[:MOST_FACTS]
        pairs = []
        for own in await self.readings.assertions([(memory, text, facts)]):
            wanted = partial(is_wanted, own)
            near = await self.neighbours.nearest(own.text, selection, may_have, NEIGHBOURS, wanted, naming)
            pairs.append([in_order(own, other) for other in near])
        return pairs

    def _is_allowed(self, memory: Memory) -> bool:
        key, now = token(memory.crew, memory.subject), time.monotonic()
        left, at = self._allowances.get(key, (ALLOWANCE, now))
        left = min(left + REGAINED_A_SECOND * (now - at), ALLOWANCE)
        cost = min(len(compared_facts(memory, memory.content or "")), MOST_FACTS) or 1
        self._allowances[key] = left - cost * (left >= cost), now
        return left >= cost

    @cached_property
    def _allowances(self) -> LRUCache[str, tuple[float, float]]:
        return LRUCache(MOST_ALLOWANCES)


def _are_comparable(one: Memory, other: Memory) -> bool:
    return is_program(one.spoken_as) == is_program(other.spoken_as)


def _may_clash(earlier: Assertion, later: Assertion) -> bool:
    """Two people may each say "I live in..." and both be right."""
    is_personal = earlier.fact.category in IN_A_PROFILE or later.fact.category in IN_A_PROFILE
    return not (
        max(len(earlier.text), len(later.text)) > LONGEST_JUDGED
        or normalised(earlier.text) == normalised(later.text)
        or earlier.fact.category is Category.FORGET
        or (is_personal and are_two_voices(earlier.memory, later.memory))
        or is_old_news(earlier.memory, earlier.text, later.memory, later.text)
    )


def _as_asked(earlier: Assertion, later: Assertion, naming: Naming) -> Pair:
    are_two = are_two_voices(earlier.memory, later.memory)
    return in_voices(naming.unified(earlier.text), naming.unified(later.text), are_two)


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
