"""Finds what a context may quote, within each section's limit."""

import asyncio
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated

from pydantic import Field

from crewmind.core import limits
from crewmind.core.inputs import Input, up_to
from crewmind.core.services import service
from crewmind.lifecycle.decay import current_importance, standing
from crewmind.memories.frame import Section
from crewmind.recall.context.profile import ProfileLine, by_need
from crewmind.recall.context.quoting import may_need_neighbour, section_of
from crewmind.recall.hits import Hit, HitReader, unranked
from crewmind.recall.repeats import folded
from crewmind.recall.search import Search
from crewmind.store.texts import Texts
from crewmind_graph.memories import Kind, Memory

IMPORTANCE_SHARE = 0.1
"""How far decayed importance may move a memory against its relevance."""
SURE_FACTS = 2
"""So many facts are offered early, however much history outranks them."""
EARLY = 8
CHARACTERS_A_TOKEN, TOKENS_A_LABEL = 4.5, 2
MOST_NOTES = 1_000
WORTH_A_SEARCH = 1.25

_FACTS, _HISTORY = [Kind.SEMANTIC, Kind.PERCEPTUAL], [Kind.EPISODIC, Kind.WORKING]

Limit = Annotated[int, Field(ge=0), up_to(limits.HITS)]


class SectionLimits(Input):
    """The most memories in each section of a context."""

    guidelines: Limit = Field(5, description="5 by default.")
    facts: Limit = Field(20, description="By default 20, or as many short ones as fit.")
    history: Limit = Field(30, description="By default 30, or as many short ones as fit.")
    session: Limit = Field(30, description="30 by default.")
    profile: Limit = Field(
        100, description="Lines. 100 by default. A limit above, if given, also counts the profile's memories."
    )


@dataclass(frozen=True)
class Gathered:
    """Each list has the most wanted first."""

    profile: Sequence[ProfileLine]
    session: Sequence[Hit]
    guidelines: Sequence[Hit]
    recalled: Sequence[Hit]
    """Facts and history."""
    neighbours: Mapping[str, Sequence[Memory]]
    by_relevance: Sequence[Hit]
    unavailable: int

    @property
    def memories(self) -> list[Memory]:
        own = [hit.memory for hit in (*self.session, *self.guidelines, *self.recalled)]
        return (
            own
            + [line.memory for line in self.profile]
            + [memory for each in self.neighbours.values() for memory in each]
        )


@service
class Gatherer:
    hit_reader: HitReader
    texts: Texts

    async def gather(
        self, search: Search, caps: SectionLimits, lines: Sequence[ProfileLine], current: Sequence[Memory], budget: int
    ) -> Gathered:
        search, spare = replace(search, applies_updates=False), len(current)
        both = [*(_FACTS if caps.facts else ()), *(_HISTORY if caps.history else ())]
        procedures, facts, mixed = await asyncio.gather(
            _find(search.only([Kind.PROCEDURAL]), caps.guidelines, spare),
            _find(search.only(_FACTS), caps.facts if caps.history else 0, spare),
            _find(search.only(both), caps.facts + caps.history, spare),
        )
        if (roomier := _for_short_notes(caps, mixed, budget)) != caps:
            caps, wanted = roomier, max(roomier.facts, roomier.history)
            mixed = await _find(search.only(both), wanted, spare) if wanted > WORTH_A_SEARCH * len(mixed) else mixed
        ranked = _with_facts(_by_worth(mixed, search.selection.scope.now), facts)
        in_session, found = {memory.id for memory in current}, folded([*ranked, *procedures], by_text_alone=True)
        past = [hit for hit in found if caps.history and hit.memory.id not in in_session]
        neighbours, hits = await asyncio.gather(self._neighbours(search, past, in_session), search.apply_updates(found))
        texts = await asyncio.gather(*map(self.texts.if_available, current))
        marked = {hit.memory.id: hit for hit in hits}
        session = [_as_turn(each, text, marked.get(each.id), search) for each, text in zip(current, texts, strict=True)]
        profile, others = _capped(caps, by_need(lines, hits), [hit for hit in hits if hit.memory.id not in in_session])
        guidelines = [hit for hit in others if hit.text and section_of(hit.memory) is Section.GUIDELINES]
        recalled = [hit for hit in others if hit.text and hit not in guidelines]
        return Gathered(
            profile=profile,
            session=[hit for hit in session if hit.text],
            guidelines=sorted(guidelines, key=lambda hit: -standing(hit.memory)),
            recalled=recalled,
            neighbours=neighbours,
            by_relevance=[hit for hit in sorted(hits, key=lambda hit: -hit.ranked.score) if hit.ranked.score],
            unavailable=sum(not hit.text for hit in (*others, *session)),
        )

    async def _neighbours(self, search: Search, hits: Sequence[Hit], shown: set[str]) -> dict[str, list[Memory]]:
        """The turns next to those that may be half of a question and its answer, if they too may be recalled."""
        ids = [hit.memory.id for hit in hits if may_need_neighbour(hit)]
        near = await search.probe.retriever.adjacent(search.selection, ids) if ids else {}
        unread = list({id for own in near.values() for id in own} - shown - {hit.memory.id for hit in hits})
        read = await self.hit_reader.read_unranked(search.selection, unread)
        allowed = {hit.memory.id: _with_text(hit) for hit in (*hits, *read) if hit.text}
        return {
            id: sorted((allowed[each] for each in own if each in allowed), key=lambda turn: turn.position or 0)
            for id, own in near.items()
        }


async def _find(search: Search, limit: int, spare: int) -> list[Hit]:
    return (await search.run(limit + spare))[1] if limit else []


def _for_short_notes(caps: SectionLimits, found: Sequence[Hit], budget: int) -> SectionLimits:
    """The budget is the limit: one that the caller did not give grows until the notes would fill it."""
    own = Counter(section_of(hit.memory).lower() for hit in found)
    full = [
        name for name in ("facts", "history") if name not in caps.model_fields_set and own[name] >= getattr(caps, name)
    ]
    tokens = sum(len(hit.text or "") / CHARACTERS_A_TOKEN + TOKENS_A_LABEL for hit in found)
    fitting = min(math.ceil(budget * len(found) / tokens), MOST_NOTES) if full else 0
    raised = {name: fitting for name in full if fitting > getattr(caps, name)}
    return SectionLimits.model_construct(caps.model_fields_set, **(vars(caps) | raised)) if raised else caps


def _with_text(hit: Hit) -> Memory:
    return hit.memory if hit.memory.content else hit.memory.model_copy(update={"content": hit.text})


def _by_worth(hits: Sequence[Hit], now: datetime) -> list[Hit]:
    return sorted(
        hits, key=lambda hit: -hit.ranked.score * (1 + IMPORTANCE_SHARE * current_importance(hit.memory, now))
    )


def _with_facts(mixed: Sequence[Hit], facts: Sequence[Hit]) -> list[Hit]:
    own = {hit.memory.id: hit for hit in mixed}
    ordered = (*mixed[:EARLY], *facts[:SURE_FACTS], *mixed[EARLY:], *facts[SURE_FACTS:])
    return list({hit.memory.id: own.get(hit.memory.id, hit) for hit in ordered}.values())


def _as_turn(memory: Memory, text: str | None, recalled: Hit | None, search: Search) -> Hit:
    """A turn of the current session, with what recall has made of it."""
    return replace(recalled, repeats=()) if recalled else replace(unranked(memory, text), weights=search.term_shares)


def _capped(
    caps: SectionLimits, lines: Sequence[ProfileLine], hits: Sequence[Hit]
) -> tuple[list[ProfileLine], list[Hit]]:
    taken = Counter[str]()

    def fits(section: Section) -> bool:
        taken[limit := section.lower()] += 1
        return bool(taken[limit] <= getattr(caps, limit))

    sections = {line.memory.id: section_of(line.memory) for line in lines[: caps.profile]}
    shown = {id for id, section in sections.items() if section.lower() not in caps.model_fields_set or fits(section)}
    profile = [line for line in lines[: caps.profile] if line.memory.id in shown]
    return profile, [hit for hit in hits if hit.memory.id in shown or fits(section_of(hit.memory))]
