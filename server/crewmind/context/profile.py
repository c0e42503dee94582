"""A subject's profile: its pinned memories, standing instructions, and current facts and preferences."""

import asyncio
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.kit.inputs import Name, checked
from crewmind.kit.services import service
from crewmind.memories.filters import Filters, MemoryFilter
from crewmind.nlp.text.standing import Category
from crewmind.nlp.text.statements import statements
from crewmind.nlp.text.supersession import overrides
from crewmind.policy.profile_lines import profile_lines
from crewmind.policy.updates import Said, clashes, is_later, may_update
from crewmind.recall.hits import Hit, HitReader
from crewmind.recall.repeats import wording
from crewmind_graph import gists
from crewmind_graph.database import Database
from crewmind_graph.memories import Kind, Memory, Origin
from crewmind_graph.scope import Selection

MOST_OF_A_SORT = 100
"""Pinned memories, instructions, and the others: the latest so many of each are read."""
LONGEST_PINNED = 1_000
_WANTED = (Category.INSTRUCTION, Category.PROFILE, Category.FACT, Category.PREFERENCE)


class ProfileLine(NamedTuple):
    text: str
    """Exactly as it stands in the memory."""
    category: Category
    memory: Memory
    is_disputed: bool = False


@service
class Profiles:
    database: Database
    filters: Filters
    hit_reader: HitReader

    async def of_subject(self, caller: Caller, subject: str | None) -> tuple[Caller, list[ProfileLine]]:
        reader = caller.reading_for(checked(Name | None, subject, "subject") or "")
        caller, selection = await self.filters.select(reader, MemoryFilter())
        return caller, await self.within(selection)

    async def within(self, selection: Selection) -> list[ProfileLine]:
        """The most wanted first: what is pinned, and then by category, the latest first."""
        ids = await gists.profile(self.database, selection, MOST_OF_A_SORT)
        hits = await self.hit_reader.read_unranked(selection, ids, len(ids))
        linked = await self.hit_reader.linked(selection, hits)
        return await asyncio.to_thread(_current_lines, hits, linked) if hits else []


def _current_lines(hits: Sequence[Hit], linked: Sequence[Hit]) -> list[ProfileLine]:
    """A pinned line stays even if it is outdated, and is then marked as disputed."""
    latest: dict[tuple[str, str], tuple[ProfileLine, Hit]] = {}
    for hit in sorted(hits, key=lambda hit: not hit.memory.pinned):
        for line in _lines_of(hit):
            latest.setdefault((wording(line.text), (hit.memory.speaker or "").casefold()), (line, hit))
    lines = [line for line, _ in latest.values()]
    said = [*(_said(hit, line.text) for line, hit in latest.values()), *(_said(hit, hit.text or "") for hit in linked)]
    outdated, disputed = _overridden(lines, said), set[int]()
    places = {id(each): n for n, each in enumerate(said)}
    for found in clashes(said):
        if found.is_update:
            outdated.add(places[id(found.older)])
        else:
            disputed |= {places[id(found.older)], places[id(found.newer)]}
    current = [
        line._replace(is_disputed=n in disputed or n in outdated)
        for n, line in enumerate(lines)
        if line.memory.pinned or n not in outdated
    ]
    return sorted(current, key=lambda line: (not line.memory.pinned, _WANTED.index(line.category)))


def _overridden(lines: Sequence[ProfileLine], said: Sequence[Said]) -> set[int]:
    orders = [n for n, line in enumerate(lines) if line.category is Category.INSTRUCTION]
    return {
        old
        for new, old in permutations(orders, 2)
        if is_later(said[new], said[old])
        and overrides(lines[new].text, lines[old].text)
        and may_update(said[new], said[old])
    }


def _lines_of(hit: Hit) -> list[ProfileLine]:
    memory, text = hit.memory, (hit.text or "").strip()
    lines = profile_lines(memory, text)
    if memory.pinned and text and memory.origin is not Origin.SUMMARY and (len(text) <= LONGEST_PINNED or not lines):
        category = Category.INSTRUCTION if memory.kind is Kind.PROCEDURAL else Category.FACT
        return [ProfileLine(text[:LONGEST_PINNED], lines[0].category if lines else category, memory)]
    return [ProfileLine(line.text, line.category, memory) for line in lines]


def _said(hit: Hit, text: str) -> Said:
    """A link is about a whole memory, so it says nothing of one line among several."""
    is_most_of_it = 2 * len(text) >= len(hit.text or "")
    return Said(hit.memory, statements(text, hit.memory.speaker), hit.trust, hit.links if is_most_of_it else {})
