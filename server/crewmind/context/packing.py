"""Fits quoted memories into a token budget."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from crewmind.memories.frame import PREAMBLE, Section, Tag, closing, omission, opening, quotation

MOST_CHARACTERS_A_TOKEN = 32

_SHARES = {Section.SESSION: 0.3, Section.GUIDELINES: 0.15, Section.FACTS: 0.25, Section.HISTORY: 0.3}


@dataclass(frozen=True)
class Quote:
    id: str
    text: str
    author: str
    date: datetime
    marks: Mapping[str, str]
    place: float
    """Sorts it within its section, once it has been chosen."""

    def __str__(self) -> str:
        attributes = {"id": self.id, "by": self.author, "date": self.date.date().isoformat(), **self.marks}
        return quotation(Tag.MEMORY, attributes, self.text)


@dataclass(frozen=True)
class Packed:
    text: str
    tokens: int
    sections: Mapping[Section, Sequence[Quote]]
    omitted: int


def pack(
    offered: Mapping[Section, Sequence[Quote]],
    passed_over: int,
    notice: str | None,
    budget: int,
    count: Callable[[str], int],
) -> Packed:
    """Each section offers its best first. It gets its share of the budget, and then whatever the others leave."""
    total = passed_over + sum(map(len, offered.values()))
    if notice and count(_render({}, notice, total)) > budget:
        notice = None
    frames = {section: count(f"{opening(section)}\n{closing(section)}\n") for section in Section}
    room = budget - count(f"{PREAMBLE}\n{_render({}, notice, total)}")
    costs = {
        quote.id: count(f"{quote}\n") if len(quote.text) <= MOST_CHARACTERS_A_TOKEN * budget else budget + 1
        for quotes in offered.values()
        for quote in quotes
    }
    chosen: dict[str, tuple[Section, Quote]] = {}
    for shares in ({section: share * room for section, share in _SHARES.items()}, dict.fromkeys(_SHARES, room)):
        for section, share in shares.items():
            for quote in offered.get(section, ()):
                if quote.id in chosen:
                    continue
                opens = all(each is not section for each, _ in chosen.values())
                cost = costs[quote.id] + frames[section] * opens
                if cost <= min(share, room):
                    chosen[quote.id] = section, quote
                    share, room = share - cost, room - cost
                elif cost <= room:  # It may fit once the shares are lifted; lesser ones must not take its place.
                    break
    while True:  # A tokenizer may count the whole differently from its parts.
        sections = {
            section: sorted((quote for own, quote in chosen.values() if own is section), key=lambda quote: quote.place)
            for section in Section
        }
        text = _render(sections, notice, total - len(chosen))
        if (tokens := count(text)) <= budget:
            return Packed(text, tokens, sections, total - len(chosen))
        if not chosen:
            return Packed("", 0, sections, total)
        chosen.popitem()


def _render(sections: Mapping[Section, Sequence[Quote]], notice: str | None, omitted: int) -> str:
    lines = [PREAMBLE] if any(sections.values()) else []
    if notice:
        lines.append(f"<notice>{notice}</notice>")
    for section, quotes in sections.items():
        if quotes:
            lines += [opening(section), *map(str, quotes), closing(section)]
    if omitted:
        lines.append(omission(omitted))
    return "\n".join(lines)
