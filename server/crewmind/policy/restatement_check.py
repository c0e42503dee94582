"""Finds memories that say a withdrawn claim again, by someone who knew it and with nothing new to cite."""

import logging
import math
import re
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from cachetools import TTLCache

from crewmind.core.errors import Unavailable
from crewmind.core.services import service
from crewmind.nlp.claims import normalised
from crewmind.nlp.judge import Judge
from crewmind.nlp.text.terms import terms
from crewmind.policy.restatement import Verdict, verdicts
from crewmind.policy.sources import canonical
from crewmind.store.texts import Texts
from crewmind.store.writer import Unprepared
from crewmind_graph import claims, memories, receipts
from crewmind_graph.database import Runner
from crewmind_graph.memories import Memory
from crewmind_graph.records import NEVER, token
from crewmind_graph.speakers import TurnRole

log = logging.getLogger(__name__)

REMEMBERED_VERDICTS = 50_000
PARENTS_COMPARED = 5
CLAIMS_COMPARED = 10
"""For each memory, of those that it may restate."""
REST_SECONDS = 30

_FIRST_PERSON = re.compile(r"\b(?:i|me|my|mine|myself)\b(?![./]\w)", re.IGNORECASE)
_Compare = Callable[[Sequence[tuple[Memory, Memory]]], Awaitable[list[Verdict]]]


class Pair(NamedTuple):
    claim: Memory
    memory: Memory
    parents: Sequence[str]
    """The memory's."""


@service
class RestatementCheck:
    model: Judge
    texts: Texts

    async def judge(self, runner: Runner, pairs: Sequence[Pair], importer: str | None = None) -> list[Verdict]:
        """Raises `Unprepared` until the model has been asked, so it may be called under the lock.

        Give each memory's likeliest claims first. What cannot be judged now is unsure, and so is judged again later.
        """
        suspected, compared = await self._suspected(runner, pairs, importer), Counter[str]()
        asked = []
        for n in suspected:
            compared[pairs[n].memory.id] += 1
            if compared[pairs[n].memory.id] <= CLAIMS_COMPARED:
                asked.append(n)
        found = dict(zip(asked, await self._judged(runner, [pairs[n] for n in asked], self._for_now), strict=True))
        return [found.get(n, Verdict.UNRELATED) for n in range(len(pairs))]

    async def judge_now(self, runner: Runner, pairs: Sequence[Pair]) -> list[Verdict]:
        """Outside the lock."""
        while True:
            try:
                return await self.judge(runner, pairs)
            except Unprepared as unprepared:
                await unprepared.prepare()

    async def judge_for_good(self, runner: Runner, pairs: Sequence[Pair]) -> list[Verdict]:
        """For pairs that have been found unsure. Raises `Unavailable` for as long as they cannot be judged."""
        return await self._judged(runner, pairs, self._for_good)

    async def _suspected(self, runner: Runner, pairs: Sequence[Pair], importer: str | None) -> list[int]:
        """The places of the pairs whose memory is a restatement if it says the same."""
        given = await receipts.first_given(runner, list({pair.claim.id for pair in pairs})) if pairs else []
        first_given = {(id, agent): at for id, agent, at in given}
        own_words = {n: pair.claim.id for n, pair in enumerate(pairs) if _is_own_word(pair.claim, pair.memory)}
        withdrawn_at = await claims.withdrawn_at(runner, list(set(own_words.values()))) if own_words else {}
        said_anew = {n for n, id in own_words.items() if pairs[n].memory.occurred_at > withdrawn_at.get(id, NEVER)}

        def knew(pair: Pair) -> bool:
            at = first_given.get((pair.claim.id, pair.memory.author))
            if pair.claim.author in (pair.memory.author, importer) or (pair.claim.id, importer) in first_given:
                return True
            return at is not None and (at <= pair.memory.created_at or importer is not None)

        return [n for n, pair in enumerate(pairs) if n not in said_anew and knew(pair) and _adds_nothing(pair)]

    async def _judged(self, runner: Runner, pairs: Sequence[Pair], compare: _Compare) -> list[Verdict]:
        found = await compare([pair[:2] for pair in pairs])
        for n, pair in enumerate(pairs):
            if found[n] is not Verdict.UNRELATED and await self._has_sound_source(runner, pair, compare):
                found[n] = Verdict.UNRELATED
        return found

    async def _has_sound_source(self, runner: Runner, pair: Pair, compare: _Compare) -> bool:
        """It takes the claim from a memory that stands, such as another agent's own finding."""
        parents = await memories.fetch_unchecked(runner, pair.parents)
        wanted = set(terms(await self.texts.if_available(pair.claim) or ""))
        sound = [each for each in parents.values() if not each.is_tainted and each.id != pair.claim.id]
        sound.sort(key=lambda each: -len(wanted.intersection(terms(each.content or ""))))
        return Verdict.RESTATES in await compare([(pair.claim, each) for each in sound[:PARENTS_COMPARED]])

    async def _for_now(self, pairs: Sequence[tuple[Memory, Memory]]) -> list[Verdict]:
        texts = await _texts(pairs, self.texts.if_available)
        unknown = {pair for pair in texts if token(*pair) not in self._known}
        if unasked := [pair for pair in unknown if token(*pair) not in self._resting]:
            raise Unprepared(partial(self._try_asking, unasked))
        return [self._known.get(token(*pair)) or _without_model(*pair) for pair in texts]

    async def _for_good(self, pairs: Sequence[tuple[Memory, Memory]]) -> list[Verdict]:
        texts = await _texts(pairs, self.texts.unless_lost)
        found = {pair: self._known[token(*pair)] for pair in texts if token(*pair) in self._known}
        found |= await self._ask(list(set(texts) - found.keys()))
        return [found[pair] for pair in texts]

    async def _try_asking(self, pairs: Sequence[tuple[str, str]]) -> None:
        try:
            await self._ask(pairs)
        except Unavailable as error:
            log.warning("Restatements are judged later: %s", error)
            self._resting.update((token(*pair), None) for pair in pairs)

    async def _ask(self, pairs: Sequence[tuple[str, str]]) -> dict[tuple[str, str], Verdict]:
        while len(self._known) > REMEMBERED_VERDICTS:
            self._known.popitem(last=False)
        readable = [pair for pair in pairs if all(pair)]
        found = dict.fromkeys(pairs, Verdict.UNSURE)  # What cannot be read is left to its author.
        found.update(zip(readable, await verdicts(self.model, readable), strict=True))
        self._known.update((token(*pair), verdict) for pair, verdict in found.items())
        return found

    @cached_property
    def _known(self) -> OrderedDict[str, Verdict]:
        return OrderedDict()

    @cached_property
    def _resting(self) -> TTLCache[str, None]:
        """The pairs on which the model has just failed, which go without it."""
        return TTLCache(math.inf, REST_SECONDS)


async def _texts(
    pairs: Sequence[tuple[Memory, Memory]], read: Callable[[Memory], Awaitable[str | None]]
) -> list[tuple[str, str]]:
    return [(_withdrawn(claim, await read(claim) or ""), await read(memory) or "") for claim, memory in pairs]


def _withdrawn(claim: Memory, text: str) -> str:
    """All of it, unless only some of its facts were retracted."""
    return "\n".join(fact.of(text) for fact in claim.facts or () if fact.withdrawn).strip() or text


def _without_model(claim: str, text: str) -> Verdict:
    return Verdict.RESTATES if claim and normalised(claim) == normalised(text) else Verdict.UNSURE


def _adds_nothing(pair: Pair) -> bool:
    """A summary or a pattern only repeats its sources, and shares their fate."""
    claim, memory, _ = pair
    is_extract = memory.origin.is_automatic and not memory.written_by_model
    cites_more = set(map(canonical, memory.sources)) - set(map(canonical, claim.sources))
    return claim.subject in ("", memory.subject) and not (is_extract or cites_more)


def _is_own_word(claim: Memory, memory: Memory) -> bool:
    """The memory is a person's own word on a claim about that person. People are the source on themselves."""
    is_person = memory.spoken_as is TurnRole.USER or (memory.speaker and not memory.spoken_as)
    if not is_person or memory.origin.is_automatic or claim.subject != memory.subject:
        return False
    if not memory.subject:
        return claim.speaker in (None, memory.speaker) and _is_first_person(claim) and _is_first_person(memory)
    # Many languages need no pronoun, so it is enough that the subject said it both times.
    return _is_first_person(memory) or claim.spoken_as is memory.spoken_as is TurnRole.USER


def _is_first_person(memory: Memory) -> bool:
    return bool(_FIRST_PERSON.search(memory.content or ""))
