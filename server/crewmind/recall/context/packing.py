"""Fits quoted memories into a token budget."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from crewmind.memories.frame import Notice, Section
from crewmind.nlp.claims import normalised
from crewmind.nlp.text.passages import sentences
from crewmind.recall.context.quotes import Quote, in_order, render
from crewmind_graph.memories import Memory, Origin

MOST_CHARACTERS_A_TOKEN = 32
PROFILE_SHARE = 0.3
ALERTS_SHARE = 1 / 3
"""Of the budget. The first alert of each sort may take more."""

_MORE = {Notice.WITHDRAWN: Notice.MORE_WITHDRAWN, Notice.RECHECK: Notice.MORE_RECHECKS}
_SHARES = {Section.SESSION: 0.4, Section.GUIDELINES: 0.1, Section.FACTS: 0.5}
_SHORT_REPLY = 12
"""Characters. "Yes." means something else each time."""

Block = Sequence[Quote]
"""Quotes that are taken together or not at all, as an answer is with its question."""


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
    quotes: Sequence[Quote]
    """In the text's order."""
    omitted: int


def pack_alerts(
    offered: Sequence[Alert], unquoted: Collection[Notice], budget: int, count: Callable[[str], int]
) -> tuple[str, list[Alert]]:
    """The text of the alerts that fit, and those. `unquoted` are the sorts of which there are more than are offered."""

    def written(shown: Sequence[Alert]) -> str:
        lines = []
        for sort, more in _MORE.items():
            if own := [alert.text for alert in shown if alert.sort is sort]:
                lines += [sort.value, *own]
            if sort in unquoted or len(own) < sum(alert.sort is sort for alert in offered):
                lines.append(more.value)
        return "\n".join(lines)

    def fits(shown: Sequence[Alert], room: float) -> bool:
        return count(render([], written(shown), 1000)) <= room

    chosen: list[Alert] = []
    for alert in offered:
        is_first = all(each.sort is not alert.sort for each in chosen)
        if not fits([*chosen, alert], budget if is_first else ALERTS_SHARE * budget):
            break
        chosen.append(alert)
    return written(chosen), chosen


def pack_profile(lines: Sequence[Quote], budget: int, count: Callable[[str], int]) -> list[Quote]:
    """As many as fit its share, the most wanted first."""
    packer = _Packer([], PROFILE_SHARE * budget, count)
    for line in lines:
        packer.take([line], packer.room)
    return packer.chosen


def pack(
    profile: Sequence[Quote],
    alerts: str,
    offered: Mapping[Section, Sequence[Block]],
    passed_over: int,
    budget: int,
    count: Callable[[str], int],
) -> Packed:
    """Each list offers its best first. It gets its share of the room, and then whatever the others leave.

    Facts and history are offered as one list, under FACTS.
    """
    alerts = alerts if count(render(profile, alerts, 1000)) <= budget else ""
    packer = _Packer(profile, budget - count(render(profile, alerts, 1000)), count)
    for shares in ({each: share * packer.room for each, share in _SHARES.items()}, dict.fromkeys(_SHARES, budget)):
        for section, share in shares.items():
            for block in offered.get(section, ()):
                cost = packer.take(block, min(share, packer.room))
                if share < cost <= packer.room:  # It may fit once the shares are lifted; lesser ones must wait.
                    break
                share -= cost if packer.has(block) else 0
    packer.lengthen()
    packer.trim_summaries()
    wanted = {quote.memory.id for blocks in offered.values() for block in blocks for quote in block}
    while True:  # A tokenizer may count the whole differently from its parts.
        omitted = passed_over + len(wanted - packer.said_already - {quote.memory.id for quote in packer.chosen})
        if (tokens := count(text := render(packer.chosen, alerts, omitted))) <= budget:
            return Packed(text, tokens, in_order(packer.chosen), omitted)
        if not packer.chosen:
            return Packed("", 0, [], omitted)
        packer.chosen.pop()


class _Packer:
    """Takes quotes while there is room, without the sentences that it has taken before."""

    def __init__(self, chosen: Sequence[Quote], room: float, count: Callable[[str], int]) -> None:
        self.chosen = list(chosen)
        self.room = room
        self.said_already: set[str] = set()
        """The memories that had nothing to add."""
        self._count = count
        self._taken: set[tuple[str, str]] = set()

    def has(self, block: Block) -> bool:
        return all((quote.memory.id, quote.text) in self._taken for quote in block)

    def take(self, block: Block, most: float) -> int:
        """Takes it if it costs no more than that. Returns what it costs."""
        if self.has(block):
            return 0
        fresh = [replace(quote, text=text) for quote in block if (text := self._unsaid(quote, quote.text))]
        if any(len(quote.text) > MOST_CHARACTERS_A_TOKEN * max(self.room, 0) for quote in fresh):
            return int(self.room) + 1
        cost = sum(self._cost(quote, [*self.chosen, *fresh[:n]]) for n, quote in enumerate(fresh))
        if cost <= most:
            self.chosen += fresh
            self.room -= cost
            self._taken.update((quote.memory.id, quote.text) for quote in block)
            self.said_already.update({quote.memory.id for quote in block} - {quote.memory.id for quote in self.chosen})
        return cost

    def lengthen(self) -> None:
        """Spends what is left on more of each memory: first its passage, and then all of it."""
        for step in range(max((len(quote.longer) for quote in self.chosen), default=0)):
            for at, quote in enumerate(self.chosen):
                if step < len(quote.longer) and len(quote.longer[step]) - len(quote.text) <= 8 * self.room:
                    longer = replace(quote, text=self._unsaid(quote, quote.longer[step]) or quote.text)
                    if (cost := self._count(str(longer)) - self._count(str(quote))) <= self.room:
                        self.chosen[at], self.room = longer, self.room - cost

    def trim_summaries(self) -> None:
        """Of what was taken after them."""
        trimmed = (
            replace(each, text=self._unsaid(each, each.text)) if _is_extract(each) else each for each in self.chosen
        )
        self.said_already.update(each.memory.id for each in self.chosen if _is_extract(each))
        self.chosen = [each for each in list(trimmed) if each.text]

    def _cost(self, quote: Quote, others: Sequence[Quote]) -> int:
        earlier = [each for each in others if each.section is quote.section]
        before = max((each for each in earlier if each.place <= quote.place), key=lambda each: each.place, default=None)
        label = quote.label_after(before or next(iter(earlier), None))
        return self._count(
            "".join(f"{line}\n" for line in ("" if earlier else quote.section.heading, label, quote) if line)
        )

    def _unsaid(self, quote: Quote, text: str) -> str:
        """A summary loses its lines that are quoted elsewhere, and a memory those that the profile has."""
        others = [each for each in self.chosen if each is not quote]
        if _is_extract(quote):
            said = normalised(" ".join(each.text for each in others))
            lines = {line: normalised(line.partition(": ")[2] or line).rstrip("…") for line in text.splitlines()}
            return "\n".join(line for line, own in lines.items() if own not in said)
        own = [each for each in others if each.memory.id == quote.memory.id]
        if any(each.section is not Section.PROFILE for each in own):
            return ""
        whole = text
        for line in own:
            text = text.replace(line.text, "…")
        if text != whole and sum(map(str.isalnum, text)) < _SHORT_REPLY:
            return ""
        return "" if len(text) > _SHORT_REPLY and self._is_repeat(quote, text, others) else text

    @staticmethod
    def _is_repeat(quote: Quote, text: str, others: Sequence[Quote]) -> bool:
        """Another quote in the same voice is this text, or has it as a sentence."""
        holders = (each for each in others if text in each.text and each.memory.speaker in (None, quote.memory.speaker))
        return any(text == each.text or text in sentences(each.text) for each in holders if not _is_extract(each))


def _is_extract(quote: Quote) -> bool:
    return quote.memory.origin is Origin.SUMMARY and not quote.memory.written_by_model
