"""A memory as a context quotes it, and the text of a whole context."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from crewmind.memories.frame import CLOSING, OPENING, Section, name, omission, quotation
from crewmind_graph.memories import Memory


@dataclass(frozen=True)
class Quote:
    memory: Memory
    text: str
    author: str
    section: Section
    place: tuple[float, ...]
    """Sorts it within its section, once it has been chosen."""
    marks: Sequence[str] = ()
    longer: Sequence[str] = ()
    """More of the memory, to quote instead if there is room to spare."""

    def __str__(self) -> str:
        speaker = self.memory.speaker
        return quotation(self.text.removeprefix(f"{speaker}: ") if speaker else self.text, speaker, self.marks)

    def label_after(self, before: "Quote | None") -> str:
        """The line that gives its date and author, where they are not those of the quote before it."""
        day = self.memory.occurred_at
        is_dated = self.section is not Section.PROFILE and (
            not before or before.memory.occurred_at.date() != day.date()
        )
        date = [f"{day.day} {day:%b} {day.year}"] if is_dated else []
        return " ".join([*date, *([] if before and before.author == self.author else ["by", name(self.author)])])


def in_order(quotes: Iterable[Quote]) -> list[Quote]:
    sections = list(Section)
    return sorted(quotes, key=lambda quote: (sections.index(quote.section), quote.place))


def render(quotes: Iterable[Quote], alerts: str = "", omitted: int = 0) -> str:
    """The profile comes first, so that a prompt's start stays the same from turn to turn."""
    ordered = in_order(quotes)
    profile = [quote for quote in ordered if quote.section is Section.PROFILE]
    lines = [*_lines(profile), alerts, *_lines(ordered[len(profile) :]), omission(omitted) if omitted else ""]
    return "\n".join([OPENING, *filter(None, lines), CLOSING]) if any(lines) else ""


def _lines(quotes: Sequence[Quote]) -> Iterator[str]:
    before = None
    for quote in quotes:
        if not before or before.section is not quote.section:
            yield quote.section.heading
        yield from (quote.label_after(before), str(quote))
        before = quote
