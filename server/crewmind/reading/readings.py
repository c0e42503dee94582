"""Has each person's turn read once, and stores its facts."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from crewmind.core.chores import Chore, Worker
from crewmind.core.clock import Clock
from crewmind.core.errors import Unavailable
from crewmind.core.services import service
from crewmind.nlp.facts import as_released, with_given, with_plain_facts
from crewmind.nlp.reader import Reader
from crewmind.nlp.text.own_text import last_question, own_sentences
from crewmind.store.texts import Texts
from crewmind.store.writer import Writer
from crewmind_graph import agents, lineage, memories, readings
from crewmind_graph.database import Database
from crewmind_graph.facts import Category, Fact
from crewmind_graph.memories import Memory, Origin
from crewmind_graph.readings import Place
from crewmind_graph.speakers import TurnRole

CORRECTED = "A line of the profile was corrected."
"""The reason of the version that `correctProfile` writes."""


class Assertion(NamedTuple):
    """A fact in the words of one memory."""

    memory: Memory
    fact: Fact
    words: str
    question: str = ""

    @property
    def text(self) -> str:
        """As it can be understood alone."""
        return f"{self.question} {self.words}" if self.question else self.words


def in_order(one: Assertion, other: Assertion) -> tuple[Assertion, Assertion]:
    """The earlier first."""
    return (one, other) if one.memory.chronology < other.memory.chronology else (other, one)


@service
class Readings(Worker):
    clock: Clock
    database: Database
    writer: Writer
    reader: Reader
    texts: Texts

    async def chores(self, crew: str | None) -> Sequence[Chore[Any]]:
        async def work(batch: Sequence[Memory]) -> int:
            return len(await self.read(batch))

        return [Chore(readings.UNREAD, work, batch=20, gives_way=True)]

    async def read(self, batch: Sequence[Memory]) -> list[Memory]:
        """Each of one crew's memories, with its facts. Only those that have none yet are read, and locally."""
        unread = [as_released(memory) for memory in batch if memory.facts is None]
        questions = await self.questions_before(unread)
        read = await self._store([await self._read(memory, questions.get(memory.id, "")) for memory in unread])
        return [read.get(memory.id, memory) for memory in batch]

    async def read_if_possible(self, batch: Sequence[Memory]) -> Sequence[Memory]:
        """For an answer, which goes on with what has been read. The worker reports the fault."""
        with suppress(Unavailable):
            if any(memory.facts is None for memory in batch) and self.reader.is_ready:
                return await self.read(batch)
        return batch

    async def read_by_llm(self, batch: Sequence[Memory]) -> list[Memory]:
        """Reads again the turns that the LLM has not, if there is one. Where it fails, the local reading stays."""
        llm = self.reader.llm.name
        turns = [memory for memory in batch if llm and memory.read_by not in ("", llm)]
        questions, again = await self.questions_before(turns), []
        for memory, text in await self.texts.without_lost(turns):
            if reading := await self.reader.read_by_llm(text, questions.get(memory.id, "")):
                facts = with_given(memory.facts or (), reading.facts or ())
                again.append(memory.model_copy(update={"facts": facts, "read_by": reading.model}))
        read = await self._store(again)
        return [read.get(memory.id, memory) for memory in batch]

    async def assertions(self, told: Sequence[tuple[Memory, str, Sequence[Fact]]]) -> list[Assertion]:
        """Of memories, each with its text and the facts of it that are wanted."""
        questions = await self.questions_before([each for each, _, facts in told if any(f.answers for f in facts)])
        return [
            Assertion(memory, fact, fact.of(text), questions.get(memory.id, "") if fact.answers else "")
            for memory, text, facts in told
            for fact in facts
        ]

    async def questions_before(self, turns: Sequence[Memory]) -> dict[str, str]:
        """What someone else asked in the turn before each, if anything."""
        own = {turn.id: turn for turn in turns if turn.origin is Origin.WRITTEN}
        places = {id: Place.of(turn) for id, turn in own.items()}
        before = await readings.turns_before(self.database, places) if own else {}
        return {id: await self._asked(asker, own[id].speaker, own[id].spoken_as) for id, asker in before.items()}

    async def question_before(self, place: Place, speaker: str | None, role: TurnRole | None) -> str:
        """The same, for a turn that is not stored yet."""
        asker = (await readings.turns_before(self.database, {"": place})).get("")
        return await self._asked(asker, speaker, role) if asker else ""

    async def _asked(self, asker: Memory, speaker: str | None, role: TurnRole | None) -> str:
        if (asker.speaker, asker.spoken_as) == (speaker, role) or asker.expires_at <= self.clock():
            return ""
        return last_question(await self.texts.if_available(asker) or "")

    async def _read(self, memory: Memory, question: str) -> Memory:
        text = await self.texts.unless_lost(memory) or ""
        memory = with_plain_facts(memory, text)
        if memory.facts is not None:
            return memory
        reading = await self.reader.read_locally(text, question)
        facts = with_given(await self._corrected_lines(memory, text), reading.facts or ())
        return memory.model_copy(update={"facts": facts, "read_by": reading.model})

    async def _corrected_lines(self, memory: Memory, text: str) -> list[Fact]:
        """Format 2 did not note which line was corrected: it is a sentence that the version before did not have."""
        if memory.reason != CORRECTED:
            return []
        ids = await lineage.with_earlier_versions(self.database, [memory.id])
        versions = (await memories.fetch_unchecked(self.database, ids)).values()
        first = max((each for each in versions if each.reason != CORRECTED), key=lambda v: v.version, default=memory)
        as_said = await self.texts.unless_lost(first) or text
        [corrector] = await agents.by_ids(self.database, memory.crew, [memory.author])
        category = Category(memory.category) if memory.category in ("instruction", "preference") else Category.PROFILE
        return [
            Fact(start=span.start, end=span.end, category=category, corrected_by=corrector.name)
            for span in own_sentences(text)
            if span.of(text) not in as_said
        ]

    async def _store(self, read: Sequence[Memory]) -> dict[str, Memory]:
        if read:
            await self.writer.maintain(
                read[0].crew, lambda commit: readings.record(commit.tx, read), changes_only=[each.id for each in read]
            )
        return {memory.id: memory for memory in read}
