"""A subject's profile: its pinned memories, standing instructions, and current facts and preferences."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.core.services import service
from crewmind.memories.filters import Filters, MemoryFilter
from crewmind.nlp.facts import profile_lines, span_of
from crewmind.nlp.text.own_text import Span
from crewmind.reading.comparison import Comparer
from crewmind.reading.readings import Assertion, Readings
from crewmind.reading.updates import Outcome, clashes
from crewmind.recall.hits import Hit, HitReader
from crewmind.recall.repeats import wording
from crewmind_graph import readings
from crewmind_graph.database import Database
from crewmind_graph.facts import IN_A_PROFILE, Category
from crewmind_graph.memories import Memory
from crewmind_graph.scope import Selection

BEARING = 5
"""So many of a context's best hits bear on its query enough to bring their lines forward."""


class ProfileLine(NamedTuple):
    assertion: Assertion
    is_disputed: bool

    @property
    def memory(self) -> Memory:
        return self.assertion.memory


@service
class Profiles:
    database: Database
    comparer: Comparer
    filters: Filters
    hit_reader: HitReader
    readings: Readings

    async def of_subject(self, caller: Caller, subject: str | None) -> tuple[Caller, list[ProfileLine]]:
        reader = caller.reading_for(subject or "")
        caller, selection = await self.filters.select(reader, MemoryFilter())
        return caller, await self.within(selection)

    async def within(self, selection: Selection) -> list[ProfileLine]:
        """The most wanted first: what is pinned, and then by category, the latest first."""
        ids = await readings.profile(self.database, selection, selection.scope.subject or "")
        hits = await self.hit_reader.read_unranked(selection, ids)
        read = await self.readings.read_if_possible([hit.memory for hit in hits])
        hits = [replace(hit, memory=memory) for hit, memory in zip(hits, read, strict=True)]
        if await self.comparer.catch_up([hit.memory for hit in hits]):
            hits = await self.hit_reader.relinked(selection, hits)
        told = [(hit.memory, hit.text, profile_lines(hit.memory, hit.text)) for hit in hits if hit.text]
        assertions = await self.readings.assertions(told)
        return _current_lines(assertions, [*hits, *await self.hit_reader.linked(selection, hits)])


def by_need(lines: Sequence[ProfileLine], hits: Sequence[Hit]) -> list[ProfileLine]:
    """For when not all fit: what is pinned, instructions, what bears on the query, and the rest as they come."""
    bearing = {hit.memory.id for hit in hits[:BEARING]}

    def is_put_off(line: ProfileLine) -> tuple[bool, bool]:
        is_binding = line.memory.pinned or line.assertion.fact.category is Category.INSTRUCTION
        return not is_binding, not is_binding and line.memory.id not in bearing

    return sorted(lines, key=is_put_off)


def _current_lines(assertions: Sequence[Assertion], hits: Sequence[Hit]) -> list[ProfileLine]:
    """Each wording once, as it was last said. A pinned line stays even if it is outdated, and is then disputed."""
    outdated, disputed = defaultdict[str, list[Span]](list), defaultdict[str, list[Span]](list)
    for found in clashes([hit.said for hit in hits]):
        if found.outcome is Outcome.UPDATE:
            outdated[found.older.memory.id] += found.older_facts or _all_of(found.older.memory)
        elif found.outcome is Outcome.DISPUTE:
            disputed[found.older.memory.id] += found.older_facts or _all_of(found.older.memory)
            disputed[found.newer.memory.id] += found.newer_facts or _all_of(found.newer.memory)
    latest: dict[tuple[str, str], Assertion] = {}
    for assertion in sorted(assertions, key=lambda each: not each.memory.pinned):
        latest.setdefault((wording(assertion.text), (assertion.memory.speaker or "").casefold()), assertion)
    lines = []
    for assertion in latest.values():
        id, span = assertion.memory.id, span_of(assertion.fact)
        is_outdated = any(map(span.overlaps, outdated[id]))
        if assertion.memory.pinned or not is_outdated:
            lines.append(ProfileLine(assertion, is_outdated or any(map(span.overlaps, disputed[id]))))
    return sorted(lines, key=lambda line: (not line.memory.pinned, IN_A_PROFILE.index(line.assertion.fact.category)))


def _all_of(memory: Memory) -> list[Span]:
    """A link that names no facts says nothing of one line among several."""
    return [span_of(fact) for fact in memory.facts or ()] if len(memory.facts or ()) == 1 else []
