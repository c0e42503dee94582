"""Chooses how much of each memory a context quotes, where it stands, and what must stand beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from crewmind.core.ids import handle
from crewmind.memories.frame import Section, name
from crewmind.nlp.text.passages import excerpt, sentences
from crewmind.recall.context.packing import Block
from crewmind.recall.context.profile import ProfileLine
from crewmind.recall.context.quotes import Quote
from crewmind.recall.hits import Hit
from crewmind_graph.facts import IN_A_PROFILE, Category
from crewmind_graph.memories import Kind, Memory, Origin
from crewmind_graph.speakers import is_program

EXCERPT = 450
"""Characters of a long memory that are quoted before there is room to spare."""
WHOLE_PROCEDURE = 2_000
SHORT_ANSWER = 100
LATER = 4
"""Where room is short, what is outdated waits so many times as long for its turn."""
_QUESTION_MARKS = ("?", "？", "؟")


def section_of(memory: Memory) -> Section:
    """A turn is a guideline or a fact only if it is a person's, and says so. An earlier release was less strict."""
    if memory.read_by:
        orders = any(fact.category is Category.INSTRUCTION for fact in memory.facts or ())
        if is_program(memory.spoken_as) or (memory.kind is Kind.PROCEDURAL and not orders):
            return Section.HISTORY
    if memory.kind is Kind.PROCEDURAL:
        return Section.GUIDELINES
    return Section.FACTS if memory.kind in (Kind.SEMANTIC, Kind.PERCEPTUAL) else Section.HISTORY


def may_need_neighbour(hit: Hit) -> bool:
    text = (hit.text or "").rstrip()
    return hit.memory.position is not None and (len(text) <= SHORT_ANSWER or text.endswith(_QUESTION_MARKS))


@dataclass(frozen=True)
class Quoter:
    authors: Mapping[str, str]
    with_handles: bool

    def profile(self, lines: Sequence[ProfileLine]) -> list[Quote]:
        """Shown oldest first, so that a new line changes only the end."""
        quotes = []
        for line in lines:
            memory, corrector = line.assertion.memory, line.assertion.fact.corrected_by
            marks = ["disputed"] * line.is_disputed + [f"corrected by {name(corrector or '')}"] * bool(corrector)
            place = (*_when_said(memory)[:-1], line.assertion.fact.start)
            quotes.append(self._quote(memory, line.assertion.text, Section.PROFILE, place, marks))
        return quotes

    def session(self, turns: Sequence[Hit]) -> list[Block]:
        return [[self._hit(hit, Section.SESSION, (_position(hit.memory),))] for hit in turns]

    def recalled(self, hits: Sequence[Hit], neighbours: Mapping[str, Sequence[Memory]]) -> list[Block]:
        """What a hit outdates or disputes follows it directly, whatever its own section and date."""
        quotes: dict[str, Quote] = {}
        blocks: dict[str, list[Quote]] = {}
        outdated: set[str] = set()
        for rank, hit in enumerate(hits):
            id, section = hit.memory.id, section_of(hit.memory)
            others = (each.id for each in (hit.outdated_by, *hit.disputed_by) if each)
            leader = next((quotes[other] for other in others if other in quotes), None)
            place = _when_said(hit.memory) if section is Section.HISTORY else (rank,)
            quotes[id] = (
                self._hit(hit, leader.section, (*leader.place, 1, rank)) if leader else self._hit(hit, section, place)
            )
            outdated |= {id} if leader and not hit.disputed_by else set()
            joins = leader.memory.id if leader and hit.disputed_by and leader.memory.id in blocks else id
            blocks.setdefault(joins, []).extend([quotes[id], *self._beside(quotes[id], hit, neighbours.get(id, ()))])
        turns = {id: LATER * (n + 1) if id in outdated else n for n, id in enumerate(blocks)}
        return [blocks[id] for id in sorted(blocks, key=turns.__getitem__)]

    def _hit(self, hit: Hit, section: Section, place: tuple[float, ...]) -> Quote:
        memory, text = hit.memory, hit.text or ""
        marks = [f"said {1 + len(hit.repeats)} times"] * bool(hit.repeats)
        marks += ["outdated"] * bool(hit.outdated_by) + ["disputed"] * bool(hit.disputed_by)
        if memory.kind is Kind.PROCEDURAL and section is Section.GUIDELINES and memory.read_by:
            lines = (fact.of(text) for fact in memory.facts or () if fact.category in IN_A_PROFILE)
            return self._quote(memory, "\n".join(lines), section, place, marks)
        is_whole = memory.origin is Origin.SUMMARY or (memory.kind is Kind.PROCEDURAL and len(text) <= WHOLE_PROCEDURE)
        if is_whole or len(text) <= EXCERPT:
            return self._quote(memory, text, section, place, marks)
        part, passage = (_cut_from(text, each) for each in (excerpt(hit.passage, hit.worth, EXCERPT), hit.passage))
        return replace(self._quote(memory, part, section, place, marks), longer=(passage, text))

    def _beside(self, quote: Quote, hit: Hit, neighbours: Sequence[Memory]) -> list[Quote]:
        """The question that a short turn answers, or the short answer to a question."""
        text, position, found = (hit.text or "").rstrip(), hit.memory.position or 0, []
        for other in neighbours:
            said, step = (other.content or "").rstrip(), (other.position or 0) - position
            question, answer = (said, text) if step < 0 else (text, said)
            if abs(step) == 1 and question.endswith(_QUESTION_MARKS) and 0 < len(answer) <= SHORT_ANSWER:
                shown = said if len(said) <= SHORT_ANSWER else _cut_from(said, sentences(said)[-1][-EXCERPT:])
                # Half a step on the last part of its place is next to it.
                found.append(
                    self._quote(other, shown, quote.section, (*quote.place[:-1], quote.place[-1] + step / 2), [])
                )
        return found

    def _quote(
        self, memory: Memory, text: str, section: Section, place: tuple[float, ...], marks: Sequence[str]
    ) -> Quote:
        own = {
            f"id {handle(memory.id)}": self.with_handles,
            "suspect": memory.suspect,
            "stale": memory.stale,
            "summary": memory.origin is Origin.SUMMARY,
            f"by the model {name(memory.written_by_model or '')}": memory.written_by_model,
        }
        marks = [*(mark for mark, applies in own.items() if applies), *marks]
        return Quote(memory, text, self.authors[memory.author], section, place, marks)


def _position(memory: Memory) -> int:
    """A summary stands before the turns."""
    return -1 if memory.position is None else memory.position


def _when_said(memory: Memory) -> tuple[float, ...]:
    """Of those with one time, as a whole session may have, the order of writing decides."""
    return memory.occurred_at.timestamp(), memory.created_at.timestamp(), 0


def _cut_from(text: str, part: str) -> str:
    """With an ellipsis at each end where the text goes on."""
    whole = text.strip()
    return f"{'' if whole.startswith(part.strip()) else '… '}{part}{'' if whole.endswith(part) else ' …'}"
