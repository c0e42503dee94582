"""Fits quoted memories into a token budget."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from crewmind.kit.ids import handle
from crewmind.memories.frame import PREAMBLE, Notice, Section, Tag, closing, omission, opening, quotation
from crewmind_graph.memories import Memory

MOST_CHARACTERS_A_TOKEN = 32
ALERTS_SHARE = 1 / 3
"""Of the budget. The first alert of each sort may take more."""

_MORE = {Notice.WITHDRAWN: Notice.MORE_WITHDRAWN, Notice.RECHECK: Notice.MORE_RECHECKS}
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
        attributes = {"id": handle(self.id), "by": self.author, "date": self.date.date().isoformat(), **self.marks}
        return quotation(Tag.MEMORY, attributes, self.text)


@dataclass(frozen=True)
class Alert:
    """Something withdrawn, or a note to recheck."""

    sort: Notice
    text: str
    quoted: Sequence[Memory]


@dataclass(frozen=True)
class Packed:
    text: str
    tokens: int
    sections: Mapping[Section, Sequence[Quote]]
    omitted: int


def pack_alerts(
    offered: Sequence[Alert], unquoted: Collection[Notice], budget: int, count: Callable[[str], int]
) -> tuple[str, list[Alert]]:
    """What opens a context, and the alerts in it. `unquoted` are the sorts of which there are more than are offered."""

    def render(shown: Sequence[Alert]) -> str:
        lines = []
        for sort, more in _MORE.items():
            if own := [alert.text for alert in shown if alert.sort is sort]:
                lines += [sort.element, *own]
            if sort in unquoted or len(own) < sum(alert.sort is sort for alert in offered):
                lines.append(more.element)
        return "\n".join(lines)

    def fits(shown: Sequence[Alert], room: float) -> bool:
        return count(f"{render(shown)}\n{omission(1000)}") <= room

    chosen: list[Alert] = []
    for alert in offered:
        is_first = all(each.sort is not alert.sort for each in chosen)
        if not fits([*chosen, alert], budget if is_first else ALERTS_SHARE * budget):
            break
        chosen.append(alert)
    return render(chosen), chosen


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
    lines = [notice] if notice else []
    if any(sections.values()):
        lines.append(PREAMBLE)
    for section, quotes in sections.items():
        if quotes:
            lines += [opening(section), *map(str, quotes), closing(section)]
    if omitted:
        lines.append(omission(omitted))
    return "\n".join(lines)
