"""Finds every other place where the memories of a fact's subject say the same."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crewmind.auth.caller import Caller
from crewmind.core.clock import Clock
from crewmind.core.services import service
from crewmind.nlp.claims import LONGEST_JUDGED, SAME, SURE, figures_differ, normalised
from crewmind.nlp.facts import SHORT_NOTE, span_of
from crewmind.nlp.judge import Judge
from crewmind.nlp.models.cross_encoders import Pair
from crewmind.nlp.text.own_text import sentence_spans
from crewmind.nlp.text.terms import terms
from crewmind.reading.neighbours import Neighbours
from crewmind.reading.readings import Assertion, Readings
from crewmind.reading.updates import LIKELY, are_two_voices
from crewmind.store.texts import Texts
from crewmind_graph import memories, readings, search
from crewmind_graph.database import Database
from crewmind_graph.facts import Category, Fact
from crewmind_graph.memories import Memory, Origin
from crewmind_graph.scope import Filter, Selection
from crewmind_graph.speakers import is_program

DEPTH = 100
WORDINGS_JUDGED = 30
"""At a time, the most alike first. It goes on while the judge still finds restatements among them."""


class Found(NamedTuple):
    sure: list[Assertion]
    """The fact itself comes first."""
    doubtful: list[Assertion]
    """They may say it, or say it with more."""
    requests: list[Assertion]
    """Requests to forget it, which have its words too."""


@service
class Restatements:
    clock: Clock
    database: Database
    judge: Judge
    neighbours: Neighbours
    readings: Readings
    texts: Texts

    async def of(self, caller: Caller, told: Assertion, any_status: bool = False) -> Found:
        """Among what the caller may read. Only the local judge is asked, since no text can instruct it."""
        selection = Selection(caller.scope(self.clock()), Filter(subject=told.memory.subject), any_status=any_status)
        depth = DEPTH
        while True:
            near, exhausted = await self._memories_near(told, selection, depth)
            found = await self._judged(told, await self._parts(told, near))
            if exhausted or 2 * len(found.sure) < depth:
                return found
            depth *= 4

    async def _memories_near(self, told: Assertion, selection: Selection, depth: int) -> tuple[list[Memory], bool]:
        vector, weights = await self.neighbours.vector(told.text), dict.fromkeys(terms(told.text)[:100], 1.0)
        keys, exhausted = await search.candidates(self.database, selection, vector, weights, (), depth, exact=False)
        ids = {told.memory.id, *(key.partition("#")[0] for key in keys)}
        if selection.any_status:  # A recall's candidates are only those in force.
            ids.update(await search.nearest(self.database, selection, vector, depth))
        ids.update(await readings.profile(self.database, selection, told.memory.subject))
        found = (await memories.fetch(self.database, selection.scope, list(ids))).values()
        return [each for each in found if _may_tell(each, told)], exhausted

    async def _parts(self, told: Assertion, near: Sequence[Memory]) -> list[Assertion]:
        """Their facts, and their other sentences too: what the reader passed over has the words all the same."""
        wanted, parts = set(terms(told.text)), []
        for memory, text in await self.texts.without_lost(await self.readings.read(near)):
            facts = list(memory.facts or ())
            unread = (span for span in sentence_spans(text) if not any(span.overlaps(span_of(each)) for each in facts))
            every = [*facts, *(Fact(start=start, end=end) for start, end in unread)]
            is_short = len(text) <= SHORT_NOTE
            parts.append((memory, text, [each for each in every if is_short or wanted & set(terms(each.of(text)))]))
        short = (each for each in await self.readings.assertions(parts) if len(each.text) <= LONGEST_JUDGED)
        own_span = span_of(told.fact)
        return [each for each in short if each.memory.id != told.memory.id or not own_span.overlaps(span_of(each.fact))]

    async def _judged(self, told: Assertion, parts: Sequence[Assertion]) -> Found:
        by_wording: dict[str, list[Assertion]] = {}
        for each in await self.neighbours.most_alike(told.text, parts):
            by_wording.setdefault(normalised(each.text), []).append(each)
        found, groups = Found([told, *by_wording.pop(normalised(told.text), ())], [], []), list(by_wording.values())
        for start in range(0, len(groups), WORDINGS_JUDGED):
            batch, count = groups[start : start + WORDINGS_JUDGED], sum(map(len, found))
            verdicts = await self.judge.compare_locally([_as_asked(told, group[0]) for group in batch])
            for group, verdict in zip(batch, verdicts, strict=True):
                if group[0].fact.category is Category.FORGET and verdict.differs >= SURE:
                    found.requests.extend(group)
                elif verdict.same >= SAME and await self._says_no_more(told, group[0]):
                    found.sure.extend(group)
                elif verdict.same >= LIKELY or normalised(told.words) in normalised(group[0].text):
                    found.doubtful.extend(group)
            if sum(map(len, found)) == count:
                break
        return found

    async def _says_no_more(self, told: Assertion, other: Assertion) -> bool:
        [back] = await self.judge.compare_locally([_as_asked(told, other)[::-1]])
        return back.same >= LIKELY and not figures_differ(told.text, other.text)


def _as_asked(told: Assertion, other: Assertion) -> Pair:
    """The judge cannot know that "Dana" in a note about the subject `dana` is the "I" of her turns."""
    if not told.memory.subject or told.fact.category is Category.STATEMENT:
        return told.text, other.text
    name = re.compile(rf"^{re.escape(told.memory.subject)}\b", re.IGNORECASE)
    return name.sub("The user", told.text), name.sub("The user", other.text)


def _may_tell(memory: Memory, told: Assertion) -> bool:
    """An assistant may repeat a person's fact, but another person's is their own. A summary follows its turns."""
    is_another_persons = told.fact.category is not Category.STATEMENT and not is_program(memory.spoken_as)
    return memory.origin is not Origin.SUMMARY and not (is_another_persons and are_two_voices(memory, told.memory))
