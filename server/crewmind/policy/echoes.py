"""Finds memories that say a withdrawn claim again, by someone who knew it and with nothing new to cite."""

from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from crewmind.kit.errors import Unavailable
from crewmind.kit.services import service
from crewmind.nlp.models.cross_encoders import CrossEncoders
from crewmind.nlp.text.terms import terms
from crewmind.policy.restatement import Verdict, verdicts
from crewmind.policy.sources import canonical
from crewmind.store.texts import Texts
from crewmind.store.writer import Unprepared
from crewmind_graph import memories, receipts
from crewmind_graph.database import Runner
from crewmind_graph.memories import Memory
from crewmind_graph.records import token

REMEMBERED_VERDICTS = 50_000
PARENTS_COMPARED = 5


class Pair(NamedTuple):
    claim: Memory
    memory: Memory
    parents: Sequence[str]
    """The memory's."""


@service
class Echoes:
    cross_encoders: CrossEncoders
    texts: Texts

    async def judge(self, runner: Runner, pairs: Sequence[Pair], importer: str | None = None) -> list[Verdict]:
        """Raises `Unprepared` until the model has been asked, so it may be called under the lock."""
        given = await receipts.first_given(runner, list({pair.claim.id for pair in pairs})) if pairs else []
        first_given = {(id, agent): at for id, agent, at in given}

        def knew(pair: Pair) -> bool:
            at = first_given.get((pair.claim.id, pair.memory.author))
            if pair.claim.author in (pair.memory.author, importer) or (pair.claim.id, importer) in first_given:
                return True
            return at is not None and (at <= pair.memory.created_at or importer is not None)

        asked = [n for n, pair in enumerate(pairs) if knew(pair) and _adds_nothing(pair)]
        found = dict(zip(asked, await self._verdicts([pairs[n][:2] for n in asked]), strict=True))
        for n in asked:
            if found[n] is not Verdict.UNRELATED and await self._has_sound_source(runner, pairs[n]):
                found[n] = Verdict.UNRELATED
        return [found.get(n, Verdict.UNRELATED) for n in range(len(pairs))]

    async def judge_now(self, runner: Runner, pairs: Sequence[Pair]) -> list[Verdict]:
        """Outside the lock."""
        while True:
            try:
                return await self.judge(runner, pairs)
            except Unprepared as unprepared:
                await unprepared.prepare()

    async def _has_sound_source(self, runner: Runner, pair: Pair) -> bool:
        """It takes the claim from a memory that stands, such as another agent's own finding."""
        parents = await memories.fetch_unchecked(runner, pair.parents)
        wanted = set(terms(await self._text(pair.claim)))
        sound = [each for each in parents.values() if not each.is_tainted and each.id != pair.claim.id]
        sound.sort(key=lambda each: -len(wanted.intersection(terms(each.content or ""))))
        return Verdict.RESTATES in await self._verdicts([(pair.claim, each) for each in sound[:PARENTS_COMPARED]])

    async def _verdicts(self, pairs: Sequence[tuple[Memory, Memory]]) -> list[Verdict]:
        texts = [(await self._text(claim), await self._text(memory)) for claim, memory in pairs]
        if unknown := list({pair for pair in texts if token(*pair) not in self._known}):
            raise Unprepared(partial(self._ask, unknown))
        return [self._known[token(*pair)] for pair in texts]

    async def _ask(self, pairs: Sequence[tuple[str, str]]) -> None:
        while len(self._known) > REMEMBERED_VERDICTS:
            self._known.popitem(last=False)
        readable = [pair for pair in pairs if all(pair)]
        found = dict(zip(readable, await verdicts(self.cross_encoders, readable), strict=True))
        self._known.update((token(*pair), found.get(pair, Verdict.UNSURE)) for pair in pairs)

    async def _text(self, memory: Memory) -> str:
        with suppress(Unavailable):  # What cannot be read is left to its author.
            return await self.texts.read(memory)
        return ""

    @cached_property
    def _known(self) -> OrderedDict[str, Verdict]:
        return OrderedDict()


def _adds_nothing(pair: Pair) -> bool:
    """A summary or a pattern only repeats its sources, and shares their fate."""
    claim, memory, _ = pair
    is_extract = memory.origin.is_automatic and not memory.written_by_model
    about_another = claim.subject and memory.subject and claim.subject != memory.subject
    cites_more = set(map(canonical, memory.sources)) - set(map(canonical, claim.sources))
    return not (is_extract or about_another or cites_more)
